// Tells sustained growth of a memory figure from warm-ups, jumps, sawteeth and noise.
#pragma once

#include <stdint.h>

typedef struct {
    double bytes_per_second; // NAN unless the figure is steadily growing
    double window_seconds;   // the span that the rate was measured over; NAN likewise
} GrowthRate;

// Of fixed size, however many samples it is given. Release it with free().
typedef struct GrowthDetector GrowthDetector;

// NULL when memory has run out.
GrowthDetector *growth_detector_new(void);

// Takes the next sample, read at a monotonic time, and judges the series so far.
GrowthRate growth_detector_add(GrowthDetector *detector, double seconds, uint64_t bytes);
