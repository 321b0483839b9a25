// A set of address ranges that do not overlap.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Make it the first member of what is to be found by its addresses. It is never empty.
typedef struct {
    uint64_t start, end;
} Range;

// A zeroed set is empty.
typedef struct {
    void *root;
} RangeSet;

// The range must overlap no other. Returns false if there is no memory.
bool ranges_add(RangeSet *set, Range *range);
void ranges_remove(RangeSet *set, const Range *range);
// Any range that overlaps `sought`, or NULL.
Range *ranges_find(const RangeSet *set, Range sought);
// How many bytes of whole pages `range` touches that no range of the set does. It must not be in the set.
uint64_t ranges_unshared_page_bytes(const RangeSet *set, Range range, uint64_t page_bytes);
