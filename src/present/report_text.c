// Draws the heading, the plots and the events of a report.
#include "gpumemtop/present/report_text.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/present/event_text.h"
#include "gpumemtop/present/time_plot.h"

#include <inttypes.h>
#include <math.h>

enum { PLOT_WIDTH_IN_FILE = 100, WIDEST_PLOT = 200, NARROWEST_PLOT = 20, LABEL_WIDTH = 8 };
// The plots share about this many rows.
enum { PLOT_ROWS_IN_ALL = 16, TALLEST_PLOT = 6 };
enum { MOST_EVENTS_ON_PAGE = 20, INDENT = 2 };

static void draw_title(Page *page, const LogReport *report)
{
    const Summary *summary = report->summary;
    Buffer text = {0};
    if (summary->hosts.count == 1)
        buffer_add(&text, text_or(summary->hosts.items[0].hostname, "?"));
    else
        buffer_printf(&text, "%zu hosts", summary->hosts.count);
    Period period = report->timeline->period;
    buffer_printf(&text, ", from %s to %s %s", clock_local_text(period.since_ms, true).text,
                  clock_local_text(period.until_ms, true).text, clock_zone_text(period.until_ms).text);
    page_paragraph(page, STYLE_BOLD, INDENT, &text);
}

static void draw_extent(Page *page, const LogReport *report)
{
    const Summary *summary = report->summary;
    const Filter *filter = &report->view->filter;
    double covered = summary_covered_seconds(summary);
    Buffer text = {0};
    buffer_printf(&text, "%" PRIu64 " sample%s %s%s", summary->sample_count,
                  summary->sample_count > 1 ? "s cover" : " covers", clock_duration_text(covered).text,
                  summary->hosts.count > 1 ? " in all" : "");
    double gap_seconds = summary_gap_seconds(summary);
    if (gap_seconds > 0)
        buffer_printf(&text, "; the gaps, of %s, count as no use", clock_duration_text(gap_seconds).text);
    buffer_add(&text, ".");
    if (covered == 0 && summary->sample_count > 1)
        buffer_add(&text, " Samples that are taken one at a time, as by cron, need -d with their interval.");
    if (summary->damaged_count > 0)
        buffer_printf(&text, " %" PRIu64 " damaged part%s skipped.", summary->damaged_count,
                      summary->damaged_count > 1 ? "s were" : " was");
    if (*filter->gpus)
        buffer_printf(&text, " Only GPU %s counts.", filter->gpus);
    if (*filter->user)
        buffer_printf(&text, " Only user %s counts, but the plots show everybody's memory.", filter->user);
    page_paragraph(page, STYLE_PLAIN, INDENT, &text);
}

static void draw_gpu_title(Page *page, const LogReport *report, const GpuPast *gpu)
{
    Buffer text = {0};
    if (report->timeline->host_count > 1)
        buffer_printf(&text, "%s ", gpu->hostname);
    buffer_printf(&text, "GPU %d", gpu->index);
    if (*gpu->name)
        buffer_printf(&text, " (%s)", gpu->name);
    buffer_printf(&text, ": peak %s", page_size(page, gpu->peak).text);
    if (gpu->peak.known)
        buffer_printf(&text, " at %s", time_axis_label(report->timeline->period, gpu->peak_ms).text);
    buffer_printf(&text, ", mean %s", page_size(page, gpu_past_mean(gpu)).text);
    page_paragraph(page, STYLE_BOLD, INDENT, &text);
}

// The GPUs need not have had their peaks at the same time, so a host has only a mean.
static void draw_host_title(Page *page, const GpuPast *gpus, size_t count)
{
    Figure mean = FIGURE_UNKNOWN;
    size_t unread_count = 0;
    for (size_t i = 0; i < count; i++) {
        mean = figure_add_known(mean, gpu_past_mean(&gpus[i]));
        unread_count += !gpu_past_mean(&gpus[i]).known;
    }
    Buffer text = {0};
    buffer_printf(&text, "%s, %zu GPU%s: mean %s", gpus->hostname, count, count > 1 ? "s together" : "",
                  page_size(page, mean).text);
    if (mean.known && unread_count > 0)
        buffer_printf(&text, ", without %zu that could not be read", unread_count);
    page_paragraph(page, STYLE_BOLD, INDENT, &text);
}

static void start_plot_line(Page *page, const char *label, const char *axis)
{
    page_line(page);
    page_put_right(page, STYLE_DIM, label, LABEL_WIDTH);
    page_repeat(page, STYLE_DIM, axis, 1);
}

static void draw_plot(Page *page, const TimeAxis *axis, const GpuPast *gpus, size_t count, int rows)
{
    Figure top = FIGURE_UNKNOWN;
    for (size_t i = 0; i < count; i++)
        top = figure_add_known(top, figure_max(gpus[i].total, gpus[i].peak));
    for (int row = 0; row < rows; row++) {
        start_plot_line(page, row == 0 ? figure_text(top, UNITS_AUTO).text : "", page_glyph(page, "│", "|"));
        time_plot_draw_row(page, axis, gpus, count, row, rows);
    }
}

static size_t count_gpus_of_same_host(const GpuPasts *gpus, size_t first)
{
    size_t end = first + 1;
    while (end < gpus->count && text_equal(gpus->items[end].hostname, gpus->items[first].hostname))
        end++;
    return end - first;
}

static void draw_plots(Page *page, const LogReport *report)
{
    const Timeline *timeline = report->timeline;
    if (timeline->gpus.count == 0) {
        page_line(page);
        page_put(page, STYLE_DIM, "The log has no GPU.");
        return;
    }
    int width = page->width == UNLIMITED_WIDTH ? PLOT_WIDTH_IN_FILE : MIN(page->width, WIDEST_PLOT);
    const TimeAxis axis = {timeline->period, MAX(width, NARROWEST_PLOT) - LABEL_WIDTH - 1};
    bool is_by_host =
        timeline->host_count > 1 && timeline->gpus.count > PLOT_ROWS_IN_ALL && !report->view->filter.all;
    size_t plot_count = is_by_host ? timeline->host_count : timeline->gpus.count;
    int rows = (int)MAX(MIN(PLOT_ROWS_IN_ALL / plot_count, TALLEST_PLOT), 1);
    for (size_t first = 0, count = 0; first < timeline->gpus.count; first += count) {
        const GpuPast *gpus = &timeline->gpus.items[first];
        count = is_by_host ? count_gpus_of_same_host(&timeline->gpus, first) : 1;
        if (is_by_host)
            draw_host_title(page, gpus, count);
        else
            draw_gpu_title(page, report, gpus);
        draw_plot(page, &axis, gpus, count, rows);
    }
    start_plot_line(page, timeline->events.count > 0 ? "events " : "", page_glyph(page, "└", "+"));
    time_plot_draw_marks(page, &axis, &timeline->events, NO_ID);
    start_plot_line(page, "", " ");
    time_plot_draw_times(page, &axis);
}

// So that a common kind does not hide a rare one, each kind may show equally many.
static size_t share_of_each_kind(const size_t counts[EVENT_KIND_COUNT])
{
    size_t share = 0;
    for (size_t shown = 0; shown <= MOST_EVENTS_ON_PAGE && share <= MOST_EVENTS_ON_PAGE;) {
        share++;
        for (size_t kind = 0; kind < EVENT_KIND_COUNT; kind++)
            shown += counts[kind] >= share;
    }
    return share - 1;
}

static void draw_omissions(Page *page, const size_t counts[EVENT_KIND_COUNT], size_t share)
{
    Buffer text = {0};
    for (size_t kind = 0; kind < EVENT_KIND_COUNT; kind++)
        if (counts[kind] > share)
            buffer_printf(&text, "%s%zu %s",
                          text.length > 0 ? ", " : "Earlier events are left out: ", counts[kind] - share,
                          EVENT_KINDS.items[kind]);
    if (text.length == 0)
        return;
    buffer_add(&text, ". To see them, add --all.");
    page_paragraph(page, STYLE_DIM, INDENT, &text);
}

static void draw_events(Page *page, const LogReport *report)
{
    const Timeline *timeline = report->timeline;
    page_line(page);
    page_put(page, STYLE_BOLD, timeline->events.count > 0 ? "EVENTS" : "There were no events.");
    size_t counts[EVENT_KIND_COUNT] = {0};
    FOR_EACH (event, timeline->events)
        counts[event->kind]++;
    size_t share = report->view->filter.all ? SIZE_MAX : share_of_each_kind(counts);
    size_t seen[EVENT_KIND_COUNT] = {0};
    FOR_EACH (event, timeline->events)
        if (counts[event->kind] - seen[event->kind]++ <= share)
            event_draw(page, event, report->view, timeline->host_count > 1);
    draw_omissions(page, counts, share);
    if (timeline->dropped_event_count > 0) {
        Buffer text = {0};
        buffer_printf(&text,
                      "Only the latest %d events of a kind are kept. For the %" PRIu64
                      " before them, use --until.",
                      MOST_EVENTS_OF_KIND, timeline->dropped_event_count);
        page_paragraph(page, STYLE_DIM, INDENT, &text);
    }
}

void report_draw(Page *page, const LogReport *report)
{
    draw_title(page, report);
    draw_extent(page, report);
    page_line(page);
    draw_plots(page, report);
    page_line(page);
    report_draw_usage(page, report);
    page_line(page);
    draw_events(page, report);
}
