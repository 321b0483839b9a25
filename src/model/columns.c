// The list of columns, the function that gets each one's cell from a row, and the order in which cells sort.
#include "gpumemtop/model/columns.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/model/view.h"

#include <math.h>
#include <string.h>

static const Cell NONE = {.state = CELL_NONE};
static const Cell UNKNOWN = {.state = CELL_UNKNOWN};
static const Cell BLANK = {.state = CELL_BLANK};

static Cell id_cell(int64_t id)
{
    return id == NO_ID ? UNKNOWN : (Cell){.whole = (uint64_t)id};
}

static Cell size_cell(Figure figure)
{
    Cell cell = {.state = CELL_KNOWN, .whole = figure.bytes, .stale = figure.stale};
    if (!figure.known)
        cell.state = CELL_UNKNOWN;
    else if (figure.bytes == 0)
        cell.state = CELL_NONE;
    return cell;
}

static Cell real_cell(double number)
{
    return isnan(number) ? UNKNOWN : (Cell){.real = number};
}

static Cell text_cell(const char *text, Cell otherwise)
{
    return text ? (Cell){.text = text} : otherwise;
}

// The host memory of a process that has ended is blank, not unknown: there is nothing to know.
static Cell host_cell(const Row *row, Figure figure)
{
    return row->ended ? BLANK : size_cell(figure);
}

static Cell delta_cell(const Row *row, SeriesKind kind)
{
    if (row->ended)
        return BLANK;
    Cell cell = real_cell(history_delta(row->history, row->process, kind));
    cell.stale = kind == SERIES_GPU && row->process->gpu.stale;
    bool is_unchanged = cell.state == CELL_KNOWN && cell.real == 0;
    return is_unchanged && !cell.stale ? NONE : cell;
}

static bool is_growing(const Row *row, GrowthRate growth)
{
    return !row->ended && !isnan(growth.bytes_per_second);
}

static Cell growth_cell(const Row *row, GrowthRate growth)
{
    return is_growing(row, growth) ? real_cell(growth.bytes_per_second) : NONE;
}

static Cell get_pid(const Row *row)
{
    return id_cell(row->process->pid);
}

static Cell get_ppid(const Row *row)
{
    return id_cell(row->process->ppid);
}

static Cell get_host(const Row *row)
{
    return text_cell(row->snapshot->hostname, UNKNOWN);
}

static Cell get_user(const Row *row)
{
    return text_cell(row->process->user, row->heads ? BLANK : UNKNOWN);
}

static Cell get_gpu(const Row *row)
{
    const ShareList *gpus = &row->process->gpus;
    return gpus->count > 0 ? id_cell(gpus->items[0].index) : NONE;
}

static Cell get_kind(const Row *row)
{
    return text_cell(PROCESS_KINDS.items[row->process->kind], NONE);
}

static Cell get_state(const Row *row)
{
    return text_cell(row->ended ? "ended" : PROCESS_STATES.items[row->process->state], UNKNOWN);
}

static Cell get_holds_for(const Row *row)
{
    const PidList *dead = &row->process->holds_for;
    return dead->count > 0 ? id_cell(dead->items[0]) : NONE;
}

static Cell get_gpu_mem(const Row *row)
{
    Cell cell = row->ended ? NONE : size_cell(row->process->gpu);
    cell.growing = is_growing(row, row->process->gpu_growth);
    return cell;
}

static Cell get_gpu_share(const Row *row)
{
    // We know only whether the sum over all GPUs is growing.
    if (row->ended || (row->process->gpu.known && row->gpu_share.bytes == row->process->gpu.bytes))
        return get_gpu_mem(row);
    return size_cell(row->gpu_share);
}

// A process that has no GPU memory can neither use it nor leave it idle.
static bool has_no_gpu_memory(const Row *row)
{
    const Process *process = row->process;
    return row->ended || (process->gpu.known && process->gpu.bytes == 0 && !process_is_listed(process));
}

static Cell get_gpu_util(const Row *row)
{
    return has_no_gpu_memory(row) ? NONE : real_cell(row->process->gpu_percent);
}

static Cell get_idle(const Row *row)
{
    if (has_no_gpu_memory(row))
        return NONE;
    Cell cell = real_cell(row->process->idle_seconds);
    if (row->heads)
        cell.whole = row->heads->idle_bytes;
    else if (process_is_idle(row->process))
        cell.whole = row->gpu_share.bytes;
    return cell;
}

static Cell get_gpu_peak(const Row *row)
{
    Cell cell = size_cell(row->process->gpu_peak);
    // There may have been a higher peak since the figure went stale.
    cell.stale = row->process->gpu.stale;
    return cell;
}

static Cell get_gpu_delta(const Row *row)
{
    return delta_cell(row, SERIES_GPU);
}

static Cell get_gpu_growth(const Row *row)
{
    return growth_cell(row, row->process->gpu_growth);
}

// The plot is drawn from the history. This cell is only for sorting: it is how fast the plotted figure grows.
static Cell get_trend(const Row *row)
{
    const Process *process = row->process;
    bool has_had_gpu_memory = process->gpu_peak.bytes > 0;
    GrowthRate growth = has_had_gpu_memory ? process->gpu_growth : process->rss_growth;
    return real_cell(isnan(growth.bytes_per_second) ? 0 : growth.bytes_per_second);
}

static Cell get_rss(const Row *row)
{
    Cell cell = host_cell(row, row->process->rss);
    cell.growing = is_growing(row, row->process->rss_growth);
    return cell;
}

static Cell get_rss_delta(const Row *row)
{
    return delta_cell(row, SERIES_RSS);
}

static Cell get_rss_growth(const Row *row)
{
    return growth_cell(row, row->process->rss_growth);
}

static Cell get_pss(const Row *row)
{
    return host_cell(row, row->process->pss);
}

static Cell get_swap(const Row *row)
{
    return host_cell(row, row->process->swap);
}

static Cell get_virt(const Row *row)
{
    return host_cell(row, row->process->virt);
}

static Cell get_uva(const Row *row)
{
    Cell cell = host_cell(row, row->process->uva);
    cell.approximate = row->process->uva_source == UVA_FROM_MAPS;
    return cell;
}

static Cell get_pinned(const Row *row)
{
    return host_cell(row, row->process->pinned);
}

static Cell get_container(const Row *row)
{
    return text_cell(container_label(row->process->container), NONE);
}

static Cell get_job(const Row *row)
{
    return text_cell(row->process->job, NONE);
}

static Cell get_job_command(const Row *row)
{
    return text_cell(row->short_command ? row->process->job_name : row->process->job_command, NONE);
}

static Cell get_elapsed(const Row *row)
{
    if (row->ended || process_is_dead(row->process))
        return BLANK;
    return real_cell(snapshot_elapsed_seconds(row->snapshot, row->process));
}

static Cell get_cpu(const Row *row)
{
    return row->ended ? BLANK : real_cell(row->process->cpu_percent);
}

static Cell get_cpu_time(const Row *row)
{
    return real_cell(row->process->cpu_seconds);
}

const char *row_command(const Row *row)
{
    return process_command(row->process, row->short_command);
}

static Cell get_command(const Row *row)
{
    return text_cell(row_command(row), UNKNOWN);
}

const Column COLUMNS[] = {
    {.key = "pid",
     .csv_name = "pid",
     .heading = "PID",
     .help = "process ID",
     .get = get_pid,
     .type = CELL_ID,
     .rank = 1,
     .default_in = IN_TEXT | IN_CSV},
    {.key = "ppid",
     .csv_name = "ppid",
     .heading = "PPID",
     .help = "the parent's process ID",
     .get = get_ppid,
     .type = CELL_ID},
    {.key = "user",
     .csv_name = "user",
     .heading = "USER",
     .help = "effective user",
     .get = get_user,
     .type = CELL_TEXT,
     .has_group_total = true,
     .rank = 2,
     .default_in = IN_TEXT | IN_CSV},
    {.key = "gpu",
     .csv_name = "gpu",
     .heading = "GPU",
     .help = "the GPUs that it uses",
     .get = get_gpu,
     .type = CELL_GPUS,
     .rank = 2,
     .default_in = IN_TEXT | IN_CSV,
     .has_group_total = true},
    {.key = "kind",
     .csv_name = "kind",
     .heading = "KIND",
     .help = "how it uses the GPU: compute, worker, holder...",
     .get = get_kind,
     .type = CELL_TEXT,
     .rank = 10,
     .default_in = IN_TEXT | IN_CSV},
    {.key = "state",
     .csv_name = "state",
     .heading = "STATE",
     .help = "alive, zombie, gone, hidden or foreign",
     .get = get_state,
     .type = CELL_TEXT},
    {.key = "holds_for",
     .csv_name = "holds_for",
     .heading = "HOLDS-FOR",
     .help = "dead processes whose GPU memory it may be keeping",
     .get = get_holds_for,
     .type = CELL_PIDS},
    {.key = "gpu_mem",
     .csv_name = "gpu_bytes",
     .heading = "GPU-MEM",
     .help = "GPU memory, summed over all GPUs",
     .get = get_gpu_mem,
     .type = CELL_SIZE,
     .rank = 1,
     .default_in = IN_TEXT | IN_CSV,
     .has_group_total = true},
    {.key = "gpu_share",
     .csv_name = "gpu_share_bytes",
     .heading = "GPU-SHARE",
     .help = "GPU memory on the GPUs that are shown",
     .get = get_gpu_share,
     .type = CELL_SIZE,
     .has_group_total = true},
    {.key = "gpu_util",
     .csv_name = "gpu_percent",
     .heading = "GPU%",
     .help = "its share of its GPU's time",
     .get = get_gpu_util,
     .type = CELL_WHOLE_PERCENT,
     .rank = 2,
     .default_in = IN_TEXT,
     .has_group_total = true},
    {.key = "idle",
     .csv_name = "gpu_idle_seconds",
     .heading = "IDLE",
     .help = "how long it has not used its GPU memory",
     .get = get_idle,
     .type = CELL_IDLE_TIME,
     .rank = 3,
     .default_in = IN_TEXT,
     .has_group_total = true},
    {.key = "gpu_peak",
     .csv_name = "gpu_peak_bytes",
     .heading = "GPU-PEAK",
     .help = "the most GPU memory that it has had",
     .get = get_gpu_peak,
     .type = CELL_SIZE,
     .rank = 7},
    {.key = "gpu_delta",
     .csv_name = "gpu_delta_bytes",
     .heading = "GPU-DELTA",
     .help = "change in GPU memory since the baseline",
     .get = get_gpu_delta,
     .type = CELL_CHANGE},
    {.key = "gpu_growth",
     .csv_name = "gpu_growth_bytes_per_second",
     .heading = "GPU-GROWTH",
     .help = "how fast GPU memory is rising, if it is growing",
     .get = get_gpu_growth,
     .type = CELL_RATE,
     .rank = 9},
    {.key = "trend",
     .csv_name = NULL,
     .heading = "TREND",
     .help = "a plot of GPU memory, or of RSS if it has had none",
     .get = get_trend,
     .type = CELL_TREND,
     .rank = 8},
    {.key = "rss",
     .csv_name = "rss_bytes",
     .heading = "RSS",
     .help = "RAM in use; shared pages count in full",
     .get = get_rss,
     .type = CELL_SIZE,
     .rank = 1,
     .default_in = IN_TEXT | IN_CSV},
    {.key = "rss_delta",
     .csv_name = "rss_delta_bytes",
     .heading = "RSS-DELTA",
     .help = "change in RSS since the baseline",
     .get = get_rss_delta,
     .type = CELL_CHANGE},
    {.key = "rss_growth",
     .csv_name = "rss_growth_bytes_per_second",
     .heading = "RSS-GROWTH",
     .help = "how fast RSS is rising, if it is growing",
     .get = get_rss_growth,
     .type = CELL_RATE,
     .rank = 13},
    {.key = "pss",
     .csv_name = "pss_bytes",
     .heading = "PSS",
     .help = "RAM in use; shared pages are divided up; slow to read",
     .get = get_pss,
     .type = CELL_SIZE,
     .needs = NEED_PSS,
     .has_group_total = true},
    {.key = "swap",
     .csv_name = "swap_bytes",
     .heading = "SWAP",
     .help = "memory swapped out",
     .get = get_swap,
     .type = CELL_SIZE,
     .needs = NEED_SWAP},
    {.key = "virt",
     .csv_name = "virt_bytes",
     .heading = "VIRT",
     .help = "address space, whether it is used or not",
     .get = get_virt,
     .type = CELL_SIZE,
     .rank = 2,
     .default_in = IN_TEXT | IN_CSV},
    {.key = "uva",
     .csv_name = "uva_bytes",
     .heading = "UVA",
     .help = "the part of VIRT that CUDA reserved; it uses no RAM",
     .get = get_uva,
     .type = CELL_SIZE,
     .needs = NEED_UVA,
     .rank = 2,
     .default_in = IN_TEXT | IN_CSV},
    {.key = "pinned",
     .csv_name = "pinned_bytes",
     .heading = "PINNED",
     .help = "host memory that CUDA has probably pinned",
     .get = get_pinned,
     .type = CELL_SIZE,
     .rank = 12},
    {.key = "host",
     .csv_name = "host",
     .heading = "HOST",
     .help = "the machine that it runs on",
     .get = get_host,
     .type = CELL_TEXT},
    {.key = "container",
     .csv_name = "container",
     .heading = "CONTAINER",
     .help = "container, pod or batch job",
     .get = get_container,
     .type = CELL_TEXT,
     .rank = 6,
     .default_in = IN_TEXT | IN_CSV},
    {.key = "job",
     .csv_name = "job",
     .heading = "JOB",
     .help = "the batch job, pod or launcher that it belongs to",
     .get = get_job,
     .type = CELL_TEXT},
    {.key = "job_command",
     .csv_name = "job_command",
     .heading = "JOB-COMMAND",
     .help = "the command line that started its job",
     .get = get_job_command,
     .type = CELL_TEXT},
    {.key = "cpu",
     .csv_name = "cpu_percent",
     .heading = "CPU%",
     .help = "CPU use since the previous sample",
     .get = get_cpu,
     .type = CELL_PERCENT,
     .rank = 5,
     .default_in = IN_TEXT | IN_CSV,
     .has_group_total = true},
    {.key = "cpu_time",
     .csv_name = "cpu_seconds",
     .heading = "TIME",
     .help = "CPU time so far",
     .get = get_cpu_time,
     .type = CELL_DURATION,
     .rank = 11,
     .default_in = IN_TEXT | IN_CSV,
     .has_group_total = true},
    {.key = "elapsed",
     .csv_name = "elapsed_seconds",
     .heading = "ELAPSED",
     .help = "time since it started",
     .get = get_elapsed,
     .type = CELL_AGE,
     .rank = 4,
     .default_in = IN_TEXT},
    {.key = "command",
     .csv_name = "command",
     .heading = "COMMAND",
     .help = "command line",
     .get = get_command,
     .type = CELL_TEXT,
     .rank = 1,
     .default_in = IN_TEXT | IN_CSV,
     .has_group_total = true},
};
_Static_assert(COUNT_OF(COLUMNS) == COLUMN_COUNT, "COLUMN_COUNT must match the table");

const Column *column_named(const char *name)
{
    for (const Column *column = COLUMNS; column < COLUMNS + COLUMN_COUNT; column++)
        if (text_is_name(name, column->key) || text_is_name(name, column->csv_name) ||
            text_is_name(name, column->heading))
            return column;
    return NULL;
}

Cell column_cell(const Column *column, const Row *row)
{
    if (row->heads && !column->has_group_total)
        return BLANK;
    return column->get(row);
}

bool column_descends(const Column *column)
{
    switch (column->type) {
    case CELL_ID:
    case CELL_TEXT:
    case CELL_GPUS:
    case CELL_PIDS:
        return false;
    default:
        return true;
    }
}

// For a figure, "none" is the value 0. For an id or a text, it is no value at all.
static bool has_value(const Column *column, const Cell *cell)
{
    return cell->state == CELL_KNOWN || (cell->state == CELL_NONE && column_descends(column));
}

static int compare_values(const Column *column, const Cell *a, const Cell *b)
{
    if (column->type == CELL_TEXT)
        return strcasecmp(a->text, b->text);
    if (a->whole != b->whole)
        return COMPARE(a->whole, b->whole);
    return COMPARE(a->real, b->real);
}

int column_compare(const Column *column, const Cell *a, const Cell *b, bool reverse)
{
    bool a_has_value = has_value(column, a);
    bool b_has_value = has_value(column, b);
    if (a_has_value != b_has_value)
        return a_has_value ? -1 : 1;
    if (!a_has_value)
        return COMPARE(a->state, b->state);
    int order = compare_values(column, a, b);
    if (column_descends(column))
        order = -order;
    return reverse ? -order : order;
}
