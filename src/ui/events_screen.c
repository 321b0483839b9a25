// The screen that lists the events: of the live view since it started, or of a whole log.
#include "gpumemtop/ui/screen.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/present/event_text.h"
#include "gpumemtop/ui/title_line.h"

static void draw_heading(Session *session, const Timeline *timeline)
{
    Page *page = &session->page;
    page_line(page);
    size_t count = timeline->events.count;
    if (count == 0)
        page_put(page, STYLE_BOLD, "No events");
    else
        page_printf(page, STYLE_BOLD, "%zu event%s", count, count > 1 ? "s" : "");
    if (timeline->host_count > 0)
        page_printf(page, STYLE_BOLD, " since %s", clock_local_text(timeline->period.since_ms, true).text);
    const Filter *filter = &session->settings.view.filter;
    if (*filter->user || *filter->gpus)
        page_put(page, STYLE_WARN, ", under the filter");
    if (session_is_replay(session) && session->replay.surveyed_percent < 100)
        page_printf(page, STYLE_WARN, ", in the first %d%% of the log", session->replay.surveyed_percent);
    if (count > 1)
        page_put(page, STYLE_DIM, "  (the latest first)");
}

// The cursor counts events, from the latest.
static const Event *event_at_position(const Timeline *timeline, size_t position)
{
    return &timeline->events.items[timeline->events.count - 1 - position];
}

void events_screen_select_shown(Session *session)
{
    FOR_EACH (event, session_timeline(session)->events)
        if (event->place >= session->replay.line)
            session->screen_cursor.position++;
}

// Draws whole events from the cursor's top on, and returns how many. The first is drawn even if it is too
// tall.
static size_t draw_from_top(Session *session, const Timeline *timeline, Page *content, size_t lines)
{
    const Cursor *cursor = &session->screen_cursor;
    page_clear(content);
    size_t count = 0;
    for (; cursor->top + count < timeline->events.count; count++) {
        size_t first_line = content->line_count;
        event_draw(content, event_at_position(timeline, cursor->top + count), &session->settings.view,
                   timeline->host_count > 1);
        if (content->line_count > lines && count > 0) {
            content->line_count = first_line;
            break;
        }
        content->storage.items[first_line].selected = cursor->top + count == cursor->position;
    }
    return count;
}

static void draw(Session *session, size_t height)
{
    title_line_draw(session);
    const Timeline *timeline = session_timeline(session);
    draw_heading(session, timeline);
    Cursor *cursor = &session->screen_cursor;
    size_t lines = size_minus(height, session->page.line_count);
    cursor->count = timeline->events.count;
    cursor->position = MIN(cursor->position, size_minus(cursor->count, 1));
    // Each event takes at least a line.
    cursor->top = MIN(MAX(cursor->top, size_minus(cursor->position, lines)), cursor->position);
    Page content = screen_scratch_page(session);
    cursor->window = draw_from_top(session, timeline, &content, lines);
    while (cursor->top < cursor->position && cursor->top + cursor->window <= cursor->position) {
        cursor->top++;
        cursor->window = draw_from_top(session, timeline, &content, lines);
    }
    page_copy_lines(&session->page, &content, 0, lines);
    page_free(&content);
}

static bool handle(Session *session, Input input)
{
    const Timeline *timeline = session_timeline(session);
    Cursor *cursor = &session->screen_cursor;
    bool goes_to_event =
        input.key == INPUT_ENTER && session_is_replay(session) && cursor->position < timeline->events.count;
    if (goes_to_event) {
        double line = (double)event_at_position(timeline, cursor->position)->place;
        session_command_replay(session, (ReplayCommand){.kind = REPLAY_GO_TO_LINE, .amount = line});
    }
    if (goes_to_event || input.key == INPUT_ESCAPE) {
        screen_close(session);
        return true;
    }
    // A click would count lines, not events.
    return input.key != INPUT_CLICK && cursor_move(cursor, input);
}

static const Hint REPLAY_HINTS[] = {
    {"Up Down", "select"}, {"Enter", "go there"}, {"Esc", "back"}, {"q", "quit"}, {0}};

const Screen EVENTS_SCREEN = {
    .draw = draw, .handle = handle, .hints = SCROLLING_HINTS, .replay_hints = REPLAY_HINTS};
