// Keeps ranges in the C library's search tree, in which two that overlap count as equal.
#include "gpumemtop/trace/ranges.h"

#include <search.h>
#include <stddef.h>

static int compare(const void *a, const void *b)
{
    const Range *first = a;
    const Range *second = b;
    if (first->end <= second->start)
        return -1;
    return second->end <= first->start ? 1 : 0;
}

bool ranges_add(RangeSet *set, Range *range)
{
    return tsearch(range, &set->root, compare) != NULL;
}

void ranges_remove(RangeSet *set, const Range *range)
{
    tdelete(range, &set->root, compare);
}

Range *ranges_find(const RangeSet *set, Range sought)
{
    Range **found = tfind(&sought, &set->root, compare);
    return found ? *found : NULL;
}

uint64_t ranges_unshared_page_bytes(const RangeSet *set, Range range, uint64_t page_bytes)
{
    uint64_t first_page = range.start / page_bytes * page_bytes;
    uint64_t last_page = (range.end - 1) / page_bytes * page_bytes;
    uint64_t bytes = last_page - first_page + page_bytes;
    // The pages in between are all its own.
    if (ranges_find(set, (Range){first_page, first_page + page_bytes}))
        bytes -= page_bytes;
    if (last_page != first_page && ranges_find(set, (Range){last_page, last_page + page_bytes}))
        bytes -= page_bytes;
    return bytes;
}
