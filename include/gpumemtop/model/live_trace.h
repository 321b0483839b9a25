// What a viewer has learnt of one process from the `run --trace` above it. Its text is clean.
#pragma once

#include "gpumemtop/model/gpu_split.h"

typedef struct {
    Arena arena;
    int64_t time_ms;     // when `run` published it
    GpuSplits splits;    // one for each GPU; none if it has not used any
    const char *problem; // why it is not traced, or not fully; or NULL
} LiveTrace;

// These two accept NULL.
static inline bool live_trace_has_splits(const LiveTrace *trace)
{
    return trace && trace->splits.count > 0;
}

static inline void live_trace_free(LiveTrace *trace)
{
    if (trace)
        arena_free(&trace->arena);
    free(trace);
}
