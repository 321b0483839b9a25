// Draws the footer: an open prompt, or a recent message, or else the view's state and the hints for keys.
#include "gpumemtop/ui/footer.h"

#include "gpumemtop/base/clock.h"

#include <string.h>

// The spaces after each hint.
enum { HINT_GAP = 2 };

static int hint_width(const Hint *hint)
{
    return (int)(strlen(hint->key) + strlen(" ") + strlen(hint->action));
}

static void draw_hint(Page *page, const Hint *hint)
{
    page_put(page, STYLE_ACCENT, hint->key);
    page_printf(page, STYLE_DIM, " %s%*s", hint->action, HINT_GAP, "");
}

// Leaves out each hint that would push the last one off the line.
static void draw_hints(Session *session, const Hint *hints)
{
    Page *page = &session->page;
    if (session->screen == &MAIN_SCREEN && hosts_opened(session))
        draw_hint(page, &(Hint){"Esc", "hosts"});
    const Hint *last = hints;
    while (last[1].key)
        last++;
    int end = page->width - hint_width(last);
    for (const Hint *hint = hints; hint < last; hint++)
        if (page_column(page) + hint_width(hint) + HINT_GAP <= end)
            draw_hint(page, hint);
    draw_hint(page, last);
}

static const Hint *current_hints(const Session *session)
{
    const Screen *screen = session->screen;
    if (session_is_replay(session) && screen->replay_hints)
        return screen->replay_hints;
    if (session_is_remote(session) && screen->remote_hints)
        return screen->remote_hints;
    return screen->hints;
}

// Such as "[user ana] ". Draws nothing if the value is empty.
static void draw_setting(Page *page, const char *label, const char *value)
{
    if (!*value)
        return;
    page_printf(page, STYLE_WARN, "[%s", label);
    page_put_within(page, STYLE_WARN, value, page->width / 4);
    page_put(page, STYLE_WARN, "] ");
}

static void draw_tags(Page *page, const TagList *tags)
{
    Buffer text = {0};
    tags_describe(tags, &text);
    page_printf(page, STYLE_WARN, "[%s] ", text.bytes);
    buffer_free(&text);
}

static void draw_filters(Page *page, const Filter *filter)
{
    draw_setting(page, "filter ", filter->text);
    draw_setting(page, "user ", filter->user);
    draw_setting(page, "GPU ", filter->gpus);
}

static void draw_overview_state(Session *session)
{
    const OverviewState *state = &session->overview;
    draw_filters(&session->page, &session->settings.view.filter);
    if (state->drawn.count > 0 && state->lines.count > state->lines.window)
        page_printf(&session->page, STYLE_DIM, "%zu/%zu  ", state->position + 1, state->drawn.count);
}

// The filters, the grouping, the tags, where the selection is in a table that scrolls, and the events.
static void draw_table_state(Session *session)
{
    Page *page = &session->page;
    const View *view = &session->settings.view;
    draw_filters(page, &view->filter);
    if (view->group_by != GROUP_NONE)
        draw_setting(page, "by ", GROUP_BY_NAMES[view->group_by]);
    // A replay shows all of its processes unless it is told otherwise, so there it is not worth a mark.
    if (view->filter.all && !session_is_replay(session))
        draw_setting(page, "", "all");
    if (session->tags.count > 0)
        draw_tags(page, &session->tags);
    const Cursor *cursor = &session->table_cursor;
    if (cursor->count > cursor->window)
        page_printf(page, STYLE_DIM, "%zu/%zu  ", cursor->position + 1, cursor->count);
    // A replay has its timeline.
    size_t event_count = session_is_replay(session) ? 0 : session_timeline(session)->events.count;
    if (event_count > 0)
        page_printf(page, STYLE_WARN, "[E: %zu event%s] ", event_count, event_count > 1 ? "s" : "");
}

void footer_draw(Session *session)
{
    Page *page = &session->page;
    page_line(page);
    if (session->prompt) {
        prompt_draw(session);
        return;
    }
    // A pipe that has brought no sample may never end, so the reason stays.
    bool explains_empty_screen = !session_has_started(session) && session->replay.problem.count > 0;
    if (clock_now() < session->message_until || explains_empty_screen) {
        page_put_within(page, session->message_style, buffer_text(&session->message), page->width);
        return;
    }
    const Cursor *cursor = &session->screen_cursor;
    bool has_more_below = cursor->top + cursor->window < cursor->count;
    if (session->screen == &MAIN_SCREEN)
        draw_table_state(session);
    else if (session->screen == &OVERVIEW_SCREEN)
        draw_overview_state(session);
    else if (has_more_below)
        page_printf(page, STYLE_WARN, "%s more  ", page_glyph(page, "↓", "v"));
    draw_hints(session, current_hints(session));
}
