// Decides which figure each limit is held against.
#include "gpumemtop/model/run_limits.h"

void run_limits_measure(RunLimit limits[RUN_LIMIT_COUNT], const RunPeaks *peaks, const RunTrace *trace)
{
    RunLimit *gpu = &limits[LIMIT_GPU];
    bool was_seen_on_gpu = peaks->gpus.count > 0;
    gpu->measured = was_seen_on_gpu ? peaks->gpu_peak : FIGURE_UNKNOWN;
    limits[LIMIT_UNFREED].measured = FIGURE_UNKNOWN;
    if (!trace)
        return;
    // The tracer sees the spikes that fall between two readings of the driver.
    uint64_t traced_bytes = run_trace_highest_peak(trace);
    if (gpu->measured.known || traced_bytes > gpu->most.bytes)
        gpu->measured = figure_max(gpu->measured, figure_of(traced_bytes));
    if (peaks->leftovers.total == 0)
        limits[LIMIT_UNFREED].measured = run_trace_unfreed(trace);
}
