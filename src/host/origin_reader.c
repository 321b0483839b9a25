// Follows a process's parents up through /proc.
#include "gpumemtop/host/origin_reader.h"

#include "gpumemtop/host/procfs_blocking.h"

#include <limits.h>
#include <unistd.h>

static void add_ancestor(Origin *origin, const ProcStat *stat, bool with_command)
{
    char *command = with_command ? proc_read_command(stat->id) : NULL;
    Ancestor ancestor = {.pid = stat->id.pid,
                         .start_ms = proc_start_ms(stat->start_ticks),
                         .name = arena_cleaned(&origin->arena, stat->name),
                         .command = arena_string(&origin->arena, command)};
    SPAN_APPEND(&origin->arena, origin->ancestors, ancestor);
    free(command);
}

static Origin *read_origin(int32_t pid, int64_t start_ms, bool with_commands)
{
    ProcStat child = {0};
    if (proc_read_stat(pid, &child) != 0 ||
        (start_ms != NO_ID && start_ms != proc_start_ms(child.start_ticks)))
        return NULL;

    Origin *origin = alloc_zeroed(1, sizeof *origin);
    char folder[PATH_MAX] = "";
    if (readlink(proc_path(child.id, "cwd").text, folder, sizeof folder - 1) > 0)
        origin->folder = arena_cleaned(&origin->arena, folder);

    while (child.ppid > 0 && origin->ancestors.count < DEEPEST_ANCESTRY) {
        // A process that started after the child is not its parent: it has reused the parent's PID.
        ProcStat parent = {0};
        if (proc_read_stat(child.ppid, &parent) != 0 || parent.start_ticks > child.start_ticks)
            break;
        add_ancestor(origin, &parent, with_commands);
        child = parent;
    }
    return origin;
}

Origin *origin_read(int32_t pid, int64_t start_ms)
{
    return read_origin(pid, start_ms, true);
}

Origin *origin_read_without_commands(int32_t pid, int64_t start_ms)
{
    return read_origin(pid, start_ms, false);
}
