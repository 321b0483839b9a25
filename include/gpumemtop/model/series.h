// The recent values of one figure. Only its changes are stored, because most figures never change.
#pragma once

#include "gpumemtop/base/alloc.h"
#include "gpumemtop/base/figure.h"

// How many of the newest samples can be read back.
enum { HISTORY_SAMPLES = 600 };

typedef struct {
    uint64_t sample; // the first sample that had this value
    uint64_t value;
} SeriesChange;

// A zeroed Series is unknown at every sample.
typedef struct Series {
    ARRAY(SeriesChange) changes;
} Series;

// Samples must be recorded in order. A stale figure is recorded as unknown.
void series_record(Series *series, uint64_t sample, Figure figure);
// Gets the values of `count` samples, from `first_sample` on.
void series_get(const Series *series, uint64_t first_sample, Figure *values, size_t count);
void series_free(Series *series);
