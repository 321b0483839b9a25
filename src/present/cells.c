// Writes each type of cell as text.
#include "gpumemtop/present/cells.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/text.h"

#include <inttypes.h>
#include <math.h>

enum { SHORTEST_GPU_RANGE = 3 };
// From here on, a percentage has no decimal, so that it keeps to its column.
static const double LARGE_PERCENT = 999;

// 59:59, 99:59:59 or 4d04h.
static void add_duration(Buffer *text, double duration_seconds)
{
    uint64_t seconds = (uint64_t)duration_seconds;
    uint64_t minutes = seconds / 60;
    uint64_t hours = minutes / 60;
    if (hours == 0)
        buffer_printf(text, "%" PRIu64 ":%02" PRIu64, minutes, seconds % 60);
    else if (hours < 100)
        buffer_printf(text, "%" PRIu64 ":%02" PRIu64 ":%02" PRIu64, hours, minutes % 60, seconds % 60);
    else
        buffer_printf(text, "%" PRIu64 "d%02" PRIu64 "h", hours / 24, hours % 24);
}

static bool is_next_whole_gpu(const GpuShare *share, const GpuShare *next)
{
    return share->instance == NO_ID && next->instance == NO_ID && next->index - share->index == 1;
}

// How many shares, from `first` on, are of whole GPUs with consecutive indices. At least 1.
static size_t count_consecutive(ShareList shares, size_t first)
{
    size_t last = first;
    while (last + 1 < shares.count && is_next_whole_gpu(&shares.items[last], &shares.items[last + 1]))
        last++;
    return last - first + 1;
}

// As in "0-2,5,6/3", where 6/3 is MIG instance 3 of GPU 6.
static void add_gpus(Buffer *text, ShareList shares)
{
    for (size_t i = 0; i < shares.count; i++) {
        const GpuShare *share = &shares.items[i];
        buffer_printf(text, "%s%d", i > 0 ? "," : "", share->index);
        if (share->instance != NO_ID)
            buffer_printf(text, "/%d", share->instance);
        size_t consecutive = count_consecutive(shares, i);
        if (consecutive >= SHORTEST_GPU_RANGE) {
            i += consecutive - 1;
            buffer_printf(text, "-%d", shares.items[i].index);
        }
    }
}

static void add_pids(Buffer *text, PidList pids)
{
    for (size_t i = 0; i < pids.count; i++)
        buffer_printf(text, "%s%d", i > 0 ? "," : "", pids.items[i]);
}

static void add_known(const Page *page, const Column *column, const Row *row, const Cell *cell, Buffer *text)
{
    switch (column->type) {
    case CELL_ID:
        buffer_printf(text, "%" PRIu64, cell->whole);
        break;
    case CELL_SIZE:
        if (cell->approximate)
            buffer_add(text, "~");
        buffer_add(text, size_text(cell->whole, page->units).text);
        break;
    case CELL_CHANGE:
        buffer_add(text, size_change_text(cell->real, page->units).text);
        break;
    case CELL_RATE:
        buffer_add(text, size_rate_text(cell->real).text);
        break;
    case CELL_PERCENT:
        buffer_printf(text, "%.*f", cell->real < LARGE_PERCENT ? 1 : 0, cell->real);
        break;
    case CELL_WHOLE_PERCENT:
        buffer_printf(text, "%ld", lround(cell->real));
        break;
    case CELL_AGE:
        buffer_add(text, clock_duration_text(floor(cell->real)).text);
        break;
    case CELL_IDLE_TIME:
        if (cell->real > 0)
            buffer_printf(text, ">%s", clock_rough_duration_text(cell->real).text);
        else
            buffer_add(text, "-");
        break;
    case CELL_DURATION:
        add_duration(text, cell->real);
        break;
    case CELL_GPUS:
        add_gpus(text, row->process->gpus);
        break;
    case CELL_PIDS:
        add_pids(text, row->process->holds_for);
        break;
    case CELL_TEXT:
    case CELL_TREND:
        buffer_add(text, text_or(cell->text, ""));
        break;
    }
}

void cell_text(const Page *page, const Column *column, const Row *row, const Cell *cell, Buffer *text)
{
    if (cell->state == CELL_KNOWN)
        add_known(page, column, row, cell, text);
    else if (cell->state == CELL_NONE)
        buffer_add(text, "-");
    else if (cell->state == CELL_UNKNOWN)
        buffer_add(text, "?");
}
