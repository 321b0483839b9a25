// What `run --trace` has found out about all the processes of its command. Its text is clean.
#pragma once

#include "gpumemtop/model/gpu_split.h"

// A process that was not traced, or not fully.
typedef struct {
    int32_t pid;
    // With TRACE_STARTING the tracer did not start in it, and with TRACE_RUNNING it saw no context, although
    // the driver lists the process.
    TraceState state;
    uint32_t cupti_status;
    uint32_t driver_version; // such as 13000 for CUDA 13.0
} Untraced;

typedef struct {
    const char *refusal; // why tracing was not even tried; or NULL
    // For each process and GPU: its peak, and right after that its exit, or the present if it is still
    // running.
    GpuSplits splits;
    SPAN(Untraced) untraced;
    bool lacks_addr2line; // it was needed, and could not be run
} RunTrace;

// What all the processes left allocated. Unknown unless there was one, and each was traced to its end.
Figure run_trace_unfreed(const RunTrace *trace);
// A process that has called exec may count twice.
size_t run_trace_process_count(const RunTrace *trace);
// The highest peak of one process on one GPU, as far as its parts are known.
uint64_t run_trace_highest_peak(const RunTrace *trace);
// Of a peak in the trace: the split of its exit, or of the present.
static inline const GpuSplit *run_trace_last_split(const GpuSplit *peak)
{
    return peak + 1;
}

typedef SPAN(const GpuSplit *) SplitRefs;
// The peaks, with first the one that the report is about: of a process that ran out of memory for good, or
// else that leaked the most, or else the highest.
SplitRefs run_trace_peaks(Arena *arena, const RunTrace *trace);
