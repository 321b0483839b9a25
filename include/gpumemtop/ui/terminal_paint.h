// Puts a page of styled text on the terminal, which must be open.
#pragma once

#include "gpumemtop/present/page.h"

// Chooses how each style looks on this terminal.
void terminal_paint_init(bool with_color);
// Leaves the page empty: its lines are kept here, to compare the next page with.
void terminal_paint(Page *page);
// The next paint clears the screen and draws every line.
void terminal_paint_from_scratch(void);
