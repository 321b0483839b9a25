// Takes samples. One thread uses a collector, and no call waits for the driver or /proc beyond its bounds.
#pragma once

#include "gpumemtop/model/filter.h"

typedef struct Collector Collector;

typedef struct {
    Filter filter;
    unsigned needs;
    double delay_seconds;
    double poll_seconds;  // 0: GPU memory is not read between samples
    bool patient;         // the first sample waits for the driver to start
    bool all_without_gpu; // where there is no GPU, take every process
    bool last;            // no sample follows, so the driver can be let go early
} SampleRequest;

Collector *collector_new(void);
void collector_free(Collector *collector);

// The host alone, at once, for the first screen. The caller releases this and the next two.
const Snapshot *collector_glimpse(Collector *collector);
const Snapshot *collector_sample(Collector *collector, const SampleRequest *request);
// One sample with nothing in it that is dear to read, by a collector of its own.
const Snapshot *collector_sample_once(const Filter *filter);
// Passes the time up to a monotonic deadline, polling if asked to. Returns early, with true, if `wakeup` is
// readable.
bool collector_idle(Collector *collector, const SampleRequest *request, double deadline, int wakeup);
