// A sample was taken when it arrived, unless its distance from the previous one shows that it was held up.
#include "gpumemtop/model/remote_clock.h"

#include "gpumemtop/base/clock.h"

#include <sys/param.h>

// Their clock may run slower than ours by one part in this many. That must not add up to a delay.
enum { DRIFT_PARTS = 1000 };
// A start time is part of a process's identity, so the amount by which we shift it must seldom change.
enum { SMALLEST_SHIFT_MS = 5000 };

static int64_t our_time_of(const RemoteClock *clock, int64_t their_ms, int64_t arrival_ms)
{
    int64_t step_ms = their_ms - clock->their_ms;
    bool was_set_back = step_ms <= 0;
    if (!clock->has_previous || was_set_back)
        return arrival_ms;
    return MIN(arrival_ms, clock->our_ms + step_ms + howmany(step_ms, DRIFT_PARTS));
}

static void shift_start_times(Snapshot *draft, int64_t ahead_ms)
{
    Process *copies = arena_zeroed(&draft->arena, draft->processes.count, sizeof *copies);
    for (size_t i = 0; i < draft->processes.count; i++) {
        copies[i] = draft->processes.items[i];
        if (copies[i].start_ms != NO_ID)
            copies[i].start_ms = MIN(MAX(copies[i].start_ms - ahead_ms, 0), YEAR_10000_MS - 1);
    }
    draft->processes.items = copies;
}

Snapshot *remote_clock_convert(RemoteClock *clock, const Snapshot *theirs, int64_t arrival_ms)
{
    clock->our_ms = our_time_of(clock, theirs->time_ms, arrival_ms);
    clock->their_ms = theirs->time_ms;
    clock->has_previous = true;
    int64_t ahead_ms = clock->their_ms - clock->our_ms;
    if (llabs(ahead_ms - clock->ahead_ms) >= SMALLEST_SHIFT_MS)
        clock->ahead_ms = llabs(ahead_ms) >= SMALLEST_SHIFT_MS / 2 ? ahead_ms : 0;

    Snapshot *draft = snapshot_borrow(theirs);
    draft->time_ms = clock->our_ms;
    if (clock->ahead_ms != 0)
        shift_start_times(draft, clock->ahead_ms);
    return draft;
}
