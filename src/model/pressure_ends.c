// Compares who held memory on the nearly full GPUs in one sample and in the next.
#include "gpumemtop/model/pressure_ends.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/model/event_holders.h"
#include "gpumemtop/model/limit.h"

// How long a process may take to end after it has given its memory back.
enum { LONGEST_EXIT_MS = 10000 };
// It bounds what a host that makes up its samples costs us.
enum { MOST_SUSPECTS = 512 };

// A GPU's memory before a process let go.
typedef struct {
    Figure free, total;
    bool is_spike; // the figures are from between two samples
} Room;

// As in the previous sample, or else at a spike since. What is free now does not count: the next job may have
// filled the GPU.
static Room room_before(const GpuLevel *before, const GpuLevel *now)
{
    bool has_seen_spike =
        now && now->peak.bytes > now->used.bytes && now->free.known && now->peak.bytes > before->used.bytes;
    if (has_seen_spike && !gpu_is_under_pressure(before->free, before->total))
        return (Room){.free = gpu_level_least_free(now), .total = before->total, .is_spike = true};
    return (Room){.free = before->free, .total = before->total};
}

static bool has_died(const Brief *now, int32_t pid)
{
    // The driver still lists it if another process keeps its memory.
    FOR_EACH (holding, now->holdings)
        if (holding->owner->pid == pid && holding->is_dead)
            return true;
    return brief_has_ended(now, pid);
}

static bool has_let_go(const Holding *before, const Brief *now)
{
    FOR_EACH (holding, now->holdings) {
        if (holding->owner->pid != before->owner->pid || holding->gpu != before->gpu || holding->is_dead)
            continue;
        if (!holding->bytes.known || holding->bytes.bytes > before->bytes.bytes / 2)
            return brief_has_ended(now, holding->owner->pid);
    }
    return true;
}

static void add_suspect(PressureEnds *suspects, const Brief *previous, const Holding *holding, Room room,
                        const Brief *now)
{
    if (suspects->count == MOST_SUSPECTS)
        return;
    PressureEnd *suspect = ARRAY_PUSH(*suspects);
    suspect->deadline_ms = now->time_ms + now->delay_ms + LONGEST_EXIT_MS;
    text_copy_start(suspect->job, sizeof suspect->job, holding->owner->job);
    Event *event = &suspect->event;
    *event = event_at(EVENT_ENDED_UNDER_PRESSURE, now->hostname, now->time_ms, 0);
    event->gpu = holding->gpu;
    event->gpus = gpu_bit(holding->gpu);
    event->subject = party_of(holding->owner, holding->bytes);
    event->free = room.free;
    event->total = room.total;
    if (room.is_spike)
        event_set_spike_holders(event, previous, now);
    else
        event_set_gpu_holders(event, previous);
}

void pressure_ends_add_suspects(PressureEnds *suspects, const Brief *previous, const Brief *now)
{
    FOR_EACH (level, previous->gpus) {
        Room room = room_before(level, brief_gpu(now, level->index));
        if (!gpu_is_under_pressure(room.free, room.total))
            continue;
        FOR_EACH (holding, previous->holdings)
            if (holding->gpu == level->index && !holding->is_dead && has_let_go(holding, now))
                add_suspect(suspects, previous, holding, room, now);
    }
}

PressureEnds pressure_ends_take(PressureEnds *suspects, const Brief *now)
{
    PressureEnds ended = {0};
    size_t kept = 0;
    FOR_EACH (suspect, *suspects) {
        if (now->time_ms > suspect->deadline_ms)
            continue;
        if (has_died(now, suspect->event.subject.pid))
            *ARRAY_PUSH(ended) = *suspect;
        else
            suspects->items[kept++] = *suspect;
    }
    suspects->count = kept;
    return ended;
}
