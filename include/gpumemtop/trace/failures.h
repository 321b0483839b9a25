// Keeps the calls that ran out of memory. Libraries try again after freeing their caches, so attempts that
// follow each other count as one failure.
#pragma once

#include "gpumemtop/trace/record.h"

#include <stdbool.h>

// Set `record`, and leave the rest zeroed.
typedef struct {
    TraceRecord *record;
    int64_t last_attempt_ms;
} Failures;

// `failure` has the time, the sizes, the site and the call. Returns false if it is only another attempt.
bool failures_add(Failures *failures, const TraceFailure *failure);
void failures_note_success(Failures *failures, const TraceSite *site, uint64_t bytes, int64_t time_ms);
// NULL if there has been none.
TraceFailure *failures_last(const Failures *failures);
