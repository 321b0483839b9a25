#include "gpumemtop/present/table.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/present/cells.h"
#include "gpumemtop/present/plot.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

enum {
    LEAST_COMMAND_WIDTH = 18,
    COMFORTABLE_COMMAND_WIDTH = 26,
    WIDEST_TEXT = 24,
    WIDEST_INNER_COMMAND = 48,
    TREND_WIDTH = 12
};
enum { AIRY_FROM_WIDTH = 160 };

static bool is_command(const Column *column)
{
    return column == &COLUMNS[COLUMN_COUNT - 1];
}

static bool is_left_aligned(const Column *column)
{
    return column->type == CELL_TEXT || column->type == CELL_TREND;
}

// 0 if no row has anything in it.
static int content_width(const Page *page, const Column *column, const RowList *list, int widest)
{
    Buffer text = {0};
    int width = 0;
    for (size_t i = 0; i < list->rows.count && width < widest; i++) {
        const Row *row = &list->rows.items[i];
        Cell cell = column_cell(column, row);
        if (cell.state != CELL_KNOWN)
            continue;
        buffer_truncate(&text, 0);
        if (!cell.text)
            cell_text(page, column, row, &cell, &text);
        int needed = text_width(text_or(cell.text, buffer_text(&text)));
        width = MAX(width, needed);
    }
    buffer_free(&text);
    return MIN(width, widest);
}

static int natural_width(const Page *page, const Column *column, const RowList *list)
{
    switch (column->type) {
    case CELL_ID:
        return 7;
    case CELL_SIZE:
    case CELL_CHANGE:
        return page_size_width(page) + (column->type == CELL_CHANGE || (column->needs & NEED_UVA));
    case CELL_RATE:
        return 11;
    case CELL_PERCENT:
        return 5;
    case CELL_DURATION:
        return 8;
    case CELL_TREND:
        return TREND_WIDTH;
    default:
        // Where nothing limits the line, nothing is cut.
        return content_width(page, column, list,
                             page->width == UNLIMITED_WIDTH ? UNLIMITED_WIDTH
                                                            : MIN(page->width / 8 + 1, WIDEST_TEXT));
    }
}

static int column_width(const Column *column, int natural)
{
    // The spare cell keeps a heading clear of the arrow of the column before it.
    bool spare = column->type == CELL_SIZE || column->type == CELL_CHANGE;
    return MAX(natural, (int)strlen(column->heading) + spare);
}

static int gap_width(const Page *page)
{
    return page->width >= AIRY_FROM_WIDTH && page->width != UNLIMITED_WIDTH ? 2 : 1;
}

static ColumnChoice choose_fitting(const Page *page, const View *view, const RowList *list,
                                   int widths[COLUMN_COUNT])
{
    ColumnChoice chosen = view->columns;
    bool by_width = chosen.with_defaults && page->width != UNLIMITED_WIDTH;
    if (by_width && view->sort)
        column_choice_add(&chosen, view->sort);
    // A group's host memory is its PSS.
    if (chosen.with_defaults && view->group_by != GROUP_NONE)
        column_choice_add(&chosen, column_named("pss"));
    chosen = column_choice_expand(&chosen, by_width ? 1 : BATCH_RANK);
    int room = page->width - MAX(LEAST_COMMAND_WIDTH, page->width / 4);
    for (size_t i = 0; i < chosen.count; i++) {
        const Column *column = chosen.items[i];
        if (is_command(column))
            continue;
        widths[column - COLUMNS] = column_width(column, natural_width(page, column, list));
        room -= widths[column - COLUMNS] + gap_width(page);
    }
    if (!by_width)
        return chosen;
    for (int rank = 2; rank <= LAST_RANK && room > 0; rank++) {
        for (const Column *column = COLUMNS; column < COLUMNS + COLUMN_COUNT; column++) {
            if (column->rank != rank || column_choice_has(&chosen, column))
                continue;
            int natural = natural_width(page, column, list);
            if (natural == 0 && rank > 2)
                continue;
            widths[column - COLUMNS] = column_width(column, natural);
            room -= widths[column - COLUMNS] + gap_width(page);
            // The further columns are worth less than a command that can be told from another.
            if (room >= (rank > 2 ? MAX(COMFORTABLE_COMMAND_WIDTH - page->width / 4, 0) : 0))
                column_choice_add(&chosen, column);
        }
    }
    chosen.with_defaults = true;
    return column_choice_expand(&chosen, 0);
}

Table table_lay_out(const Page *page, const View *view, const RowList *list)
{
    int widths[COLUMN_COUNT] = {0};
    ColumnChoice chosen = choose_fitting(page, view, list, widths);
    Table table = {.count = chosen.count};
    for (size_t i = 0, left = 0; i < chosen.count; i++) {
        const Column *column = chosen.items[i];
        int width = widths[column - COLUMNS];
        if (is_command(column))
            width = i + 1 == chosen.count ? MAX(page->width - (int)left, 0)
                                          : MIN(page->width / 3, WIDEST_INNER_COMMAND);
        table.items[i] = (TableColumn){column, (int)left, width};
        left += (size_t)width + (size_t)gap_width(page);
    }
    return table;
}

void table_draw_headings(Page *page, const Table *table, const View *view)
{
    page_line(page);
    FOR_EACH (place, *table) {
        const Column *column = place->column;
        bool sorted = column == view->sort && table->with_arrows;
        Style style = sorted ? STYLE_SORTED_HEADING : STYLE_HEADING;
        int heading_width = (int)strlen(column->heading);
        page_pad_to(page, STYLE_HEADING,
                    place->left + (is_left_aligned(column) ? 0 : place->width - heading_width));
        page_put(page, style, column->heading);
        if (sorted)
            page_put(page, style,
                     column_descends(column) != view->reverse ? page_glyph(page, "▼", "v")
                                                              : page_glyph(page, "▲", "^"));
    }
    if (page->width != UNLIMITED_WIDTH)
        page_pad_to(page, STYLE_HEADING, page->width);
}

static void draw_trend(Page *page, const Row *row, const Cell *cell, int width)
{
    SeriesKind kind = row->process->gpu_peak.bytes ? SERIES_GPU : SERIES_RSS;
    if (!row->heads)
        sparkline_draw(page, cell->real > 0 ? STYLE_WARN : STYLE_ACCENT, row->history,
                       history_of_process(row->history, row->process, kind), width);
}

static void draw_cell(Page *page, const Table *table, const TableColumn *place, const Row *row, Style style,
                      Buffer *text)
{
    Cell cell = column_cell(place->column, row);
    if (is_command(place->column)) {
        cell_draw_command(page, row, style, place->width, table->command_scroll);
        return;
    }
    if (place->column->type == CELL_TREND) {
        draw_trend(page, row, &cell, place->width);
        return;
    }
    buffer_truncate(text, 0);
    cell_text(page, place->column, row, &cell, text);
    if (cell.state != CELL_KNOWN || cell.stale)
        style = STYLE_DIM;
    else if (cell.growing || place->column->type == CELL_RATE)
        style = STYLE_WARN;
    bool is_list = place->column->type == CELL_GPUS || place->column->type == CELL_PIDS;
    if (is_left_aligned(place->column) || (is_list && (int)text->length > place->width))
        page_put_within(page, style, buffer_text(text), place->width);
    else
        page_put_right(page, style, buffer_text(text), place->width);
    if (cell.growing && table->with_arrows)
        page_put(page, STYLE_WARN, page_glyph(page, "↑", "^"));
}

Line *table_draw_row(Page *page, const Table *table, const Row *row, bool tagged)
{
    Line *line = page_line(page);
    Style style = row->ended ? STYLE_DIM : (row->heads ? STYLE_BOLD : STYLE_PLAIN);
    Buffer text = {0};
    FOR_EACH (place, *table) {
        page_pad_to(page, STYLE_PLAIN, place->left);
        // After a figure that overflowed its column.
        if (page_column(page) > place->left)
            page_put(page, STYLE_PLAIN, " ");
        if (tagged && is_command(place->column))
            page_put(page, STYLE_WARN, "* ");
        draw_cell(page, table, place, row, tagged ? STYLE_WARN : style, &text);
    }
    buffer_free(&text);
    return line;
}
