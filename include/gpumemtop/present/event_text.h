// Puts events into words. They state what was seen, and never a cause that was not.
#pragma once

#include "gpumemtop/model/event.h"
#include "gpumemtop/model/view.h"
#include "gpumemtop/present/page.h"

// Of the view, only the units and `short_command` count. Times in the text are local.
void event_text(const Event *event, const View *view, Buffer *text);
// The letter that stands for its kind under a plot.
const char *event_mark(EventKind kind);
Style event_style(EventKind kind);
// Draws its time, its mark and its text, on lines of their own.
void event_draw(Page *page, const Event *event, const View *view, bool with_hostname);
