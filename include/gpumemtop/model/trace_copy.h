// Our copy of the changing part of a traced process's record.
#pragma once

#include "gpumemtop/base/alloc.h"
#include "gpumemtop/trace/record.h"

#include <stdbool.h>

typedef struct {
    TraceHead head;
    ARRAY(TraceSite) sites;
} TraceCopy;

// The job can write anything. After these, every index is in range or TRACE_NONE, and no sum can overflow.
void trace_head_make_safe(TraceHead *head);
void trace_site_make_safe(TraceSite *site, const TraceHead *head);

bool trace_gpu_is_used(const TraceGpu *gpu);

// What the tracer was doing at one instant.
typedef struct {
    uint64_t resizes;
    bool has_call, has_ending;
} TraceActivity;

TraceActivity trace_activity_of(const TraceHead *head);
// Whether a figure that the driver gave between the two instants belongs to the tracer's totals.
bool trace_was_still(TraceActivity before, TraceActivity after);
