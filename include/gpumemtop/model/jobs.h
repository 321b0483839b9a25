// Says which job each process belongs to: its Slurm job or pod, or else the launcher of its GPU processes.
#pragma once

#include "gpumemtop/model/snapshot.h"

// Kinds must have been assigned. `previous` may be NULL.
void jobs_assign(Snapshot *snapshot, const Snapshot *previous);
