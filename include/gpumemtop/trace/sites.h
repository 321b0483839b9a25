// Finds or adds the stacks, lines and sites of a record. When a table is full, what is new gets TRACE_NONE
// for its stack or line: the bytes still count, but under no name.
#pragma once

#include "gpumemtop/trace/record.h"

// Set `record`, and leave the rest zeroed. The rest are search trees over the record's tables.
typedef struct {
    TraceRecord *record;
    void *stacks, *lines, *sites;
} SiteIndex;

// Fills in the addresses and the depth of the caller's stack. It takes no lock of ours.
void sites_capture_stack(TraceStack *stack);
uint16_t sites_stack(SiteIndex *index, const TraceStack *stack);
uint16_t sites_line(SiteIndex *index, const TraceLine *line);
// `key` has the stack, the line, the GPU and the kind of memory. NULL if there is no memory.
TraceSite *sites_site(SiteIndex *index, TraceSite key);
