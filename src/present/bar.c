#include "gpumemtop/present/bar.h"

#include <math.h>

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

// A part below this share of the whole may vanish; one above it gets at least a cell.
static const double SMALLEST_VISIBLE_SHARE = 0.002;

static void draw_part(Page *page, const Bar *bar, BarPart part, int cells)
{
    Style style = part <= BAR_USED ? bar->fill : LOOKS[part].style;
    page_repeat(page, bar->stale ? STYLE_DIM : style,
                page_glyph(page, LOOKS[part].unicode, LOOKS[part].ascii), cells);
}

void bar_draw_glyph(Page *page, const Bar *bar, BarPart part)
{
    draw_part(page, bar, part, 1);
}

void bar_draw(Page *page, const Bar *bar, int width)
{
    double total = 0;
    for (size_t part = 0; part < BAR_PART_COUNT; part++)
        total += (double)bar->bytes[part];
    if (total == 0 || width <= 0) {
        page_pad_to(page, STYLE_PLAIN, page_column(page) + width);
        return;
    }
    int cells[BAR_PART_COUNT];
    int spare = width;
    size_t largest = 0;
    for (size_t part = 0; part < BAR_PART_COUNT; part++) {
        double share = (double)bar->bytes[part] / total;
        // Not the free part: a GPU that is all but full must look it.
        bool must_show = part != BAR_FREE && share >= SMALLEST_VISIBLE_SHARE && width >= 2 * BAR_PART_COUNT;
        cells[part] = (int)fmax(round(share * width), must_show ? 1 : 0);
        spare -= cells[part];
        largest = bar->bytes[part] > bar->bytes[largest] ? part : largest;
    }
    cells[largest] += spare;
    for (size_t part = 0; part < BAR_PART_COUNT; part++) {
        int drawn = cells[part] < width ? cells[part] : width;
        draw_part(page, bar, (BarPart)part, drawn);
        width -= drawn > 0 ? drawn : 0;
    }
}
