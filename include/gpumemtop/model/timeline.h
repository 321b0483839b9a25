// The GPUs and the events of a summary that a filter shows. It is a copy, so another thread may take it.
#pragma once

#include "gpumemtop/model/summary.h"

typedef struct {
    Period period;     // with the gaps at its edges
    size_t host_count; // of those that the filter shows
    GpuPasts gpus;     // by host and index
    EventList events;  // the earliest first
    uint64_t dropped_event_count;
} Timeline;

// Of the filter, only the host, the GPUs and the users count.
Timeline *timeline_of(const Summary *summary, const Filter *filter);
// Accepts NULL.
void timeline_free(Timeline *timeline);
