// What differs between two lines. From one sample to the next that is a few cells, and drawing only those
// costs less.
#pragma once

#include "gpumemtop/present/page.h"

// A character with any marks that combine with it, or a run of them, and where it stands in its line.
typedef struct {
    size_t start, length;
    int column, width;
} Glyph;

bool line_equal(const Line *a, const Line *b);
// Calls `draw` with each run, all of one style, that `before` does not have in the same place.
void line_changes(const Line *line, const Line *before, void (*draw)(const Line *line, Glyph run, int y),
                  int y);
