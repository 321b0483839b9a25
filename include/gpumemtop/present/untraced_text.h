// Why `run --trace` did not trace, and what to do about it.
#pragma once

#include "gpumemtop/model/run_trace.h"

const char *untraced_cause(Arena *arena, const Untraced *untraced);
// The same for the whole command, as one line. NULL if all is well.
const char *untraced_warning(Arena *arena, const RunTrace *trace);
