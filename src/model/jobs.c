#include "gpumemtop/model/jobs.h"

#include "gpumemtop/base/text.h"

#include <fnmatch.h>

// These start unrelated commands, so their children are jobs of their own.
static const char *const NOT_LAUNCHERS[] = {
    "sh",       "bash",   "dash",      "zsh",         "ash",      "ksh",         "mksh",
    "csh",      "tcsh",   "fish",      "nu",          "xonsh",    "busybox",     "tmux*",
    "screen",   "SCREEN", "zellij",    "sshd*",       "login",    "su",          "sudo",
    "systemd*", "init",   "cron*",     "atd",         "runsv",    "supervisord", "containerd*",
    "conmon",   "tini",   "dumb-init", "docker-init", "jupyter*", "gpumemtop",
};

static bool has_launcher(const Snapshot *snapshot, const Process *process)
{
    const Evidence *evidence = &process->evidence;
    const Process *parent = snapshot_process(snapshot, process->ppid);
    if (process->ppid <= 1 || !evidence->parent_name || evidence->parent_uid != process->uid ||
        process->kind == KIND_GRAPHICS || (parent && parent->kind == KIND_GRAPHICS))
        return false;
    for (size_t i = 0; i < COUNT_OF(NOT_LAUNCHERS); i++)
        if (fnmatch(NOT_LAUNCHERS[i], evidence->parent_name, 0) == 0)
            return false;
    return true;
}

static const char *scheduled_job(Arena *arena, const Container *container)
{
    if (container && text_equal(container->kind, "slurm"))
        return arena_printf(arena, "slurm %s", container->id);
    if (container && container->pod && container->pod_namespace)
        return arena_printf(arena, "pod %s/%s", container->pod_namespace, container->pod);
    return container && container->pod_uid ? arena_printf(arena, "pod %.13s", container->pod_uid) : NULL;
}

// The GPU process that this one came from, even if that is dead.
static const Process *gpu_parent(const Snapshot *snapshot, const Process *process)
{
    int32_t pid = process->evidence.owner ? process->evidence.owner : process->ppid;
    if (process->holds_for.count == 1)
        pid = process->holds_for.items[0];
    const Process *parent = snapshot_process(snapshot, pid);
    return parent && parent->kind != KIND_NONE && parent->kind != KIND_GRAPHICS ? parent : NULL;
}

static const char *launched_job(Snapshot *snapshot, const Snapshot *previous, const Process *root)
{
    for (int depth = 0; depth < DEEPEST_ANCESTRY && gpu_parent(snapshot, root); depth++)
        root = gpu_parent(snapshot, root);
    // A job keeps its name when its launcher, or its first process, dies.
    const Process *before = snapshot_same_process(previous, root->pid, root->start_ms);
    if (before && before->job && before->kind != KIND_NONE && text_equal(before->name, root->name))
        return arena_string(&snapshot->arena, before->job);
    if (root->kind != KIND_HOLDER && has_launcher(snapshot, root))
        return arena_printf(&snapshot->arena, "%s %d", root->evidence.parent_name, root->ppid);
    return arena_printf(&snapshot->arena, "%s %d", text_or(root->name, "process"), root->pid);
}

static const char *inherited_job(const Snapshot *snapshot, const Process *process)
{
    for (int depth = 0; process && depth < DEEPEST_ANCESTRY; depth++) {
        if (process->kind != KIND_NONE)
            return process->kind == KIND_GRAPHICS ? NULL : process->job;
        process = snapshot_process(snapshot, process->ppid);
    }
    return NULL;
}

void jobs_assign(Snapshot *snapshot, const Snapshot *previous)
{
    FOR_EACH (process, snapshot->processes) {
        process->job = scheduled_job(&snapshot->arena, process->container);
        if (!process->job && process->kind != KIND_NONE)
            process->job = launched_job(snapshot, previous, process);
    }
    FOR_EACH (process, snapshot->processes)
        if (!process->job)
            process->job = inherited_job(snapshot, process);
}
