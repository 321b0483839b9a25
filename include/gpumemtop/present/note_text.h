// Puts notes into words.
#pragma once

#include "gpumemtop/model/notes.h"
#include "gpumemtop/model/view.h"
#include "gpumemtop/present/page.h"

// Appends the sentences of one note of this snapshot.
void note_text(const Snapshot *snapshot, const Note *note, const View *view, Buffer *text);
// What stands before them.
const char *note_mark(const Note *note);
Style note_style(const Note *note);
// Draws it on lines of its own.
void note_draw(Page *page, const Snapshot *snapshot, const Note *note, const View *view);
// Finds the notes of a snapshot, and draws them all.
void notes_draw(Page *page, const Snapshot *snapshot, const View *view, bool with_hints_about_root);
