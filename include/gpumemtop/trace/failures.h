// Keeps the calls that ran out of memory. Libraries try again after freeing their caches, so attempts that
// follow each other count as one failure.
#pragma once

#include "gpumemtop/trace/record.h"

// Set `record`, and leave the rest zeroed.
typedef struct {
    TraceRecord *record;
    int64_t last_attempt_ms;
    uint64_t waiting_threads[TRACE_MOST_FAILURES]; // whose line of Python each failure waits for, or 0
} Failures;

// `failure` has the time, the sizes, the site and the call.
void failures_add(Failures *failures, const TraceFailure *failure, uint64_t thread);
void failures_note_success(Failures *failures, const TraceSite *site, uint64_t bytes, int64_t time_ms);
