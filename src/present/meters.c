// Lays out the meters. In the full layout, each has a line of its own, and a GPU may have a legend under it.
// If that does not fit, the compact layout puts small meters in a grid.
#include "gpumemtop/present/meters.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/present/meter_list.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

// The widths of bars include their brackets.
enum { BRACKETS_WIDTH = 2, PREFERRED_BAR_WIDTH = 10 };
// The full layout.
enum {
    SENSORS_WIDTH = 18,
    SENSORS_FROM_WIDTH = 100,
    INDENT_LEGEND_FROM_WIDTH = 80,
    DEFAULT_WIDTH = SENSORS_FROM_WIDTH + SENSORS_WIDTH, // for when nothing limits the lines
    LEGEND_GAP = 2,
};
// The compact layout.
enum { COMPACT_LABEL_WIDTH = 5, COMPACT_WIDTH_WITHOUT_SIZE = 18, WIDEST_COMPACT_METER = 78 };

typedef struct {
    int label_width, bar_width, legend_indent;
    bool with_legends;
} FullLayout;

// A grid has the chosen meters of GPUs, then those of the host, then a hint if some are hidden.
typedef struct {
    size_t columns, cell_count;
    size_t first_gpu, gpu_count, host_count;
} CompactLayout;

static void draw_bracketed(Page *page, const Bar *bar, int width)
{
    page_put(page, STYLE_DIM, "[");
    bar_draw(page, bar, width - BRACKETS_WIDTH);
    page_put(page, STYLE_DIM, "]");
}

static Style message_style(const Meter *meter)
{
    return meter->gpu->state == GPU_OK ? STYLE_DIM : STYLE_BAD;
}

static Style dim_if_stale(const Meter *meter, Style style)
{
    return meter->bar.stale ? STYLE_DIM : style;
}

static void draw_sensor(Page *page, Style style, double value, const char *unit, int width)
{
    if (isnan(value))
        page_printf(page, STYLE_DIM, "%*s%s", width, "?", unit);
    else
        page_printf(page, style, "%*.0f%s", width, value, unit);
}

static void draw_sensors(Page *page, Style style, const Gpu *gpu)
{
    draw_sensor(page, style, gpu->utilization_percent, "%", 5);
    draw_sensor(page, style, gpu->temperature_celsius, page_glyph(page, "°C", "C "), 4);
    draw_sensor(page, style, gpu->power_watts, "W", 5);
}

static int figures_width(const Page *page)
{
    return 3 * page_size_width(page) + (int)strlen("  used  avail of ");
}

static void draw_figures(Page *page, const Meter *meter)
{
    int width = page_size_width(page) + 1;
    page_put_right(page, dim_if_stale(meter, STYLE_PLAIN), page_size(page, meter->used).text, width);
    page_put(page, STYLE_DIM, " used");
    page_put_right(page, dim_if_stale(meter, STYLE_BOLD), page_size(page, meter->free).text, width);
    page_printf(page, STYLE_DIM, " %-5s of", meter->free_word);
    page_put_right(page, dim_if_stale(meter, STYLE_PLAIN), page_size(page, meter->total).text, width);
}

static void draw_full_meter(Page *page, const Meter *meter, const FullLayout *layout)
{
    page_line(page);
    page_put_within(page, STYLE_BOLD, meter->label, layout->label_width);
    page_pad_to(page, STYLE_PLAIN, layout->label_width + 1);
    if (meter->message) {
        page_put_within(page, message_style(meter), meter->message, page->width);
        return;
    }
    draw_bracketed(page, &meter->bar, layout->bar_width);
    draw_figures(page, meter);
    if (meter->gpu && page_column(page) + SENSORS_WIDTH <= page->width)
        draw_sensors(page, dim_if_stale(meter, STYLE_PLAIN), meter->gpu);
}

// One part of a GPU's bar, as in "■ 12.0GiB processes".
typedef struct {
    BarPart part;
    ShortText size;
    const char *name;
} LegendEntry;

typedef struct {
    LegendEntry items[3];
    size_t count;
} Legend;

static bool has_legend(const Meter *meter)
{
    return meter->gpu && !meter->message && meter->free.known;
}

static void add_entry(Legend *legend, BarPart part, ShortText size, const char *name)
{
    legend->items[legend->count++] = (LegendEntry){part, size, name};
}

static Figure processes_memory(const Gpu *gpu)
{
    if (!gpu->processes_listed || gpu->cause == CAUSE_UNREPORTED)
        return FIGURE_UNKNOWN;
    return figure_difference(gpu->used, gpu->unattributed);
}

static Legend legend_of(const Page *page, const Gpu *gpu)
{
    Legend legend = {0};
    add_entry(&legend, BAR_USED, page_size(page, processes_memory(gpu)), "processes");
    if (gpu->shared_with_host) {
        add_entry(&legend, BAR_RESERVED, page_size(page, gpu->other_host), "other host use (shared memory)");
    } else {
        add_entry(&legend, BAR_UNATTRIBUTED, page_size(page, gpu->unattributed), "unattributed");
        add_entry(&legend, BAR_RESERVED, page_size(page, gpu->reserved), "reserved");
    }
    return legend;
}

static int legend_entry_width(const LegendEntry *entry)
{
    return (int)(strlen("# ") + strlen(entry->size.text) + strlen(" ") + strlen(entry->name));
}

// The legend starts at `indent` if there is room. It moves left rather than lose an entry.
static void draw_legend(Page *page, const Meter *meter, int indent)
{
    Legend legend = legend_of(page, meter->gpu);
    int width = LEGEND_GAP * ((int)legend.count - 1);
    for (size_t i = 0; i < legend.count; i++)
        width += legend_entry_width(&legend.items[i]);
    page_line(page);
    page_pad_to(page, STYLE_PLAIN, MIN(indent, page->width - width));
    for (size_t i = 0; i < legend.count; i++) {
        const LegendEntry *entry = &legend.items[i];
        if (page_column(page) + legend_entry_width(entry) > page->width)
            continue;
        bar_draw_glyph(page, &meter->bar, entry->part);
        page_printf(page, STYLE_DIM, " %s %s%*s", entry->size.text, entry->name, LEGEND_GAP, "");
    }
}

static FullLayout lay_out_full(const Page *page, const MeterList *list, size_t max_lines)
{
    int widest_label = 0;
    size_t legend_count = 0;
    FOR_EACH (meter, list->meters) {
        int label_width = text_width(meter->label);
        widest_label = MAX(widest_label, label_width);
        if (has_legend(meter))
            legend_count++;
    }
    int width = page->width == UNLIMITED_WIDTH ? DEFAULT_WIDTH : page->width;
    FullLayout layout = {.label_width = MIN(widest_label, width / 4),
                         .with_legends = list->meters.count + legend_count <= max_lines};
    // Under the first cell of the bar, which follows the label, a space and a bracket.
    if (width >= INDENT_LEGEND_FROM_WIDTH)
        layout.legend_indent = layout.label_width + 2;

    int room = width - layout.label_width - 1 - figures_width(page);
    layout.bar_width = room;
    // The sensors take their room from the bar, but only until it is down to its preferred width.
    bool wants_sensors = width >= SENSORS_FROM_WIDTH && list->gpu_count > 0;
    if (wants_sensors && room > PREFERRED_BAR_WIDTH)
        layout.bar_width = MAX(room - SENSORS_WIDTH, PREFERRED_BAR_WIDTH);
    return layout;
}

static void draw_full(Page *page, const MeterList *list, const FullLayout *layout)
{
    FOR_EACH (meter, list->meters) {
        draw_full_meter(page, meter, layout);
        if (layout->with_legends && has_legend(meter))
            draw_legend(page, meter, layout->legend_indent);
    }
}

static void draw_compact_meter(Page *page, const Meter *meter, int width)
{
    int end_column = page_column(page) + width;
    page_put_right(page, STYLE_BOLD, meter->short_label, COMPACT_LABEL_WIDTH);
    page_put(page, STYLE_PLAIN, " ");
    int room = end_column - page_column(page);
    if (meter->message) {
        page_put_within(page, message_style(meter), meter->message, room - 1);
    } else {
        int bar_width = room - page_size_width(page) - (int)strlen(" avail");
        if (bar_width > BRACKETS_WIDTH)
            draw_bracketed(page, &meter->bar, bar_width);
        page_put_right(page, dim_if_stale(meter, STYLE_PLAIN), page_size(page, meter->free).text,
                       page_size_width(page));
        page_printf(page, STYLE_DIM, " %s", meter->free_word);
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
    int narrowest_meter = COMPACT_WIDTH_WITHOUT_SIZE + page_size_width(page);
    size_t most = (size_t)MAX(page->width / narrowest_meter, 1);
    size_t needed = howmany(list->meters.count, max_lines);
    size_t per_gpu = count_meters_of_first_gpu(list);
    for (size_t columns = needed; columns <= most; columns++)
        if (per_gpu % columns == 0)
            return columns;
    return MIN(needed, most);
}

static CompactLayout lay_out_compact(const Page *page, const MeterList *list, const MeterOptions *options)
{
    CompactLayout layout = {.columns = count_columns(page, list, options->max_lines),
                            .gpu_count = list->gpu_count,
                            .host_count = list->meters.count - list->gpu_count};
    layout.cell_count = layout.columns * options->max_lines;
    if (list->meters.count <= layout.cell_count)
        return layout;
    if (list->gpu_count == 0) {
        layout.host_count = 1;
        return layout;
    }
    // The host keeps one cell and the hint gets another, but only after the GPUs have at least one.
    layout.host_count = layout.cell_count > 1 ? 1 : 0;
    size_t per_screenful = MAX(size_minus(layout.cell_count, 2), 1);
    size_t screenful = options->screenful % howmany(list->gpu_count, per_screenful);
    layout.first_gpu = screenful * per_screenful;
    layout.gpu_count = MIN(per_screenful, list->gpu_count - layout.first_gpu);
    return layout;
}

static void start_cell(Page *page, const CompactLayout *layout, size_t cell)
{
    if (cell % layout->columns == 0)
        page_line(page);
}

static void draw_compact(Page *page, const MeterList *list, const MeterOptions *options)
{
    CompactLayout layout = lay_out_compact(page, list, options);
    int meter_width = MIN(page->width / (int)layout.columns, WIDEST_COMPACT_METER);
    size_t end_line = page->line_count + options->max_lines;
    size_t cell = 0;
    for (size_t i = 0; i < layout.gpu_count; i++, cell++) {
        start_cell(page, &layout, cell);
        draw_compact_meter(page, &list->meters.items[layout.first_gpu + i], meter_width);
    }
    for (size_t i = 0; i < layout.host_count; i++, cell++) {
        start_cell(page, &layout, cell);
        draw_compact_meter(page, &list->meters.items[list->gpu_count + i], meter_width);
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

void meters_draw(Page *page, const Snapshot *snapshot, const MeterOptions *options)
{
    if (options->max_lines == 0)
        return;
    MeterList list = meter_list_of(snapshot, options->filter, options->selected);
    FullLayout full = lay_out_full(page, &list, options->max_lines);
    if (list.meters.count <= options->max_lines && full.bar_width >= BRACKETS_WIDTH)
        draw_full(page, &list, &full);
    else
        draw_compact(page, &list, options);
    arena_free(&list.arena);
}
