// Chooses the processes that get a row in a sample, has them read, and writes their rows.
#pragma once

#include "gpumemtop/collect/containers.h"
#include "gpumemtop/collect/gpu_join.h"
#include "gpumemtop/collect/user_names.h"
#include "gpumemtop/model/filter.h"

typedef struct {
    ProcessTable table;
    ContainerCache containers;
    UserNames users;
    uint64_t samples;
} Roster;

typedef struct {
    const GpuReport *report;
    const Snapshot *previous;        // may be NULL, like the next
    const Snapshot *last_with_lists; // of every GPU: it knows those that died while the driver was out
    const Filter *filter;
    unsigned needs;
    double read_seconds; // how long each round of slow reads is waited for
} RosterRequest;

void roster_init(Roster *roster);
void roster_free(Roster *roster);

// Fills the snapshot's processes; its host and GPUs must be there. Call process_table_refresh first.
void roster_fill(Roster *roster, const RosterRequest *request, Snapshot *snapshot);
// Adds UVA, pinned and PSS. Kinds must have been assigned: only rows that are shown are worth stalling a job
// for.
void roster_measure(Roster *roster, const RosterRequest *request, Snapshot *snapshot);
