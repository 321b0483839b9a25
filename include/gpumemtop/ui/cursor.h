// A position in a list, and the window of that list that is on the screen.
#pragma once

#include "gpumemtop/ui/input.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    size_t position;
    size_t top; // the first item in the window
    // These three are as last drawn.
    size_t count;  // of the items in the list
    size_t window; // its height in lines
    int first_y;   // the line of the screen on which the window starts
} Cursor;

// Records the list's length and its window, and scrolls to keep the position in view.
void cursor_fit(Cursor *cursor, size_t count, size_t window, int first_y);
// Moves the position. Returns false if the input is neither a movement key nor a click on an item.
bool cursor_move(Cursor *cursor, Input input);
// For text that has no selected line: moves the window. Returns false if the input is no movement key.
bool cursor_scroll(Cursor *cursor, Input input);
