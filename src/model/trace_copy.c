// Checks what a traced job has written.
#include "gpumemtop/model/trace_copy.h"

#include <string.h>
#include <sys/param.h>

// The start of the year 3000.
static const int64_t LATEST_TIME_MS = INT64_C(32503680000000);

static void limit_amount(uint64_t *amount)
{
    *amount = MIN(*amount, TRACE_LARGEST_AMOUNT);
}

static void limit_parts(TraceParts *parts)
{
    limit_amount(&parts->allocated);
    limit_amount(&parts->padding);
    limit_amount(&parts->pool_idle);
    limit_amount(&parts->stacks);
}

static void limit_tally(TraceTally *tally)
{
    limit_amount(&tally->bytes);
    limit_amount(&tally->blocks);
}

void trace_head_make_safe(TraceHead *head)
{
    head->module_count = MIN(head->module_count, TRACE_MOST_MODULES);
    head->stack_count = MIN(head->stack_count, TRACE_MOST_STACKS);
    head->line_count = MIN(head->line_count, TRACE_MOST_LINES);
    head->site_count = MIN(head->site_count, TRACE_MOST_SITES);
    for (size_t i = 0; i < TRACE_MOST_GPUS; i++) {
        limit_parts(&head->gpus[i].now);
        limit_parts(&head->gpus[i].peak);
    }
    for (size_t i = 0; i < TRACE_MOST_FAILURES; i++) {
        TraceFailure *failure = &head->failures[i];
        failure->time_ms = MIN(MAX(failure->time_ms, 0), LATEST_TIME_MS);
        failure->call[sizeof failure->call - 1] = '\0';
        limit_amount(&failure->held_bytes);
    }
}

void trace_site_make_safe(TraceSite *site, const TraceHead *head)
{
    if (site->gpu >= TRACE_MOST_GPUS || site->memory >= TRACE_MEMORY_COUNT)
        *site = (TraceSite){.stack = TRACE_NONE, .line = TRACE_NONE};
    if (site->stack >= head->stack_count)
        site->stack = TRACE_NONE;
    if (site->line >= head->line_count)
        site->line = TRACE_NONE;
    limit_tally(&site->now);
    limit_tally(&site->reset);
    limit_tally(&site->saved);
}

bool trace_gpu_is_used(const TraceGpu *gpu)
{
    static const uint8_t NO_UUID[sizeof gpu->uuid];
    return memcmp(gpu->uuid, NO_UUID, sizeof NO_UUID) != 0;
}

TraceActivity trace_activity_of(const TraceHead *head)
{
    return (TraceActivity){.resizes = head->resizes,
                           .has_call = head->calls_under_way > 0,
                           .has_ending = head->endings_under_way > 0};
}

bool trace_was_still(TraceActivity before, TraceActivity after)
{
    return !before.has_call && !after.has_call && before.resizes == after.resizes;
}
