// Widens a choice of processes to their whole jobs.
#include "gpumemtop/ui/signal_targets.h"

#include "gpumemtop/base/text.h"

Targets targets_of_processes(TargetList chosen)
{
    Targets targets = {0};
    FOR_EACH (process, chosen)
        *ARRAY_PUSH(targets) = (Target){.process = **process};
    return targets;
}

static bool is_in_job_of_any(const Process *process, TargetList chosen)
{
    FOR_EACH (member, chosen)
        if (process == *member || (process->job && text_equal(process->job, (*member)->job)))
            return true;
    return false;
}

static bool has_target(const Target *targets, size_t count, const Process *process)
{
    for (size_t i = 0; i < count; i++)
        if (process_is_same(&targets[i].process, process))
            return true;
    return false;
}

static Process process_of_launcher(const Snapshot *snapshot, const Process *member, const Ancestor *launcher)
{
    Process process = process_blank(launcher->pid);
    process.start_ms = launcher->start_ms;
    const Process *row = snapshot_same_process(snapshot, &process);
    if (row)
        return *row;
    process.user = member->user;
    process.name = launcher->name;
    process.command = launcher->command;
    process.gpu = snapshot_unlisted_gpu_memory(snapshot);
    return process;
}

// The outermost first.
static void add_launchers(Targets *targets, const Snapshot *snapshot, const Process *member)
{
    for (size_t i = member->launchers.count; i > 0; i--) {
        Process launcher = process_of_launcher(snapshot, member, &member->launchers.items[i - 1]);
        if (!has_target(targets->items, targets->count, &launcher))
            *ARRAY_PUSH(*targets) = (Target){.process = launcher, .is_launcher = true};
    }
}

Targets targets_of_jobs(const Snapshot *snapshot, TargetList chosen)
{
    Targets targets = {0};
    FOR_EACH (process, snapshot->processes)
        if (process->launchers.count > 0 && is_in_job_of_any(process, chosen))
            add_launchers(&targets, snapshot, process);
    size_t launcher_count = targets.count;
    FOR_EACH (process, snapshot->processes) {
        if (process->state != STATE_ALIVE || has_target(targets.items, launcher_count, process))
            continue;
        if (is_in_job_of_any(process, chosen))
            *ARRAY_PUSH(targets) = (Target){.process = *process};
    }
    return targets;
}
