// The verdict on a limit of `run`.
#pragma once

#include "gpumemtop/model/run_limits.h"

// The options, without their dashes.
extern const char *const RUN_LIMIT_NAMES[RUN_LIMIT_COUNT];

// Such as "FAILED: 1.2GiB is over the limit of 1GiB".
const char *limit_verdict(Arena *arena, RunLimitKind kind, const RunLimit *limit, Units units);
