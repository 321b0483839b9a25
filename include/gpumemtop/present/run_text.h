// The text of the report of `run`.
#pragma once

#include "gpumemtop/present/run_trace_text.h"

void run_text(const RunResult *result, const RunStyle *style, Buffer *out);
// Why the GPU peak or the trace is unknown or incomplete; NULL if there is no reason to doubt it.
const char *run_warning(Arena *arena, const RunResult *result);
