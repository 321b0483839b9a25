// Draws the headings and the rows of the process table.
#include "gpumemtop/present/table.h"

#include "gpumemtop/present/cells.h"
#include "gpumemtop/present/plot.h"

#include <string.h>

static bool is_left_aligned(const Column *column)
{
    return column->type == CELL_TEXT || column->type == CELL_TREND;
}

static const char *sort_arrow(const Page *page, const View *view)
{
    bool descends = column_descends(view->sort) != view->reverse;
    return descends ? page_glyph(page, "▼", "v") : page_glyph(page, "▲", "^");
}

void table_draw_headings(Page *page, const Table *table, const View *view)
{
    page_line(page);
    FOR_EACH (place, *table) {
        const Column *column = place->column;
        int indent = is_left_aligned(column) ? 0 : place->width - (int)strlen(column->heading);
        page_pad_to(page, STYLE_HEADING, place->left + indent);
        if (column == view->sort && table->with_arrows) {
            page_put(page, STYLE_SORTED_HEADING, column->heading);
            page_put(page, STYLE_SORTED_HEADING, sort_arrow(page, view));
        } else {
            page_put(page, STYLE_HEADING, column->heading);
        }
    }
    if (page->width != UNLIMITED_WIDTH)
        page_pad_to(page, STYLE_HEADING, page->width);
}

static void draw_trend(Page *page, const TableColumn *place, const Row *row)
{
    if (row->heads)
        return;
    bool is_growing = column_cell(place->column, row).real > 0;
    bool has_had_gpu_memory = row->process->gpu_peak.bytes > 0;
    const Series *series =
        history_of_process(row->history, row->process, has_had_gpu_memory ? SERIES_GPU : SERIES_RSS);
    sparkline_draw(page, is_growing ? STYLE_WARN : STYLE_ACCENT, row->history, series, place->width);
}

static Style cell_style(const Column *column, const Cell *cell, Style row_style)
{
    if (cell->state != CELL_KNOWN || cell->stale)
        return STYLE_DIM;
    if (cell->growing || column->type == CELL_RATE)
        return STYLE_WARN;
    return row_style;
}

// `text` is only scratch space, which saves an allocation for each cell.
static void draw_cell(Page *page, const Table *table, const TableColumn *place, const Row *row,
                      Style row_style, Buffer *text)
{
    const Column *column = place->column;
    Cell cell = column_cell(column, row);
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

static Style style_of_row(const Row *row, bool tagged)
{
    if (tagged)
        return STYLE_WARN;
    if (row->ended)
        return STYLE_DIM;
    return row->heads ? STYLE_BOLD : STYLE_PLAIN;
}

Line *table_draw_row(Page *page, const Table *table, const Row *row, bool tagged)
{
    Line *line = page_line(page);
    Style style = style_of_row(row, tagged);
    Buffer text = {0};
    FOR_EACH (place, *table) {
        page_pad_to(page, STYLE_PLAIN, place->left);
        bool previous_overflowed = page_column(page) > place->left;
        if (previous_overflowed)
            page_put(page, STYLE_PLAIN, " ");
        if (column_is_command(place->column)) {
            if (tagged)
                page_put(page, STYLE_WARN, "* ");
            cell_draw_command(page, row, style, place->width, table->command_scroll);
        } else if (place->column->type == CELL_TREND) {
            draw_trend(page, place, row);
        } else {
            draw_cell(page, table, place, row, style, &text);
        }
    }
    buffer_free(&text);
    return line;
}
