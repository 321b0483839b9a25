#include "gpumemtop/model/columns.h"

#include "gpumemtop/base/text.h"

#include <math.h>
#include <string.h>

static const Cell NONE = {.state = CELL_NONE};
static const Cell UNKNOWN = {.state = CELL_UNKNOWN};

static Cell id_cell(int64_t id)
{
    return id == NO_ID ? UNKNOWN : (Cell){.whole = (uint64_t)id};
}

static Cell size_cell(Figure figure)
{
    CellState state = figure.bytes ? CELL_KNOWN : CELL_NONE;
    return (Cell){.state = figure.known ? state : CELL_UNKNOWN, .whole = figure.bytes, .stale = figure.stale};
}

static Cell real_cell(double number)
{
    return isnan(number) ? UNKNOWN : (Cell){.real = number};
}

static Cell text_cell(const char *text, Cell otherwise)
{
    return text ? (Cell){.text = text} : otherwise;
}

// A process that has ended has no host memory; that is not the same as not knowing.
static Cell host_cell(const Row *row, Figure figure)
{
    return row->ended ? (Cell){.state = CELL_BLANK} : size_cell(figure);
}

static Cell delta_cell(const Row *row, SeriesKind kind)
{
    if (row->ended)
        return (Cell){.state = CELL_BLANK};
    Cell cell = real_cell(history_delta(row->history, row->process, kind));
    cell.stale = kind == SERIES_GPU && row->process->gpu.stale;
    return cell.state == CELL_KNOWN && cell.real == 0 && !cell.stale ? NONE : cell;
}

static Cell growth_cell(const Row *row, GrowthRate growth)
{
    return row->ended || isnan(growth.bytes_per_second) ? NONE : real_cell(growth.bytes_per_second);
}

static Cell get_pid(const Row *row)
{
    return id_cell(row->process->pid);
}

static Cell get_ppid(const Row *row)
{
    return id_cell(row->process->ppid);
}

static Cell get_user(const Row *row)
{
    return text_cell(row->process->user, UNKNOWN);
}

static Cell get_gpu(const Row *row)
{
    const ShareList *gpus = &row->process->gpus;
    return gpus->count ? id_cell(gpus->items[0].index) : NONE;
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
    return dead->count ? id_cell(dead->items[0]) : NONE;
}

static Cell get_gpu_mem(const Row *row)
{
    Cell cell = row->ended ? NONE : size_cell(row->process->gpu);
    cell.growing = growth_cell(row, row->process->gpu_growth).state == CELL_KNOWN;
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

// Sorts by how fast the plotted figure grows.
static Cell get_trend(const Row *row)
{
    const Process *process = row->process;
    GrowthRate growth = process->gpu_peak.bytes ? process->gpu_growth : process->rss_growth;
    return real_cell(fmax(growth.bytes_per_second, 0));
}

static Cell get_rss(const Row *row)
{
    Cell cell = host_cell(row, row->process->rss);
    cell.growing = growth_cell(row, row->process->rss_growth).state == CELL_KNOWN;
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

static Cell get_cpu(const Row *row)
{
    return row->ended ? (Cell){.state = CELL_BLANK} : real_cell(row->process->cpu_percent);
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

const Column COLUMNS[COLUMN_COUNT] = {
    {"pid", "pid", "PID", "process ID", CELL_ID, get_pid, 0, false, 1},
    {"ppid", "ppid", "PPID", "the parent's process ID", CELL_ID, get_ppid, 0, false, 0},
    {"user", "user", "USER", "effective user", CELL_TEXT, get_user, 0, false, 2},
    {"gpu", "gpu", "GPU", "the GPUs it uses", CELL_GPUS, get_gpu, 0, true, 2},
    {"kind", "kind", "KIND", "how it uses them: compute, worker, holder...", CELL_TEXT, get_kind, 0, false,
     5},
    {"state", "state", "STATE", "alive, zombie, gone, hidden or foreign", CELL_TEXT, get_state, 0, false, 0},
    {"holds_for", "holds_for", "HOLDS-FOR", "the dead PIDs whose GPU memory it may keep", CELL_PIDS,
     get_holds_for, 0, false, 0},
    {"gpu_mem", "gpu_bytes", "GPU-MEM", "GPU memory, over all GPUs", CELL_SIZE, get_gpu_mem, 0, true, 1},
    {"gpu_peak", "gpu_peak_bytes", "GPU-PEAK", "the most GPU memory seen", CELL_SIZE, get_gpu_peak, 0, false,
     6},
    {"gpu_delta", "gpu_delta_bytes", "GPU-DELTA", "change of GPU memory since the baseline", CELL_CHANGE,
     get_gpu_delta, 0, false, 0},
    {"gpu_growth", "gpu_growth_bytes_per_second", "GPU-GROWTH", "its rate, while GPU memory is growing",
     CELL_RATE, get_gpu_growth, 0, false, 8},
    {"trend", NULL, "TREND", "recent GPU memory, or RSS if it has had none", CELL_TREND, get_trend, 0, false,
     7},
    {"rss", "rss_bytes", "RSS", "RAM in use, shared pages in full", CELL_SIZE, get_rss, 0, false, 1},
    {"rss_delta", "rss_delta_bytes", "RSS-DELTA", "change of RSS since the baseline", CELL_CHANGE,
     get_rss_delta, 0, false, 0},
    {"rss_growth", "rss_growth_bytes_per_second", "RSS-GROWTH", "its rate, while RSS is growing", CELL_RATE,
     get_rss_growth, 0, false, 10},
    {"pss", "pss_bytes", "PSS", "RAM in use, shared pages split; dear to read", CELL_SIZE, get_pss, NEED_PSS,
     true, 0},
    {"swap", "swap_bytes", "SWAP", "memory swapped out", CELL_SIZE, get_swap, NEED_SWAP, false, 0},
    {"virt", "virt_bytes", "VIRT", "address space, used or not", CELL_SIZE, get_virt, 0, false, 2},
    {"uva", "uva_bytes", "UVA", "the part of VIRT that CUDA reserved; no RAM", CELL_SIZE, get_uva, NEED_UVA,
     false, 2},
    {"pinned", "pinned_bytes", "PINNED", "host memory that CUDA has likely pinned", CELL_SIZE, get_pinned, 0,
     false, 9},
    {"container", "container", "CONTAINER", "container, pod or Slurm job", CELL_TEXT, get_container, 0, false,
     4},
    {"job", "job", "JOB", "Slurm job, pod or launcher", CELL_TEXT, get_job, 0, false, 0},
    {"cpu", "cpu_percent", "CPU%", "CPU use since the previous sample", CELL_PERCENT, get_cpu, 0, true, 3},
    {"cpu_time", "cpu_seconds", "TIME", "CPU time so far", CELL_DURATION, get_cpu_time, 0, true, 3},
    {"command", "command", "COMMAND", "command line", CELL_TEXT, get_command, 0, true, 1},
};

// A dash for an underscore is a common slip.
static bool names_match(const char *typed, const char *name)
{
    if (!name)
        return false;
    for (; *typed && *name; typed++, name++)
        if (strncasecmp(typed, name, 1) != 0 && !(*typed == '-' && *name == '_'))
            return false;
    return *typed == *name;
}

const Column *column_named(const char *name)
{
    for (const Column *column = COLUMNS; column < COLUMNS + COLUMN_COUNT; column++)
        if (names_match(name, column->key) || names_match(name, column->csv_name) ||
            names_match(name, column->heading))
            return column;
    return NULL;
}

Cell column_cell(const Column *column, const Row *row)
{
    return row->heads && !column->totalled ? (Cell){.state = CELL_BLANK} : column->get(row);
}

bool column_descends(const Column *column)
{
    return column->type != CELL_ID && column->type != CELL_TEXT && column->type != CELL_GPUS &&
           column->type != CELL_PIDS;
}

static bool has_place_in_order(const Column *column, const Cell *cell)
{
    return cell->state == CELL_KNOWN || (cell->state == CELL_NONE && column_descends(column));
}

int column_compare(const Column *column, const Cell *a, const Cell *b, bool reverse)
{
    bool a_ordered = has_place_in_order(column, a);
    bool b_ordered = has_place_in_order(column, b);
    if (!a_ordered || !b_ordered)
        return a_ordered == b_ordered ? COMPARE(a->state, b->state) : COMPARE(b_ordered, a_ordered);
    int order = COMPARE(a->whole, b->whole) + COMPARE(a->real, b->real);
    if (column->type == CELL_TEXT)
        order = strcasecmp(a->text, b->text);
    return column_descends(column) != reverse ? -order : order;
}

bool column_choice_has(const ColumnChoice *choice, const Column *column)
{
    for (size_t i = 0; i < choice->count; i++)
        if (choice->items[i] == column)
            return true;
    return false;
}

void column_choice_add(ColumnChoice *choice, const Column *column)
{
    if (!column_choice_has(choice, column))
        choice->items[choice->count++] = column;
}

ColumnChoice column_choice_with(const ColumnChoice *choice, const Column *column)
{
    ColumnChoice wider = *choice;
    const Column *command = &COLUMNS[COLUMN_COUNT - 1];
    bool command_last = wider.count && wider.items[wider.count - 1] == command;
    wider.count -= command_last;
    column_choice_add(&wider, column);
    if (command_last)
        column_choice_add(&wider, command);
    return wider;
}

ColumnChoice column_choice_expand(const ColumnChoice *choice, int max_rank)
{
    if (!choice->with_defaults)
        return *choice;
    ColumnChoice expanded = {0};
    for (const Column *column = COLUMNS; column < COLUMNS + COLUMN_COUNT; column++)
        if ((column->rank && column->rank <= max_rank) || column_choice_has(choice, column))
            expanded.items[expanded.count++] = column;
    return expanded;
}
