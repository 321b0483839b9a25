// Draws the overview's totals and its rows.
#include "gpumemtop/present/overview_table.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/gpu/vendor.h"
#include "gpumemtop/present/note_text.h"
#include "gpumemtop/present/overview_jobs.h"
#include "gpumemtop/present/small_bar.h"

#include <string.h>

enum { INDENT = 2, IDLE_TOTAL_FROM_WIDTH = 76 };

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static void draw_totals_of_matches(Page *page, const Overview *overview)
{
    if (overview->holding_count == 0) {
        page_put(page, STYLE_BOLD, "No GPU process matches");
        return;
    }
    page_printf(page, STYLE_BOLD, "The matching jobs hold %s%s on %zu host%s",
                overview->total.may_hold_more ? ">" : "",
                page_size(page, figure_of(overview->total.held_bytes)).text, overview->holding_count,
                plural(overview->holding_count));
}

void overview_draw_totals(Page *page, const OverviewTable *table, const Overview *overview)
{
    const OverviewRow *total = &overview->total;
    page_line(page);
    if (overview->counted_count == 0) {
        page_put(page, STYLE_WARN, "No host has current figures.");
        return;
    }
    if (filter_narrows_processes(&table->view->filter))
        draw_totals_of_matches(page, overview);
    else
        page_printf(page, STYLE_BOLD, "%zu of %zu GPU%s unused, %s free", total->unused_gpu_count,
                    total->gpu_count, plural(total->gpu_count), page_size(page, total->free).text);
    if (total->idle.bytes > 0 && page->width >= IDLE_TOTAL_FROM_WIDTH)
        page_printf(page, STYLE_BOLD, ", %s idle", page_size(page, total->idle).text);
    size_t missing_count = overview->host_count - overview->counted_count;
    if (missing_count > 0)
        page_printf(page, STYLE_WARN, "; %zu host%s not counted", missing_count, plural(missing_count));
}

// Returns the column's width.
static int go_to_column(Page *page, const OverviewTable *table, OverviewColumn column)
{
    if (table->width[column] > 0)
        page_pad_to(page, STYLE_PLAIN, table->left[column]);
    return table->width[column];
}

static void draw_model(Page *page, const OverviewTable *table, const Snapshot *snapshot)
{
    const char *model = NULL;
    FOR_EACH (gpu, snapshot->gpus) {
        if (!gpu->name || !filter_shows_gpu(&table->view->filter, gpu))
            continue;
        const char *name = vendor_short_name(gpu->name);
        model = !model || text_equal(model, name) ? name : "mixed";
    }
    page_put_within(page, STYLE_DIM, text_or(model, ""), go_to_column(page, table, OVERVIEW_MODEL));
}

static void draw_bars(Page *page, const OverviewTable *table, const OverviewRow *row)
{
    const Snapshot *snapshot = row->host->snapshot;
    const Filter *filter = &table->view->filter;
    int end = table->left[OVERVIEW_BARS] + go_to_column(page, table, OVERVIEW_BARS);
    size_t left_count = row->gpu_count;
    FOR_EACH (gpu, snapshot->gpus) {
        if (!filter_shows_gpu(filter, gpu))
            continue;
        int needed = table->bar_width + (left_count > 1 ? (int)strlen(" +9") : 0);
        if (page_column(page) + needed > end) {
            page_printf(page, STYLE_DIM, "+%zu", left_count);
            return;
        }
        small_bar_draw(page, snapshot, gpu, filter, table->bar_width);
        page_put(page, STYLE_PLAIN, " ");
        left_count--;
    }
}

static void draw_size(Page *page, Style style, Figure figure, int width)
{
    bool is_none = figure.known && figure.bytes == 0;
    if (width > 0)
        page_put_right(page, figure.bytes > 0 ? style : STYLE_DIM,
                       is_none ? "-" : page_size(page, figure).text, width);
}

static int most_idle_first(const void *a, const void *b)
{
    return COMPARE(((const HostOwner *)b)->idle_bytes, ((const HostOwner *)a)->idle_bytes);
}

// Names as many as fit, and counts the rest.
static void draw_names(Page *page, Style style, const HostOwner *owners, size_t count, int width)
{
    int end = page_column(page) + width;
    for (size_t i = 0; i < count; i++) {
        int room = end - page_column(page) - (i + 1 < count ? (int)strlen(" +9") : 0);
        if (i > 0 && text_width(owners[i].name) + (int)strlen(", ") > room) {
            page_printf(page, STYLE_DIM, " +%zu", count - i);
            return;
        }
        page_put(page, style, i > 0 ? ", " : "");
        page_put_name(page, style, owners[i].name, room);
    }
}

static void draw_owners(Page *page, const OverviewTable *table, const OverviewRow *row)
{
    int width = go_to_column(page, table, OVERVIEW_OWNERS);
    if (width == 0)
        return;
    draw_names(page, STYLE_PLAIN, row->owners.items, row->owners.count, width);
    if (row->owners.count == 0)
        page_put(page, STYLE_DIM, row->may_hold_more ? "?" : "-");
}

static void draw_idle(Page *page, const OverviewTable *table, const OverviewRow *row)
{
    int name_width = go_to_column(page, table, OVERVIEW_IDLE) - page_size_width(page) - 1;
    draw_size(page, STYLE_WARN, row->idle, page_size_width(page));
    ARRAY(HostOwner) idlers = {0};
    FOR_EACH (owner, row->owners)
        if (owner->idle_bytes > 0)
            *ARRAY_PUSH(idlers) = *owner;
    ARRAY_SORT(idlers, most_idle_first);
    page_put(page, STYLE_PLAIN, " ");
    if (name_width > (int)strlen("x +9"))
        draw_names(page, STYLE_WARN, idlers.items, idlers.count, name_width);
    ARRAY_FREE(idlers);
}

static void draw_figures(Page *page, const OverviewTable *table, const OverviewRow *row)
{
    draw_model(page, table, row->host->snapshot);
    draw_bars(page, table, row);
    draw_size(page, STYLE_PLAIN, row->free, go_to_column(page, table, OVERVIEW_FREE) - 1);
    draw_size(page, STYLE_PLAIN, row->best_gpu_free, go_to_column(page, table, OVERVIEW_BEST_GPU) - 1);
    draw_owners(page, table, row);
    draw_idle(page, table, row);
}

// Appends the most urgent note, if there is any, and returns its style.
static Style find_note(const OverviewTable *table, const HostState *host, Buffer *text)
{
    NoteList list = notes_find_without_bars(host->snapshot, &table->view->filter);
    Style style = STYLE_DIM;
    if (list.notes.count > 0 && !note_is_hint_about_root(list.notes.items)) {
        buffer_add(text, note_mark(list.notes.items));
        note_text(host->snapshot, list.notes.items, table->view, text);
        style = note_style(list.notes.items);
    } else if (host->link.clock_ahead_ms != 0) {
        buffer_add(text, "- ");
        link_text_clock(&host->link, text);
    }
    note_list_free(&list);
    return style;
}

static Style describe_trouble(const OverviewTable *table, const HostState *host, Buffer *text)
{
    link_text_status(host, &table->now, text);
    bool is_only_awaited = !host->snapshot && host->link.failure == LINK_NO_FAILURE;
    return is_only_awaited ? STYLE_DIM : STYLE_BAD;
}

// Starts the place for a remark: that of the missing figures, the column of notes, or a line of its own.
static void go_to_remark(Page *page, const OverviewTable *table, const HostState *host)
{
    if (!host->snapshot) {
        page_pad_to(page, STYLE_PLAIN, table->width[OVERVIEW_HOST] + 1);
    } else if (go_to_column(page, table, OVERVIEW_NOTE) == 0) {
        page_line(page);
        page_pad_to(page, STYLE_PLAIN, INDENT);
    }
}

void overview_draw_row(Page *page, const OverviewTable *table, const OverviewRow *row)
{
    const HostState *host = row->host;
    page_line(page);
    page_put_name(page, STYLE_BOLD, overview_host_name(table, host).text, table->width[OVERVIEW_HOST]);
    if (host->snapshot)
        draw_figures(page, table, row);
    if (host->snapshot && !row->is_current)
        page_dim(page, page->line_count - 1);

    Buffer remark = {0};
    Style style = row->is_current ? find_note(table, host, &remark) : describe_trouble(table, host, &remark);
    if (remark.length > 0) {
        go_to_remark(page, table, host);
        page_put_within(page, style, remark.bytes, page->width);
    }
    buffer_free(&remark);

    size_t first_job_line = page->line_count;
    if (row->owners.count > 0 && filter_narrows_processes(&table->view->filter))
        overview_jobs_draw(page, host->snapshot, table->view, INDENT);
    if (!row->is_current)
        page_dim(page, first_job_line);
}

void overview_draw_whole(Page *page, OverviewTable *table, const Overview *overview)
{
    overview_lay_out(table, page, overview);
    overview_draw_totals(page, table, overview);
    overview_draw_headings(page, table);
    FOR_EACH (row, overview->rows)
        overview_draw_row(page, table, row);
}
