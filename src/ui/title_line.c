// Draws the title line, leaving out what the width has no room for.
#include "gpumemtop/ui/title_line.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/text.h"

#include <math.h>
#include <string.h>

// Below this width, a replay leaves out our name and the date, to keep the sample's time.
enum { FULL_REPLAY_TITLE_WIDTH = 68 };

double title_line_overdue_seconds(const Session *session)
{
    // Each remote host says so itself.
    if (session_is_remote(session) || (session_is_replay(session) && !session->replay.following))
        return INFINITY;
    double delay = 0;
    FOR_EACH (host, session->hosts.list)
        if (host->snapshot)
            delay = fmax(delay, host->snapshot->delay_seconds);
    return history_longest_step_seconds(delay);
}

static const char *replay_activity(const ReplayStatus *replay)
{
    if (replay->seeking)
        return "seeking";
    if (!replay->playing)
        return "paused";
    if (replay->following)
        return "following";
    return replay->at_end ? "end" : "playing";
}

// Appends the text for the right end of the line, and returns its style.
static Style describe_activity(const Session *session, Buffer *text)
{
    double age = clock_now() - session->received_at;
    if (session_has_started(session) && age > title_line_overdue_seconds(session)) {
        buffer_printf(text, "no new sample for %s", clock_duration_text(round(age)).text);
        return STYLE_BAD;
    }
    if (session_is_replay(session)) {
        const ReplayStatus *replay = &session->replay;
        buffer_printf(text, "%zu/%zu %s", replay->line, replay->line_count, replay_activity(replay));
        return replay->playing ? STYLE_DIM : STYLE_WARN;
    }
    if (session->paused) {
        buffer_add(text, "PAUSED");
        return STYLE_WARN;
    }
    buffer_printf(text, "every %s", clock_duration_text(session->settings.delay_seconds).text);
    return STYLE_DIM;
}

// Adds the label and the text if the text is known, and they leave a space before the column `end`.
static void put_if_room(Page *page, Style style, const char *label, const char *text, int end)
{
    if (!text)
        return;
    if (page_column(page) + text_width(label) + text_width(text) < end)
        page_printf(page, style, "%s%s", label, text);
}

void title_line_draw(Session *session)
{
    Page *page = &session->page;
    const Snapshot *snapshot = session->snapshot;
    bool is_replay = session_is_replay(session);
    bool is_narrow_replay = is_replay && page->width < FULL_REPLAY_TITLE_WIDTH;

    Buffer activity = {0};
    Style activity_style = describe_activity(session, &activity);
    ShortText time = {""};
    bool with_date = is_replay && !is_narrow_replay;
    if (session_has_started(session))
        time = clock_local_text(session->hosts.time_ms, with_date);
    int time_column = page->width - (int)(strlen(time.text) + strlen("  ") + activity.length);

    page_line(page);
    if (!is_narrow_replay)
        page_put(page, STYLE_BOLD, "gpumemtop");
    if (is_replay)
        page_put(page, STYLE_WARN, is_narrow_replay ? "RECORDING" : "  RECORDING");
    if (!session_has_open_host(session)) {
        size_t count = session->hosts.list.count;
        page_printf(page, STYLE_PLAIN, "  %zu host%s", count, count > 1 ? "s" : "");
    } else if (snapshot) {
        put_if_room(page, STYLE_PLAIN, "  ", snapshot->hostname, time_column);
        put_if_room(page, STYLE_DIM, "  driver ", snapshot->driver.version, time_column);
    }
    if (time_column > page_column(page)) {
        page_pad_to(page, STYLE_PLAIN, time_column);
        page_put(page, STYLE_PLAIN, time.text);
    }
    page_printf(page, activity_style, "  %s", activity.bytes);
    buffer_free(&activity);
}
