// Shares the width among the overview's columns, and draws their headings.
#include "gpumemtop/present/overview_table.h"

#include "gpumemtop/base/text.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

enum {
    GAP = 1,
    LONGEST_WHOLE_NAME = 10,
    NARROWEST_BAR = 2,
    WIDEST_BAR = 6,
    MODEL_WIDTH = 16,
    WIDEST_IDLE_NAMES = 14
};
enum { KEPT_FOR_FIGURES = 40, NARROWEST_OWNERS = 10, WIDEST_OWNERS = 30 };
enum { BEST_GPU_FROM_WIDTH = 100, MODEL_FROM_WIDTH = 140, NOTE_FROM_WIDTH = 190 };
enum { MOST_PERCENT_FOR_HOST = 25, MOST_PERCENT_FOR_BARS = 40, MOST_PERCENT_FOR_BARS_BESIDE_NOTE = 22 };

static const char *const HEADINGS[OVERVIEW_COLUMN_COUNT] = {"HOST",     "MODEL",  "GPUS", "FREE",
                                                            "BEST-GPU", "OWNERS", "IDLE", "NOTE"};
static const OverviewColumn SORTED_COLUMNS[] = {[HOSTS_BY_FREE] = OVERVIEW_FREE,
                                                [HOSTS_BY_BEST_GPU] = OVERVIEW_BEST_GPU,
                                                [HOSTS_BY_IDLE] = OVERVIEW_IDLE,
                                                [HOSTS_BY_NAME] = OVERVIEW_HOST};

// With a cell for the sort arrow.
static int heading_width(OverviewColumn column)
{
    return (int)strlen(HEADINGS[column]) + 1;
}

static ShownName short_name(const char *name)
{
    const char *at_sign = strrchr(name, '@');
    ShownName shown;
    text_copy_start(shown.text, sizeof shown.text, at_sign ? at_sign + 1 : name);
    bool is_address = isdigit((unsigned char)shown.text[0]);
    if (!is_address)
        shown.text[strcspn(shown.text, ".")] = '\0';
    return shown;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const ShownName *)a)->text, ((const ShownName *)b)->text);
}

static bool should_shorten_names(const Overview *overview)
{
    bool has_long_name = false;
    ARRAY(ShownName) names = {0};
    FOR_EACH (row, overview->rows) {
        has_long_name |= text_width(row->host->name) > LONGEST_WHOLE_NAME;
        *ARRAY_PUSH(names) = short_name(row->host->name);
    }
    ARRAY_SORT(names, compare_names);
    bool are_distinct = true;
    for (size_t i = 1; i < names.count; i++)
        are_distinct &= compare_names(&names.items[i - 1], &names.items[i]) != 0;
    ARRAY_FREE(names);
    return has_long_name && are_distinct;
}

ShownName overview_host_name(const OverviewTable *table, const HostState *host)
{
    if (table->has_short_names)
        return short_name(host->name);
    ShownName whole;
    memcpy(whole.text, host->name, sizeof whole.text);
    return whole;
}

static void size_hosts_and_bars(OverviewTable *table, const Page *page, const Overview *overview)
{
    int name_width = heading_width(OVERVIEW_HOST);
    int gpu_count = 1;
    FOR_EACH (row, overview->rows) {
        name_width = MAX(name_width, text_width(overview_host_name(table, row->host).text));
        gpu_count = MAX(gpu_count, (int)row->gpu_count);
    }
    table->width[OVERVIEW_HOST] = MIN(name_width, page->width * MOST_PERCENT_FOR_HOST / 100);
    int percent = page->width >= NOTE_FROM_WIDTH ? MOST_PERCENT_FOR_BARS_BESIDE_NOTE : MOST_PERCENT_FOR_BARS;
    int room = page->width * percent / 100;
    // Long names take their room from the bars, but no more than a quarter of it.
    room = MAX(MIN(room, page->width - table->width[OVERVIEW_HOST] - KEPT_FOR_FIGURES), room * 3 / 4);
    table->bar_width = MIN(MAX(room / gpu_count - GAP, NARROWEST_BAR), WIDEST_BAR);
    int needed = gpu_count * (table->bar_width + GAP) - GAP;
    table->width[OVERVIEW_BARS] = MAX(MIN(needed, room), heading_width(OVERVIEW_BARS));
}

// Returns where the next column would start.
static int place_columns(OverviewTable *table)
{
    int left = 0;
    for (size_t column = 0; column < OVERVIEW_COLUMN_COUNT; column++) {
        table->left[column] = left;
        if (table->width[column] > 0)
            left += table->width[column] + GAP;
    }
    return left;
}

void overview_lay_out(OverviewTable *table, const Page *page, const Overview *overview)
{
    int *width = table->width;
    memset(table->width, 0, sizeof table->width);
    table->has_short_names = should_shorten_names(overview);
    size_hosts_and_bars(table, page, overview);
    // The cell after a size is for the sort arrow.
    int size_width = page_size_width(page) + 1;
    width[OVERVIEW_FREE] = width[OVERVIEW_IDLE] = size_width;
    width[OVERVIEW_OWNERS] = NARROWEST_OWNERS;
    if (page->width >= BEST_GPU_FROM_WIDTH || table->order.sort == HOSTS_BY_BEST_GPU)
        width[OVERVIEW_BEST_GPU] = MAX(size_width, heading_width(OVERVIEW_BEST_GPU));
    if (page->width >= MODEL_FROM_WIDTH)
        width[OVERVIEW_MODEL] = MODEL_WIDTH;

    int spare = page->width + GAP - place_columns(table);
    if (spare < 0) {
        width[OVERVIEW_OWNERS] = 0;
    } else {
        int for_idle_names = MIN(spare * 2 / 3, WIDEST_IDLE_NAMES);
        width[OVERVIEW_IDLE] += for_idle_names;
        width[OVERVIEW_OWNERS] = MIN(NARROWEST_OWNERS + spare - for_idle_names, WIDEST_OWNERS);
    }
    int end = place_columns(table);
    if (page->width >= NOTE_FROM_WIDTH)
        width[OVERVIEW_NOTE] = MAX(page->width - end, 0);
}

bool overview_sort_at(const OverviewTable *table, int x, HostSort *sort)
{
    for (HostSort each = 0; each < COUNT_OF(SORTED_COLUMNS); each++) {
        OverviewColumn column = SORTED_COLUMNS[each];
        if (x >= table->left[column] && x < table->left[column] + table->width[column]) {
            *sort = each;
            return true;
        }
    }
    return false;
}

// A heading stands over the end of its sizes.
static int heading_indent(const Page *page, const OverviewTable *table, OverviewColumn column)
{
    if (column == OVERVIEW_IDLE)
        return page_size_width(page) + 1 - heading_width(column);
    bool is_size = column == OVERVIEW_FREE || column == OVERVIEW_BEST_GPU;
    return is_size ? table->width[column] - heading_width(column) : 0;
}

void overview_draw_headings(Page *page, const OverviewTable *table)
{
    bool descends = (table->order.sort != HOSTS_BY_NAME) != table->order.reverse;
    page_line(page);
    for (OverviewColumn column = 0; column < OVERVIEW_COLUMN_COUNT; column++) {
        if (table->width[column] == 0)
            continue;
        page_pad_to(page, STYLE_HEADING, table->left[column] + heading_indent(page, table, column));
        if (column == SORTED_COLUMNS[table->order.sort])
            page_printf(page, STYLE_SORTED_HEADING, "%s%s", HEADINGS[column],
                        page_sort_arrow(page, descends));
        else
            page_put(page, STYLE_HEADING, HEADINGS[column]);
    }
    page_pad_to(page, STYLE_HEADING, page->width);
}
