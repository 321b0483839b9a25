// The parts of `run`'s report that come from the trace.
#pragma once

#include "gpumemtop/base/buffer.h"
#include "gpumemtop/model/run_result.h"

typedef struct {
    Units units;
    int width; // for the lines about the trace
    bool all;  // no list is cut short
    bool short_command;
} RunStyle;

// The one sentence that the report leads with. NULL if nothing was traced.
const char *run_trace_summary(Arena *arena, const RunResult *result, Units units);
// The peak, the unfreed blocks and the failures of each process.
void run_trace_details(const RunTrace *trace, const RunStyle *style, Buffer *out);
