// A snapshot's lifetime, and lookups in it.
#include "gpumemtop/model/snapshot.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

static const char *const DRIVER_NAMES[] = {"ok", "missing", "error", "unresponsive", "starting"};
const NameList DRIVER_STATES = {DRIVER_NAMES, COUNT_OF(DRIVER_NAMES)};

Snapshot *snapshot_new(void)
{
    Snapshot *snapshot = alloc_zeroed(1, sizeof *snapshot);
    atomic_init(&snapshot->references, 1);
    return snapshot;
}

Snapshot *snapshot_borrow(const Snapshot *lender)
{
    Snapshot *snapshot = snapshot_new();
    // An assignment would read the count of references too, which another thread may be changing.
    size_t start = offsetof(Snapshot, time_ms);
    memcpy((char *)snapshot + start, (const char *)lender + start, sizeof *snapshot - start);
    snapshot->lender = snapshot_retain(lender);
    return snapshot;
}

const Snapshot *snapshot_retain(const Snapshot *snapshot)
{
    atomic_fetch_add(&((Snapshot *)snapshot)->references, 1);
    return snapshot;
}

void snapshot_release(const Snapshot *snapshot)
{
    Snapshot *owned = (Snapshot *)snapshot;
    while (owned && atomic_fetch_sub(&owned->references, 1) == 1) {
        Snapshot *lender = (Snapshot *)owned->lender;
        arena_free(&owned->arena);
        free(owned);
        owned = lender;
    }
}

void snapshot_hold(const Snapshot **slot, const Snapshot *snapshot)
{
    snapshot_retain(snapshot);
    snapshot_release(*slot);
    *slot = snapshot;
}

static int pid_compare(const void *pid, const void *process)
{
    return COMPARE(*(const int32_t *)pid, ((const Process *)process)->pid);
}

ProcessSpan snapshot_processes_with_pid(const Snapshot *snapshot, int32_t pid)
{
    if (!snapshot)
        return (ProcessSpan){0};
    IndexRange range = ARRAY_FIND(snapshot->processes, &pid, pid_compare);
    if (range.count == 0)
        return (ProcessSpan){0};
    return (ProcessSpan){snapshot->processes.items + range.first, range.count};
}

const Process *snapshot_process(const Snapshot *snapshot, int32_t pid)
{
    return snapshot_processes_with_pid(snapshot, pid).items;
}

const Process *snapshot_gpu_process(const Snapshot *snapshot, int32_t pid)
{
    ProcessSpan namesakes = snapshot_processes_with_pid(snapshot, pid);
    FOR_EACH (process, namesakes)
        if (process_uses_gpu(process))
            return process;
    return NULL;
}

const Process *snapshot_same_process(const Snapshot *snapshot, const Process *process)
{
    if (!snapshot || snapshot->processes.count == 0)
        return NULL;
    return bsearch(process, snapshot->processes.items, snapshot->processes.count, sizeof *process,
                   process_compare);
}

const Gpu *snapshot_gpu(const Snapshot *snapshot, int32_t index)
{
    FOR_EACH (gpu, snapshot->gpus)
        if (gpu->index == index)
            return gpu;
    return NULL;
}

Figure snapshot_ended_peak(const Snapshot *snapshot, int32_t pid)
{
    FOR_EACH (ended, snapshot->ended_peaks)
        if (ended->pid == pid)
            return ended->gpu_peak;
    return FIGURE_UNKNOWN;
}

double snapshot_elapsed_seconds(const Snapshot *snapshot, const Process *process)
{
    if (process->start_ms == NO_ID)
        return NAN;
    return fmax((double)(snapshot->time_ms - process->start_ms) / 1000, 0);
}

bool snapshot_has_no_gpu(const Snapshot *snapshot)
{
    return snapshot->gpus.count == 0 && snapshot->driver.state != DRIVER_STARTING;
}

Figure snapshot_unlisted_gpu_memory(const Snapshot *snapshot)
{
    Figure memory = {.known = snapshot->gpus.count > 0};
    FOR_EACH (gpu, snapshot->gpus) {
        memory.known &= gpu->processes_listed;
        memory.stale |= gpu->stale;
    }
    return memory;
}
