// Write access to the parts of a snapshot that is still being built. Only the rules and the log's reader
// have such a draft; everybody else gets a const Snapshot, which these functions do not accept.
#pragma once

#include "gpumemtop/model/snapshot.h"

typedef SPAN(Gpu) DraftGpus;
typedef SPAN(MigInstance) DraftInstances;
typedef SPAN(Process) DraftProcesses;
typedef SPAN(GpuShare) DraftShares;

static inline DraftGpus draft_gpus(Snapshot *draft)
{
    return (DraftGpus){(Gpu *)draft->gpus.items, draft->gpus.count};
}

static inline DraftInstances draft_instances(Gpu *gpu)
{
    return (DraftInstances){(MigInstance *)gpu->instances.items, gpu->instances.count};
}

static inline DraftProcesses draft_processes(Snapshot *draft)
{
    return (DraftProcesses){(Process *)draft->processes.items, draft->processes.count};
}

static inline DraftShares draft_shares(Process *process)
{
    return (DraftShares){(GpuShare *)process->gpus.items, process->gpus.count};
}

static inline Process *draft_same_process(Snapshot *draft, const Process *process)
{
    return (Process *)snapshot_same_process(draft, process);
}

// The lookups of processes need this order.
static inline void draft_sort_processes(Snapshot *draft)
{
    ARRAY_SORT(draft_processes(draft), process_compare);
}
