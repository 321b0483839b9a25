// Follows all the traced processes of `run --trace`. The thread that polls the driver feeds it, and never
// waits for names to be looked up.
#pragma once

#include "gpumemtop/model/gpu_report.h"
#include "gpumemtop/model/run_trace.h"

typedef struct TraceMeter TraceMeter;

// Call it before run_meter_new. If the command can't be traced, the result says why.
TraceMeter *trace_meter_new(char **command);
// For the child that is about to become the command.
void trace_meter_export(const TraceMeter *meter);
// Accepts NULL.
void trace_meter_free(TraceMeter *meter);

// These two are for the thread that polls. `command` holds those of the answer's PIDs that are the command's.
void trace_meter_note_question(TraceMeter *meter);
void trace_meter_take_answer(TraceMeter *meter, const GpuReport *answer, PidList command);

// Any other thread may call these two, which can take seconds. The result lives in `arena` and in the meter.
// The present of the running processes. Call it about once a second: it also follows their growth.
RunTrace trace_meter_present(TraceMeter *meter, Arena *arena);
RunTrace trace_meter_result(TraceMeter *meter, Arena *arena);
