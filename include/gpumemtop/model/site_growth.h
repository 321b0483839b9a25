// Whether one call site's memory is growing. Its tally is exact, so a far simpler rule will do than for a
// process: it has reached a new height three times, and the next is not overdue.
#pragma once

#include <stdint.h>

// A zeroed one has seen nothing. Times are monotonic.
typedef struct {
    unsigned rises;
    double first_rise_at, last_rise_at;
    uint64_t first_bytes, highest_bytes, bytes;
} SiteGrowth;

void site_growth_add(SiteGrowth *growth, uint64_t bytes, double now);
// In bytes a second; 0 unless it is growing.
double site_growth_rate(const SiteGrowth *growth, double now);
