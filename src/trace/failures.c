// The list keeps the first failures and always the last one, which is the one that may have ended the job.
#include "gpumemtop/trace/failures.h"

#include <stddef.h>
#include <sys/param.h>

// The same request within this time is another attempt.
static const int64_t RETRY_MS = 2000;

TraceFailure *failures_last(const Failures *failures)
{
    TraceHead *head = &failures->record->head;
    uint32_t kept = MIN(head->failure_count, TRACE_MOST_FAILURES);
    return kept > 0 ? &head->failures[kept - 1] : NULL;
}

// The last failure, if this request tries it again.
static TraceFailure *find_retried(const Failures *failures, const TraceSite *site, uint64_t bytes,
                                  int64_t time_ms)
{
    TraceFailure *last = failures_last(failures);
    if (!last || last->has_recovered || time_ms - failures->last_attempt_ms > RETRY_MS)
        return NULL;
    const TraceSite *last_site = &failures->record->sites[last->site];
    bool is_same_memory = site->gpu == last_site->gpu && site->memory == last_site->memory;
    return is_same_memory && bytes == last->requested_bytes ? last : NULL;
}

bool failures_add(Failures *failures, const TraceFailure *failure)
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
        TraceFailure *added = &head->failures[MIN(head->failure_count, TRACE_MOST_FAILURES - 1)];
        *added = *failure;
        added->attempts = 1;
        head->failure_count++;
    }
    head->events++;
    return !retried;
}

void failures_note_success(Failures *failures, const TraceSite *site, uint64_t bytes, int64_t time_ms)
{
    TraceFailure *retried = find_retried(failures, site, bytes, time_ms);
    if (retried)
        retried->has_recovered = true;
}
