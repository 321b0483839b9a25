// Picks out of a snapshot what its brief holds.
#include "gpumemtop/model/brief.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/model/history.h"
#include "gpumemtop/model/signs.h"

#include <math.h>
#include <sys/param.h>

enum { LARGEST_IN_RAM_COUNT = 3 };

BriefList *brief_list_new(void)
{
    BriefList *list = alloc_zeroed(1, sizeof *list);
    list->references = 1;
    return list;
}

void brief_list_release(BriefList *list)
{
    if (!list || --list->references > 0)
        return;
    snapshot_release(list->snapshot);
    arena_free(&list->arena);
    free(list);
}

void brief_hold(const Brief **slot, const Brief *brief)
{
    if (brief)
        brief->list->references++;
    if (*slot)
        brief_list_release((*slot)->list);
    *slot = brief;
}

const Owner *owner_of(Arena *arena, const Process *process)
{
    Owner *owner = arena_zeroed(arena, 1, sizeof *owner);
    *owner = (Owner){.pid = process->pid,
                     .uid = process->uid,
                     .user = process->user,
                     .name = process->name,
                     .script = process_script(arena, process, false),
                     .job = process->job,
                     .job_name = text_or(process->job_name, process->name),
                     .job_command = text_or(process->job_command, process_command(process, false))};
    return owner;
}

// With MIG, only root may read the whole GPU's figures.
static Figure used_memory(const Gpu *gpu)
{
    if (gpu->used.known || gpu->instances.count == 0)
        return gpu->used;
    Figure sum = figure_of(0);
    FOR_EACH (instance, gpu->instances)
        sum = figure_sum(sum, instance->used);
    return sum;
}

static GpuLevel level_of(const Gpu *gpu)
{
    GpuLevel level = {
        .index = gpu->index, .uuid = gpu->uuid, .name = gpu->name, .has_instances = gpu->instances.count > 0};
    if (gpu->stale)
        return level;
    level.total = gpu->total;
    level.used = used_memory(gpu);
    level.free = gpu->free;
    level.peak = figure_max(level.used, gpu->interval_peak_used);
    return level;
}

static Fact idleness_of(const Process *process)
{
    return isnan(process->idle_seconds) ? FACT_UNKNOWN : fact_of(process_is_idle(process));
}

static void add_holdings(Arena *arena, Brief *brief, const Process *process)
{
    const Owner *owner = NULL;
    FOR_EACH (share, process->gpus) {
        // A worker has an empty share of its parent's GPU.
        bool holds_memory = share->bytes.known ? share->bytes.bytes > 0 : process_is_listed(process);
        if (!holds_memory || !brief_gpu(brief, share->index))
            continue;
        if (!owner)
            owner = owner_of(arena, process);
        Holding holding = {.owner = owner,
                           .gpu = share->index,
                           .bytes = figure_current(share->bytes),
                           .is_idle = idleness_of(process),
                           .is_dead = process_is_dead(process)};
        // The peak is that of all its shares together.
        if (process->gpus.count == 1 && process->gpu_interval_peak.bytes > share->bytes.bytes)
            holding.peak = process->gpu_interval_peak;
        SPAN_APPEND(arena, brief->holdings, holding);
    }
}

static bool has_more_ram(const Process *a, const Process *b)
{
    return a->rss.bytes != b->rss.bytes ? a->rss.bytes > b->rss.bytes : a < b;
}

// The largest that is smaller than `larger`, which may be NULL. NULL if there is none.
static const Process *next_largest_in_ram(const Snapshot *snapshot, const Process *larger)
{
    const Process *best = NULL;
    FOR_EACH (process, snapshot->processes) {
        if (process->rss.bytes == 0 || (larger && !has_more_ram(larger, process)))
            continue;
        if (!best || has_more_ram(process, best))
            best = process;
    }
    return best;
}

static void add_largest_in_ram(Arena *arena, Brief *brief, const Snapshot *snapshot)
{
    const Process *process = NULL;
    while (brief->largest_in_ram.count < LARGEST_IN_RAM_COUNT) {
        process = next_largest_in_ram(snapshot, process);
        if (!process)
            return;
        *SPAN_PUSH(arena, brief->largest_in_ram) =
            (Holding){.owner = owner_of(arena, process), .gpu = NO_ID, .bytes = process->rss};
    }
}

BriefList *brief_list_of(const Snapshot *snapshot)
{
    BriefList *list = brief_list_new();
    list->snapshot = snapshot_retain(snapshot);
    Arena *arena = &list->arena;
    Brief *brief = SPAN_PUSH(arena, list->briefs);
    *brief = (Brief){.list = list,
                     .time_ms = snapshot->time_ms,
                     .delay_ms = llround(fmin(snapshot->delay_seconds * 1000, INT32_MAX)),
                     .hostname = snapshot->hostname,
                     .lacks_driver = snapshot->driver.state == DRIVER_MISSING,
                     .ram_available = snapshot->host.available,
                     .oom_kills = snapshot->host.oom_kills};
    FOR_EACH (gpu, snapshot->gpus)
        *SPAN_PUSH(arena, brief->gpus) = level_of(gpu);
    FOR_EACH (process, snapshot->processes)
        add_holdings(arena, brief, process);
    add_largest_in_ram(arena, brief, snapshot);
    FOR_EACH (pid, snapshot->ended)
        *SPAN_PUSH(arena, brief->ended) = (EndedPeak){*pid, snapshot_ended_peak(snapshot, *pid)};
    brief->signs = signs_find(arena, snapshot, brief);
    return list;
}

const GpuLevel *brief_gpu(const Brief *brief, int32_t index)
{
    FOR_EACH (level, brief->gpus)
        if (level->index == index)
            return level;
    return NULL;
}

Figure brief_peak(const Brief *brief, const Filter *filter)
{
    Figure sum = FIGURE_UNKNOWN;
    FOR_EACH (level, brief->gpus)
        if (level->peak.known && filter_shows_gpu_named(filter, level->index, level->uuid))
            sum = figure_of(sum.bytes + level->peak.bytes);
    return sum;
}

bool brief_has_ended(const Brief *brief, int32_t pid)
{
    FOR_EACH (ended, brief->ended)
        if (ended->pid == pid)
            return true;
    return false;
}

Figure brief_ended_peak(const Brief *brief, int32_t pid)
{
    FOR_EACH (ended, brief->ended)
        if (ended->pid == pid)
            return ended->gpu_peak;
    return FIGURE_UNKNOWN;
}

Figure holdings_leave_of(HoldingList holdings, int32_t gpu, Figure used)
{
    uint64_t held = 0;
    FOR_EACH (holding, holdings)
        if (holding->gpu == gpu)
            held += holding->bytes.bytes;
    return figure_difference(used, figure_of(held));
}

bool step_is_gap(int64_t step_ms, int64_t delay_ms)
{
    return (double)step_ms / 1000 > history_longest_step_seconds((double)delay_ms / 1000);
}

bool briefs_are_continuous(const Brief *earlier, const Brief *later)
{
    int64_t step_ms = later->time_ms - earlier->time_ms;
    return step_ms > 0 && !step_is_gap(step_ms, MAX(earlier->delay_ms, later->delay_ms));
}

Figure gpu_level_least_free(const GpuLevel *level)
{
    if (!level->used.known)
        return level->free;
    return figure_difference(level->free, figure_difference(level->peak, level->used));
}
