// Puts another host's samples on our clock, so that all hosts share one time axis.
#pragma once

#include "gpumemtop/model/snapshot.h"

// A zeroed one has had no sample.
typedef struct {
    bool has_previous;        // clear this at a new connection
    int64_t their_ms, our_ms; // of the previous sample
    int64_t ahead_ms;         // how far their clock is ahead of ours; 0 unless it is seconds
} RemoteClock;

// Returns a copy of the sample, to publish, with its time and its processes' start times on our clock.
Snapshot *remote_clock_convert(RemoteClock *clock, const Snapshot *theirs, int64_t arrival_ms);
