// Copies the last row of each process that ends, and drops it again after a while.
#include "gpumemtop/model/recently_ended.h"

#include "gpumemtop/model/ended.h"

enum { KEPT_FOR_MS = 5000 };
// A process with a new peak is kept even when there are many, because that peak may be what killed the job.
enum { MAX_KEPT = 64, MAX_KEPT_WITH_NEW_PEAK = 1024 };

bool recently_ended_has(const RecentlyEnded *list, ProcessKey key)
{
    FOR_EACH (ended, *list)
        if (process_key_compare(process_key(ended->process), key) == 0)
            return true;
    return false;
}

static void drop_old(RecentlyEnded *list, int64_t now_ms)
{
    size_t kept = 0;
    FOR_EACH (ended, *list) {
        // The age is negative if the clock was set back, or a log goes back in time.
        int64_t age_ms = now_ms - ended->ended_ms;
        if (age_ms >= 0 && age_ms <= KEPT_FOR_MS)
            list->items[kept++] = *ended;
        else
            snapshot_release(ended->snapshot);
    }
    list->count = kept;
}

// `process` is a row of `previous`. It is copied, because the new peak has to be put into it.
static EndedProcess copy_last_row(const Snapshot *previous, const Process *process, Figure new_peak,
                                  int64_t ended_ms)
{
    Snapshot *snapshot = snapshot_borrow(previous);
    Process *copy = arena_zeroed(&snapshot->arena, 1, sizeof *copy);
    *copy = *process;
    copy->gpu_peak = figure_max(process->gpu_peak, new_peak);
    return (EndedProcess){.process = copy, .snapshot = snapshot, .ended_ms = ended_ms};
}

void recently_ended_update(RecentlyEnded *list, const Snapshot *previous, const Snapshot *snapshot,
                           bool only_new_peaks)
{
    drop_old(list, snapshot->time_ms);
    FOR_EACH (pid, snapshot->ended) {
        const Process *process = ended_last_row(previous, snapshot, *pid);
        if (!process || recently_ended_has(list, process_key(process)))
            continue;
        Figure new_peak = snapshot_ended_peak(snapshot, *pid);
        if (only_new_peaks && !new_peak.known)
            continue;
        size_t max_count = new_peak.known ? MAX_KEPT_WITH_NEW_PEAK : MAX_KEPT;
        if (list->count < max_count)
            *ARRAY_PUSH(*list) = copy_last_row(previous, process, new_peak, snapshot->time_ms);
    }
}

void recently_ended_free(RecentlyEnded *list)
{
    FOR_EACH (ended, *list)
        snapshot_release(ended->snapshot);
    ARRAY_FREE(*list);
}
