// Adds up the growth of each job's processes, and compares it with the room that the job has.
#include "gpumemtop/model/forecast.h"

#include "gpumemtop/base/text.h"

#include <math.h>

static bool is_growing(GrowthRate growth)
{
    return growth.bytes_per_second > 0;
}

static double seconds_to_fill(Figure room, double bytes_per_second)
{
    if (!figure_current(room).known || bytes_per_second <= 0)
        return INFINITY;
    return (double)room.bytes / bytes_per_second;
}

// Growth is measured over all of a process's GPUs. We put it on the one where the process has the most,
// preferring those that are growing themselves. NULL if it is on none.
static const GpuShare *growing_share(const Snapshot *snapshot, const Process *process)
{
    const GpuShare *best = NULL;
    bool best_grows = false;
    FOR_EACH (share, process->gpus) {
        const Gpu *gpu = snapshot_gpu(snapshot, share->index);
        if (!gpu)
            continue;
        bool grows = is_growing(gpu->growth);
        bool is_better = !best || (grows == best_grows ? share->bytes.bytes > best->bytes.bytes : grows);
        if (is_better) {
            best = share;
            best_grows = grows;
        }
    }
    return best;
}

static double rate_on(const Snapshot *snapshot, ProcessRefs processes, const GpuShare *place)
{
    double rate = 0;
    FOR_EACH (process, processes) {
        const GpuShare *share = growing_share(snapshot, *process);
        if (share && share->index == place->index && share->instance == place->instance)
            rate += (*process)->gpu_growth.bytes_per_second;
    }
    return rate;
}

static Figure free_memory_of(const Gpu *gpu, int32_t instance_id)
{
    FOR_EACH (instance, gpu->instances)
        if (instance->id == instance_id)
            return instance->free;
    return gpu->free;
}

static void add_member(Arena *arena, Forecast *forecast, const Process *process, GrowthRate growth)
{
    *SPAN_PUSH(arena, forecast->processes) = process;
    forecast->bytes_per_second += growth.bytes_per_second;
}

static uint64_t gpus_that_it_may_fill(const Snapshot *snapshot, const Process *process)
{
    uint64_t gpus = 0;
    FOR_EACH (gpu, snapshot->gpus)
        if (is_growing(gpu->growth) && process_is_on(process, gpu->index))
            gpus |= UINT64_C(1) << gpu->index;
    return gpus;
}

static int fastest_on_gpu_first(const void *a, const void *b)
{
    const Process *first = *(const Process *const *)a;
    const Process *second = *(const Process *const *)b;
    return COMPARE(second->gpu_growth.bytes_per_second, first->gpu_growth.bytes_per_second);
}

static Forecast forecast_gpu_memory(Arena *arena, const Snapshot *snapshot, ProcessRefs job)
{
    Forecast forecast = {.shortage = SHORT_OF_GPU, .seconds = INFINITY};
    FOR_EACH (process, job)
        if (is_growing((*process)->gpu_growth))
            add_member(arena, &forecast, *process, (*process)->gpu_growth);
    ARRAY_SORT(forecast.processes, fastest_on_gpu_first);

    FOR_EACH (process, forecast.processes) {
        const GpuShare *share = growing_share(snapshot, *process);
        if (!share)
            continue;
        const Gpu *gpu = snapshot_gpu(snapshot, share->index);
        forecast.growing_gpus |= gpus_that_it_may_fill(snapshot, *process) | UINT64_C(1) << gpu->index;
        double rate = rate_on(snapshot, forecast.processes, share);
        double seconds = seconds_to_fill(free_memory_of(gpu, share->instance), rate);
        if (seconds < forecast.seconds) {
            forecast.seconds = seconds;
            forecast.bytes_per_second_on_gpu = rate;
            forecast.gpu = gpu;
            forecast.instance = share->instance;
        }
    }
    return forecast;
}

static void consider_room(Forecast *forecast, Shortage shortage, Figure room)
{
    double seconds = seconds_to_fill(room, forecast->bytes_per_second);
    if (seconds < forecast->seconds) {
        forecast->seconds = seconds;
        forecast->shortage = shortage;
    }
}

static int fastest_in_ram_first(const void *a, const void *b)
{
    const Process *first = *(const Process *const *)a;
    const Process *second = *(const Process *const *)b;
    return COMPARE(second->rss_growth.bytes_per_second, first->rss_growth.bytes_per_second);
}

static Forecast forecast_ram(Arena *arena, const Snapshot *snapshot, ProcessRefs job)
{
    Forecast forecast = {.seconds = INFINITY, .instance = NO_ID};
    FOR_EACH (process, job)
        if (is_growing((*process)->rss_growth))
            add_member(arena, &forecast, *process, (*process)->rss_growth);
    if (forecast.processes.count == 0)
        return forecast;
    ARRAY_SORT(forecast.processes, fastest_in_ram_first);

    const Host *host = &snapshot->host;
    const Container *container = forecast.processes.items[0]->container;
    if (container)
        consider_room(&forecast, SHORT_OF_CONTAINER, figure_difference(container->limit, container->used));
    // Inside a container, the processes that we see share our own limit.
    if (snapshot->in_pid_namespace != FACT_FALSE)
        consider_room(&forecast, SHORT_OF_OWN_CGROUP, figure_difference(host->limit, host->limit_used));
    consider_room(&forecast, SHORT_OF_HOST, host->available);
    return forecast;
}

static Forecast forecast_job(Arena *arena, const Snapshot *snapshot, ProcessRefs job)
{
    Forecast on_gpu = forecast_gpu_memory(arena, snapshot, job);
    Forecast in_ram = forecast_ram(arena, snapshot, job);
    in_ram.growing_gpus = on_gpu.growing_gpus;
    return on_gpu.seconds <= in_ram.seconds ? on_gpu : in_ram;
}

typedef SPAN(ProcessRefs) Jobs;

// A process that is in no job is one by itself.
static ProcessRefs *job_of(Arena *arena, Jobs *jobs, const Process *process)
{
    FOR_EACH (job, *jobs)
        if (process->job && text_equal(job->items[0]->job, process->job))
            return job;
    return SPAN_PUSH(arena, *jobs);
}

static int soonest_first(const void *a, const void *b)
{
    return COMPARE(((const Forecast *)a)->seconds, ((const Forecast *)b)->seconds);
}

Forecasts forecasts_find(Arena *arena, const Snapshot *snapshot)
{
    Jobs jobs = {0};
    FOR_EACH (process, snapshot->processes) {
        if (!is_growing(process->gpu_growth) && !is_growing(process->rss_growth))
            continue;
        ProcessRefs *job = job_of(arena, &jobs, process);
        *SPAN_PUSH(arena, *job) = process;
    }

    Forecasts forecasts = {0};
    FOR_EACH (job, jobs) {
        Forecast forecast = forecast_job(arena, snapshot, *job);
        if (forecast.seconds > FORECAST_HORIZON_SECONDS)
            continue;
        // Other jobs may be filling the same GPU.
        if (forecast.gpu && forecast.instance == NO_ID)
            forecast.seconds = fmin(forecast.seconds, forecast.gpu->seconds_to_full);
        SPAN_APPEND(arena, forecasts, forecast);
    }
    ARRAY_SORT(forecasts, soonest_first);
    return forecasts;
}
