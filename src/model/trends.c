// Keeps a growth detector for each figure that changes.
#include "gpumemtop/model/trends.h"

#include "gpumemtop/model/draft.h"

#include <math.h>

typedef struct {
    Figure first;
    GrowthDetector *detector; // made at the first change, which most figures never have
} GrowthWatch;

typedef struct {
    ProcessKey key;
    GrowthWatch gpu, rss;

    double cpu_seconds, seen_at;
} ProcessTrend;
typedef ARRAY(ProcessTrend) ProcessTrends;

typedef struct {
    GpuId id;
    GrowthWatch used;
    bool had_growing_process; // as of the last sample in which its list was current
} GpuTrend;

struct Trends {
    ARRAY(GpuTrend) gpus;
    ProcessTrends processes; // in the snapshot's order
};

Trends *trends_new(void)
{
    return alloc_zeroed(1, sizeof(Trends));
}

static void watch_reset(GrowthWatch *watch)
{
    free(watch->detector);
    watch->detector = NULL;
    watch->first = FIGURE_UNKNOWN;
}

static GrowthRate watch_add(GrowthWatch *watch, Figure figure, double seconds)
{
    figure = figure_current(figure);
    if (!watch->first.known)
        watch->first = figure;
    bool has_ever_changed = watch->detector || figure.bytes != watch->first.bytes;
    if (!figure.known || !has_ever_changed)
        return (GrowthRate){NAN, NAN};
    if (!watch->detector)
        watch->detector = alloc_checked(growth_detector_new());
    return growth_detector_add(watch->detector, seconds, figure.bytes);
}

static void reset_process(ProcessTrend *trend)
{
    watch_reset(&trend->gpu);
    watch_reset(&trend->rss);
}

void trends_free(Trends *trends)
{
    FOR_EACH (gpu, trends->gpus)
        watch_reset(&gpu->used);
    FOR_EACH (process, trends->processes)
        reset_process(process);
    ARRAY_FREE(trends->gpus);
    ARRAY_FREE(trends->processes);
    free(trends);
}

static GpuTrend *trend_of_gpu(Trends *trends, const Gpu *gpu)
{
    GpuId id = gpu_id(gpu);
    FOR_EACH (trend, trends->gpus)
        if (gpu_id_equal(&trend->id, &id))
            return trend;
    GpuTrend *trend = ARRAY_PUSH(trends->gpus);
    trend->id = id;
    return trend;
}

static bool has_growing_process(const Snapshot *draft, const Gpu *gpu)
{
    FOR_EACH (process, draft->processes)
        if (!isnan(process->gpu_growth.bytes_per_second) && process_is_on(process, gpu->index))
            return true;
    return false;
}

static void update_gpu(GpuTrend *trend, const Snapshot *draft, Gpu *gpu, double seconds)
{
    // A detector would need many samples to see that the growth has ended with the process that caused it.
    if (gpu->processes_listed && !gpu->stale) {
        bool has_cause = has_growing_process(draft, gpu);
        if (trend->had_growing_process && !has_cause)
            watch_reset(&trend->used);
        trend->had_growing_process = has_cause;
    }
    gpu->growth = watch_add(&trend->used, gpu->used, seconds);
    if (gpu->free.known)
        gpu->seconds_to_full = (double)gpu->free.bytes / gpu->growth.bytes_per_second;
}

static void update_process(ProcessTrend *trend, Process *process, double seconds)
{
    process->gpu_growth = watch_add(&trend->gpu, process->gpu, seconds);
    process->rss_growth = watch_add(&trend->rss, process->rss, seconds);

    double cpu_used = process->cpu_seconds - trend->cpu_seconds;
    if (cpu_used >= 0 && seconds > trend->seen_at)
        process->cpu_percent = 100 * cpu_used / (seconds - trend->seen_at);
    trend->cpu_seconds = process->cpu_seconds;
    trend->seen_at = seconds;
}

// Both lists are sorted, so one pass pairs each process with its trend and finds the trends that are over.
static void update_processes(Trends *trends, Snapshot *draft, double seconds)
{
    ProcessTrends old = trends->processes;
    size_t next = 0;
    trends->processes = (ProcessTrends){0};
    FOR_EACH (process, draft_processes(draft)) {
        ProcessKey key = process_key(process);
        while (next < old.count && process_key_compare(old.items[next].key, key) < 0)
            reset_process(&old.items[next++]);
        ProcessTrend *trend = ARRAY_PUSH(trends->processes);
        if (next < old.count && process_key_compare(old.items[next].key, key) == 0)
            *trend = old.items[next++];
        else
            *trend = (ProcessTrend){.key = key, .cpu_seconds = NAN};
        if (process_is_dead(process))
            reset_process(trend);
        update_process(trend, process, seconds);
    }
    while (next < old.count)
        reset_process(&old.items[next++]);
    ARRAY_FREE(old);
}

// As ps gives it.
static void set_cpu_use_since_start(Snapshot *draft)
{
    FOR_EACH (process, draft_processes(draft)) {
        double elapsed = snapshot_elapsed_seconds(draft, process);
        if (elapsed > 0)
            process->cpu_percent = 100 * process->cpu_seconds / elapsed;
    }
}

void trends_update(Trends *trends, Snapshot *draft, const Readings *readings)
{
    update_processes(trends, draft, readings->monotonic_seconds);
    FOR_EACH (gpu, draft_gpus(draft))
        update_gpu(trend_of_gpu(trends, gpu), draft, gpu, readings->monotonic_seconds);
    if (readings->cpu_since_start)
        set_cpu_use_since_start(draft);
}
