// Chooses how many small meters go side by side, and which are shown if they do not all fit.
#include "gpumemtop/present/meter_grid.h"

#include <string.h>
#include <sys/param.h>

enum { LABEL_WIDTH = 5, WIDTH_WITHOUT_SIZE = 18, WIDEST_METER = 78 };

// A grid has the chosen meters of GPUs, then those of the host, then a hint if some are hidden.
typedef struct {
    size_t columns, cell_count;
    size_t first_gpu, gpu_count, host_count;
} Layout;

static void draw_meter(Page *page, const Meter *meter, int width)
{
    int end_column = page_column(page) + width;
    page_put_right(page, STYLE_BOLD, meter->label, LABEL_WIDTH);
    page_put(page, STYLE_PLAIN, " ");
    int room = end_column - page_column(page);
    if (meter->message) {
        page_put_within(page, meter->gpu->state == GPU_OK ? STYLE_DIM : STYLE_BAD, meter->message, room - 1);
    } else if (meter->warning) {
        page_put_within(page, STYLE_BAD, meter->warning, room - 1);
    } else {
        int bar_width = room - page_size_width(page) - (int)strlen(" free ");
        // The widest figures fill their place, and must not touch the bar.
        bool fills_its_place = (int)strlen(page_size(page, meter->free).text) >= page_size_width(page);
        if (bar_width > 0)
            bar_draw(page, &meter->bar, fills_its_place ? bar_width - 1 : bar_width);
        if (bar_width > 0 && fills_its_place)
            page_put(page, STYLE_PLAIN, " ");
        page_put_right(page, meter->bar.stale ? STYLE_DIM : STYLE_PLAIN, page_size(page, meter->free).text,
                       page_size_width(page));
        page_put(page, STYLE_DIM, " free");
    }
    page_pad_to(page, STYLE_PLAIN, end_column);
}

// The first GPU's own meter, and those of its MIG instances.
static size_t count_meters_of_first_gpu(const MeterList *list)
{
    size_t count = 1;
    while (count < list->gpu_count && !list->meters.items[count].gpu)
        count++;
    return count;
}

// If all GPUs have equally many MIG instances, we prefer a number with which each GPU starts a new line.
static size_t count_columns(const Page *page, const MeterList *list, size_t max_lines)
{
    int narrowest_meter = WIDTH_WITHOUT_SIZE + page_size_width(page);
    size_t most = (size_t)MAX(page->width / narrowest_meter, 1);
    size_t needed = howmany(list->meters.count, max_lines);
    size_t per_gpu = count_meters_of_first_gpu(list);
    for (size_t columns = needed; columns <= most; columns++)
        if (per_gpu % columns == 0)
            return columns;
    return MIN(needed, most);
}

static Layout lay_out(const Page *page, const MeterList *list, size_t max_lines, size_t screenful)
{
    Layout layout = {.columns = count_columns(page, list, max_lines),
                     .gpu_count = list->gpu_count,
                     .host_count = list->meters.count - list->gpu_count};
    layout.cell_count = layout.columns * max_lines;
    if (list->meters.count <= layout.cell_count)
        return layout;
    if (list->gpu_count == 0) {
        layout.host_count = 1;
        return layout;
    }
    // The host keeps one cell and the hint gets another, but only after the GPUs have at least one.
    layout.host_count = layout.cell_count > 1 ? 1 : 0;
    size_t per_screenful = MAX(size_minus(layout.cell_count, 2), 1);
    screenful %= howmany(list->gpu_count, per_screenful);
    layout.first_gpu = screenful * per_screenful;
    layout.gpu_count = MIN(per_screenful, list->gpu_count - layout.first_gpu);
    return layout;
}

static void start_cell(Page *page, const Layout *layout, size_t cell)
{
    if (cell % layout->columns == 0)
        page_line(page);
}

void meter_grid_draw(Page *page, const MeterList *list, size_t max_lines, size_t screenful)
{
    Layout layout = lay_out(page, list, max_lines, screenful);
    int meter_width = MIN(page->width / (int)layout.columns, WIDEST_METER);
    size_t end_line = page->line_count + max_lines;
    size_t cell = 0;
    for (size_t i = 0; i < layout.gpu_count; i++, cell++) {
        start_cell(page, &layout, cell);
        draw_meter(page, &list->meters.items[layout.first_gpu + i], meter_width);
    }
    for (size_t i = 0; i < layout.host_count; i++, cell++) {
        start_cell(page, &layout, cell);
        draw_meter(page, &list->meters.items[list->gpu_count + i], meter_width);
    }
    size_t hidden_count = list->gpu_count - layout.gpu_count;
    if (hidden_count == 0)
        return;
    if (cell < layout.cell_count) {
        start_cell(page, &layout, cell);
        page_printf(page, STYLE_ACCENT, "  %zu more bars: Tab", hidden_count);
    }
    // The last screenful may be shorter than the others, and the table below must not move.
    while (page->line_count < end_line)
        page_line(page);
}
