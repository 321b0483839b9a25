// The times that one host's samples cover. They may come in any order, and more than once.
#pragma once

#include "gpumemtop/base/period.h"
#include "gpumemtop/model/event.h"

// Samples with no gap among them.
typedef struct {
    int64_t first_ms, last_ms;
    int64_t delay_ms;    // the longest that they were recorded with
    uint64_t last_place; // of the last of them
    bool is_edge;        // it has no samples, and only marks where a gap is cut off
} Stretch;

// In the order of time. A zeroed one is empty.
typedef ARRAY(Stretch) Coverage;

bool coverage_has(const Coverage *coverage, int64_t time_ms);
// Adds a sample at a time that it does not have. Returns whether that continues from `previous`, the sample
// that was added before, with neither a gap nor another sample between them. `previous` may be NULL.
bool coverage_add(Coverage *coverage, const Brief *previous, const Brief *brief, uint64_t place);
// Says that the log goes on beyond this time, where reading has started or stopped. So if the samples are far
// from it, there is a gap.
void coverage_reach_to(Coverage *coverage, int64_t edge_ms);
Period coverage_period(const Coverage *coverage);
int64_t coverage_length_ms(const Coverage *coverage);
void coverage_add_gaps(const Coverage *coverage, const char *hostname, EventStore *store);
