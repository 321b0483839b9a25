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
    bool gpu_growing; // as of the last sample in which its GPU memory was current
    double cpu_seconds, seen_at;
} ProcessTrend;
typedef ARRAY(ProcessTrend) ProcessTrends;

typedef struct {
    GpuId id;
    GrowthWatch used;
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
    *watch = (GrowthWatch){0};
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

static GrowthWatch *watch_of_gpu(Trends *trends, const Gpu *gpu)
{
    GpuId id = gpu_id(gpu);
    FOR_EACH (trend, trends->gpus)
        if (gpu_id_equal(&trend->id, &id))
            return &trend->used;
    GpuTrend *trend = ARRAY_PUSH(trends->gpus);
    trend->id = id;
    return &trend->used;
}

// A detector would need many samples to see that a dead process, and its GPUs with it, have stopped growing.
static void stop_growth(Trends *trends, const Snapshot *draft, ProcessTrend *trend, const Process *dead)
{
    reset_process(trend);
    if (!trend->gpu_growing)
        return;
    FOR_EACH (gpu, draft->gpus)
        if (process_is_on(dead, gpu->index))
            watch_reset(watch_of_gpu(trends, gpu));
}

static void update_process(ProcessTrend *trend, Process *process, double seconds)
{
    process->gpu_growth = watch_add(&trend->gpu, process->gpu, seconds);
    process->rss_growth = watch_add(&trend->rss, process->rss, seconds);
    if (!process->gpu.stale)
        trend->gpu_growing = !isnan(process->gpu_growth.bytes_per_second);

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
            stop_growth(trends, draft, trend, process);
        update_process(trend, process, seconds);
    }
    while (next < old.count)
        reset_process(&old.items[next++]);
    ARRAY_FREE(old);
}

void trends_update(Trends *trends, Snapshot *draft, double monotonic_seconds)
{
    update_processes(trends, draft, monotonic_seconds);
    FOR_EACH (gpu, draft_gpus(draft)) {
        gpu->growth = watch_add(watch_of_gpu(trends, gpu), gpu->used, monotonic_seconds);
        if (gpu->free.known)
            gpu->seconds_to_full = (double)gpu->free.bytes / gpu->growth.bytes_per_second;
    }
}
