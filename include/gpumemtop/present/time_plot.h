// Plots over the whole of a period, for `report` and the timeline of `replay`. Each column shows the highest
// value of its part of the period, and stays blank if that has none.
#pragma once

#include "gpumemtop/model/timeline.h"
#include "gpumemtop/present/page.h"

typedef struct {
    Period period;
    int columns;
} TimeAxis;

int time_axis_column(const TimeAxis *axis, int64_t time_ms);
Period time_axis_period(const TimeAxis *axis, int column);

// These add to the current line.

// One of `rows` rows, counted from the top, of the GPUs' used memory together, against their total.
void time_plot_draw_row(Page *page, const TimeAxis *axis, const GpuPast *gpus, size_t gpu_count, int row,
                        int rows);
// A rule with a mark for each event. `cursor_ms` gets a mark too, unless it is NO_ID.
void time_plot_draw_marks(Page *page, const TimeAxis *axis, const EventList *events, int64_t cursor_ms);
// Each time starts under its column.
void time_plot_draw_times(Page *page, const TimeAxis *axis);
// As short as tells the times of the period apart: 03:00:15, or 12-22 03:00.
ShortText time_axis_label(Period period, int64_t time_ms);
