// Reads the trace of the process on the explain screen, again and again, on a thread.
#pragma once

#include "gpumemtop/source/source.h"

// It must be a part of the source, which the thread keeps alive. A zeroed one is ready to use.
typedef struct {
    Source *source;
    ProcessKey process;
    double started_at;
    atomic_bool running; // while it is, `result` belongs to the thread
    LiveTrace *result;
} TraceReads;

// Hands over the result of the last read if there is a new one for this process, and starts the next read
// when that is due. Only the owner of the source calls it.
LiveTrace *trace_reads_next(TraceReads *reads, Source *source, const Process *process);
// No read may be running.
void trace_reads_free(TraceReads *reads);

// One read, on the caller's thread. NULL if no `run --trace` that we may look into is above the process.
LiveTrace *trace_read(const Origin *origin, int32_t pid);
