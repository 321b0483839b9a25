#include "gpumemtop/ui/screens.h"

#include "gpumemtop/present/meters.h"
#include "gpumemtop/present/note_text.h"
#include "gpumemtop/present/plot.h"
#include "gpumemtop/ui/keys.h"

#include <stdio.h>
#include <sys/param.h>

enum {
    TITLE_FROM_HEIGHT = 5,
    SPACER_FROM_HEIGHT = 20,
    PLOTS_KEEP_ROOM_FROM_HEIGHT = 36,
    // The table grows in steps, so that the plots below it don't jump with every process.
    TABLE_STEP = 4,
};

static void draw_notes(Session *session, size_t max_lines)
{
    Page *page = &session->page;
    Page notes = chrome_scratch_page(session);
    notes_draw(&notes, session->snapshot, &session->settings.view.filter);
    bool cut = notes.line_count > max_lines && max_lines > 1;
    size_t shown = max_lines - cut;
    // Rather no start of a note than half of one; its later lines are indented.
    for (size_t end = shown; cut && end > 0; end--) {
        if (*buffer_text(&notes.storage.items[end].text) != ' ') {
            shown = end;
            break;
        }
    }
    page_copy_lines(page, &notes, 0, shown);
    if (cut) {
        page_line(page);
        page_put(page, STYLE_ACCENT, "  more notes: n");
    }
    page_free(&notes);
}

static void draw_empty_table(Session *session)
{
    const Snapshot *snapshot = session->snapshot;
    const char *text = "No process uses a GPU. Press a for all processes.";
    if (session->settings.view.filter.pids.count)
        text = "No process of --pid is there to show.";
    else if (filter_is_set(&session->settings.view.filter))
        text = "No process matches. Esc clears the filter.";
    else if (snapshot->driver.state == DRIVER_STARTING)
        text = "The driver has not listed its processes yet.";
    else if (!snapshot_unlisted_gpu_memory(snapshot).known)
        text = "The driver's process list is unavailable.";
    page_line(&session->page);
    page_printf(&session->page, STYLE_DIM, "  %s", text);
}

static void draw_table(Session *session, size_t lines)
{
    Page *page = &session->page;
    size_t end = page->line_count + lines;
    session->table.command_scroll = session->command_scroll;
    if (lines > 1)
        table_draw_headings(page, &session->table, &session->settings.view);
    Cursor *list = &session->list;
    cursor_fit(list, session->rows.rows.count, end - page->line_count, (int)page->line_count);
    for (size_t i = list->top; i < list->count && page->line_count < end; i++) {
        const Row *row = &session->rows.rows.items[i];
        bool tagged = !row->heads && tags_has(&session->tags, row->process);
        table_draw_row(page, &session->table, row, tagged)->selected = i == list->position;
    }
    if (list->count == 0 && page->line_count < end)
        draw_empty_table(session);
    while (page->line_count < end)
        page_line(page);
}

static Style plot_style(Figure free, Figure total)
{
    return free.known && total.known ? style_of_fill(free.bytes, total.bytes) : STYLE_DIM;
}

static void draw_plots(Session *session, size_t lines)
{
    const Snapshot *snapshot = session->snapshot;
    Plot plots[MAX_GPUS + 1];
    size_t count = 0;
    FOR_EACH (gpu, snapshot->gpus) {
        if (!filter_shows_gpu(&session->settings.view.filter, gpu) || !gpu->peak_used.known)
            continue;
        Plot *plot = &plots[count++];
        *plot = (Plot){.now = figure_current(gpu->used),
                       .peak = gpu->peak_used,
                       .series = history_of_gpu(session->history, gpu),
                       .ceiling = gpu->total,
                       .style = plot_style(gpu->free, gpu->total)};
        snprintf(plot->title, sizeof plot->title, "GPU %d", gpu->index);
    }
    const Host *host = &snapshot->host;
    plots[count++] = (Plot){.title = "Host",
                            .now = host_used(host),
                            .series = history_of_host(session->history),
                            .ceiling = host->total,
                            .style = plot_style(host->available, host->total)};
    // Where they don't all fit, the host keeps its place and the GPUs take turns.
    size_t first = 0;
    size_t room = size_minus(plots_that_fit(&session->page, (int)lines), 1);
    if (room && count - 1 > room) {
        first = session->meter_sheet % howmany(count - 1, room) * room;
        size_t end = MIN(first + room, count - 1);
        plots[end] = plots[count - 1];
        snprintf(plots[end].title, sizeof plots[end].title, "(Tab) Host");
        count = end + 1;
    }
    plots_draw(&session->page, session->history, plots + first, count - first, (int)lines);
}

static size_t lines_for_plots(const Session *session, size_t height, size_t left)
{
    size_t spare = size_minus(left, 1 + roundup(session->rows.rows.count + 1, (size_t)TABLE_STEP));
    if (height >= PLOTS_KEEP_ROOM_FROM_HEIGHT && session->snapshot->gpus.count &&
        (!session->settings.view.filter.all || session_is_replay(session)))
        spare = MAX(spare, left / 3);
    return session->settings.no_plots || spare < SMALLEST_PLOT_HEIGHT ||
                   session->page.width < SMALLEST_PLOT_WIDTH
               ? 0
               : spare;
}

static void draw(Session *session, size_t height)
{
    Page *page = &session->page;
    if (height >= TITLE_FROM_HEIGHT || !session->snapshot)
        chrome_draw_title(session);
    if (!session->snapshot)
        return;
    const Row *selected = session_selected_row(session);
    MeterOptions meters = {.filter = &session->settings.view.filter,
                           .selected = selected && !selected->ended ? selected->process : NULL,
                           .max_lines = height * 9 / 20,
                           .screenful = session->meter_sheet};
    meters_draw(page, session->snapshot, &meters);
    draw_notes(session, (height + 4) / 6);
    if (height >= SPACER_FROM_HEIGHT)
        page_line(page);
    size_t left = size_minus(height, page->line_count);
    size_t plot_lines = lines_for_plots(session, height, left);
    draw_table(session, left - plot_lines);
    draw_plots(session, plot_lines);
}

static bool handle(Session *session, Input input)
{
    if (cursor_move(&session->list, input)) {
        session_select_at_cursor(session);
        return true;
    }
    if (input.key != INPUT_CLICK || input.y != session->list.first_y - 1)
        return false;
    const Column *clicked = NULL;
    FOR_EACH (place, session->table)
        clicked = input.x >= place->left ? place->column : clicked;
    if (clicked)
        keys_sort_by(session, clicked);
    return true;
}

const Screen MAIN_SCREEN = {
    draw, handle,
    "h:help|Enter:explain|/:filter|< >:sort|t:tree|k:signal|"
    "g:group|a:all|f:columns|0:baseline|Z:pause|q:quit",
    "h:help|Z:play/pause|, .:step|[ ]:jump|P:peak|T:time|Enter:history|/:filter|< >:sort|t:tree|q:quit"};
