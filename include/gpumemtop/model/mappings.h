// The one parser of /proc/PID/maps and smaps. It takes text, in pieces of any size.
#pragma once

#include "gpumemtop/base/arena.h"
#include "gpumemtop/base/buffer.h"

#include <stdbool.h>
#include <stdint.h>

// Twice the largest vm.max_map_count that distributions set.
enum { MAX_MAPPINGS = 2097152 };

typedef struct {
    uint64_t start, end;
    uint64_t rss_bytes, swap_bytes; // from smaps only
    const char *name;               // as the kernel wrote it, not cleaned; "" when there is none
    char permissions[5];
    bool noreserve; // from smaps only
} Mapping;

// In address order and without overlaps. A zeroed MappingList is empty.
typedef struct {
    Mapping *items;
    size_t count, capacity;
    bool too_many;
    Arena names;
    Buffer line;
    bool in_entry; // the last mapping owns the detail lines that follow
} MappingList;

void mappings_feed(MappingList *list, const char *text, size_t length);
// Takes a last line that has no newline.
void mappings_finish(MappingList *list);
void mappings_free(MappingList *list);

static inline uint64_t mapping_bytes(const Mapping *mapping)
{
    return mapping->end - mapping->start;
}
