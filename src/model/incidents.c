// Joins the signs of successive samples into incidents, so that one incident makes one event.
#include "gpumemtop/model/incidents.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/model/event_holders.h"
#include "gpumemtop/model/limit.h"

#include <string.h>

enum { MINUTE_MS = 60000 };
// The same trouble is the same incident if it comes back within this time. Only samples that show it to be
// gone start this clock; a gap in the log does not.
static const int64_t QUIET_MS[EVENT_KIND_COUNT] = {[EVENT_GPU_FULL] = INT64_C(5) * MINUTE_MS,
                                                   [EVENT_ENDED_UNDER_PRESSURE] = MINUTE_MS,
                                                   [EVENT_GROWING] = INT64_C(15) * MINUTE_MS,
                                                   [EVENT_ORPHANED] = MINUTE_MS,
                                                   [EVENT_GPU_DOWN] = MINUTE_MS,
                                                   [EVENT_DRIVER_DOWN] = MINUTE_MS,
                                                   [EVENT_HOST_OOM_KILL] = MINUTE_MS};
// The driver lists a process for a moment after its death, while it frees the memory.
enum { LONGEST_TEARDOWN_MS = 5000 };
// A leak on a GPU raises RSS too. The two marks do not come and go in the same sample, so the job's note may
// name RAM for a moment at either end of the leak.
enum { SHORTEST_LESSER_GROWTH_MS = MINUTE_MS };

// Far more than a real host has at once. It bounds what a host that makes up its samples costs us.
enum { MOST_OPEN_INCIDENTS = 512 };

// The previous sample tells who held what just before, unless there is a gap since.
static const Brief *just_before(const Step *step)
{
    return step->previous && briefs_are_continuous(step->previous, step->now) ? step->previous : NULL;
}

static Incident *open_incident(Incidents *incidents, EventKind kind, const Step *step)
{
    Incident *incident = ARRAY_PUSH(incidents->open);
    incident->event = event_at(kind, step->now->hostname, step->now->time_ms, step->place);
    incident->event.is_partly_seen = !just_before(step);
    incident->clear_since_ms = NO_ID;
    return incident;
}

static int32_t largest_holder(const Brief *brief, int32_t gpu)
{
    const Holding *largest = NULL;
    FOR_EACH (holding, brief->holdings)
        if (holding->gpu == gpu && (!largest || holding->bytes.bytes > largest->bytes.bytes))
            largest = holding;
    return largest ? largest->owner->pid : NO_ID;
}

static bool is_of_job(const Incident *incident, const char *job)
{
    return job && *incident->job && strncmp(incident->job, job, sizeof incident->job - 1) == 0;
}

// A sign without a process is about all of its GPU, and so it fits any incident there.
static bool is_about_same_thing(const Incident *incident, const Sign *sign)
{
    const Event *event = &incident->event;
    bool both_are_on_gpus = event->gpu != NO_ID && sign->gpu != NO_ID;
    if (!both_are_on_gpus && event->gpu != sign->gpu)
        return false;
    if (!sign->owner || event->subject.pid == NO_ID)
        return !both_are_on_gpus || (event->gpus & sign->gpus) != 0;
    if (event->kind == EVENT_GROWING && incident->subject_has_ended)
        return false;
    return event->subject.pid == sign->owner->pid || is_of_job(incident, sign->owner->job);
}

static Incident *incident_of_sign(Incidents *incidents, const Sign *sign, const Brief *now)
{
    FOR_EACH (incident, incidents->open) {
        if (incident->event.kind != sign->kind || !is_about_same_thing(incident, sign))
            continue;
        bool is_refilled_by_another = sign->kind == EVENT_GPU_FULL && incident->clear_since_ms != NO_ID &&
                                      incident->largest_pid != largest_holder(now, sign->gpu);
        if (!is_refilled_by_another)
            return incident;
    }
    return NULL;
}

// Says how full the GPU was, and who held what.
static void describe_memory(Event *event, const Sign *sign, const Step *step)
{
    bool is_down = sign->kind == EVENT_GPU_DOWN || sign->kind == EVENT_DRIVER_DOWN;
    const Brief *witness = is_down && just_before(step) ? step->previous : step->now;
    const GpuLevel *level = brief_gpu(witness, sign->gpu);
    if (level) {
        event->free = level->free;
        event->total = level->total;
    }
    if (sign->kind == EVENT_GROWING && sign->shortage != SHORT_OF_GPU)
        event_set_holders(event, witness->largest_in_ram, NO_ID);
    else if (sign->kind == EVENT_GPU_FULL && level && !gpu_is_nearly_full(level->free, level->total))
        event_set_spike_holders(event, just_before(step), step->now);
    else
        event_set_gpu_holders(event, witness);
}

static void describe(Incident *incident, const Sign *sign, const Step *step)
{
    Event *event = &incident->event;
    event->gpu = sign->gpu;
    event->amount = sign->amount;
    event->process_count = sign->process_count;
    event->bytes_per_hour = sign->bytes_per_hour;
    event->seconds_left = sign->seconds_left;
    event->shortage = sign->shortage;
    event->may_be_outside = sign->may_be_outside;
    text_copy_start(event->message, sizeof event->message, sign->message);
    if (sign->owner) {
        event->subject = party_of(sign->owner, sign->amount);
        text_copy_start(incident->job, sizeof incident->job, sign->owner->job);
    }
    describe_memory(event, sign, step);
}

static void go_on(Incident *incident, const Sign *sign, const Brief *now)
{
    Event *event = &incident->event;
    if (incident->clear_since_ms != NO_ID)
        event->count++;
    incident->clear_since_ms = NO_ID;
    event->last_ms = now->time_ms;
    event->gpus |= sign->gpus;
    if (event->subject.pid == (sign->owner ? sign->owner->pid : NO_ID))
        event->last_amount = sign->amount;
    // It may take a few samples to find who keeps a dead process's memory.
    if (event->pid_count == 0) {
        FOR_EACH (pid, sign->keepers)
            event_add_pid(event, *pid);
        event->is_certain = sign->is_certain;
    }
    if (sign->kind != EVENT_GPU_FULL)
        return;
    incident->largest_pid = largest_holder(now, sign->gpu);
    if (sign->amount.bytes < event->free.bytes)
        event->free = sign->amount;
}

static void add_sign(Incidents *incidents, const Sign *sign, const Step *step)
{
    // A machine without a driver has no GPUs to lose.
    if (sign->kind == EVENT_DRIVER_DOWN && step->now->lacks_driver && !incidents->has_had_gpus)
        return;
    Incident *incident = incident_of_sign(incidents, sign, step->now);
    if (!incident && incidents->open.count >= MOST_OPEN_INCIDENTS)
        return;
    bool names_its_process = incident && sign->owner && incident->event.subject.pid == NO_ID;
    bool needs_describing = !incident || names_its_process;
    if (!incident)
        incident = open_incident(incidents, sign->kind, step);
    if (needs_describing)
        describe(incident, sign, step);
    go_on(incident, sign, step->now);
}

// The ranks of a job end one after another.
static void add_end(Incidents *incidents, const PressureEnd *end, const Step *step)
{
    Incident *incident = NULL;
    FOR_EACH (open, incidents->open) {
        bool is_same_job = is_of_job(open, end->job) || open->event.subject.pid == end->event.subject.pid;
        if (open->event.kind == EVENT_ENDED_UNDER_PRESSURE && is_same_job)
            incident = open;
    }
    if (!incident && incidents->open.count >= MOST_OPEN_INCIDENTS)
        return;
    if (!incident) {
        incident = ARRAY_PUSH(incidents->open);
        incident->event = end->event;
        incident->event.time_ms = step->now->time_ms;
        incident->event.place = step->place;
        memcpy(incident->job, end->job, sizeof incident->job);
    }
    Event *event = &incident->event;
    event_add_pid(event, end->event.subject.pid);
    event->count = (int64_t)event->pid_count;
    event->gpus |= end->event.gpus;
    event->last_ms = step->now->time_ms;
    incident->clear_since_ms = NO_ID;
}

static void add_ends(Incidents *incidents, const Step *step)
{
    if (just_before(step))
        pressure_ends_add_suspects(&incidents->ends, step->previous, step->now);
    PressureEnds ended = pressure_ends_take(&incidents->ends, step->now);
    FOR_EACH (end, ended)
        add_end(incidents, end, step);
    ARRAY_FREE(ended);
}

static Incident *open_oom_kill(Incidents *incidents)
{
    FOR_EACH (incident, incidents->open)
        if (incident->event.kind == EVENT_HOST_OOM_KILL)
            return incident;
    return NULL;
}

// The kernel only counts its kills. The count starts again at a boot, so a fall is no kill.
static void add_oom_kills(Incidents *incidents, const Step *step)
{
    if (!step->previous)
        return;
    uint64_t kills = figure_difference(step->now->oom_kills, step->previous->oom_kills).bytes;
    Incident *incident = open_oom_kill(incidents);
    if (kills > 0 && !incident) {
        incident = open_incident(incidents, EVENT_HOST_OOM_KILL, step);
        incident->event.count = 0;
        if (just_before(step)) {
            incident->event.free = step->previous->ram_available;
            event_set_holders(&incident->event, step->previous->largest_in_ram, NO_ID);
        }
    }
    if (kills > 0) {
        incident->event.count += (int64_t)(kills % INT32_MAX);
        incident->event.last_ms = step->now->time_ms;
        incident->clear_since_ms = NO_ID;
    }
    // A victim may need until the next sample to end.
    if (incident && incident->clear_since_ms == NO_ID && !incident->event.is_partly_seen)
        FOR_EACH (ended, step->now->ended)
            event_add_pid(&incident->event, ended->pid);
}

static bool are_growth_of_one_job(const Incident *first, const Incident *second)
{
    return first->event.kind == EVENT_GROWING && second->event.kind == EVENT_GROWING &&
           !first->subject_has_ended && !second->subject_has_ended && is_of_job(first, second->job);
}

static void mark_lesser_growth(Incidents *incidents)
{
    FOR_EACH (incident, incidents->open)
        FOR_EACH (other, incidents->open)
            if (are_growth_of_one_job(incident, other) &&
                other->event.seconds_left < incident->event.seconds_left)
                incident->is_lesser_growth = true;
}

bool incident_is_event(const Incident *incident)
{
    const Event *event = &incident->event;
    int64_t lasted_ms = event->last_ms - event->time_ms;
    if (incident->is_lesser_growth)
        return lasted_ms >= SHORTEST_LESSER_GROWTH_MS;
    if (event->kind != EVENT_ORPHANED)
        return true;
    bool has_keeper = event->pid_count > 0;
    return has_keeper ? lasted_ms > 0 : lasted_ms >= LONGEST_TEARDOWN_MS;
}

static bool driver_is_down(const Brief *brief)
{
    return brief->signs.count > 0 && brief->signs.items[0].kind == EVENT_DRIVER_DOWN;
}

// Starts the clock of those that the sample did not show.
static void mark_clear_ones(Incidents *incidents, const Brief *now)
{
    size_t kept = 0;
    FOR_EACH (incident, incidents->open) {
        const Event *event = &incident->event;
        incident->subject_has_ended |= brief_has_ended(now, event->subject.pid);
        bool is_unknown = event->gpu != NO_ID && driver_is_down(now);
        if (event->last_ms != now->time_ms && incident->clear_since_ms == NO_ID && !is_unknown)
            incident->clear_since_ms = now->time_ms;
        if (incident->clear_since_ms == NO_ID || incident_is_event(incident))
            incidents->open.items[kept++] = *incident;
    }
    incidents->open.count = kept;
}

static bool is_over(const Incident *incident, const Step *step)
{
    // These happen at a moment, so they can't have lasted through a gap.
    EventKind kind = incident->event.kind;
    if ((kind == EVENT_ENDED_UNDER_PRESSURE || kind == EVENT_HOST_OOM_KILL) && !just_before(step))
        return true;
    bool is_clear = incident->clear_since_ms != NO_ID;
    return is_clear && step->now->time_ms - incident->clear_since_ms >= QUIET_MS[kind];
}

// This comes before the sample's signs, so that trouble after a long quiet is a new incident.
static void store_those_that_are_over(Incidents *incidents, const Step *step, EventStore *store)
{
    size_t kept = 0;
    FOR_EACH (incident, incidents->open) {
        if (is_over(incident, step))
            event_store_add(store, &incident->event);
        else
            incidents->open.items[kept++] = *incident;
    }
    incidents->open.count = kept;
}

void incidents_add(Incidents *incidents, const Step *step, EventStore *store)
{
    store_those_that_are_over(incidents, step, store);
    FOR_EACH (sign, step->now->signs)
        add_sign(incidents, sign, step);
    add_ends(incidents, step);
    add_oom_kills(incidents, step);
    mark_lesser_growth(incidents);
    mark_clear_ones(incidents, step->now);
    incidents->has_had_gpus |= step->now->gpus.count > 0;
}

void incidents_close(Incidents *incidents, EventStore *store)
{
    FOR_EACH (incident, incidents->open)
        if (incident_is_event(incident))
            event_store_add(store, &incident->event);
    incidents->open.count = 0;
    incidents->ends.count = 0;
}

void incidents_free(Incidents *incidents)
{
    ARRAY_FREE(incidents->open);
    ARRAY_FREE(incidents->ends);
}
