// Puts notes into words.
#pragma once

#include "gpumemtop/model/notes.h"
#include "gpumemtop/present/page.h"

// Appends the sentences of one note of this snapshot.
void note_text(const Snapshot *snapshot, const Note *note, Units units, Buffer *text);
// Finds the notes of a snapshot, and draws each on lines of its own.
void notes_draw(Page *page, const Snapshot *snapshot, const Filter *filter);
