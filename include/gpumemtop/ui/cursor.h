// A position in a list that is longer than its window.
#pragma once

#include "gpumemtop/ui/terminal.h"

typedef struct {
    size_t position, top;
    size_t count, window; // as last drawn
    int first_y;          // the screen line of the window's top
} Cursor;

// Takes the list's present shape, and scrolls to keep the position in view.
void cursor_fit(Cursor *cursor, size_t count, size_t window, int first_y);
// Whether the input was a movement or a click within the list.
bool cursor_move(Cursor *cursor, Input input);
// The same for text with no position in it: only the window moves.
bool cursor_scroll(Cursor *cursor, Input input);
