// Words each cause, with its remedy.
#include "gpumemtop/present/untraced_text.h"

#include "gpumemtop/trace/record.h"

const char *untraced_cause(Arena *arena, const Untraced *untraced)
{
    unsigned major = untraced->driver_version / 1000;
    unsigned minor = untraced->driver_version % 1000 / 10;
    const char *remedy =
        arena_printf(arena, "set %s to the path of a libcupti of CUDA %u.%u or a little older",
                     TRACE_CUPTI_VARIABLE, major, minor);
    switch (untraced->state) {
    case TRACE_DRIVER_TOO_OLD:
        return "the driver is too old; tracing needs 470 or later";
    case TRACE_CUPTI_MISSING:
        return arena_printf(
            arena, "no libcupti could be loaded; install the CUDA Toolkit or NVIDIA's CUPTI package, or %s",
            remedy);
    case TRACE_CUPTI_IN_USE:
        return "a profiler is using CUPTI, which takes only one; run without the profiler";
    case TRACE_CUPTI_REFUSED:
        return arena_printf(arena,
                            "libcupti refused with status %u, as when it does not match the driver; %s",
                            untraced->cupti_status, remedy);
    case TRACE_RUNNING:
        return arena_printf(
            arena, "libcupti reported no CUDA context, as when it does not match the driver; %s", remedy);
    case TRACE_OVERFLOWED:
        return "it has over a million blocks, and the rest count as context; trace a smaller run";
    default:
        return "it did not load the tracer; it has to use CUDA, run as this user, and keep the variables "
               "CUDA_INJECTION64_PATH and " TRACE_FILE_VARIABLE ", which a profiler may replace";
    }
}

const char *untraced_warning(Arena *arena, const RunTrace *trace)
{
    if (trace->refusal)
        return arena_printf(arena, "the command is not traced: %s", trace->refusal);
    if (trace->untraced.count == 0)
        return NULL;
    const Untraced *first = trace->untraced.items;
    const char *how = first->state == TRACE_OVERFLOWED ? "only partly" : "not";
    if (trace->untraced.count == 1)
        return arena_printf(arena, "PID %d is %s traced: %s", first->pid, how, untraced_cause(arena, first));
    return arena_printf(arena, "%zu processes are %s traced, such as PID %d: %s", trace->untraced.count, how,
                        first->pid, untraced_cause(arena, first));
}
