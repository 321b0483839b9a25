// A bar of parts, each with a glyph of its own so that it reads without colour.
#pragma once

#include "gpumemtop/present/page.h"

typedef enum { BAR_SELECTED, BAR_USED, BAR_UNATTRIBUTED, BAR_RESERVED, BAR_FREE, BAR_PART_COUNT } BarPart;

typedef struct {
    uint64_t bytes[BAR_PART_COUNT];
    Style fill; // of the used part
    bool stale;
} Bar;

// With no bytes at all, it is blank.
void bar_draw(Page *page, const Bar *bar, int width);
void bar_draw_glyph(Page *page, const Bar *bar, BarPart part);
