// Scrolls through the hosts, keeps the selection on the same one, and shows more of it where there is room.
#include "gpumemtop/ui/overview_screen.h"

#include "gpumemtop/present/meters.h"
#include "gpumemtop/present/note_text.h"
#include "gpumemtop/ui/main_timeline.h"
#include "gpumemtop/ui/title_line.h"

#include <sys/param.h>

enum { FEWEST_LINES_FOR_DETAILS = 4 };

static size_t selected_host(const OverviewState *state)
{
    return state->position < state->drawn.count ? state->drawn.items[state->position].host : NO_HOST;
}

// Draws every row into `rows`, and notes where each is.
static void draw_rows(Session *session, const Overview *overview, Page *rows)
{
    OverviewState *state = &session->overview;
    size_t chosen = state->is_chosen ? selected_host(state) : NO_HOST;
    state->position = state->is_chosen ? MIN(state->position, size_minus(overview->rows.count, 1)) : 0;
    state->drawn.count = 0;
    FOR_EACH (row, overview->rows) {
        size_t host = (size_t)(row->host - session->hosts.list.items);
        if (host == chosen)
            state->position = state->drawn.count;
        *ARRAY_PUSH(state->drawn) = (DrawnHost){host, rows->line_count};
        overview_draw_row(rows, &state->table, row);
    }
}

// Shows the selected host's last line if it can, and its first in any case.
static void scroll_to_selection(OverviewState *state, Page *rows, size_t window, int first_y)
{
    if (selected_host(state) == NO_HOST)
        return;
    const DrawnHost *selected = &state->drawn.items[state->position];
    bool is_last = state->position + 1 == state->drawn.count;
    state->lines.position = (is_last ? rows->line_count : selected[1].first_line) - 1;
    cursor_fit(&state->lines, rows->line_count, window, first_y);
    state->lines.position = selected->first_line;
    cursor_fit(&state->lines, rows->line_count, window, first_y);
    rows->storage.items[selected->first_line].selected = true;
    state->page_hosts = 0;
    FOR_EACH (host, state->drawn)
        state->page_hosts +=
            host->first_line >= state->lines.top && host->first_line < state->lines.top + window;
}

bool host_trouble_draw(Page *page, const Session *session, const HostState *host)
{
    const HostMoment now = hosts_moment(session);
    if (host_state_is_current(host, now.time_ms))
        return false;
    Buffer text = {0};
    buffer_printf(&text, "%s: ", host->name);
    link_text_status(host, &now, &text);
    buffer_add(&text, ".");
    link_text_help(&host->link, &text);
    page_paragraph(page, STYLE_WARN, 0, &text);
    return true;
}

static void draw_details(Session *session, const HostState *host, size_t lines)
{
    Page details = screen_scratch_page(session);
    page_line(&details);
    if (!host_trouble_draw(&details, session, host)) {
        const View *view = &session->settings.view;
        page_line(&details);
        page_put(&details, STYLE_BOLD, host->name);
        size_t room = lines - details.line_count;
        meters_draw(&details, host->snapshot,
                    &(MeterOptions){.filter = &view->filter, .usual_lines = room, .max_lines = room});
        notes_draw(&details, host->snapshot, view, false);
    }
    page_copy_lines(&session->page, &details, 0, lines);
    page_free(&details);
}

static void draw(Session *session, size_t height)
{
    Page *page = &session->page;
    OverviewState *state = &session->overview;
    OverviewTable *table = &state->table;
    table->view = &session->settings.view;
    table->now = hosts_moment(session);
    Overview overview =
        overview_of(&session->hosts.list, table->now.time_ms, &table->view->filter, table->order);
    overview_lay_out(table, page, &overview);
    if (height >= MIN_HEIGHT_FOR_TITLE) {
        title_line_draw(session);
        overview_draw_totals(page, table, &overview);
        overview_draw_headings(page, table);
    }
    Page rows = screen_scratch_page(session);
    draw_rows(session, &overview, &rows);
    overview_free(&overview);

    Page timeline = main_timeline_page(session, height);
    size_t timeline_top = height - timeline.line_count;
    size_t window = size_minus(timeline_top, page->line_count);
    scroll_to_selection(state, &rows, window, (int)page->line_count);
    page_copy_lines(page, &rows, state->lines.top, window);
    size_t spare_lines = size_minus(timeline_top, page->line_count);
    if (spare_lines >= FEWEST_LINES_FOR_DETAILS && selected_host(state) != NO_HOST)
        draw_details(session, &session->hosts.list.items[selected_host(state)], spare_lines);
    page_set_line_count(page, timeline_top);
    page_copy_lines(page, &timeline, 0, timeline.line_count);
    page_free(&timeline);
    page_free(&rows);
}

void overview_open_selected(Session *session)
{
    OverviewState *state = &session->overview;
    if (selected_host(state) == NO_HOST)
        return;
    state->is_chosen = true;
    hosts_open(session, selected_host(state));
}

// The user sorts to see what comes first.
static void set_order(Session *session, HostOrder order)
{
    session->overview.table.order = order;
    session->overview.is_chosen = false;
}

void overview_sort_by_free(Session *session)
{
    set_order(session, (HostOrder){.sort = HOSTS_BY_FREE});
}

void overview_sort_by_best_gpu(Session *session)
{
    set_order(session, (HostOrder){.sort = HOSTS_BY_BEST_GPU});
}

void overview_sort_by_idle(Session *session)
{
    set_order(session, (HostOrder){.sort = HOSTS_BY_IDLE});
}

void overview_sort_by_name(Session *session)
{
    set_order(session, (HostOrder){.sort = HOSTS_BY_NAME});
}

void overview_reverse_order(Session *session)
{
    const HostOrder order = session->overview.table.order;
    set_order(session, (HostOrder){order.sort, !order.reverse});
}

static void handle_click(Session *session, Input input)
{
    OverviewState *state = &session->overview;
    const HostOrder order = state->table.order;
    HostSort sort = HOSTS_BY_FREE;
    if (input.y == state->lines.first_y - 1 && overview_sort_at(&state->table, input.x, &sort))
        set_order(session, (HostOrder){sort, sort == order.sort && !order.reverse});
    if (!cursor_move(&state->lines, input))
        return;
    state->is_chosen = true;
    for (size_t i = 0; i < state->drawn.count; i++)
        if (state->drawn.items[i].first_line <= state->lines.position)
            state->position = i;
}

static bool handle(Session *session, Input input)
{
    OverviewState *state = &session->overview;
    if (main_timeline_handle(session, input))
        return true;
    if (input.key == INPUT_CLICK) {
        handle_click(session, input);
        return true;
    }
    Cursor hosts = {.position = state->position, .count = state->drawn.count, .window = state->page_hosts};
    if (!cursor_move(&hosts, input))
        return false;
    state->position = hosts.position;
    state->is_chosen = true;
    return true;
}

static const Hint HINTS[] = {{"h", "help"},
                             {"Enter", "open"},
                             {"u", "user"},
                             {"/", "filter"},
                             {"F", "free"},
                             {"G", "best GPU"},
                             {"L", "idle"},
                             {"N", "name"},
                             {"n", "notes"},
                             {"E", "events"},
                             {"r", "try again"},
                             {"q", "quit"},
                             {0}};
static const Hint REPLAY_HINTS[] = {{"h", "help"},
                                    {"Enter", "open"},
                                    {"Z", "play/pause"},
                                    {", .", "step"},
                                    {"[ ]", "jump"},
                                    {"( )", "event"},
                                    {"P", "peak"},
                                    {"T", "time"},
                                    {"E", "events"},
                                    {"u", "user"},
                                    {"F G L N", "sort"},
                                    {"q", "quit"},
                                    {0}};

const Screen OVERVIEW_SCREEN = {.draw = draw, .handle = handle, .hints = HINTS, .replay_hints = REPLAY_HINTS};
