// The text of the report of `run`.
#pragma once

#include "gpumemtop/base/buffer.h"
#include "gpumemtop/model/run_result.h"

void run_text(const RunResult *result, Units units, Buffer *out);
// Why the GPU peak is unknown or may be too low; NULL if there is no reason to doubt it.
const char *run_warning(Arena *arena, const RunResult *result);
