// Draws the GPUs' memory over the whole log, with the events and the sample on the screen marked below it.
#include "gpumemtop/ui/main_timeline.h"

#include "gpumemtop/present/event_text.h"
#include "gpumemtop/present/time_plot.h"

#include <string.h>

enum { MIN_HEIGHT = 14, MIN_WIDTH = 40, TIMELINE_LINES = 2, PARTS_OF_HEIGHT_FOR_EVENTS = 5 };

// The first and the last time stand on either side.
static int margin_of(const Timeline *timeline)
{
    return (int)strlen(time_axis_label(timeline->period, timeline->period.since_ms).text) + 1;
}

static TimeAxis axis_of(const Session *session, const Timeline *timeline)
{
    return (TimeAxis){timeline->period, session->page.width - 2 * margin_of(timeline)};
}

static void draw_events_here(Page *page, const Session *session, const Timeline *timeline, size_t most_lines)
{
    FOR_EACH (event, timeline->events)
        if (event->place + 1 == session->replay.line && page->line_count <= most_lines)
            event_draw(page, event, &session->settings.view, timeline->host_count > 1);
    if (page->line_count <= most_lines)
        return;
    page->line_count = most_lines - 1;
    page_line(page);
    page_put(page, STYLE_DIM, "Press E for the rest.");
}

static void draw_timeline(Page *page, const Session *session, const Timeline *timeline)
{
    const TimeAxis axis = axis_of(session, timeline);
    Period period = timeline->period;
    page_line(page);
    page_printf(page, STYLE_DIM, "%s ", time_axis_label(period, period.since_ms).text);
    time_plot_draw_row(page, &axis, timeline->gpus.items, timeline->gpus.count, 0, 1);
    page_printf(page, STYLE_DIM, " %s", time_axis_label(period, period.until_ms).text);

    page_line(page);
    page_put(page, STYLE_DIM, "events");
    page_pad_to(page, STYLE_PLAIN, margin_of(timeline));
    int64_t shown_ms = session->hosts.time_ms;
    time_plot_draw_marks(page, &axis, &timeline->events, period_has(period, shown_ms) ? shown_ms : NO_ID);
    if (session->replay.surveyed_percent < 100)
        page_printf(page, STYLE_WARN, " %d%% read", session->replay.surveyed_percent);
}

Page main_timeline_page(Session *session, size_t height)
{
    Page page = screen_scratch_page(session);
    session->timeline_y = NO_ID;
    if (!session_is_replay(session) || height < MIN_HEIGHT || page.width < MIN_WIDTH)
        return page;
    const Timeline *timeline = session_timeline(session);
    if (timeline->host_count == 0)
        return page;
    draw_events_here(&page, session, timeline, height / PARTS_OF_HEIGHT_FOR_EVENTS);
    draw_timeline(&page, session, timeline);
    session->timeline_y = (int)height - TIMELINE_LINES;
    return page;
}

bool main_timeline_handle(Session *session, Input input)
{
    int row = input.y - session->timeline_y;
    if (input.key != INPUT_CLICK || session->timeline_y == NO_ID || row < 0 || row >= TIMELINE_LINES)
        return false;
    const Timeline *timeline = session_timeline(session);
    const TimeAxis axis = axis_of(session, timeline);
    int column = MIN(MAX(input.x - margin_of(timeline), 0), axis.columns - 1);
    ReplayCommand command = {.kind = REPLAY_GO_TO_INSTANT,
                             .amount = (double)time_axis_period(&axis, column).since_ms};
    FOR_EACH (event, timeline->events)
        if (command.kind == REPLAY_GO_TO_INSTANT && time_axis_column(&axis, event->time_ms) == column)
            command = (ReplayCommand){.kind = REPLAY_GO_TO_LINE, .amount = (double)event->place};
    session_command_replay(session, command);
    return true;
}
