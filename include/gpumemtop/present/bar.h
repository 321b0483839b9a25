// A horizontal bar that is divided into parts. Each part has its own glyph, so the bar needs no colours.
#pragma once

#include "gpumemtop/present/page.h"

// From left to right.
typedef enum { BAR_SELECTED, BAR_USED, BAR_UNATTRIBUTED, BAR_RESERVED, BAR_FREE, BAR_PART_COUNT } BarPart;

typedef struct {
    uint64_t bytes[BAR_PART_COUNT];
    Style fill; // of the selected and the used part
    bool stale;
} Bar;

// A bar whose parts are all 0 is drawn as spaces.
void bar_draw(Page *page, const Bar *bar, int width);
// One cell of a part, for a legend.
void bar_draw_glyph(Page *page, const Bar *bar, BarPart part);
