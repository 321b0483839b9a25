// Which processes a signal goes to.
#pragma once

#include "gpumemtop/ui/tags.h"

// A launcher usually has no row, so a target is not a row of the snapshot. Its text points into one.
typedef struct {
    Process process;
    bool is_launcher;
} Target;

// In the order in which to signal them. Free the list with ARRAY_FREE.
typedef ARRAY(Target) Targets;

// Only these processes.
Targets targets_of_processes(TargetList chosen);
// These, and all else of their jobs that is alive. The launchers come first, so that none of them can start a
// rank again after that rank has ended.
Targets targets_of_jobs(const Snapshot *snapshot, TargetList chosen);
