// Takes an event's holders from one sample, or from the peaks between two.
#include "gpumemtop/model/event_holders.h"

#include <sys/param.h>

typedef ARRAY(Holding) Holdings;

static int largest_first(const void *a, const void *b)
{
    const Holding *first = a;
    const Holding *second = b;
    if (first->bytes.bytes != second->bytes.bytes)
        return COMPARE(second->bytes.bytes, first->bytes.bytes);
    return COMPARE(first->owner->pid, second->owner->pid);
}

void event_set_holders(Event *event, HoldingList holdings, int32_t gpu)
{
    Holdings sums = {0};
    FOR_EACH (holding, holdings) {
        if (gpu != NO_ID && holding->gpu != gpu)
            continue;
        // The holdings of one process are next to each other.
        Holding *last = sums.count > 0 ? &sums.items[sums.count - 1] : NULL;
        if (last && last->owner == holding->owner)
            last->bytes = figure_sum(last->bytes, holding->bytes);
        else
            *ARRAY_PUSH(sums) = *holding;
    }
    ARRAY_SORT(sums, largest_first);
    event->holder_count = MIN(sums.count, MOST_PARTIES);
    event->other_holder_count = sums.count - event->holder_count;
    for (size_t i = 0; i < event->holder_count; i++) {
        event->holders[i] = party_of(sums.items[i].owner, sums.items[i].bytes);
        event->holders[i].is_idle = sums.items[i].is_idle == FACT_TRUE;
    }
    ARRAY_FREE(sums);
}

void event_set_gpu_holders(Event *event, const Brief *brief)
{
    event_set_holders(event, brief->holdings, event->gpu);
    const GpuLevel *level = brief_gpu(brief, event->gpu);
    if (level)
        event->unattributed = holdings_leave_of(brief->holdings, event->gpu, level->used);
}

static void keep_highest(Holdings *highest, Holding holding, Figure peak)
{
    if (peak.bytes > holding.bytes.bytes) {
        holding.bytes = peak;
        holding.is_idle = FACT_UNKNOWN;
    }
    FOR_EACH (known, *highest) {
        if (known->owner->pid != holding.owner->pid)
            continue;
        if (holding.bytes.bytes >= known->bytes.bytes)
            *known = holding;
        return;
    }
    *ARRAY_PUSH(*highest) = holding;
}

// A process's last peak is that of all its GPUs together, so it tells of one only if there was no other.
static Figure last_peak_of(const Holding *holding, const Brief *before, const Brief *now)
{
    FOR_EACH (other, before->holdings)
        if (other != holding && other->owner->pid == holding->owner->pid)
            return FIGURE_UNKNOWN;
    return brief_ended_peak(now, holding->owner->pid);
}

void event_set_spike_holders(Event *event, const Brief *before, const Brief *now)
{
    Holdings highest = {0};
    if (before)
        FOR_EACH (holding, before->holdings)
            if (holding->gpu == event->gpu)
                keep_highest(&highest, *holding, last_peak_of(holding, before, now));
    FOR_EACH (holding, now->holdings)
        if (holding->gpu == event->gpu)
            keep_highest(&highest, *holding, holding->peak);
    HoldingList list = {highest.items, highest.count};
    event_set_holders(event, list, event->gpu);
    event->unattributed = holdings_leave_of(list, event->gpu, brief_gpu(now, event->gpu)->peak);
    event->is_spike = true;
    ARRAY_FREE(highest);
}
