// A horizontal bar that is divided into parts. Each part has its own glyph, so the bar needs no colours.
#pragma once

#include "gpumemtop/present/page.h"

// It is one cell wide.
typedef struct {
    const char *unicode, *ascii;
} Glyph;

extern const Glyph GLYPH_USED, GLYPH_IDLE, GLYPH_SELECTED, GLYPH_UNATTRIBUTED, GLYPH_RESERVED, GLYPH_FREE;

typedef struct {
    uint64_t bytes;
    Glyph glyph;
    Style style;
} BarPart;

enum { MOST_BAR_PARTS = 16 };

typedef struct {
    BarPart items[MOST_BAR_PARTS]; // from left to right
    size_t count;
    uint64_t free_bytes; // these come last
    bool stale;
} Bar;

// A part of 0 bytes is left out.
void bar_add(Bar *bar, uint64_t bytes, Glyph glyph, Style style);
// A bar with a single part.
Bar bar_of_share(uint64_t bytes, uint64_t whole_bytes, Style style);
// An empty bar is drawn as spaces.
void bar_draw(Page *page, const Bar *bar, int width);
void glyph_draw(Page *page, Style style, Glyph glyph);
void glyph_repeat(Page *page, Style style, Glyph glyph, int count);
