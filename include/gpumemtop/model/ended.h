// Finds the GPU processes that have ended since the previous sample.
#pragma once

#include "gpumemtop/model/peaks.h"

// Fills `ended`. Holders must be assigned.
void ended_find(Snapshot *draft, const RuleInput *input, const PeakTracker *peaks);

// The row in `previous` of the process that a PID in the `ended` of `snapshot` stands for. NULL if there is
// none, as at the start of a log.
const Process *ended_last_row(const Snapshot *previous, const Snapshot *snapshot, int32_t pid);
