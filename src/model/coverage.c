// Keeps a sorted list of the stretches of time that have samples.
#include "gpumemtop/model/coverage.h"

#include <sys/param.h>

static int compare_time_with_stretch(const void *key, const void *item)
{
    int64_t time_ms = *(const int64_t *)key;
    const Stretch *stretch = item;
    return time_ms < stretch->first_ms ? -1 : time_ms > stretch->last_ms;
}

bool coverage_has(const Coverage *coverage, int64_t time_ms)
{
    return ARRAY_FIND(*coverage, &time_ms, compare_time_with_stretch).count > 0;
}

bool coverage_add(Coverage *coverage, const Brief *previous, const Brief *brief, uint64_t place)
{
    size_t position = ARRAY_FIND(*coverage, &brief->time_ms, compare_time_with_stretch).first;
    Stretch *stretch = position > 0 ? &coverage->items[position - 1] : NULL;
    bool continues = stretch && previous && stretch->last_ms == previous->time_ms &&
                     briefs_are_continuous(previous, brief);
    if (!continues) {
        stretch = ARRAY_INSERT(*coverage, position);
        stretch->first_ms = brief->time_ms;
    }
    stretch->last_ms = brief->time_ms;
    stretch->delay_ms = MAX(stretch->delay_ms, brief->delay_ms);
    stretch->last_place = place;
    return continues;
}

void coverage_reach_to(Coverage *coverage, int64_t edge_ms)
{
    const Stretch edge = {.first_ms = edge_ms, .last_ms = edge_ms, .is_edge = true};
    const Stretch first = coverage->items[0];
    const Stretch last = coverage->items[coverage->count - 1];
    if (step_is_gap(first.first_ms - edge_ms, first.delay_ms))
        *ARRAY_INSERT(*coverage, 0) = edge;
    else if (step_is_gap(edge_ms - last.last_ms, last.delay_ms))
        *ARRAY_PUSH(*coverage) = edge;
}

Period coverage_period(const Coverage *coverage)
{
    return (Period){coverage->items[0].first_ms, coverage->items[coverage->count - 1].last_ms};
}

int64_t coverage_length_ms(const Coverage *coverage)
{
    int64_t total_ms = 0;
    FOR_EACH (stretch, *coverage)
        total_ms += stretch->last_ms - stretch->first_ms;
    return total_ms;
}

void coverage_add_gaps(const Coverage *coverage, const char *hostname, EventStore *store)
{
    for (size_t i = 1; i < coverage->count; i++) {
        const Stretch *before = &coverage->items[i - 1];
        const Stretch *after = &coverage->items[i];
        // Two stretches that were read in the wrong order may have no gap between them.
        if (!step_is_gap(after->first_ms - before->last_ms, MAX(before->delay_ms, after->delay_ms)))
            continue;
        Event gap = event_at(EVENT_GAP, hostname, before->last_ms, before->last_place);
        gap.last_ms = after->first_ms;
        gap.is_partly_seen = before->is_edge || after->is_edge;
        event_store_add(store, &gap);
    }
}
