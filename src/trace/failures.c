// The list keeps the first failures and always the last one, which is the one that may have ended the job.
#include "gpumemtop/trace/failures.h"

#include <stdbool.h>
#include <stddef.h>
#include <sys/param.h>

// The same request within this time is another attempt.
static const int64_t RETRY_MS = 2000;

static TraceFailure *failures_last(const Failures *failures)
{
    TraceHead *head = &failures->record->head;
    uint32_t kept = trace_failures_kept(head);
    return kept > 0 ? &head->failures[kept - 1] : NULL;
}

static bool is_same_memory(const Failures *failures, const TraceFailure *failure, const TraceSite *site)
{
    const TraceSite *failed = &failures->record->sites[failure->site];
    return failed->gpu == site->gpu && failed->memory == site->memory;
}

// The last failure, if this request tries it again.
static TraceFailure *find_retried(const Failures *failures, const TraceSite *site, uint64_t bytes,
                                  int64_t time_ms)
{
    TraceFailure *last = failures_last(failures);
    if (!last || last->outcome != OUTCOME_NONE || time_ms - failures->last_attempt_ms > RETRY_MS)
        return NULL;
    return is_same_memory(failures, last, site) && bytes == last->requested_bytes ? last : NULL;
}

void failures_add(Failures *failures, const TraceFailure *failure, uint64_t thread)
{
    TraceHead *head = &failures->record->head;
    const TraceSite *site = &failures->record->sites[failure->site];
    TraceFailure *retried = find_retried(failures, site, failure->requested_bytes, failure->time_ms);
    failures->last_attempt_ms = failure->time_ms;
    if (retried) {
        retried->attempts++;
        retried->free_bytes = failure->free_bytes;
        retried->held_bytes = failure->held_bytes;
    } else {
        uint32_t index = MIN(head->failure_count, TRACE_MOST_FAILURES - 1);
        head->failures[index] = *failure;
        head->failures[index].attempts = 1;
        failures->waiting_threads[index] = thread;
        head->failure_count++;
    }
    head->events++;
}

void failures_note_success(Failures *failures, const TraceSite *site, uint64_t bytes, int64_t time_ms)
{
    TraceFailure *retried = find_retried(failures, site, bytes, time_ms);
    if (retried)
        retried->outcome = OUTCOME_RECOVERED;
    TraceHead *head = &failures->record->head;
    for (uint32_t i = 0; i < trace_failures_kept(head); i++) {
        TraceFailure *failure = &head->failures[i];
        if (failure->outcome == OUTCOME_NONE && is_same_memory(failures, failure, site))
            failure->outcome = OUTCOME_WENT_ON;
    }
}
