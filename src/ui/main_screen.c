// The main screen. It shares the height among the title, the bars, the notes, the table and the plots.
#include "gpumemtop/ui/screen.h"

#include "gpumemtop/present/meters.h"
#include "gpumemtop/present/note_text.h"
#include "gpumemtop/present/plot.h"
#include "gpumemtop/ui/main_plots.h"
#include "gpumemtop/ui/rows.h"
#include "gpumemtop/ui/title_line.h"

#include <sys/param.h>

enum {
    MIN_HEIGHT_FOR_TITLE = 5,
    MIN_HEIGHT_FOR_BLANK_LINE = 20,
    // From this height on, the plots keep their room even if the table then has to scroll.
    MIN_HEIGHT_FOR_RESERVED_PLOTS = 36,
    MOST_PERCENT_FOR_BARS = 45,
    // The table grows by this many lines at a time, so that the plots below it don't jump with every process.
    TABLE_GROWTH_STEP = 4,
};

static void draw_bars(Session *session, size_t height)
{
    MeterOptions options = {.filter = &session->settings.view.filter,
                            .max_lines = height * MOST_PERCENT_FOR_BARS / 100,
                            .screenful = session->screenful};
    const Row *selected = rows_selected(session);
    if (selected && !selected->ended)
        options.selected = selected->process;
    meters_draw(&session->page, session->snapshot, &options);
}

// A note's later lines are indented.
static bool starts_a_note(const Line *line)
{
    return *buffer_text(&line->text) != ' ';
}

// How many lines to show of notes that are longer than `room`. Only a first note is ever cut in the middle.
static size_t lines_of_whole_notes(const Page *notes, size_t room)
{
    for (size_t end = room; end > 0; end--)
        if (starts_a_note(&notes->storage.items[end]))
            return end;
    return room;
}

static void draw_notes(Session *session, size_t height)
{
    Page *page = &session->page;
    // About a sixth of the screen.
    size_t max_lines = (height + 4) / 6;
    Page notes = screen_scratch_page(session);
    notes_draw(&notes, session->snapshot, &session->settings.view.filter);
    bool has_room_for_hint = max_lines > 1;
    if (notes.line_count > max_lines && has_room_for_hint) {
        page_copy_lines(page, &notes, 0, lines_of_whole_notes(&notes, max_lines - 1));
        page_line(page);
        page_put(page, STYLE_ACCENT, "  Press n for more notes.");
    } else {
        page_copy_lines(page, &notes, 0, max_lines);
    }
    page_free(&notes);
}

static const char *why_table_is_empty(const Session *session)
{
    const Filter *filter = &session->settings.view.filter;
    if (filter->pids.count > 0)
        return "None of the processes that --pid names can be shown.";
    if (filter_is_set(filter))
        return "No process matches. Esc clears the filter.";
    if (session->snapshot->driver.state == DRIVER_STARTING)
        return "The driver has not listed its processes yet.";
    if (!snapshot_unlisted_gpu_memory(session->snapshot).known)
        return "The driver's process list is unavailable.";
    return "No process uses a GPU. Press a for all processes.";
}

static void draw_table(Session *session, size_t height)
{
    Page *page = &session->page;
    size_t end = page->line_count + height;
    session->table.command_scroll = session->command_scroll;
    if (height > 1)
        table_draw_headings(page, &session->table, &session->settings.view);
    Cursor *cursor = &session->table_cursor;
    cursor_fit(cursor, session->row_list.rows.count, end - page->line_count, (int)page->line_count);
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
    if (!session->snapshot)
        return;
    draw_bars(session, height);
    draw_notes(session, height);
    if (height >= MIN_HEIGHT_FOR_BLANK_LINE)
        page_line(page);
    size_t lines_left = size_minus(height, page->line_count);
    size_t plot_height = height_of_plots(session, height, lines_left);
    draw_table(session, lines_left - plot_height);
    main_plots_draw(session, plot_height);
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
    View *view = &session->settings.view;
    view->reverse = column == view->sort ? !view->reverse : false;
    view->sort = column;
    session_settings_changed(session);
}

static bool handle(Session *session, Input input)
{
    int headings_y = session->table_cursor.first_y - 1;
    if (input.key == INPUT_CLICK && input.y == headings_y) {
        sort_by_heading(session, input.x);
        return true;
    }
    return rows_move_selection(session, input);
}

static const Hint HINTS[] = {{"h", "help"},
                             {"Enter", "explain"},
                             {"/", "filter"},
                             {"< >", "sort"},
                             {"t", "tree"},
                             {"k", "signal"},
                             {"g", "group"},
                             {"a", "all"},
                             {"f", "columns"},
                             {"0", "baseline"},
                             {"Z", "pause"},
                             {"q", "quit"},
                             {0}};
static const Hint REPLAY_HINTS[] = {
    {"h", "help"},        {"Z", "play/pause"}, {", .", "step"}, {"[ ]", "jump"}, {"P", "peak"}, {"T", "time"},
    {"Enter", "history"}, {"/", "filter"},     {"< >", "sort"}, {"t", "tree"},   {"q", "quit"}, {0}};

const Screen MAIN_SCREEN = {.draw = draw, .handle = handle, .hints = HINTS, .replay_hints = REPLAY_HINTS};
