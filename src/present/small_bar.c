// With so few cells, rounding must not make a GPU that is in use look empty, or one with room look full.
#include "gpumemtop/present/small_bar.h"

#include "gpumemtop/present/bar.h"

#include <math.h>
#include <sys/param.h>

typedef struct {
    uint64_t idle_bytes;
    bool has_process, has_match;
} Holders;

static Holders holders_of(const Snapshot *snapshot, const Gpu *gpu, const Filter *filter)
{
    Holders holders = {0};
    FOR_EACH (process, snapshot->processes) {
        if (!process_is_listed(process) || !process_is_on(process, gpu->index))
            continue;
        holders.has_process |= process->kind != KIND_GRAPHICS;
        holders.has_match |=
            filter_narrows_processes(filter) && filter_shows_process(filter, snapshot, process);
        if (process_is_idle(process))
            holders.idle_bytes += process_bytes_on(process, gpu->index, NO_ID);
    }
    return holders;
}

typedef struct {
    Figure total, free;
} Room;

// With MIG, only root may read the whole GPU's figures.
static Room room_of(const Gpu *gpu)
{
    if (gpu->instances.count == 0)
        return (Room){figure_difference(gpu->total, figure_of(gpu->reserved.bytes)), gpu->free};
    Room room = {figure_of(0), figure_of(0)};
    FOR_EACH (instance, gpu->instances)
        room = (Room){figure_sum(room.total, instance->total), figure_sum(room.free, instance->free)};
    return room;
}

void small_bar_draw(Page *page, const Snapshot *snapshot, const Gpu *gpu, const Filter *filter, int width)
{
    const Room room = room_of(gpu);
    bool is_out_of_order =
        gpu_has_failed(gpu) || (gpu->usable == FACT_FALSE && gpu->obstacle != OBSTACLE_EXCLUSIVE);
    if (is_out_of_order || !figure_current(room.free).known || room.total.bytes == 0) {
        page_repeat(page, is_out_of_order ? STYLE_BAD : STYLE_DIM, is_out_of_order ? "x" : "?", width);
        return;
    }
    const Holders holders = holders_of(snapshot, gpu, filter);
    Style style = style_of_fill(room.free.bytes, room.total.bytes);
    double used_bytes = (double)size_minus(room.total.bytes, room.free.bytes);
    int used = (int)round(used_bytes / (double)room.total.bytes * width);
    if (style != STYLE_BAD)
        used = MIN(used, width - 1);
    if (holders.has_process)
        used = MAX(used, 1);
    int idle = (int)round(fmin((double)holders.idle_bytes / fmax(used_bytes, 1), 1) * used);

    if (holders.has_match)
        style = STYLE_ACCENT;
    else if (filter_narrows_processes(filter))
        style = STYLE_DIM;
    glyph_repeat(page, style, holders.has_match ? GLYPH_SELECTED : GLYPH_USED, used - idle);
    glyph_repeat(page, style, GLYPH_IDLE, idle);
    glyph_repeat(page, STYLE_DIM, GLYPH_FREE, width - used);
}
