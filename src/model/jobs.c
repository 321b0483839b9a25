// Names each process's job.
#include "gpumemtop/model/jobs.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/model/draft.h"

#include <fnmatch.h>

// These start unrelated commands, so each of their children is a job of its own.
static const char *const NOT_LAUNCHERS[] = {
    "sh",       "bash",   "dash",      "zsh",         "ash",      "ksh",         "mksh",
    "csh",      "tcsh",   "fish",      "nu",          "xonsh",    "busybox",     "tmux*",
    "screen",   "SCREEN", "zellij",    "sshd*",       "login",    "su",          "sudo",
    "systemd*", "init",   "cron*",     "atd",         "runsv",    "supervisord", "containerd*",
    "conmon",   "tini",   "dumb-init", "docker-init", "jupyter*", "gpumemtop",
};

// It goes by the shares, because a process's kind is only "attached" while its GPU's list can't be read.
static bool is_graphics_only(const RuleInput *input, const Process *process)
{
    KnownShares shares = share_table_of_pid(input->shares, process->pid);
    return process_uses_gpu(process) && known_shares_are_graphics_only(shares);
}

// Whether the parent is a launcher such as torchrun, whose children make up one job.
static bool parent_is_launcher(const Snapshot *draft, const RuleInput *input, const Process *process,
                               const ProcessReading *reading)
{
    if (process->ppid <= 1 || !reading->parent_name || reading->parent_uid != process->uid)
        return false;
    const Process *parent = snapshot_process(draft, process->ppid);
    bool is_on_desktop = is_graphics_only(input, process) || (parent && is_graphics_only(input, parent));
    if (is_on_desktop)
        return false;
    for (size_t i = 0; i < COUNT_OF(NOT_LAUNCHERS); i++)
        if (fnmatch(NOT_LAUNCHERS[i], reading->parent_name, 0) == 0)
            return false;
    return true;
}

// NULL unless the container is a Slurm job or part of a pod.
static const char *scheduled_job(Arena *arena, const Container *container)
{
    if (!container)
        return NULL;
    if (text_equal(container->kind, "slurm"))
        return arena_printf(arena, "slurm %s", container->id);
    if (container->pod && container->pod_namespace)
        return arena_printf(arena, "pod %s/%s", container->pod_namespace, container->pod);
    if (container->pod_uid)
        return arena_printf(arena, "pod %.13s", container->pod_uid);
    return NULL;
}

// The GPU process that this one came from, even if that is dead. NULL if there is none.
static const Process *gpu_parent(const Snapshot *draft, const RuleInput *input, const Process *process)
{
    int32_t pid = process->ppid;
    if (process->holds_for.count == 1)
        pid = process->holds_for.items[0];
    else if (process->remembered.owner_pid != 0)
        pid = process->remembered.owner_pid;
    const Process *parent = snapshot_gpu_process(draft, pid);
    return parent && !is_graphics_only(input, parent) ? parent : NULL;
}

static const Process *first_process_of_job(const Snapshot *draft, const RuleInput *input,
                                           const Process *process)
{
    for (int depth = 0; depth < DEEPEST_ANCESTRY; depth++) {
        const Process *parent = gpu_parent(draft, input, process);
        if (!parent)
            break;
        process = parent;
    }
    return process;
}

static const char *launched_job(Snapshot *draft, const RuleInput *input, const Process *process)
{
    const Process *first = first_process_of_job(draft, input, process);
    // A job keeps its name when its launcher or its first process dies, but not across an exec.
    const Process *before = rule_input_last_row(input, first);
    bool was_in_job = before && before->job && process_uses_gpu(before);
    if (was_in_job && text_equal(before->name, first->name))
        return arena_string(&draft->arena, before->job);

    // A holder's parent is only whoever adopted it.
    const ProcessReading *reading = readings_of_row(input->readings, first);
    if (first->kind != KIND_HOLDER && parent_is_launcher(draft, input, first, reading))
        return arena_printf(&draft->arena, "%s %d", reading->parent_name, first->ppid);
    return arena_printf(&draft->arena, "%s %d", text_or(first->name, "process"), first->pid);
}

// A process that uses no GPU is in the job of its nearest ancestor that does.
static const char *inherited_job(const Snapshot *draft, const RuleInput *input, const Process *process)
{
    for (int depth = 0; process && depth < DEEPEST_ANCESTRY; depth++) {
        if (process_uses_gpu(process))
            return is_graphics_only(input, process) ? NULL : process->job;
        process = snapshot_process(draft, process->ppid);
    }
    return NULL;
}

void jobs_assign(Snapshot *draft, const RuleInput *input)
{
    FOR_EACH (process, draft_processes(draft)) {
        process->job = scheduled_job(&draft->arena, process->container);
        if (!process->job && process_uses_gpu(process))
            process->job = launched_job(draft, input, process);
    }
    FOR_EACH (process, draft_processes(draft))
        if (!process->job)
            process->job = inherited_job(draft, input, process);
}
