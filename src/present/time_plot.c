// Draws strips with block characters, each of which has eight heights.
#include "gpumemtop/present/time_plot.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/present/event_text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { CELL_LEVELS = 8, DAY_MS = 86400000, LABEL_GAP = 7 };

static int64_t length_of(const TimeAxis *axis)
{
    return axis->period.until_ms - axis->period.since_ms + 1;
}

int time_axis_column(const TimeAxis *axis, int64_t time_ms)
{
    int64_t offset_ms = MIN(MAX(time_ms - axis->period.since_ms, 0), length_of(axis) - 1);
    return (int)(offset_ms * axis->columns / length_of(axis));
}

Period time_axis_period(const TimeAxis *axis, int column)
{
    int64_t since_ms = axis->period.since_ms + length_of(axis) * column / axis->columns;
    int64_t next_ms = axis->period.since_ms + length_of(axis) * (column + 1) / axis->columns;
    return (Period){since_ms, MAX(since_ms, next_ms - 1)};
}

// From 0 to 1; NAN if none of the GPUs has a figure in the period. One host's GPU without a figure may have
// been replaced by another, so it is left out. Among several hosts it still counts in the total, or the plot
// would rise when an empty host drops out.
static double fill_of(const GpuPast *gpus, size_t gpu_count, Period period)
{
    bool has_several_hosts = gpu_count > 0 && strcmp(gpus[0].hostname, gpus[gpu_count - 1].hostname) != 0;
    Figure used = FIGURE_UNKNOWN;
    double total = 0;
    for (size_t i = 0; i < gpu_count; i++) {
        Figure highest = strip_highest(&gpus[i].strip, period);
        used = figure_add_known(used, highest);
        if (highest.known || has_several_hosts)
            total += fmax((double)figure_max(gpus[i].total, gpus[i].peak).bytes, 1);
    }
    return used.known ? (double)used.bytes / total : NAN;
}

void time_plot_draw_row(Page *page, const TimeAxis *axis, const GpuPast *gpus, size_t gpu_count, int row,
                        int rows)
{
    static const char *const BLOCKS[CELL_LEVELS + 1] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const ASCII[CELL_LEVELS + 1] = {" ", ".", ".", ":", ":", "=", "=", "#", "#"};
    int rows_below = rows - 1 - row;
    for (int column = 0; column < axis->columns; column++) {
        double fill = fill_of(gpus, gpu_count, time_axis_period(axis, column));
        int height = isnan(fill) ? 0 : (int)lround(fill * rows * CELL_LEVELS);
        int level = MIN(MAX(height - rows_below * CELL_LEVELS, 0), CELL_LEVELS);
        // An empty GPU must not look like a gap.
        if (rows_below == 0 && level == 0 && !isnan(fill))
            page_repeat(page, STYLE_DIM, "_", 1);
        else
            page_repeat(page, STYLE_ACCENT, page_glyph(page, BLOCKS[level], ASCII[level]), 1);
    }
}

// Of two events in one column, the one that gets the mark.
static int urgency_of(EventKind kind)
{
    static const int URGENCY[EVENT_KIND_COUNT] = {[EVENT_GAP] = 1,      [EVENT_GPU_FULL] = 2,
                                                  [EVENT_GROWING] = 3,  [EVENT_ENDED_UNDER_PRESSURE] = 4,
                                                  [EVENT_ORPHANED] = 5, [EVENT_HOST_OOM_KILL] = 6,
                                                  [EVENT_GPU_DOWN] = 7, [EVENT_DRIVER_DOWN] = 8};
    return URGENCY[kind];
}

void time_plot_draw_marks(Page *page, const TimeAxis *axis, const EventList *events, int64_t cursor_ms)
{
    int cursor = cursor_ms == NO_ID ? NO_ID : time_axis_column(axis, cursor_ms);
    size_t next = 0;
    for (int column = 0; column < axis->columns; column++) {
        const Event *marked = NULL;
        for (; next < events->count && time_axis_column(axis, events->items[next].time_ms) == column; next++)
            if (!marked || urgency_of(events->items[next].kind) > urgency_of(marked->kind))
                marked = &events->items[next];
        if (column == cursor)
            page_repeat(page, STYLE_BOLD, page_glyph(page, "▲", "^"), 1);
        else if (marked)
            page_repeat(page, event_style(marked->kind), event_mark(marked->kind), 1);
        else
            page_repeat(page, STYLE_DIM, page_glyph(page, "─", "-"), 1);
    }
}

ShortText time_axis_label(Period period, int64_t time_ms)
{
    if (period.until_ms - period.since_ms < DAY_MS)
        return clock_local_text(time_ms, false);
    ShortText label;
    snprintf(label.text, sizeof label.text, "%.11s", clock_local_text(time_ms, true).text + strlen("2026-"));
    return label;
}

void time_plot_draw_times(Page *page, const TimeAxis *axis)
{
    int left = page_column(page);
    int width = (int)strlen(time_axis_label(axis->period, axis->period.since_ms).text);
    for (int column = 0; column + width <= axis->columns; column += width + LABEL_GAP) {
        page_pad_to(page, STYLE_PLAIN, left + column);
        page_put(page, STYLE_DIM,
                 time_axis_label(axis->period, time_axis_period(axis, column).since_ms).text);
    }
}
