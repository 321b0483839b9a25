#include "gpumemtop/model/tracker.h"

#include "gpumemtop/base/text.h"

#include <math.h>

// Past this many processes seen only between two samples, further ones count for their GPU's peak alone.
enum { MAX_POLLED_PROCESSES = 4096 };

typedef struct {
    Figure first, peak;
    GrowthDetector *detector; // made at the first change, which most figures never have
} Series;

typedef struct {
    ProcessKey key;
    Series gpu, rss;
    bool gpu_growing;
    bool partly_read; // one of its GPUs had a figure in the last sample, and another had none
    double cpu_seconds, seen_at;
} TrackedProcess;
typedef ARRAY(TrackedProcess) TrackedList;

typedef struct {
    int32_t pid;
    bool foreign;
    Figure peak;
} PolledProcess;

typedef struct {
    char *uuid;
    Series used;
    Figure polled_peak;
} TrackedGpu;

struct Tracker {
    TrackedGpu gpus[MAX_GPUS];
    ARRAY(PolledProcess) polled;
    TrackedList processes; // in the snapshot's order
};

Tracker *tracker_new(void)
{
    return alloc_zeroed(1, sizeof(Tracker));
}

static void forget(TrackedProcess *tracked)
{
    free(tracked->gpu.detector);
    free(tracked->rss.detector);
}

void tracker_free(Tracker *tracker)
{
    for (size_t i = 0; i < MAX_GPUS; i++) {
        free(tracker->gpus[i].used.detector);
        free(tracker->gpus[i].uuid);
    }
    FOR_EACH (tracked, tracker->processes)
        forget(tracked);
    ARRAY_FREE(tracker->processes);
    ARRAY_FREE(tracker->polled);
    free(tracker);
}

// A driver that restarts without one GPU gives its index to the next.
static TrackedGpu *track_gpu(Tracker *tracker, int32_t index, const char *uuid)
{
    TrackedGpu *tracked = &tracker->gpus[index];
    if (uuid && !text_equal(uuid, tracked->uuid)) {
        free(tracked->used.detector);
        free(tracked->uuid);
        *tracked = (TrackedGpu){.uuid = alloc_string(uuid)};
    }
    return tracked;
}

void tracker_poll_gpu(Tracker *tracker, int32_t index, const char *uuid, Figure used)
{
    TrackedGpu *tracked = track_gpu(tracker, index, uuid);
    tracked->polled_peak = figure_max(tracked->polled_peak, used);
}

static PolledProcess *find_polled(const Tracker *tracker, int32_t pid)
{
    FOR_EACH (polled, tracker->polled)
        if (polled->pid == pid)
            return polled;
    return NULL;
}

void tracker_poll_process(Tracker *tracker, int32_t pid, bool foreign, Figure gpu_bytes)
{
    PolledProcess *polled = find_polled(tracker, pid);
    if (polled)
        polled->peak = figure_max(polled->peak, gpu_bytes);
    else if (tracker->polled.count < MAX_POLLED_PROCESSES)
        *ARRAY_PUSH(tracker->polled) = (PolledProcess){pid, foreign, gpu_bytes};
}

bool tracker_has_polled(const Tracker *tracker, int32_t pid)
{
    const PolledProcess *polled = find_polled(tracker, pid);
    return polled && !polled->foreign;
}

static bool is_partly_read(const Process *process)
{
    FOR_EACH (share, process->gpus)
        if (share->bytes.known && !process->gpu.known)
            return true;
    return false;
}

// A reading of some of its GPUs says something only where it reaches a peak that was read of all.
static Figure unless_partial(const TrackedProcess *tracked, Figure polled)
{
    uint64_t peak = tracked->gpu.peak.bytes;
    return !tracked->partly_read || (peak && polled.bytes >= peak) ? polled : FIGURE_UNKNOWN;
}

static Figure polled_peak(const Tracker *tracker, const TrackedProcess *tracked, const Process *process)
{
    bool on_gpu = process->kind != KIND_NONE || tracked->gpu.peak.bytes;
    const PolledProcess *polled = on_gpu ? find_polled(tracker, process->pid) : NULL;
    bool is_its_own = polled && (!polled->foreign || process->state == STATE_FOREIGN);
    return is_its_own ? unless_partial(tracked, polled->peak) : FIGURE_UNKNOWN;
}

// The spike that kills a job comes after its last sample.
static void note_ended_peak(Tracker *tracker, TrackedProcess *ended, Snapshot *snapshot)
{
    PolledProcess *polled = find_polled(tracker, ended->key.pid);
    if (!polled || polled->foreign)
        return;
    const Process *now = snapshot_process(snapshot, polled->pid);
    if (now && now->kind != KIND_NONE && process_key_compare(process_key(now), ended->key) != 0) {
        polled->peak = FIGURE_UNKNOWN; // the PID has been reused, and the peak may be of either
    } else if (unless_partial(ended, polled->peak).bytes > ended->gpu.peak.bytes) {
        *SPAN_PUSH(&snapshot->arena, snapshot->ended_peaks) = (EndedPeak){polled->pid, polled->peak};
        ended->gpu.peak = polled->peak; // for its row as a zombie
    }
}

static GrowthRate follow(Series *series, Figure figure, double seconds)
{
    series->peak = figure_max(series->peak, figure);
    if (!series->first.known)
        series->first = figure;
    if (!figure.known || (!series->detector && figure.bytes == series->first.bytes))
        return (GrowthRate){NAN, NAN};
    if (!series->detector)
        series->detector = alloc_checked(growth_detector_new());
    return growth_detector_add(series->detector, seconds, figure.bytes);
}

static void update_gpu(Tracker *tracker, Gpu *gpu, bool stale, double seconds)
{
    TrackedGpu *tracked = track_gpu(tracker, gpu->index, gpu->uuid);
    Series *series = &tracked->used;
    Figure used = stale ? FIGURE_UNKNOWN : gpu->used;
    gpu->growth = follow(series, used, seconds);
    gpu->interval_peak_used = figure_max(used, tracked->polled_peak);
    gpu->peak_used = series->peak = figure_max(series->peak, gpu->interval_peak_used);
    if (gpu->free.known)
        gpu->seconds_to_full = (double)gpu->free.bytes / gpu->growth.bytes_per_second;
}

static void start_afresh(Series *series)
{
    free(series->detector);
    *series = (Series){.peak = series->peak};
}

// A detector would take many samples to see that a dead process has stopped growing.
static void stop_growth(Tracker *tracker, TrackedProcess *tracked, const Process *dead)
{
    FOR_EACH (share, dead->gpus)
        if (tracked->gpu_growing)
            start_afresh(&tracker->gpus[share->index].used);
    start_afresh(&tracked->gpu);
    start_afresh(&tracked->rss);
}

static void update_process(Tracker *tracker, TrackedProcess *tracked, Process *process, bool stale,
                           double seconds)
{
    Figure gpu = stale ? FIGURE_UNKNOWN : process->gpu;
    if (process_is_dead(process))
        stop_growth(tracker, tracked, process);
    process->gpu_growth = follow(&tracked->gpu, gpu, seconds);
    if (!stale)
        tracked->gpu_growing = !isnan(process->gpu_growth.bytes_per_second);
    // A zombie's last readings are as partial as those of its last sample alive.
    if (process_is_listed(process))
        tracked->partly_read = is_partly_read(process);
    process->gpu_interval_peak = figure_max(gpu, polled_peak(tracker, tracked, process));
    process->gpu_peak = tracked->gpu.peak = figure_max(tracked->gpu.peak, process->gpu_interval_peak);
    process->rss_growth = follow(&tracked->rss, process->rss, seconds);
    process->rss_peak = tracked->rss.peak;
    double cpu_used = process->cpu_seconds - tracked->cpu_seconds;
    if (cpu_used >= 0 && seconds > tracked->seen_at)
        process->cpu_percent = 100 * cpu_used / (seconds - tracked->seen_at);
    tracked->cpu_seconds = process->cpu_seconds;
    tracked->seen_at = seconds;
}

void tracker_update(Tracker *tracker, Snapshot *snapshot, double seconds)
{
    bool stale = snapshot_is_stale(snapshot);
    FOR_EACH (tracked, tracker->processes)
        if (tracker->polled.count && pid_list_has(snapshot->ended, tracked->key.pid))
            note_ended_peak(tracker, tracked, snapshot);

    TrackedList old = tracker->processes;
    tracker->processes = (TrackedList){0};
    size_t next = 0;
    FOR_EACH (process, snapshot->processes) {
        ProcessKey key = process_key(process);
        while (next < old.count && process_key_compare(old.items[next].key, key) < 0)
            forget(&old.items[next++]);
        TrackedProcess *tracked = ARRAY_PUSH(tracker->processes);
        if (next < old.count && process_key_compare(old.items[next].key, key) == 0)
            *tracked = old.items[next++];
        else
            *tracked = (TrackedProcess){.key = key, .cpu_seconds = NAN};
        update_process(tracker, tracked, process, stale, seconds);
    }
    while (next < old.count)
        forget(&old.items[next++]);
    ARRAY_FREE(old);
    FOR_EACH (gpu, snapshot->gpus)
        update_gpu(tracker, gpu, stale, seconds);
    for (size_t i = 0; i < MAX_GPUS; i++)
        tracker->gpus[i].polled_peak = FIGURE_UNKNOWN;
    tracker->polled.count = 0;
}
