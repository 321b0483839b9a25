// Gathers the events that are over, those that are still going on, and the gaps.
#include "gpumemtop/model/timeline.h"

#include "gpumemtop/base/text.h"

#include <string.h>

static bool names_chosen_user(const Filter *filter, const Party *party)
{
    return party->pid != NO_ID && filter_shows_user(filter, party->uid, party->user);
}

static bool concerns_chosen_user(const Filter *filter, const Event *event)
{
    // These three happen to everybody.
    bool is_outage = event->kind == EVENT_GPU_DOWN || event->kind == EVENT_DRIVER_DOWN;
    if (!*filter->user || is_outage || event->kind == EVENT_GAP)
        return true;
    for (size_t i = 0; i < event->holder_count; i++)
        if (names_chosen_user(filter, &event->holders[i]))
            return true;
    return names_chosen_user(filter, &event->subject);
}

static bool concerns_shown_gpu(const Timeline *timeline, const Event *event)
{
    FOR_EACH (gpu, timeline->gpus)
        if ((event->gpus & gpu_bit(gpu->index)) && strcmp(gpu->hostname, event->hostname) == 0)
            return true;
    return event->gpus == 0;
}

static bool shows_host(const Filter *filter, const char *hostname)
{
    return !*filter->host || text_equal(filter->host, hostname);
}

static void add_event(Timeline *timeline, const Filter *filter, const Event *event)
{
    if (!shows_host(filter, event->hostname))
        return;
    if (concerns_chosen_user(filter, event) && (!*filter->gpus || concerns_shown_gpu(timeline, event)))
        *ARRAY_PUSH(timeline->events) = *event;
}

static void add_stored_events(Timeline *timeline, const Filter *filter, const EventStore *store)
{
    for (size_t kind = 0; kind < EVENT_KIND_COUNT; kind++) {
        FOR_EACH (event, store->of_kind[kind])
            add_event(timeline, filter, event);
        timeline->dropped_event_count += store->dropped[kind];
    }
}

static int by_host_and_index(const void *a, const void *b)
{
    const GpuPast *first = a;
    const GpuPast *second = b;
    int order = strverscmp(first->hostname, second->hostname);
    if (order == 0)
        order = COMPARE(first->index, second->index);
    return order != 0 ? order : strcmp(first->uuid, second->uuid);
}

static int earliest_first(const void *a, const void *b)
{
    const Event *first = a;
    const Event *second = b;
    if (first->time_ms != second->time_ms)
        return COMPARE(first->time_ms, second->time_ms);
    if (first->kind != second->kind)
        return COMPARE(first->kind, second->kind);
    if (first->gpu != second->gpu)
        return COMPARE(first->gpu, second->gpu);
    return COMPARE(first->subject.pid, second->subject.pid);
}

Timeline *timeline_of(const Summary *summary, const Filter *filter)
{
    Timeline *timeline = alloc_zeroed(1, sizeof *timeline);
    timeline->period = summary->period;
    EventStore gaps = {0};
    FOR_EACH (host, summary->hosts) {
        if (!shows_host(filter, host->hostname))
            continue;
        timeline->host_count++;
        FOR_EACH (gpu, host->gpus)
            if (filter_shows_gpu_named(filter, gpu->index, gpu->uuid))
                *ARRAY_PUSH(timeline->gpus) = *gpu;
        FOR_EACH (incident, host->incidents.open)
            if (incident_is_event(incident))
                add_event(timeline, filter, &incident->event);
        timeline->period = period_union(timeline->period, coverage_period(&host->coverage));
        coverage_add_gaps(&host->coverage, host->hostname, &gaps);
    }
    add_stored_events(timeline, filter, &summary->closed_events);
    add_stored_events(timeline, filter, &gaps);
    event_store_free(&gaps);
    ARRAY_SORT(timeline->gpus, by_host_and_index);
    ARRAY_SORT(timeline->events, earliest_first);
    return timeline;
}

void timeline_free(Timeline *timeline)
{
    if (!timeline)
        return;
    ARRAY_FREE(timeline->gpus);
    ARRAY_FREE(timeline->events);
    free(timeline);
}
