#include "gpumemtop/present/meters.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/gpu/vendor.h"
#include "gpumemtop/present/bar.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

enum {
    NARROWEST_BAR = 10,
    SENSORS_FROM_WIDTH = 100,
    SENSORS_WIDTH = 18,
    COMPACT_WIDTH = 26,
    COMPACT_LABEL = 5
};

typedef struct {
    const char *label, *short_label;
    const char *problem; // shown in place of the bar
    const char *free_word;
    Figure total, used, free;
    Bar bar;
    const Gpu *gpu;
} Meter;

typedef struct {
    Arena arena;
    SPAN(Meter) meters;
    size_t gpu_meters; // they come first, instances included
    size_t ledgers;
} Panel;

static Meter *add_meter(Panel *panel, const char *label, Figure total, Figure used, Figure free)
{
    Meter *meter = SPAN_PUSH(&panel->arena, panel->meters);
    *meter = (Meter){.label = label,
                     .short_label = label,
                     .free_word = "free",
                     .total = total,
                     .used = used,
                     .free = free,
                     .bar.stale = free.stale};
    if (total.known && free.known) {
        meter->bar.bytes[BAR_USED] = size_minus(total.bytes, free.bytes);
        meter->bar.bytes[BAR_FREE] = free.bytes;
        meter->bar.fill = style_of_fill(free.bytes, total.bytes);
    }
    return meter;
}

static void split_off(Bar *bar, BarPart part, uint64_t bytes)
{
    bar->bytes[part] = MIN(bytes, bar->bytes[BAR_USED]);
    bar->bytes[BAR_USED] -= bar->bytes[part];
}

static bool has_ledger(const Meter *meter)
{
    return meter->gpu && !meter->problem && meter->free.known;
}

static void add_instances(Panel *panel, const Gpu *gpu, const MeterOptions *options)
{
    FOR_EACH (instance, gpu->instances) {
        if (!filter_shows_instance(options->filter, gpu, instance->id))
            continue;
        const char *profile = instance->name ? strstr(instance->name, "MIG ") : NULL;
        const char *label =
            arena_printf(&panel->arena, "  MIG %d %s", instance->id, profile ? profile + strlen("MIG ") : "");
        Meter *meter = add_meter(panel, label, instance->total, instance->used, instance->free);
        meter->short_label = arena_printf(&panel->arena, "%d/%d", gpu->index, instance->id);
        if (options->selected)
            split_off(&meter->bar, BAR_SELECTED,
                      process_bytes_on(options->selected, gpu->index, instance->id));
    }
}

static void add_gpu(Panel *panel, const Gpu *gpu, const MeterOptions *options)
{
    Arena *arena = &panel->arena;
    const char *label = arena_printf(arena, "GPU %d %s%s", gpu->index, gpu->shared_with_host ? "shared " : "",
                                     vendor_short_name(text_or(gpu->name, "")));
    Meter *meter = add_meter(panel, label, gpu->total, gpu->used, gpu->free);
    meter->short_label = arena_printf(arena, "%d", gpu->index);
    meter->gpu = gpu;
    if (gpu->state != GPU_OK)
        meter->problem = arena_printf(
            arena, "%s: %s", gpu->state == GPU_NO_PERMISSION ? "no permission" : GPU_STATES.items[gpu->state],
            text_or(gpu->message, "?"));
    else if (gpu->mig_enabled && !gpu->free.known)
        meter->problem = arena_printf(arena, "MIG, %zu instances", gpu->instances.count);
    split_off(&meter->bar, BAR_RESERVED, gpu->reserved.bytes + gpu->other_host.bytes);
    split_off(&meter->bar, BAR_UNATTRIBUTED, gpu->used.known ? gpu->unattributed.bytes : UINT64_MAX);
    if (options->selected)
        split_off(&meter->bar, BAR_SELECTED, process_bytes_on(options->selected, gpu->index, NO_ID));
    panel->ledgers += has_ledger(meter);
    add_instances(panel, gpu, options);
}

static void add_host(Panel *panel, const Host *host)
{
    add_meter(panel, "Host", host->total, host_used(host), host->available)->free_word = "avail";
    if (host->limit.known) {
        Meter *meter = add_meter(panel, "  cgroup limit", host->limit, host->limit_used,
                                 figure_difference(host->limit, host->limit_used));
        meter->short_label = "Limit";
        meter->free_word = "left";
    }
    if (host->swap_total.bytes)
        add_meter(panel, "Swap", host->swap_total, figure_difference(host->swap_total, host->swap_free),
                  host->swap_free);
}

static void draw_sensor(Page *page, Style style, double value, const char *unit, int digits)
{
    if (isnan(value))
        page_printf(page, STYLE_DIM, "%*s%s", digits, "?", unit);
    else
        page_printf(page, style, "%*.0f%s", digits, value, unit);
}

static void draw_bracketed(Page *page, const Bar *bar, int width)
{
    page_put(page, STYLE_DIM, "[");
    bar_draw(page, bar, width - 2);
    page_put(page, STYLE_DIM, "]");
}

static int figures_width(const Page *page)
{
    return 3 * page_size_width(page) + (int)strlen("  used  avail of ");
}

static Style problem_style(const Meter *meter)
{
    return meter->gpu->state == GPU_OK ? STYLE_DIM : STYLE_BAD;
}

static void draw_full(Page *page, const Meter *meter, int label_width, int bar_width)
{
    Style style = meter->bar.stale ? STYLE_DIM : STYLE_PLAIN;
    page_line(page);
    page_put_within(page, STYLE_BOLD, meter->label, label_width);
    page_pad_to(page, STYLE_PLAIN, label_width + 1);
    if (meter->problem) {
        page_put_within(page, problem_style(meter), meter->problem, page->width);
        return;
    }
    int size_width = page_size_width(page);
    draw_bracketed(page, &meter->bar, bar_width);
    page_put_right(page, style, page_size(page, meter->used).text, size_width + 1);
    page_put(page, STYLE_DIM, " used");
    page_put_right(page, meter->bar.stale ? STYLE_DIM : STYLE_BOLD, page_size(page, meter->free).text,
                   size_width + 1);
    page_printf(page, STYLE_DIM, " %-5s of", meter->free_word);
    page_put_right(page, style, page_size(page, meter->total).text, size_width + 1);
    if (meter->gpu && page_column(page) + SENSORS_WIDTH <= page->width) {
        draw_sensor(page, style, meter->gpu->utilization_percent, "%", 5);
        draw_sensor(page, style, meter->gpu->temperature_celsius, page_glyph(page, "°C", "C "), 4);
        draw_sensor(page, style, meter->gpu->power_watts, "W", 5);
    }
}

// It lines up with the bar where there is room, and moves left rather than lose a part.
static void draw_ledger(Page *page, const Meter *meter, int indent)
{
    enum { AROUND_PART = 5 }; // its glyph, and spaces
    const Gpu *gpu = meter->gpu;
    bool shared = gpu->shared_with_host;
    const struct {
        BarPart part;
        ShortText size;
        const char *name;
    } parts[] = {
        {BAR_USED, page_size(page, figure_difference(gpu->used, gpu->unattributed)), "processes"},
        {BAR_UNATTRIBUTED, page_size(page, gpu->unattributed), shared ? NULL : "unattributed"},
        {BAR_RESERVED, page_size(page, shared ? gpu->other_host : gpu->reserved),
         shared ? "other host use (shared memory)" : "reserved"},
    };
    int widths[COUNT_OF(parts)];
    int spare = page->width + 2; // the last needs no spaces after it
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        widths[i] =
            parts[i].name ? (int)(strlen(parts[i].size.text) + strlen(parts[i].name)) + AROUND_PART : 0;
        spare -= widths[i];
    }
    page_line(page);
    page_pad_to(page, STYLE_PLAIN, MIN(indent, spare));
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (!parts[i].name || page_column(page) + widths[i] > page->width + 2)
            continue;
        bar_draw_glyph(page, &meter->bar, parts[i].part);
        page_printf(page, STYLE_DIM, " %s %s  ", parts[i].size.text, parts[i].name);
    }
}

static bool draw_all_full(Page *page, const Panel *panel, size_t max_lines)
{
    int label_width = 0;
    FOR_EACH (meter, panel->meters)
        label_width = MAX(label_width, text_width(meter->label));
    int width = page->width == UNLIMITED_WIDTH ? SENSORS_FROM_WIDTH + SENSORS_WIDTH : page->width;
    label_width = MIN(label_width, width / 4);
    int bar_width = width - label_width - 1 - figures_width(page) -
                    (width >= SENSORS_FROM_WIDTH && panel->gpu_meters ? SENSORS_WIDTH : 0);
    if (bar_width < NARROWEST_BAR && width >= figures_width(page) + label_width + 3)
        bar_width = MIN(NARROWEST_BAR, width - label_width - 1 - figures_width(page));
    if (panel->meters.count > max_lines || bar_width < 2)
        return false;
    FOR_EACH (meter, panel->meters) {
        draw_full(page, meter, label_width, bar_width);
        if (has_ledger(meter) && panel->meters.count + panel->ledgers <= max_lines)
            draw_ledger(page, meter, width >= 80 ? label_width + 2 : 0);
    }
    return true;
}

static void draw_compact(Page *page, const Meter *meter, int width)
{
    int end = page_column(page) + width;
    page_put_right(page, STYLE_BOLD, meter->short_label, COMPACT_LABEL);
    page_put(page, STYLE_PLAIN, " ");
    if (meter->problem) {
        page_put_within(page, problem_style(meter), meter->problem, end - page_column(page) - 1);
    } else {
        int bar_width = end - page_column(page) - page_size_width(page) - (int)strlen(" avail");
        if (bar_width > 2)
            draw_bracketed(page, &meter->bar, bar_width);
        page_put_right(page, meter->bar.stale ? STYLE_DIM : STYLE_PLAIN, page_size(page, meter->free).text,
                       page_size_width(page));
        page_printf(page, STYLE_DIM, " %s", meter->free_word);
    }
    page_pad_to(page, STYLE_PLAIN, end);
}

// Where the GPUs are split alike, a count that starts each of them on a line of its own.
static size_t cells_across(const Panel *panel, size_t fewest, size_t most)
{
    size_t per_gpu = 1;
    while (per_gpu < panel->gpu_meters && !panel->meters.items[per_gpu].gpu)
        per_gpu++;
    for (size_t across = fewest; across <= most; across++)
        if (per_gpu % across == 0)
            return across;
    return MIN(fewest, most);
}

static void draw_all_compact(Page *page, const Panel *panel, const MeterOptions *options)
{
    size_t most_across = (size_t)MAX(page->width / (COMPACT_WIDTH + page_size_width(page) - 8), 1);
    size_t across = cells_across(panel, howmany(panel->meters.count, options->max_lines), most_across);
    size_t cells = across * options->max_lines;
    size_t host_meters = panel->meters.count - panel->gpu_meters;
    size_t first = 0;
    size_t shown = panel->gpu_meters;
    if (panel->meters.count > cells) {
        // The host keeps one cell, and one more says where the rest is.
        host_meters = MIN(size_minus(cells, 1), 1);
        shown = MIN(shown, MAX(size_minus(cells, 2), 1));
        first = shown ? options->screenful % howmany(panel->gpu_meters, shown) * shown : 0;
        shown = MIN(shown, panel->gpu_meters - first);
    }
    size_t first_line = page->line_count;
    size_t cell = 0;
    for (; cell < shown + MAX(host_meters, shown == 0); cell++) {
        if (cell % across == 0)
            page_line(page);
        size_t position = cell < shown ? first + cell : panel->gpu_meters + cell - shown;
        draw_compact(page, &panel->meters.items[position], MIN(page->width / (int)across, 3 * COMPACT_WIDTH));
    }
    if (shown < panel->gpu_meters && cell < cells) {
        if (cell % across == 0)
            page_line(page);
        page_printf(page, STYLE_ACCENT, "  %zu more bars: Tab", panel->gpu_meters - shown);
    }
    // The table stays where it is when the last sheet is shorter.
    while (shown < panel->gpu_meters && page->line_count < first_line + options->max_lines)
        page_line(page);
}

void meters_draw(Page *page, const Snapshot *snapshot, const MeterOptions *options)
{
    Panel panel = {0};
    FOR_EACH (gpu, snapshot->gpus)
        if (filter_shows_gpu(options->filter, gpu))
            add_gpu(&panel, gpu, options);
    panel.gpu_meters = panel.meters.count;
    add_host(&panel, &snapshot->host);
    if (options->max_lines > 0 && !draw_all_full(page, &panel, options->max_lines))
        draw_all_compact(page, &panel, options);
    arena_free(&panel.arena);
}
