// Draws the headings and the rows of the process table.
#include "gpumemtop/present/table.h"

#include "gpumemtop/present/cells.h"
#include "gpumemtop/present/plot.h"

#include <string.h>

enum { ROOMY_COMMAND_WIDTH = 29 };

static bool is_left_aligned(const Column *column)
{
    return column->type == CELL_TEXT || column->type == CELL_TREND;
}

void table_draw_headings(Page *page, const Table *table, const View *view)
{
    page_line(page);
    FOR_EACH (place, *table) {
        const Column *column = place->column;
        int indent = is_left_aligned(column) ? 0 : place->width - (int)strlen(column->heading);
        page_pad_to(page, STYLE_HEADING, place->left + indent);
        if (column == table->sort && table->with_arrows) {
            page_put(page, STYLE_SORTED_HEADING, column->heading);
            bool descends = column_descends(view->sort) != view->reverse;
            page_put(page, STYLE_SORTED_HEADING, page_sort_arrow(page, descends));
        } else {
            page_put(page, STYLE_HEADING, column->heading);
        }
    }
    if (page->width != UNLIMITED_WIDTH)
        page_pad_to(page, STYLE_HEADING, page->width);
}

static void draw_trend(Page *page, const TableColumn *place, const Row *row)
{
    bool is_growing = column_cell(place->column, row).real > 0;
    bool has_had_gpu_memory = row->process->gpu_peak.bytes > 0;
    const Series *series =
        history_of_process(row->history, row->process, has_had_gpu_memory ? SERIES_GPU : SERIES_RSS);
    sparkline_draw(page, is_growing ? STYLE_WARN : STYLE_ACCENT, row->history, series, place->width);
}

static bool has_column(const Table *table, CellType type)
{
    FOR_EACH (place, *table)
        if (place->column->type == type)
            return true;
    return false;
}

static bool is_user_column(const Column *column)
{
    return strcmp(column->key, "user") == 0;
}

static bool has_user_column(const Table *table)
{
    FOR_EACH (place, *table)
        if (is_user_column(place->column))
            return true;
    return false;
}

static Style cell_style(const Column *column, const Cell *cell, Style row_style)
{
    if (cell->state != CELL_KNOWN || cell->stale)
        return STYLE_DIM;
    bool is_activity = column->type == CELL_WHOLE_PERCENT || column->type == CELL_IDLE_TIME;
    if (is_activity && cell->real == 0)
        return STYLE_DIM;
    if (cell->growing || column->type == CELL_RATE || column->type == CELL_IDLE_TIME)
        return STYLE_WARN;
    return row_style;
}

static void draw_user(Page *page, const Table *table, const TableColumn *place, const Row *row, Style style)
{
    if (!row->ended)
        style = user_style(&table->user_styles, row->process->uid);
    page_put_name(page, style, row->process->user, place->width);
}

// `text` is only scratch space, which saves an allocation for each cell.
static void draw_cell(Page *page, const Table *table, const TableColumn *place, const Row *row,
                      Style row_style, Buffer *text)
{
    const Column *column = place->column;
    Cell cell = column_cell(column, row);
    if (cell.text && is_user_column(column)) {
        draw_user(page, table, place, row, row_style);
        return;
    }
    // Where the idle time has no room, the utilization says at least that much.
    bool is_idle = !row->ended && process_is_idle(row->process);
    if (column->type == CELL_WHOLE_PERCENT && is_idle && !has_column(table, CELL_IDLE_TIME)) {
        page_put_right(page, STYLE_WARN, "idle", place->width);
        return;
    }

    buffer_truncate(text, 0);
    cell_text(page, column, row, &cell, text);
    Style style = cell_style(column, &cell, row_style);
    // Text and lists may be cut to fit, but a figure never is.
    bool is_list = column->type == CELL_GPUS || column->type == CELL_PIDS;
    bool is_long_list = is_list && (int)text->length > place->width;
    if (is_left_aligned(column) || is_long_list)
        page_put_within(page, style, buffer_text(text), place->width);
    else
        page_put_right(page, style, buffer_text(text), place->width);
    if (cell.growing && table->with_arrows)
        page_put(page, STYLE_WARN, page_glyph(page, "↑", "^"));
}

static Style style_of_row(const Table *table, const Row *row, bool tagged)
{
    if (tagged)
        return STYLE_WARN;
    if (row->ended)
        return STYLE_DIM;
    // Where all rows are the user's own, none needs to stand out.
    bool is_own = table->own_uid != NO_ID && row->process->uid == table->own_uid;
    return row->heads || (is_own && table->user_styles.user_count > 1) ? STYLE_BOLD : STYLE_PLAIN;
}

static void draw_fold_mark(Page *page, const Row *row)
{
    bool is_folded = row->folded_count > 0;
    page_put(page, STYLE_ACCENT, is_folded ? page_glyph(page, "▸", ">") : page_glyph(page, "▾", "v"));
}

static void draw_command(Page *page, const Table *table, const TableColumn *place, const Row *row,
                         Style style)
{
    const CommandLook look = {.form = table->command_form,
                              .scrolled = table->command_scroll,
                              .style = style,
                              .is_cramped = place->width < ROOMY_COMMAND_WIDTH,
                              .user_is_shown = row->heads && has_user_column(table)};
    command_cell_draw(page, row, &look, place->left + place->width - page_column(page));
}

Line *table_draw_row(Page *page, const Table *table, const Row *row, bool tagged)
{
    Line *line = page_line(page);
    Style style = style_of_row(table, row, tagged);
    // A heading has no PID, which leaves room for its mark.
    if (row->heads && table->with_arrows && table->items[0].column->type == CELL_ID)
        draw_fold_mark(page, row);
    Buffer text = {0};
    FOR_EACH (place, *table) {
        if (row->heads && !place->column->has_group_total)
            continue;
        page_pad_to(page, STYLE_PLAIN, place->left);
        bool previous_overflowed = page_column(page) > place->left;
        if (previous_overflowed)
            page_put(page, STYLE_PLAIN, " ");
        if (column_is_command(place->column)) {
            if (tagged)
                page_put(page, STYLE_WARN, "* ");
            draw_command(page, table, place, row, style);
        } else if (place->column->type == CELL_TREND) {
            draw_trend(page, place, row);
        } else {
            draw_cell(page, table, place, row, style, &text);
        }
    }
    buffer_free(&text);
    return line;
}
