// The one place that decides which figures are too old to pass for current ones. It marks the figures, so
// that no other code needs to know why one is stale.
#pragma once

#include "gpumemtop/model/readings.h"

// Sets each process's age to that of its oldest figure. Holders must be assigned.
void staleness_set_ages(Snapshot *draft, const Readings *readings);
// It goes by the driver's state and by ages, which are logged, so it serves live and recorded samples alike.
void staleness_mark(Snapshot *draft);
