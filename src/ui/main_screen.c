// The main screen. It shares the height among the title, the bars, the notes, the table and the plots.
#include "gpumemtop/ui/screen.h"

#include "gpumemtop/present/meters.h"

#include "gpumemtop/present/plot.h"
#include "gpumemtop/ui/folding.h"
#include "gpumemtop/ui/main_notes.h"
#include "gpumemtop/ui/main_plots.h"
#include "gpumemtop/ui/main_timeline.h"
#include "gpumemtop/ui/rows.h"
#include "gpumemtop/ui/title_line.h"

#include <sys/param.h>

enum {
    MIN_HEIGHT_FOR_BLANK_LINE = 20,
    // From this height on, the plots keep their room even if the table then has to scroll.
    MIN_HEIGHT_FOR_RESERVED_PLOTS = 36,
    USUAL_PERCENT_FOR_BARS = 45,
    // This gives eight GPUs, the host, its swap and a cgroup a line each, on 24 lines.
    MOST_PERCENT_FOR_BARS = 53,
    // The table grows by this many lines at a time, so that the plots below it don't jump with every process.
    TABLE_GROWTH_STEP = 4,
};

static void draw_bars(Session *session, size_t height)
{
    MeterOptions options = {.filter = &session->settings.view.filter,
                            .usual_lines = height * USUAL_PERCENT_FOR_BARS / 100,
                            .max_lines = height * MOST_PERCENT_FOR_BARS / 100,
                            .screenful = session->screenful};
    if (session->selection.made_by_user)
        options.selected = rows_selected(session);
    meters_draw(&session->page, session->snapshot, &options);
}

static const char *why_table_is_empty(const Session *session)
{
    const Filter *filter = &session->settings.view.filter;
    if (filter->pids.count > 0)
        return "None of the processes that --pid names can be shown.";
    if (filter_is_set(filter) && filter_is_set(&session->hosts.overview_filter))
        return "No process matches.";
    if (filter_is_set(filter))
        return "No process matches. Esc clears the filter.";
    if (session->snapshot->driver.state == DRIVER_STARTING)
        return "The driver has not listed its processes yet.";
    if (!snapshot_unlisted_gpu_memory(session->snapshot).known)
        return "The driver's process list is unavailable.";
    if (session->hosts.send_only_gpu_processes)
        return "No process uses a GPU.";
    return "No process uses a GPU. Press a for all processes.";
}

static void draw_table(Session *session, size_t height)
{
    Page *page = &session->page;
    size_t end = page->line_count + height;
    session->table.command_scroll = session->command_scroll;
    bool shows_whole_commands = session->whole_commands || session->command_scroll > 0;
    session->table.command_form = shows_whole_commands ? COMMANDS_WHOLE : COMMANDS_SHORTENED;
    if (height > 1)
        table_draw_headings(page, &session->table, &session->settings.view);
    const Cursor *cursor = &session->table_cursor;
    rows_fit_window(session, end - page->line_count, (int)page->line_count);
    for (size_t i = cursor->top; i < cursor->count && page->line_count < end; i++) {
        const Row *row = &session->row_list.rows.items[i];
        bool tagged = !row->heads && tags_has(&session->tags, row->process);
        Line *line = table_draw_row(page, &session->table, row, tagged);
        line->selected = i == cursor->position;
    }
    if (cursor->count == 0 && page->line_count < end) {
        page_line(page);
        page_printf(page, STYLE_DIM, "  %s", why_table_is_empty(session));
    }
    while (page->line_count < end)
        page_line(page);
}

static bool plots_have_reserved_room(const Session *session, size_t height)
{
    // A user who has asked for all of the machine's processes would rather see rows than plots.
    if (session->settings.view.filter.all && !session_is_replay(session))
        return false;
    return height >= MIN_HEIGHT_FOR_RESERVED_PLOTS && session->snapshot->gpus.count > 0;
}

// How many of the `lines_left` go to the plots. The table gets the rest.
static size_t height_of_plots(const Session *session, size_t height, size_t lines_left)
{
    if (session->settings.no_plots || session->page.width < SMALLEST_PLOT_WIDTH)
        return 0;
    // The headings, the rows, and at least one blank line.
    size_t table_height = 1 + roundup(session->row_list.rows.count + 1, (size_t)TABLE_GROWTH_STEP);
    size_t plot_height = size_minus(lines_left, table_height);
    if (plots_have_reserved_room(session, height))
        plot_height = MAX(plot_height, lines_left / 3);
    return plot_height >= SMALLEST_PLOT_HEIGHT ? plot_height : 0;
}

static void draw(Session *session, size_t height)
{
    Page *page = &session->page;
    if (height >= MIN_HEIGHT_FOR_TITLE || !session->snapshot)
        title_line_draw(session);
    const HostState *host = hosts_opened(session);
    bool is_stale = host && host_trouble_draw(page, session, host);
    if (!session->snapshot)
        return;
    size_t first_line_of_figures = page->line_count;
    draw_bars(session, height);
    // About a sixth of the screen.
    main_notes_draw(session, (height + 4) / 6);
    if (height >= MIN_HEIGHT_FOR_BLANK_LINE && page->line_count < height / 2)
        page_line(page);
    Page timeline = main_timeline_page(session, height);
    size_t timeline_top = height - timeline.line_count;
    size_t lines_left = size_minus(timeline_top, page->line_count);
    // The table's headings take a line.
    folding_fit_groups(session, size_minus(lines_left, 1));
    size_t plot_height = height_of_plots(session, height, lines_left);
    draw_table(session, lines_left - plot_height);
    main_plots_draw(session, plot_height);
    if (is_stale)
        page_dim(page, first_line_of_figures);
    page_set_line_count(page, timeline_top);
    page_copy_lines(page, &timeline, 0, timeline.line_count);
    page_free(&timeline);
}

// NULL if `x` is left of the first column.
static const Column *column_at(const Table *table, int x)
{
    const Column *found = NULL;
    FOR_EACH (shown, *table)
        if (shown->left <= x)
            found = shown->column;
    return found;
}

// A click on the heading of the sort column reverses the order.
static void sort_by_heading(Session *session, int x)
{
    const Column *column = column_at(&session->table, x);
    if (!column)
        return;
    const View *view = &session->settings.view;
    rows_sort_by(session, column, column == session->table.sort && !view->reverse);
    session_settings_changed(session);
}

// Anywhere on a group's heading, or on a process's command.
static bool is_click_to_fold(const Session *session, int x)
{
    const Column *column = column_at(&session->table, x);
    return rows_selected(session)->heads || (column && column_is_command(column));
}

static bool handle(Session *session, Input input)
{
    if (main_timeline_handle(session, input))
        return true;
    int headings_y = session->table_cursor.first_y - 1;
    if (input.key == INPUT_CLICK && input.y == headings_y) {
        sort_by_heading(session, input.x);
        return true;
    }
    if (!rows_move_selection(session, input))
        return false;
    if (input.key == INPUT_CLICK && is_click_to_fold(session, input.x))
        folding_toggle_selected(session);
    return true;
}

static const Hint HINTS[] = {{"h", "help"},
                             {"Enter", "explain"},
                             {"/", "filter"},
                             {"g", "group"},
                             {"+ -", "fold"},
                             {"L", "idle"},
                             {"k", "signal"},
                             {"< >", "sort"},
                             {"t", "tree"},
                             {"w", "whole commands"},
                             {"a", "all"},
                             {"f", "columns"},
                             {"E", "events"},
                             {"0", "baseline"},
                             {"Z", "pause"},
                             {"q", "quit"},
                             {0}};
static const Hint REPLAY_HINTS[] = {{"h", "help"},        {"Z", "play/pause"},
                                    {", .", "step"},      {"[ ]", "jump"},
                                    {"( )", "event"},     {"P", "peak"},
                                    {"T", "time"},        {"E", "events"},
                                    {"Enter", "history"}, {"/", "filter"},
                                    {"< >", "sort"},      {"t", "tree"},
                                    {"q", "quit"},        {0}};
static const Hint REMOTE_HINTS[] = {{"h", "help"},
                                    {"Enter", "history"},
                                    {"/", "filter"},
                                    {"g", "group"},
                                    {"+ -", "fold"},
                                    {"L", "idle"},
                                    {"< >", "sort"},
                                    {"t", "tree"},
                                    {"f", "columns"},
                                    {"E", "events"},
                                    {"Z", "pause"},
                                    {"q", "quit"},
                                    {0}};

const Screen MAIN_SCREEN = {.draw = draw,
                            .handle = handle,
                            .hints = HINTS,
                            .replay_hints = REPLAY_HINTS,
                            .remote_hints = REMOTE_HINTS};
