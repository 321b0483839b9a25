// The highest values of a figure over a period of any length, in a fixed space. The period is cut into equal
// slots, which are joined in pairs whenever it outgrows them.
#pragma once

#include "gpumemtop/base/figure.h"
#include "gpumemtop/base/period.h"

enum { STRIP_SLOTS = 1024 };

// A zeroed one is empty.
typedef struct {
    Period period;   // of what has been added
    int64_t slot_ms; // 0 while it is empty
    // A time has the slot (time / slot_ms) % STRIP_SLOTS. It holds the value plus one, or 0 for none.
    uint64_t slots[STRIP_SLOTS];
} Strip;

// The figure had this value all through the period.
void strip_add(Strip *strip, Period period, uint64_t bytes);
// Unknown if the period has no value.
Figure strip_highest(const Strip *strip, Period period);
