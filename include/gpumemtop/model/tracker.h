// Follows figures from sample to sample, and fills in peaks, growth and CPU use.
#pragma once

#include "gpumemtop/model/snapshot.h"

typedef struct Tracker Tracker;

Tracker *tracker_new(void);
void tracker_free(Tracker *tracker);

// Readings between samples count towards the next sample's peaks.
void tracker_poll_gpu(Tracker *tracker, int32_t index, const char *uuid, Figure used);
// `foreign`: the PID is of another PID namespace.
void tracker_poll_process(Tracker *tracker, int32_t pid, bool foreign, Figure gpu_bytes);
// Whether a reading since the last sample listed this PID of ours.
bool tracker_has_polled(const Tracker *tracker, int32_t pid);

// `seconds` is the monotonic time of the sample.
void tracker_update(Tracker *tracker, Snapshot *snapshot, double seconds);
