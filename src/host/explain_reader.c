#include "gpumemtop/host/explain_reader.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/host/cgroup_meter.h"
#include "gpumemtop/model/footprint.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

static Explanation *refuse(Buffer *error, int32_t pid, int cause)
{
    if (cause == EACCES || cause == EPERM)
        buffer_printf(error, "no permission to read the memory map of process %d; its owner and root may",
                      pid);
    else if (cause == ENOENT && proc_exists(pid))
        buffer_printf(error, "/proc hides process %d from us", pid);
    else if (cause == ENOENT || cause == ESRCH)
        buffer_printf(error, "no such process: %d does not exist, or has ended", pid);
    else if (cause == E2BIG)
        buffer_printf(error, "process %d has more than %d mappings", pid, MAX_MAPPINGS);
    else
        buffer_printf(error, "cannot read the memory map of process %d: %s", pid, strerror(cause));
    return NULL;
}

static void read_limits(Explanation *explanation)
{
    explanation->virt_limit = proc_read_virt_limit(explanation->pid);
    CgroupPath cgroup;
    if (!cgroup_read_path(explanation->pid, &cgroup))
        return;
    CgroupMeter meter = cgroup_meter_open(&cgroup, 0);
    cgroup_meter_read(&meter, &explanation->cgroup_limit, &explanation->cgroup_used);
    cgroup_meter_free(&meter);
}

Explanation *explain_read(int32_t pid, int64_t start_ms, ReadProgress *progress, Buffer *error)
{
    ProcStat stat = {0};
    int cause = proc_read_stat(pid, &stat);
    if (cause || (start_ms != NO_ID && start_ms != proc_start_ms(stat.start_ticks)))
        return refuse(error, pid, cause ? cause : ESRCH);
    if (!proc_has_memory(&stat)) {
        buffer_printf(error, "process %d is a %s and has no memory of its own", pid,
                      stat.zombie ? "zombie" : "kernel thread");
        return NULL;
    }
    char program[PATH_MAX] = "";
    bool has_program = readlink(proc_path(stat.id, "exe").text, program, sizeof program - 1) > 0;
    MappingList mappings = {0};
    cause = proc_read_mappings(stat.id, "smaps", &mappings, progress);
    if (!cause && (!mappings.count || !proc_is_same(pid, stat.start_ticks)))
        cause = ESRCH;
    Explanation *explanation = cause ? refuse(error, pid, cause) : alloc_zeroed(1, sizeof *explanation);
    if (explanation) {
        explanation->pid = pid;
        explanation->time_ms = clock_calendar_ms();
        explanation_split(explanation, &mappings, has_program ? program : NULL);
        read_limits(explanation);
    }
    mappings_free(&mappings);
    return explanation;
}

Figure explain_read_uva(int32_t pid)
{
    MappingList mappings = {0};
    int error = proc_read_mappings((ProcId){pid, 0}, "smaps", &mappings, NULL);
    Footprint footprint = footprint_of(&mappings, true);
    Figure uva = error ? FIGURE_UNKNOWN : footprint_uva(&footprint);
    footprint_free(&footprint);
    mappings_free(&mappings);
    return uva;
}
