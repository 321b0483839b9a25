// The reads of one process that go beyond stat and statm, and the policy of when to make them. These reads
// can block us, and some can stall the process. So the `ask` functions only queue them in the task pool:
// call task_pool_wait, and then process_watch_collect to take the results.
#pragma once

#include "gpumemtop/host/containers.h"
#include "gpumemtop/host/process_table.h"
#include "gpumemtop/model/readings.h"

// Commands and mappings can change with no sign in stat or statm, so they are read again this often.
enum { SAMPLES_PER_REFRESH = 10 };

void process_watch_free(ProcessWatch *watch);

// Asks for its command, container and address-space limit: the first time, after an exec, and with `refresh`
// if it has used the CPU since.
void process_watch_ask_identity(TaskPool *pool, ProcessEntry *entry, ContainerCache *containers,
                                bool refresh);
// Asks for its maps if its descriptors suggest GPU use. With `follow`, also whenever its VIRT or GPU memory
// has changed, or a refresh is due.
void process_watch_ask_maps(TaskPool *pool, ProcessEntry *entry, bool follow, uint64_t gpu_bytes,
                            uint64_t sample);

// Whether it has reserved ranges of which only smaps can tell if they are CUDA's.
bool process_watch_needs_smaps(const ProcessEntry *entry);
// If it is a fork of `origin`, which may be NULL, takes over what is known of the ranges that both have.
// Returns whether it is.
bool process_watch_learn_from(ProcessEntry *entry, const ProcessEntry *origin);

// These two reads stall the process. One is due if the pause after the last is over and, for smaps, if it is
// needed and the process is small enough.
bool process_watch_smaps_is_due(const ProcessEntry *entry);
bool process_watch_pss_is_due(const ProcessEntry *entry);
void process_watch_ask_smaps(TaskPool *pool, ProcessEntry *entry);
void process_watch_ask_pss(TaskPool *pool, ProcessEntry *entry);

void process_watch_collect(ProcessEntry *entry);

GpuSigns process_watch_signs(const ProcessEntry *entry);
// Adds all that these reads have found. The text is valid until the next call that asks or collects.
void process_watch_describe(const ProcessEntry *entry, bool with_pss, Arena *arena, ProcessReading *reading);
