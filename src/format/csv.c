// A sample as rows of CSV, in one of four tables.
#include "gpumemtop/format/format.h"

#include "gpumemtop/base/clock.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

// Each table has one function that writes both its header and its rows, so that the two always agree. For the
// header, it writes each field's name instead of its value.
typedef struct {
    Buffer *out;
    bool is_header;
    const Snapshot *snapshot; // NULL for the header
    bool with_host;           // right after the time
} Writer;

// Returns whether the caller should go on to write the value.
static bool start_field(const Writer *writer, const char *name)
{
    buffer_add(writer->out, ",");
    if (writer->is_header)
        buffer_add(writer->out, name);
    return !writer->is_header;
}

static void end_row(const Writer *writer)
{
    buffer_add(writer->out, "\r\n");
}

static void add_with_quotes_doubled(Buffer *out, const char *text)
{
    for (const char *quote = strchr(text, '"'); quote; quote = strchr(text, '"')) {
        buffer_append(out, text, (size_t)(quote - text));
        buffer_add(out, "\"\"");
        text = quote + 1;
    }
    buffer_add(out, text);
}

static bool looks_like_formula(const char *text)
{
    char first = text[strspn(text, " ")];
    return first && strchr("=+-@", first);
}

void format_csv_text(const char *text, Buffer *out)
{
    // Some spreadsheets split fields at semicolons too.
    bool needs_quotes = strpbrk(text, ",;\"") != NULL;
    if (needs_quotes)
        buffer_add(out, "\"");
    // After an apostrophe, a spreadsheet shows the text instead of running it.
    if (looks_like_formula(text))
        buffer_add(out, "'");
    add_with_quotes_doubled(out, text);
    if (needs_quotes)
        buffer_add(out, "\"");
}

static void put_text(const Writer *writer, const char *name, const char *text)
{
    if (start_field(writer, name) && text)
        format_csv_text(text, writer->out);
}

static void start_row(const Writer *writer)
{
    buffer_add(writer->out, writer->is_header ? "time" : clock_iso_text(writer->snapshot->time_ms).text);
    if (writer->with_host)
        put_text(writer, "host", writer->is_header ? NULL : writer->snapshot->hostname);
}

// CSV has no place for an age, so a stale figure is left empty, like an unknown one.
static void put_figure(const Writer *writer, const char *name, Figure figure)
{
    if (start_field(writer, name) && figure_current(figure).known)
        buffer_printf(writer->out, "%" PRIu64, figure.bytes);
}

static void put_id(const Writer *writer, const char *name, int32_t id)
{
    put_figure(writer, name, id == NO_ID ? FIGURE_UNKNOWN : figure_of((uint64_t)id));
}

static void put_real(const Writer *writer, const char *name, double number)
{
    if (start_field(writer, name) && !isnan(number))
        buffer_printf(writer->out, "%.15g", round(number * 1000) / 1000);
}

static void put_pids(const Writer *writer, const char *name, PidList pids)
{
    if (!start_field(writer, name))
        return;
    for (size_t i = 0; i < pids.count; i++)
        buffer_printf(writer->out, "%s%d", i > 0 ? " " : "", pids.items[i]);
}

// A GPU is named once, even if there are shares of several of its MIG instances.
static void put_gpus(const Writer *writer, const char *name, ShareList shares)
{
    if (!start_field(writer, name))
        return;
    for (size_t i = 0; i < shares.count; i++) {
        bool is_repeat = i > 0 && shares.items[i].index == shares.items[i - 1].index;
        if (!is_repeat)
            buffer_printf(writer->out, "%s%d", i > 0 ? " " : "", shares.items[i].index);
    }
}

static bool has_value(const Column *column, const Cell *cell)
{
    if (cell->stale)
        return false;
    // Where the screen shows a dash for a size, CSV has a 0.
    if (cell->state == CELL_NONE)
        return column->type == CELL_SIZE || column->type == CELL_CHANGE || column->type == CELL_WHOLE_PERCENT;
    return cell->state == CELL_KNOWN;
}

static void put_cell(const Writer *writer, const Column *column, const Row *row)
{
    const char *name = column->csv_name;
    Cell cell = writer->is_header ? (Cell){.state = CELL_BLANK} : column_cell(column, row);
    if (!has_value(column, &cell))
        start_field(writer, name);
    else if (column->type == CELL_ID || column->type == CELL_SIZE)
        put_figure(writer, name, figure_of(cell.whole));
    else if (column->type == CELL_TEXT)
        put_text(writer, name, cell.text);
    else if (column->type == CELL_GPUS)
        put_gpus(writer, name, row->process->gpus);
    else if (column->type == CELL_PIDS)
        put_pids(writer, name, row->process->holds_for);
    else
        put_real(writer, name, cell.real);
}

static void write_process(const Writer *writer, const ColumnChoice *columns, const Row *row)
{
    const Column *written = writer->with_host ? column_named("host") : NULL;
    start_row(writer);
    FOR_EACH (column, *columns)
        if ((*column)->csv_name && *column != written)
            put_cell(writer, *column, row);
    end_row(writer);
}

static void write_group(const Writer *writer, const ColumnChoice *columns, const Row *heading)
{
    const Group *group = heading->heads;
    const Container *container = group->total.container;
    start_row(writer);
    put_text(writer, "name", group->name);
    put_pids(writer, "pids", group->pids);
    put_gpus(writer, "gpu", group->total.gpus);
    put_figure(writer, "gpu_bytes", group->total.gpu);
    put_figure(writer, "pss_bytes", group->total.pss);
    put_figure(writer, "limit_bytes", container ? container->limit : FIGURE_UNKNOWN);
    put_figure(writer, "limit_used_bytes", container ? container->used : FIGURE_UNKNOWN);
    const Column *share = column_named("gpu_share");
    if (column_choice_has(columns, share))
        put_cell(writer, share, heading);
    end_row(writer);
}

// The header has no field for staleness or health, and never changes. So the state must not say "ok" for
// them.
static const char *state_of(const Gpu *gpu)
{
    if (gpu->stale)
        return "unresponsive";
    if (gpu->state == GPU_OK && gpu->obstacle == OBSTACLE_NEEDS_RECOVERY)
        return OBSTACLES.items[gpu->obstacle];
    return GPU_STATES.items[gpu->state];
}

static void write_gpu(const Writer *writer, const Gpu *gpu, int32_t instance)
{
    // Only sizes know whether they are stale. The other figures of a stale GPU are taken from a blank one.
    const Gpu blank = gpu_blank(gpu->index);
    const Gpu *current = gpu->stale ? &blank : gpu;
    start_row(writer);
    put_id(writer, "index", gpu->index);
    put_id(writer, "instance", instance);
    put_text(writer, "uuid", gpu->uuid);
    put_text(writer, "name", gpu->name);
    put_text(writer, "state", state_of(gpu));
    put_figure(writer, "total_bytes", gpu->total);
    put_figure(writer, "reserved_bytes", gpu->reserved);
    put_figure(writer, "used_bytes", gpu->used);
    put_figure(writer, "free_bytes", gpu->free);
    put_figure(writer, "unattributed_bytes", gpu->unattributed);
    put_figure(writer, "orphaned_bytes", gpu->orphaned);
    put_figure(writer, "other_host_bytes", gpu->other_host);
    put_pids(writer, "suspects", current->suspects);
    put_figure(writer, "peak_used_bytes", gpu->peak_used);
    put_figure(writer, "interval_peak_used_bytes", gpu->interval_peak_used);
    put_real(writer, "seconds_to_full", current->seconds_to_full);
    put_real(writer, "utilization_percent", current->utilization_percent);
    put_real(writer, "temperature_celsius", current->temperature_celsius);
    put_real(writer, "power_watts", current->power_watts);
    end_row(writer);
}

// An instance's row has the same fields as a GPU's, and most of them are empty.
static void write_instance(const Writer *writer, const Gpu *gpu, const MigInstance *instance)
{
    Gpu row = gpu_blank(gpu->index);
    row.stale = gpu->stale;
    row.obstacle = gpu->obstacle;
    row.uuid = instance->uuid;
    row.name = instance->name;
    row.total = instance->total;
    row.used = instance->used;
    row.free = instance->free;
    write_gpu(writer, &row, instance->id);
}

static void write_gpus(const Writer *writer, const Filter *filter)
{
    FOR_EACH (gpu, writer->snapshot->gpus) {
        if (!filter_shows_gpu(filter, gpu))
            continue;
        write_gpu(writer, gpu, NO_ID);
        FOR_EACH (instance, gpu->instances)
            if (filter_shows_instance(filter, gpu, instance->id))
                write_instance(writer, gpu, instance);
    }
}

static void write_host(const Writer *writer, const Host *host)
{
    start_row(writer);
    put_figure(writer, "total_bytes", host->total);
    put_figure(writer, "available_bytes", host->available);
    put_figure(writer, "free_bytes", host->free);
    put_figure(writer, "swap_total_bytes", host->swap_total);
    put_figure(writer, "swap_free_bytes", host->swap_free);
    put_figure(writer, "limit_bytes", host->limit);
    put_figure(writer, "limit_used_bytes", host->limit_used);
    end_row(writer);
}

static bool starts_rows_with_host(const View *view, CsvTable table)
{
    bool user_has_set_order = table == TABLE_PROCESSES && !view->columns.with_defaults;
    return !user_has_set_order && column_choice_has(&view->columns, column_named("host"));
}

void format_csv_header(const View *view, CsvTable table, Buffer *out)
{
    const Writer writer = {.out = out, .is_header = true, .with_host = starts_rows_with_host(view, table)};
    const ColumnChoice columns = column_choice_expand(&view->columns, DEFAULTS_OF_CSV);
    if (table == TABLE_PROCESSES)
        write_process(&writer, &columns, NULL);
    else if (table == TABLE_GROUPS)
        write_group(&writer, &columns, &(Row){.heads = &(Group){0}});
    else if (table == TABLE_GPUS)
        write_gpu(&writer, &(Gpu){0}, NO_ID);
    else
        write_host(&writer, &(Host){0});
}

void format_csv(const Report *report, CsvTable table, Buffer *out)
{
    const Writer writer = {
        .out = out, .snapshot = report->snapshot, .with_host = starts_rows_with_host(report->view, table)};
    if (table == TABLE_PROCESSES) {
        const ColumnChoice columns = column_choice_expand(&report->view->columns, DEFAULTS_OF_CSV);
        FOR_EACH (row, report->rows->rows)
            if (!row->heads)
                write_process(&writer, &columns, row);
    } else if (table == TABLE_GROUPS) {
        FOR_EACH (row, report->rows->rows)
            if (row->heads)
                write_group(&writer, &report->view->columns, row);
    } else if (table == TABLE_GPUS) {
        write_gpus(&writer, &report->view->filter);
    } else {
        write_host(&writer, &report->snapshot->host);
    }
}
