// The sites of one process as people see them. Many of the tracer's stacks lead to one line of the user's.
#pragma once

#include "gpumemtop/model/gpu_split.h"
#include "gpumemtop/model/gpu_watch.h"
#include "gpumemtop/model/site_growth.h"

typedef struct {
    CallSite site;
    unsigned gpu;
    TraceMemory memory;
    SiteGrowth growth;
} NamedSite;

// A zeroed one is empty. The text belongs to the caller.
typedef struct {
    const char *name, *command, *rank; // of the process; each may be NULL
    ARRAY(NamedSite) distinct;
    ARRAY(size_t) of_site; // for each of the tracer's sites so far: its index in `distinct`
} NamedSites;

// Names the tracer's next site.
void named_sites_add(NamedSites *sites, const TraceSite *traced, CallSite site);
// NULL if that site has no name yet.
const NamedSite *named_sites_find(const NamedSites *sites, size_t traced_index);
void named_sites_track_growth(NamedSites *sites, const TraceCopy *copy, double now);
void named_sites_free(NamedSites *sites);

typedef struct {
    const TraceCopy *copy;
    const GpuWatch *watch;
    unsigned gpu;
    double now;
} SplitInput;

// Fills the parts and the holdings for the split's moment.
void named_sites_fill_split(const NamedSites *sites, const SplitInput *input, Arena *arena, GpuSplit *split);
