// What a whole run of samples comes to: each GPU over time, who used it, and the events. `report`, the
// timeline of `replay` and the events of the live view all come from here. One thread uses it.
#pragma once

#include "gpumemtop/model/coverage.h"
#include "gpumemtop/model/incidents.h"
#include "gpumemtop/model/strip.h"
#include "gpumemtop/model/usage.h"

// Like an event, it holds no pointers. An unknown text is empty.
typedef struct {
    char hostname[HOSTNAME_BYTES];
    int32_t index;
    char uuid[GPU_NAME_BYTES], name[GPU_NAME_BYTES];
    Figure total, peak;
    int64_t peak_ms;
    double byte_seconds, seconds;     // of the time in which its used memory was known
    double unattributed_byte_seconds; // the part that no process's known size accounts for
    Strip strip;                      // of its used memory
} GpuPast;

// Unknown unless two samples in a row had its figures.
Figure gpu_past_mean(const GpuPast *gpu);

typedef ARRAY(GpuPast) GpuPasts;

typedef struct {
    char *hostname; // NULL if it is unknown
    const Brief *latest;
    Coverage coverage;
    Incidents incidents;
    GpuPasts gpus;
} HostPast;

// A zeroed one is empty, and adds up no usage.
typedef struct {
    const Filter *usage_filter; // whose use of which GPUs to add up, or NULL
    uint64_t sample_count;
    uint64_t repeated_count; // of the samples that were left out, because others cover their time
    uint64_t damaged_count;  // of the parts of the log that could not be read; the caller sets it
    Period period;           // from the first sample to the last
    ARRAY(HostPast) hosts;
    EventStore closed_events;
    Usage usage;
} Summary;

// `place` is anything by which the caller can find the sample again.
void summary_add(Summary *summary, const Brief *brief, uint64_t place);
void summary_add_snapshot(Summary *summary, const Snapshot *snapshot, uint64_t place);
// Call this after the last sample. If only a period was read, a gap that reaches over an edge of that period
// counts up to there. A host whose samples end before those of the others has a gap from there on.
void summary_mark_edges(Summary *summary, Period read, Period recorded);
// Of all hosts together: the time between samples that follow each other, and the gaps.
double summary_covered_seconds(const Summary *summary);
double summary_gap_seconds(const Summary *summary);
// Completes `usage`. Nothing can be added after.
void summary_finish(Summary *summary);
void summary_free(Summary *summary);
