// Compares the previous sample's rows with the readings, to see who has ended.
#include "gpumemtop/model/ended.h"

#include "gpumemtop/model/draft.h"

// A dead process that the driver still lists keeps its row, and counts as ended only when that row goes.
static bool still_has_gpu_row(const Snapshot *snapshot, const Process *before)
{
    const Process *now = snapshot_same_process(snapshot, before);
    return now && process_uses_gpu(now);
}

static bool has_died(const Readings *readings, const Process *before)
{
    const ProcessReading *reading = readings_process(readings, before->pid);
    if (!reading || process_is_dead(before))
        return true;
    if (reading->state == STATE_HIDDEN)
        return false;
    return reading->state == STATE_ZOMBIE || reading->exiting || reading->start_ms != before->start_ms;
}

// Whether a process that used no GPU in the previous sample came to one afterwards.
static bool came_to_gpu_between_samples(const Snapshot *draft, const RuleInput *input,
                                        const PeakTracker *peaks, const Process *before)
{
    if (process_is_dead(before))
        return false;
    int32_t pid = before->pid;
    if (!peaks_has_pid(peaks, pid) || !rule_input_has_our_pids(input))
        return false;
    // PIDs are reused. If a GPU process has this PID in either sample, the driver meant that process.
    return !snapshot_gpu_process(draft, pid) && !snapshot_gpu_process(input->previous, pid);
}

// A process that dies while its GPU is unread loses its row, and is reported as ended. If the driver then
// comes back and still lists it, it has a row again, but must not be reported again.
static bool end_was_reported(const RuleInput *input, const Process *dead)
{
    const Process *before = snapshot_same_process(input->previous, dead);
    if (before && process_uses_gpu(before))
        return before->remembered.end_was_reported;
    const Process *when_last_listed = share_table_process(input->shares, dead->pid);
    return when_last_listed && process_is_same(when_last_listed, dead);
}

void ended_find(Snapshot *draft, const RuleInput *input, const PeakTracker *peaks)
{
    if (!input->previous)
        return;
    FOR_EACH (before, input->previous->processes) {
        if (before->state == STATE_FOREIGN || before->remembered.end_was_reported)
            continue;
        bool used_gpu = process_uses_gpu(before) || came_to_gpu_between_samples(draft, input, peaks, before);
        if (!used_gpu || still_has_gpu_row(draft, before) || !has_died(input->readings, before))
            continue;
        // Two rows can have one PID, and both can end at once.
        if (!pid_list_has(draft->ended, before->pid))
            pid_list_add(&draft->arena, &draft->ended, before->pid);
    }
    FOR_EACH (process, draft_processes(draft))
        if (process_is_dead(process) || readings_of_row(input->readings, process)->exiting)
            process->remembered.end_was_reported = end_was_reported(input, process);
}

const Process *ended_last_row(const Snapshot *previous, const Snapshot *snapshot, int32_t pid)
{
    ProcessSpan namesakes = snapshot_processes_with_pid(previous, pid);
    FOR_EACH (before, namesakes)
        if (process_uses_gpu(before) && !still_has_gpu_row(snapshot, before))
            return before;
    return namesakes.items;
}
