// Fills in events, and keeps a bounded number of them.
#include "gpumemtop/model/event.h"

#include "gpumemtop/base/text.h"

#include <sys/param.h>

static const char *const KIND_NAMES[EVENT_KIND_COUNT] = {
    "gpu_full", "ended_under_pressure", "growing",       "orphaned",
    "gpu_down", "driver_down",          "host_oom_kill", "gap"};
const NameList EVENT_KINDS = {KIND_NAMES, COUNT_OF(KIND_NAMES)};

Event event_at(EventKind kind, const char *hostname, int64_t time_ms, uint64_t place)
{
    Event event = {.kind = kind,
                   .time_ms = time_ms,
                   .last_ms = time_ms,
                   .place = place,
                   .count = 1,
                   .gpu = NO_ID,
                   .subject = {.pid = NO_ID, .uid = NO_ID}};
    text_copy_start(event.hostname, sizeof event.hostname, hostname);
    return event;
}

Party party_of(const Owner *owner, Figure bytes)
{
    Party party = {.pid = owner->pid, .uid = owner->uid, .bytes = bytes};
    text_copy_start(party.user, sizeof party.user, owner->user);
    text_copy_start(party.name, sizeof party.name, owner->name);
    text_copy_start(party.script, sizeof party.script, owner->script);
    return party;
}

void event_add_pid(Event *event, int32_t pid)
{
    if (pid_list_has((PidList){event->pids, MIN(event->pid_count, MOST_EVENT_PIDS)}, pid))
        return;
    if (event->pid_count < MOST_EVENT_PIDS)
        event->pids[event->pid_count] = pid;
    event->pid_count++;
}

void event_store_add(EventStore *store, const Event *event)
{
    EventList *list = &store->of_kind[event->kind];
    if (list->count < MOST_EVENTS_OF_KIND)
        *ARRAY_PUSH(*list) = *event;
    else
        list->items[store->dropped[event->kind]++ % MOST_EVENTS_OF_KIND] = *event;
}

void event_store_free(EventStore *store)
{
    for (size_t kind = 0; kind < EVENT_KIND_COUNT; kind++)
        ARRAY_FREE(store->of_kind[kind]);
}
