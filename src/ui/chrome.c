#include "gpumemtop/ui/screens.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/ui/prompt.h"

#include <math.h>
#include <string.h>

enum { DATE_FROM_WIDTH = 68 };

double chrome_overdue_seconds(const Session *session)
{
    double delay = session->snapshot ? session->snapshot->delay_seconds : 0;
    return session_is_replay(session) && !session->replay.following ? INFINITY : 2 * delay + 1;
}

static Style add_replay_state(const ReplayStatus *replay, Buffer *text)
{
    const char *state = replay->following ? "following" : (replay->at_end ? "end" : "playing");
    buffer_printf(text, "%zu/%zu %s", replay->line, replay->line_count,
                  replay->seeking ? "seeking" : (replay->playing ? state : "paused"));
    return replay->playing ? STYLE_DIM : STYLE_WARN;
}

static Style add_state(const Session *session, Buffer *text)
{
    double age = clock_now() - session->received_at;
    if (session->snapshot && age > chrome_overdue_seconds(session)) {
        buffer_printf(text, "no new sample for %s", clock_duration_text(round(age)).text);
        return STYLE_BAD;
    }
    if (session_is_replay(session))
        return add_replay_state(&session->replay, text);
    if (session->paused) {
        buffer_add(text, "PAUSED");
        return STYLE_WARN;
    }
    buffer_printf(text, "every %s", clock_duration_text(session->settings.delay_seconds).text);
    return STYLE_DIM;
}

static void put_if_room(Page *page, Style style, const char *prefix, const char *text, int end)
{
    if (text && page_column(page) + text_width(prefix) + text_width(text) + 1 <= end)
        page_printf(page, style, "%s%s", prefix, text);
}

void chrome_draw_title(Session *session)
{
    Page *page = &session->page;
    const Snapshot *snapshot = session->snapshot;
    bool replay = session_is_replay(session);
    Buffer state = {0};
    Style state_style = add_state(session, &state);
    // In a narrow recording, its time counts for more than our name or the date.
    bool roomy = !replay || page->width >= DATE_FROM_WIDTH;
    ShortText time = snapshot ? clock_local_text(snapshot->time_ms, replay && roomy) : (ShortText){""};
    int right = page->width - (int)(strlen(time.text) + 2 + state.length);
    page_line(page);
    if (roomy)
        page_put(page, STYLE_BOLD, "gpumemtop");
    if (replay)
        page_put(page, STYLE_WARN, roomy ? "  RECORDING" : "RECORDING");
    if (snapshot) {
        put_if_room(page, STYLE_PLAIN, "  ", snapshot->hostname, right);
        put_if_room(page, STYLE_DIM, "  driver ", snapshot->driver.version, right);
    }
    if (right > page_column(page)) {
        page_pad_to(page, STYLE_PLAIN, right);
        page_put(page, STYLE_PLAIN, time.text);
    }
    page_printf(page, state_style, "  %s", state.bytes);
    buffer_free(&state);
}

// Hints are dropped from the end, but for the last one, which says how to leave.
static void draw_hints(Page *page, const char *hints)
{
    const char *last = text_or(strrchr(hints, '|'), hints);
    for (const char *hint = hints; *hint;) {
        int length = (int)strcspn(hint, "|");
        int key_length = (int)strcspn(hint, ":");
        if (!hint[length] || page_column(page) + length + (int)strlen(last) + 1 <= page->width) {
            page_printf(page, STYLE_ACCENT, "%.*s", key_length, hint);
            page_printf(page, STYLE_DIM, " %.*s  ", length - key_length - 1, hint + key_length + 1);
        }
        hint += length + (hint[length] != '\0');
    }
}

static void draw_selections(Session *session)
{
    Page *page = &session->page;
    const View *view = &session->settings.view;
    const char *parts[][2] = {{"filter ", view->filter.text},
                              {"user ", view->filter.user},
                              {"GPU ", view->filter.gpus},
                              {"by ", view->group_by != GROUP_NONE ? GROUP_BY_NAMES[view->group_by] : ""},
                              {"", view->filter.all && !session_is_replay(session) ? "all" : ""}};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (!*parts[i][1])
            continue;
        page_printf(page, STYLE_WARN, "[%s", parts[i][0]);
        page_put_within(page, STYLE_WARN, parts[i][1], page->width / 4);
        page_put(page, STYLE_WARN, "] ");
    }
    if (session->tags.count > 0) {
        Buffer text = {0};
        tags_describe(&session->tags, &text);
        page_printf(page, STYLE_WARN, "[%s] ", text.bytes);
        buffer_free(&text);
    }
    if (session->list.count > session->list.window)
        page_printf(page, STYLE_DIM, "%zu/%zu  ", session->list.position + 1, session->list.count);
}

void chrome_draw_last_line(Session *session)
{
    const Screen *screen = session->screen;
    Page *page = &session->page;
    page_line(page);
    if (session->prompt) {
        prompt_draw(session);
    } else if (clock_now() < session->message_until) {
        page_put_within(page, session->message_style, buffer_text(&session->message), page->width);
    } else {
        if (screen == &MAIN_SCREEN)
            draw_selections(session);
        else if (session->detail.top + session->detail.window < session->detail.count)
            page_printf(page, STYLE_WARN, "%s more  ", page_glyph(page, "↓", "v"));
        draw_hints(page,
                   session_is_replay(session) ? text_or(screen->replay_hints, screen->hints) : screen->hints);
    }
}

Page chrome_scratch_page(const Session *session)
{
    return (Page){.width = session->page.width, .ascii = session->page.ascii, .units = session->page.units};
}

void chrome_draw_window(Session *session, Page *content, size_t height)
{
    Page *page = &session->page;
    size_t window = size_minus(height, page->line_count);
    cursor_fit(&session->detail, content->line_count, window, (int)page->line_count);
    page_copy_lines(page, content, session->detail.top, window);
    page_free(content);
}

bool chrome_handle_back(Session *session, Input input)
{
    bool back = input.key == INPUT_ESCAPE;
    if (back)
        session_open(session, &MAIN_SCREEN);
    return back;
}
