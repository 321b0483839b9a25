// What is read of one process beyond stat and statm, and the policy of when: these reads can block us, and
// some can stall the process. They run in the task pool; call task_wait_all, then process_watch_collect.
#pragma once

#include "gpumemtop/collect/containers.h"
#include "gpumemtop/collect/process_table.h"

// Commands and mappings can change with no sign in stat or statm.
enum { SAMPLES_PER_REFRESH = 10 };

void process_watch_free(ProcessWatch *watch);

// Its command, container and limit: once, after an exec, and with `refresh` if it has run.
void process_watch_ask_identity(ProcessEntry *entry, ContainerCache *containers, bool refresh);
// Its maps: if its descriptors call for that, and with `follow` whenever VIRT or GPU memory has moved, or a
// refresh is due.
void process_watch_ask_maps(ProcessEntry *entry, bool follow, uint64_t gpu_bytes, uint64_t sample);
// Its smaps, if there is something to class that `relative`, which may be NULL, can't class, and it is cheap.
void process_watch_ask_smaps(ProcessEntry *entry, const ProcessEntry *relative);
void process_watch_ask_pss(ProcessEntry *entry);
void process_watch_collect(ProcessEntry *entry);

GpuSigns process_watch_signs(const ProcessEntry *entry);
void process_watch_fill_identity(const ProcessEntry *entry, Snapshot *snapshot, Process *process);
void process_watch_fill_memory(const ProcessEntry *entry, bool with_pss, Process *process);
