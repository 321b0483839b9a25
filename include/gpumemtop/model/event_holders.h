// Works out who held what at an event.
#pragma once

#include "gpumemtop/model/event.h"

// Names the largest of those on the GPU, or of all of them with NO_ID.
void event_set_holders(Event *event, HoldingList holdings, int32_t gpu);
// Also finds how much of the event's GPU none of them accounts for.
void event_set_gpu_holders(Event *event, const Brief *brief);
// For a peak of the event's GPU that a poll saw before the sample `now`: each process has the most that it is
// known to have held since `before`, which may be NULL.
void event_set_spike_holders(Event *event, const Brief *before, const Brief *now);
