// Keeps the highest figures that the driver's answers have shown. An unknown figure counts for nothing, so a
// process's sum with an unread share in it never becomes its peak.
#include "gpumemtop/model/peaks.h"

#include "gpumemtop/model/draft.h"
#include "gpumemtop/model/ended.h"

// If more processes than this come and go between two samples, the rest count only for their GPU's peak.
enum { MAX_PIDS_PER_INTERVAL = 4096 };

static GpuPeaks *find_gpu(const PeakTracker *tracker, GpuId id)
{
    FOR_EACH (gpu, tracker->gpus)
        if (gpu_id_equal(&gpu->id, &id))
            return gpu;
    return NULL;
}

// Returns what the command holds of this GPU now.
static Figure add_device(PeakTracker *tracker, const ShareTable *table, const DeviceRecord *device,
                         PidList command)
{
    GpuId id = device_record_id(device);
    GpuPeaks *gpu = find_gpu(tracker, id);
    if (!gpu) {
        gpu = ARRAY_PUSH(tracker->gpus);
        gpu->id = id;
    }
    gpu->device = *device;
    Figure used = device->shared_with_host ? share_table_held_on(table, device, NULL).bytes : device->used;
    gpu->used_since_sample = figure_max(gpu->used_since_sample, used);

    HeldMemory held = share_table_held_on(table, device, &command);
    // The zeroes from before the command came must not pass for the peak of a process that has no figure.
    if (held.share_count > 0) {
        gpu->has_command = true;
        gpu->command = figure_max(gpu->command, held.bytes);
    }
    return held.bytes;
}

static int pid_compare(const void *pid, const void *entry)
{
    return COMPARE(*(const int32_t *)pid, ((const PidPeak *)entry)->pid);
}

static void add_pid(PeakTracker *tracker, int32_t pid, Figure bytes)
{
    IndexRange found = ARRAY_FIND(tracker->pids, &pid, pid_compare);
    if (found.count == 0) {
        if (tracker->pids.count == MAX_PIDS_PER_INTERVAL)
            return;
        ARRAY_INSERT(tracker->pids, found.first)->pid = pid;
    }
    PidPeak *entry = &tracker->pids.items[found.first];
    entry->peak = figure_max(entry->peak, bytes);
    entry->latest = bytes;
}

void peaks_add_answer(PeakTracker *tracker, const ShareTable *table, PidList command)
{
    Figure command_now = FIGURE_UNKNOWN;
    FOR_EACH (device, table->devices) {
        Figure held = add_device(tracker, table, device, command);
        if (held.known)
            command_now = figure_of(command_now.bytes + held.bytes);
    }
    tracker->command = figure_max(tracker->command, command_now);
    for (KnownShares shares = {0}; (shares = share_table_next_pid(table, shares)).count;)
        if (known_shares_are_listed(shares))
            add_pid(tracker, shares.items[0].pid, known_shares_total(shares));
}

static const PidPeak *find_pid(const PeakTracker *tracker, int32_t pid)
{
    IndexRange found = ARRAY_FIND(tracker->pids, &pid, pid_compare);
    return found.count ? &tracker->pids.items[found.first] : NULL;
}

bool peaks_has_pid(const PeakTracker *tracker, int32_t pid)
{
    return find_pid(tracker, pid) != NULL;
}

// The row that the driver meant by a PID since the last sample. It is in `previous` if that process has
// ended or left the GPU. NULL if the figures may be of either of two processes, or of none that has a row.
static const Process *row_meant_by(const Snapshot *draft, const RuleInput *input, int32_t pid)
{
    const Process *on_gpu = snapshot_gpu_process(draft, pid);
    if (!rule_input_has_our_pids(input))
        return on_gpu && on_gpu->state == STATE_FOREIGN ? on_gpu : NULL;
    if (pid_list_has(draft->ended, pid))
        return on_gpu ? NULL : ended_last_row(input->previous, draft, pid);
    if (on_gpu)
        return on_gpu;
    const Process *was_on_gpu = snapshot_gpu_process(input->previous, pid);
    return was_on_gpu ? was_on_gpu : snapshot_process(draft, pid);
}

// The highest GPU memory that the driver's answers since the last sample showed for this process.
static Figure peak_since_sample(const PeakTracker *tracker, const Snapshot *draft, const RuleInput *input,
                                const Process *process)
{
    const PidPeak *entry = find_pid(tracker, process->pid);
    if (!entry)
        return FIGURE_UNKNOWN;
    const Process *meant = row_meant_by(draft, input, process->pid);
    if (!meant || !process_is_same(meant, process))
        return FIGURE_UNKNOWN;
    // Its mappings have just shown a share that the table did not know of, so the table's sums were too low.
    bool sums_were_partial = process_is_listed(process) && !process->gpu.known && entry->latest.known;
    return sums_were_partial ? FIGURE_UNKNOWN : entry->peak;
}

// The spike that kills a job comes after its last sample.
static void add_ended_peak(const PeakTracker *tracker, Snapshot *draft, const RuleInput *input, int32_t pid)
{
    const Process *last_row = ended_last_row(input->previous, draft, pid);
    EndedPeak ended = {pid, peak_since_sample(tracker, draft, input, last_row)};
    if (ended.gpu_peak.bytes > last_row->gpu_peak.bytes)
        SPAN_APPEND(&draft->arena, draft->ended_peaks, ended);
}

void peaks_fill(const PeakTracker *tracker, Snapshot *draft, const RuleInput *input)
{
    FOR_EACH (gpu, draft_gpus(draft)) {
        const GpuPeaks *tracked = find_gpu(tracker, gpu_id(gpu));
        gpu->interval_peak_used = gpu->peak_used = figure_current(gpu->used);
        if (!tracked)
            continue;
        gpu->interval_peak_used = figure_max(gpu->interval_peak_used, tracked->used_since_sample);
        gpu->peak_used = figure_max(gpu->interval_peak_used, tracked->used_until_sample);
    }
    FOR_EACH (process, draft_processes(draft)) {
        process->gpu_interval_peak =
            figure_max(figure_current(process->gpu), peak_since_sample(tracker, draft, input, process));
        process->gpu_peak = process->gpu_interval_peak;
        process->rss_peak = process->rss;
        const Process *before = rule_input_last_row(input, process);
        if (!before)
            continue;
        process->gpu_peak = figure_max(process->gpu_peak, before->gpu_peak);
        process->rss_peak = figure_max(process->rss_peak, before->rss_peak);
    }
    FOR_EACH (pid, draft->ended)
        add_ended_peak(tracker, draft, input, *pid);
}

void peaks_start_interval(PeakTracker *tracker)
{
    FOR_EACH (gpu, tracker->gpus) {
        gpu->used_until_sample = figure_max(gpu->used_until_sample, gpu->used_since_sample);
        gpu->used_since_sample = FIGURE_UNKNOWN;
    }
    tracker->pids.count = 0;
}

void peaks_free(PeakTracker *tracker)
{
    ARRAY_FREE(tracker->gpus);
    ARRAY_FREE(tracker->pids);
}

bool peaks_saw_command(const PeakTracker *tracker)
{
    FOR_EACH (gpu, tracker->gpus)
        if (gpu->has_command)
            return true;
    return false;
}

Figure peaks_of_command(const PeakTracker *tracker, bool missed_readings)
{
    // The command may have come to a GPU, and left again, while we could not see.
    if (missed_readings && !peaks_saw_command(tracker))
        return FIGURE_UNKNOWN;
    // The driver has listed it on a GPU, but never with a size.
    FOR_EACH (gpu, tracker->gpus)
        if (gpu->has_command && !gpu->command.known)
            return FIGURE_UNKNOWN;
    return tracker->command;
}
