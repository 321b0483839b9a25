// Several hosts at a glance: what is free on each, and who holds the rest.
#pragma once

#include "gpumemtop/model/filter.h"
#include "gpumemtop/model/host_state.h"

typedef enum { HOSTS_BY_FREE, HOSTS_BY_BEST_GPU, HOSTS_BY_IDLE, HOSTS_BY_NAME } HostSort;

// A zeroed one puts the most free memory first.
typedef struct {
    HostSort sort;
    bool reverse;
} HostOrder;

typedef struct {
    const char *name;
    uint64_t bytes, idle_bytes;
} HostOwner;

typedef struct {
    const HostState *host;
    bool is_current;
    bool matches; // the filter; otherwise it has a row only because we can't tell
    // Only the GPUs that would take a new job count in these two.
    Figure free, best_gpu_free;
    size_t gpu_count, unused_gpu_count;
    // Only the processes that the filter shows count in the rest.
    uint64_t held_bytes;
    bool may_hold_more; // a list of processes, or a size, is unknown
    Figure idle;
    SPAN(HostOwner) owners; // the largest first
} OverviewRow;

// It points into the hosts and their snapshots.
typedef struct {
    Arena arena;
    // Those without current figures come last. Under a filter of processes, a host that is known to have no
    // such process has no row.
    SPAN(OverviewRow) rows;
    size_t host_count, counted_count, holding_count;
    OverviewRow total; // of the hosts with current GPU figures, with a row or without; it has no owners
} Overview;

Overview overview_of(const HostStates *hosts, int64_t now_ms, const Filter *filter, HostOrder order);
void overview_free(Overview *overview);
