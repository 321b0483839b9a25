// Tells sustained growth of a memory figure from warm-ups, jumps, sawteeth and noise.
#pragma once

#include <stdint.h>

typedef struct {
    double bytes_per_second; // NAN unless the figure is steadily growing
    double window_seconds;   // the span that the rate was measured over; NAN likewise
} GrowthRate;

// Follows one figure. Its size is fixed, however many samples it is given. Release it with free().
typedef struct GrowthDetector GrowthDetector;

// Returns NULL if memory has run out.
GrowthDetector *growth_detector_new(void);

// Adds the next sample, which was read at the monotonic time `seconds`. Returns the current rate.
GrowthRate growth_detector_add(GrowthDetector *detector, double seconds, uint64_t bytes);
