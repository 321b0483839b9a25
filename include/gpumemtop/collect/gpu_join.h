// Puts a driver's report into a snapshot, and decides whom each PID in it really names.
#pragma once

#include "gpumemtop/collect/gpu_report.h"
#include "gpumemtop/collect/process_table.h"

// The records of one PID.
typedef SPAN(const UsageRecord) UsageList;

void gpu_join_devices(Snapshot *snapshot, Driver driver, const GpuReport *report);

UsageList gpu_join_usages_of(const GpuReport *report, int32_t pid);
Figure gpu_join_total(UsageList usages);
void gpu_join_fill(Snapshot *snapshot, Process *process, UsageList usages);

// The report's PIDs are those of the table.
bool gpu_join_pids_are_ours(const GpuReport *report, const ProcessTable *table, bool in_pid_namespace);

// Whether a listed PID is the process of `entry` (alive or zombie), or else what it is. `entry` is NULL if
// /proc does not show the PID, and `before` is the PID's row in the previous sample, if any.
ProcessState gpu_join_state(const Snapshot *snapshot, int32_t pid, const ProcessEntry *entry,
                            const Process *before);
