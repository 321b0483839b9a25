// Asking for the processes' utilization costs more than all the rest of a sample. So a process that has a GPU
// to itself gets that GPU's own figure, and a GPU that is shared is asked only every few seconds.
#include "gpumemtop/gpu/nvidia/nvml_activity.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/model/ledger.h"

#include <math.h>

// A little under 5 and 10 seconds, so that a sample that comes a moment early is not passed over.
static const double SECONDS_BETWEEN_CALLS = 4.9;
static const double SECONDS_BETWEEN_CALLS_WHEN_STEADY = 9.9;
// A GPU is steady while its own utilization stays within this many points of what it was at the last call.
static const double STEADY_POINTS = 15;
// The driver refuses a buffer that is smaller than its own, which holds 72 samples on an H100.
enum { SAMPLE_CAPACITY = 1024 };
enum { MAX_PERCENT = 100 };

// The driver does not list the processes of other containers, but their memory gives them away.
static bool has_gpu_to_itself(const DeviceRecord *device, Usages usages)
{
    if (usages.count != 1 || !device->processes_listed)
        return false;
    Figure unlisted = figure_difference(device->used, usages.items[0].bytes);
    return unlisted.known && unlisted.bytes <= NORMAL_UNATTRIBUTED_BYTES;
}

static PidActivity *find_cached(const ActivityCache *cache, int64_t pid)
{
    FOR_EACH (process, cache->processes)
        if (process->pid == pid)
            return process;
    return NULL;
}

static bool covers(const ActivityCache *cache, Usages usages)
{
    FOR_EACH (usage, usages)
        if (!find_cached(cache, usage->pid))
            return false;
    return true;
}

static bool has_same_utilization(const ActivityCache *cache, const DeviceRecord *device)
{
    return fabs(device->utilization_percent - cache->gpu_percent) <= STEADY_POINTS;
}

static bool call_is_due(const ActivityCache *cache, const DeviceRecord *device, Usages usages)
{
    if (!covers(cache, usages))
        return true;
    bool is_steady = cache->is_settled && has_same_utilization(cache, device);
    return clock_now() - cache->asked_at >=
           (is_steady ? SECONDS_BETWEEN_CALLS_WHEN_STEADY : SECONDS_BETWEEN_CALLS);
}

// The driver names only the processes that have run. Returns false if we know none of those that it names:
// then its PIDs may be those of another namespace, and the absence of ours proves nothing.
static bool take_samples(ActivityCache *cache, const NvmlProcessSample *samples, size_t count)
{
    bool any_is_known = false;
    bool any_is_busy = false;
    for (const NvmlProcessSample *sample = samples; sample < samples + count; sample++) {
        if (sample->sm_percent > 0)
            any_is_busy = true;
        PidActivity *process = find_cached(cache, sample->pid);
        if (!process)
            continue;
        any_is_known = true;
        double percent = fmax(process->activity.percent, sample->sm_percent);
        process->activity = (GpuActivity){.percent = percent <= MAX_PERCENT ? percent : NAN, .has_run = true};
    }
    return any_is_known || !any_is_busy;
}

// Returns whether the cache now holds the answer.
static bool ask_driver(const Nvml *nvml, NvmlDevice handle, double window_seconds, ActivityCache *cache)
{
    NvmlProcessSample *samples = alloc_zeroed(SAMPLE_CAPACITY, sizeof *samples);
    unsigned count = SAMPLE_CAPACITY;
    uint64_t since_microseconds = (uint64_t)((clock_seconds(CLOCK_REALTIME) - window_seconds) * 1e6);
    NvmlResult result = NVML_CALL(nvml, process_utilization, handle, samples, &count, since_microseconds);

    bool nobody_has_run = result == NV_ERROR_NOT_FOUND;
    bool has_samples = result == NV_SUCCESS && count <= SAMPLE_CAPACITY;
    bool has_answer = nobody_has_run || (has_samples && take_samples(cache, samples, count));
    free(samples);
    return has_answer;
}

static void refresh_cache(const Nvml *nvml, NvmlDevice handle, const DeviceRecord *device, Usages usages,
                          ActivityCache *cache)
{
    // One window starts no later than the one before it ended, so that no burst of work falls between them.
    double window_seconds = SECONDS_BETWEEN_CALLS;
    if (cache->processes.count > 0)
        window_seconds = fmax(window_seconds, clock_now() - cache->asked_at);
    cache->is_settled = covers(cache, usages) && has_same_utilization(cache, device);
    cache->gpu_percent = device->utilization_percent;
    cache->asked_at = clock_now();

    cache->processes.count = 0;
    FOR_EACH (usage, usages)
        *ARRAY_PUSH(cache->processes) = (PidActivity){.pid = usage->pid, .activity.percent = 0};
    if (!ask_driver(nvml, handle, window_seconds, cache))
        FOR_EACH (process, cache->processes)
            process->activity = GPU_ACTIVITY_UNKNOWN;
}

void nvml_read_activity(const Nvml *nvml, NvmlDevice handle, const DeviceRecord *device, Usages usages,
                        bool may_call, ActivityCache *cache)
{
    bool is_alone = has_gpu_to_itself(device, usages);
    if (is_alone || usages.count == 0 || device->mig_enabled)
        cache->processes.count = 0;
    else if (may_call && call_is_due(cache, device, usages))
        refresh_cache(nvml, handle, device, usages, cache);

    FOR_EACH (usage, usages) {
        const PidActivity *cached = find_cached(cache, usage->pid);
        // The work of an MPS client is counted as its server's.
        if (device->mig_enabled || (usage->lists & LIST_MPS))
            usage->activity = GPU_ACTIVITY_UNKNOWN;
        else if (is_alone)
            usage->activity = (GpuActivity){device->utilization_percent, device->utilization_percent > 0};
        else
            usage->activity = cached ? cached->activity : GPU_ACTIVITY_UNKNOWN;
    }
}
