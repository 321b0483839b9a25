// The text of the report of `run`.
#pragma once

#include "gpumemtop/base/buffer.h"
#include "gpumemtop/model/run_result.h"

// With `all`, no list of the trace is cut short.
void run_text(const RunResult *result, Units units, bool all, Buffer *out);
// Why the GPU peak or the trace is unknown or incomplete; NULL if there is no reason to doubt it.
const char *run_warning(Arena *arena, const RunResult *result);
