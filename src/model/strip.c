// A ring of slots, which grow longer as the period does.
#include "gpumemtop/model/strip.h"

#include <string.h>
#include <sys/param.h>

static void raise_slot(Strip *strip, int64_t number, uint64_t stored)
{
    uint64_t *slot = &strip->slots[number % STRIP_SLOTS];
    *slot = MAX(*slot, stored);
}

static void double_the_slots(Strip *strip)
{
    const Strip old = *strip;
    memset(strip->slots, 0, sizeof strip->slots);
    strip->slot_ms *= 2;
    for (int64_t number = old.period.since_ms / old.slot_ms; number <= old.period.until_ms / old.slot_ms;
         number++)
        raise_slot(strip, number / 2, old.slots[number % STRIP_SLOTS]);
}

void strip_add(Strip *strip, Period period, uint64_t bytes)
{
    if (strip->slot_ms == 0) {
        strip->slot_ms = 1;
        strip->period = (Period){period.since_ms, period.since_ms};
    }
    Period whole = period_union(strip->period, period);
    while (whole.until_ms / strip->slot_ms - whole.since_ms / strip->slot_ms >= STRIP_SLOTS)
        double_the_slots(strip);
    strip->period = whole;
    for (int64_t number = period.since_ms / strip->slot_ms; number <= period.until_ms / strip->slot_ms;
         number++)
        raise_slot(strip, number, bytes + 1);
}

Figure strip_highest(const Strip *strip, Period period)
{
    if (strip->slot_ms == 0 || !period_overlaps(period, strip->period))
        return FIGURE_UNKNOWN;
    int64_t first = MAX(period.since_ms, strip->period.since_ms) / strip->slot_ms;
    int64_t last = MIN(period.until_ms, strip->period.until_ms) / strip->slot_ms;
    uint64_t stored = 0;
    for (int64_t number = first; number <= last; number++)
        stored = MAX(stored, strip->slots[number % STRIP_SLOTS]);
    return stored > 0 ? figure_of(stored - 1) : FIGURE_UNKNOWN;
}
