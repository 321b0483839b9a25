// Chooses the columns of the process table, and their widths.
#include "gpumemtop/present/table.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/present/cells.h"

#include <string.h>
#include <sys/param.h>

enum { ID_WIDTH = 7, RATE_WIDTH = 11, PERCENT_WIDTH = 5, DURATION_WIDTH = 8, TREND_WIDTH = 12 };
enum {
    WIDEST_TEXT = 24,
    NARROWEST_COMMAND = 18,
    COMFORTABLE_COMMAND_WIDTH = 26,
    WIDEST_INNER_COMMAND = 48, // when other columns follow it
    WIDE_GAPS_FROM_WIDTH = 160,
};
// Of the default columns, those of the first rank are always shown, and those of the second whenever they
// fit. Those of later ranks must also have something to show.
enum { ESSENTIAL_RANK = 1, IMPORTANT_RANK = 2 };

typedef struct {
    const Page *page;
    const RowList *list;
    ColumnChoice chosen;
    int widths[COLUMN_COUNT]; // by position in COLUMNS
    int room;                 // what is left for more columns
} Layout;

// The width of the widest cell, up to `limit`. It is 0 if no row has anything in this column.
static int content_width(const Page *page, const Column *column, const RowList *list, int limit)
{
    Buffer text = {0};
    int width = 0;
    for (size_t i = 0; i < list->rows.count && width < limit; i++) {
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
    return MIN(width, limit);
}

static int widest_text(const Page *page)
{
    if (page->width == UNLIMITED_WIDTH)
        return UNLIMITED_WIDTH;
    return MIN(page->width / 8 + 1, WIDEST_TEXT);
}

// Numbers get a fixed width, so that their columns do not move from one sample to the next.
static int cell_width(const Page *page, const Column *column, const RowList *list)
{
    switch (column->type) {
    case CELL_ID:
        return ID_WIDTH;
    case CELL_SIZE:
        // An estimate may have a ~ before it.
        return column->needs & NEED_UVA ? page_size_width(page) + 1 : page_size_width(page);
    case CELL_CHANGE:
        // It has a sign.
        return page_size_width(page) + 1;
    case CELL_RATE:
        return RATE_WIDTH;
    case CELL_PERCENT:
        return PERCENT_WIDTH;
    case CELL_DURATION:
        return DURATION_WIDTH;
    case CELL_TREND:
        return TREND_WIDTH;
    default:
        return content_width(page, column, list, widest_text(page));
    }
}

static int heading_width(const Column *column)
{
    int width = (int)strlen(column->heading);
    // A spare cell keeps the heading from touching the sort arrow of the column before it.
    bool is_size = column->type == CELL_SIZE || column->type == CELL_CHANGE;
    return is_size ? width + 1 : width;
}

static int gap_width(const Page *page)
{
    bool is_wide_screen = page->width >= WIDE_GAPS_FROM_WIDTH && page->width != UNLIMITED_WIDTH;
    return is_wide_screen ? 2 : 1;
}

static void take_room(Layout *layout, const Column *column, int width_of_cells)
{
    int width = MAX(width_of_cells, heading_width(column));
    layout->widths[column - COLUMNS] = width;
    layout->room -= width + gap_width(layout->page);
}

// A column that does not fit still takes its room, so that no later column appears in its place.
static void add_if_it_fits(Layout *layout, const Column *column)
{
    int width = cell_width(layout->page, column, layout->list);
    bool is_important = column->rank <= IMPORTANT_RANK;
    if (width == 0 && !is_important)
        return;
    take_room(layout, column, width);
    // Telling one command line from another is worth more than a minor column.
    int more_for_command = is_important ? 0 : MAX(COMFORTABLE_COMMAND_WIDTH - layout->page->width / 4, 0);
    if (layout->room >= more_for_command)
        column_choice_add(&layout->chosen, column);
}

static void add_defaults_that_fit(Layout *layout)
{
    for (int rank = IMPORTANT_RANK; rank <= LAST_RANK && layout->room > 0; rank++)
        for (const Column *column = COLUMNS; column < COLUMNS + COLUMN_COUNT; column++)
            if (column->rank == rank && !column_choice_has(&layout->chosen, column))
                add_if_it_fits(layout, column);
    // This adds no column, but puts them all in their usual order.
    layout->chosen.with_defaults = true;
    layout->chosen = column_choice_expand(&layout->chosen, 0);
}

static void choose_columns(Layout *layout, const View *view)
{
    const Page *page = layout->page;
    ColumnChoice wanted = view->columns;
    bool depends_on_width = wanted.with_defaults && page->width != UNLIMITED_WIDTH;
    if (depends_on_width && view->sort)
        column_choice_add(&wanted, view->sort);
    // PSS is the only figure of RAM that can be added up for a group.
    if (wanted.with_defaults && view->group_by != GROUP_NONE)
        column_choice_add(&wanted, column_named("pss"));
    layout->chosen = column_choice_expand(&wanted, depends_on_width ? ESSENTIAL_RANK : BATCH_RANK);

    int kept_for_command = MAX(NARROWEST_COMMAND, page->width / 4);
    layout->room = page->width - kept_for_command;
    FOR_EACH (column, layout->chosen)
        if (!column_is_command(*column))
            take_room(layout, *column, cell_width(page, *column, layout->list));
    if (depends_on_width)
        add_defaults_that_fit(layout);
}

static int command_width(const Page *page, int left, bool is_last)
{
    if (is_last)
        return MAX(page->width - left, 0);
    return MIN(page->width / 3, WIDEST_INNER_COMMAND);
}

Table table_lay_out(const Page *page, const View *view, const RowList *list)
{
    Layout layout = {.page = page, .list = list};
    choose_columns(&layout, view);
    Table table = {.count = layout.chosen.count};
    int left = 0;
    for (size_t i = 0; i < table.count; i++) {
        const Column *column = layout.chosen.items[i];
        int width = layout.widths[column - COLUMNS];
        if (column_is_command(column))
            width = command_width(page, left, i + 1 == table.count);
        table.items[i] = (TableColumn){column, left, width};
        left += width + gap_width(page);
    }
    return table;
}
