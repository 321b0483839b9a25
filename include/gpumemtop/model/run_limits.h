// The limits of `run --max-gpu` and `--max-unfreed`.
#pragma once

#include "gpumemtop/model/run_peaks.h"
#include "gpumemtop/model/run_trace.h"

typedef enum { LIMIT_GPU, LIMIT_UNFREED, RUN_LIMIT_COUNT } RunLimitKind;

typedef struct {
    Figure most; // unknown if the user set no such limit
    Figure measured;
} RunLimit;

// `trace` may be NULL.
void run_limits_measure(RunLimit limits[RUN_LIMIT_COUNT], const RunPeaks *peaks, const RunTrace *trace);

// A limit also fails if nothing was measured.
static inline bool run_limit_fails(const RunLimit *limit)
{
    return limit->most.known && (!limit->measured.known || limit->measured.bytes > limit->most.bytes);
}
