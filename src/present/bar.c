// Shares a bar's width among its parts, and draws them.
#include "gpumemtop/present/bar.h"

#include <math.h>
#include <sys/param.h>

const Glyph GLYPH_USED = {"■", "|"};
const Glyph GLYPH_IDLE = {"□", "z"};
const Glyph GLYPH_SELECTED = {"█", "#"};
const Glyph GLYPH_UNATTRIBUTED = {"▒", "="};
const Glyph GLYPH_RESERVED = {"░", ":"};
const Glyph GLYPH_FREE = {"·", "."};

// A part that is at least this share of the whole gets at least one cell, unless the bar is too narrow.
static const double SMALLEST_VISIBLE_SHARE = 0.002;
enum { NARROWEST_TO_SHOW_SMALL_PARTS = 10 };

void bar_add(Bar *bar, uint64_t bytes, Glyph glyph, Style style)
{
    if (bytes > 0 && bar->count < MOST_BAR_PARTS)
        bar->items[bar->count++] = (BarPart){bytes, glyph, style};
}

Bar bar_of_share(uint64_t bytes, uint64_t whole_bytes, Style style)
{
    Bar bar = {.free_bytes = size_minus(whole_bytes, bytes)};
    bar_add(&bar, bytes, GLYPH_USED, style);
    return bar;
}

void glyph_repeat(Page *page, Style style, Glyph glyph, int count)
{
    page_repeat(page, style, page_glyph(page, glyph.unicode, glyph.ascii), count);
}

void glyph_draw(Page *page, Style style, Glyph glyph)
{
    glyph_repeat(page, style, glyph, 1);
}

static int cells_of(double share, int width)
{
    int cells = (int)round(share * width);
    bool must_show = share >= SMALLEST_VISIBLE_SHARE && width >= NARROWEST_TO_SHOW_SMALL_PARTS;
    return must_show ? MAX(cells, 1) : cells;
}

void bar_draw(Page *page, const Bar *bar, int width)
{
    double total = (double)bar->free_bytes;
    FOR_EACH (part, *bar)
        total += (double)part->bytes;
    if (total == 0 || width <= 0) {
        page_pad_to(page, STYLE_PLAIN, page_column(page) + width);
        return;
    }

    // A small free part may vanish, because a GPU that is nearly full must look full.
    int free_cells = (int)round((double)bar->free_bytes / total * width);
    int cells[MOST_BAR_PARTS] = {0};
    int cell_sum = free_cells;
    int *largest = &free_cells;
    for (size_t i = 0; i < bar->count; i++) {
        cells[i] = cells_of((double)bar->items[i].bytes / total, width);
        cell_sum += cells[i];
        if (cells[i] > *largest)
            largest = &cells[i];
    }
    // The largest part takes up the rounding errors.
    *largest = MAX(*largest + width - cell_sum, 0);

    int room = width;
    for (size_t i = 0; i < bar->count; i++) {
        const BarPart *part = &bar->items[i];
        int drawn = MIN(cells[i], room);
        glyph_repeat(page, bar->stale ? STYLE_DIM : part->style, part->glyph, drawn);
        room -= drawn;
    }
    glyph_repeat(page, STYLE_DIM, GLYPH_FREE, room);
}
