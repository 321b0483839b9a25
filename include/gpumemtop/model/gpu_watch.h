// Joins the tracer's totals for one GPU with the driver's figure for the process. The tracer misses no peak,
// but only the driver knows the whole; what the tracer can't account for is the context.
#pragma once

#include "gpumemtop/base/figure.h"
#include "gpumemtop/model/trace_copy.h"

typedef struct {
    Figure bytes;          // unknown unless it belongs to the same moment as the copy
    bool may_be_shrinking; // the process or its context is ending, which the tracer does not see yet
} DriverReading;

typedef struct {
    TraceParts parts;
    Figure context;
    bool is_estimate;
} WatchedMoment;

// A zeroed one has seen nothing.
typedef struct {
    WatchedMoment measured; // at the last usable reading
    uint64_t least_context_bytes;
    uint64_t seen_peak_event;
    bool was_at_peak;     // at that reading, the tracer was at its peak
    uint64_t peak_visits; // as of that reading

    WatchedMoment peak;
    ARRAY(TraceTally) peak_tallies; // by site; later sites had nothing
    uint64_t peak_event;            // the tracer's, if `peak` is that peak; or 0
    uint64_t events_at_copy;
} GpuWatch;

// Call it for each new copy, and for each reading.
void gpu_watch_update(GpuWatch *watch, const TraceCopy *copy, unsigned gpu, DriverReading reading);
WatchedMoment gpu_watch_now(const GpuWatch *watch, const TraceGpu *gpu);
void gpu_watch_free(GpuWatch *watch);
