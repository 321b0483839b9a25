// Shares a bar's width among its parts, and draws them.
#include "gpumemtop/present/bar.h"

#include <math.h>
#include <sys/param.h>

static const struct {
    const char *unicode, *ascii;
    Style style;
} LOOKS[BAR_PART_COUNT] = {
    [BAR_SELECTED] = {"█", "#", STYLE_PLAIN},
    [BAR_USED] = {"■", "|", STYLE_PLAIN},
    [BAR_UNATTRIBUTED] = {"▒", "=", STYLE_UNATTRIBUTED},
    [BAR_RESERVED] = {"░", ":", STYLE_ACCENT},
    [BAR_FREE] = {"·", ".", STYLE_DIM},
};

// A part that is at least this share of the whole gets at least one cell, unless the bar is too narrow.
static const double SMALLEST_VISIBLE_SHARE = 0.002;
enum { NARROWEST_TO_SHOW_SMALL_PARTS = 2 * BAR_PART_COUNT };

static Style style_of(const Bar *bar, BarPart part)
{
    if (bar->stale)
        return STYLE_DIM;
    return part == BAR_SELECTED || part == BAR_USED ? bar->fill : LOOKS[part].style;
}

static void draw_part(Page *page, const Bar *bar, BarPart part, int cells)
{
    page_repeat(page, style_of(bar, part), page_glyph(page, LOOKS[part].unicode, LOOKS[part].ascii), cells);
}

void bar_draw_glyph(Page *page, const Bar *bar, BarPart part)
{
    draw_part(page, bar, part, 1);
}

static int cells_of(BarPart part, double share, int width)
{
    int cells = (int)round(share * width);
    // A small free part may vanish, because a GPU that is nearly full must look full.
    if (part == BAR_FREE || width < NARROWEST_TO_SHOW_SMALL_PARTS)
        return cells;
    return share >= SMALLEST_VISIBLE_SHARE ? MAX(cells, 1) : cells;
}

void bar_draw(Page *page, const Bar *bar, int width)
{
    double total = 0;
    for (BarPart part = 0; part < BAR_PART_COUNT; part++)
        total += (double)bar->bytes[part];
    if (total == 0 || width <= 0) {
        page_pad_to(page, STYLE_PLAIN, page_column(page) + width);
        return;
    }
    int cells[BAR_PART_COUNT];
    int cell_sum = 0;
    BarPart largest = 0;
    for (BarPart part = 0; part < BAR_PART_COUNT; part++) {
        cells[part] = cells_of(part, (double)bar->bytes[part] / total, width);
        cell_sum += cells[part];
        if (bar->bytes[part] > bar->bytes[largest])
            largest = part;
    }
    // The largest part takes up the rounding errors.
    cells[largest] = MAX(cells[largest] + width - cell_sum, 0);
    int room = width;
    for (BarPart part = 0; part < BAR_PART_COUNT; part++) {
        int drawn = MIN(cells[part], room);
        draw_part(page, bar, part, drawn);
        room -= drawn;
    }
}
