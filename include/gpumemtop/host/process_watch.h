// Decides when to read more of a process than its stat and statm, and keeps the results. These reads can
// block us, and some can stall the process. So the `ask` functions only queue them in the task pool: call
// task_pool_wait, and then process_watch_collect to take the results.
#pragma once

#include "gpumemtop/host/containers.h"
#include "gpumemtop/host/process_table.h"
#include "gpumemtop/model/readings.h"

// Commands and mappings can change with no sign in stat or statm, so they are read again this often.
enum { SAMPLES_PER_REFRESH = 10 };

void process_watch_free(ProcessWatch *watch);

// Asks for its command, container and address-space limit if this is the first call, or if its name has
// changed. With `refresh`, it also asks if the process has used the CPU since they were last read.
void process_watch_ask_identity(TaskPool *pool, ProcessEntry *entry, ContainerCache *containers,
                                bool refresh);
// For an ancestor of a GPU process: asks only for its command, if this is the first call or its name has
// changed.
void process_watch_ask_command(TaskPool *pool, ProcessEntry *entry);
// Asks how much its threads have run, unless that was done in the last few seconds.
void process_watch_ask_threads(TaskPool *pool, ProcessEntry *entry);
// Asks for its maps if its descriptors suggest that it uses a GPU. With `follow`, it also asks whenever its
// VIRT or `gpu_bytes` has changed, and once in SAMPLES_PER_REFRESH samples. `sample` counts the samples.
void process_watch_ask_maps(TaskPool *pool, ProcessEntry *entry, bool follow, uint64_t gpu_bytes,
                            uint64_t sample);

// Whether it has reserved ranges that may or may not be CUDA's. Only smaps can tell.
bool process_watch_needs_smaps(const ProcessEntry *entry);
// If the process is a fork of `origin`, copies what smaps has shown about the ranges that both have, and
// returns true. `origin` may be NULL.
bool process_watch_learn_from(ProcessEntry *entry, const ProcessEntry *origin);

// Reading smaps or PSS stalls the process, so each is due only after a long pause. smaps is also due only if
// it is needed, and if the process is small enough for the stall to be short.
bool process_watch_smaps_is_due(const ProcessEntry *entry);
bool process_watch_pss_is_due(const ProcessEntry *entry);
void process_watch_ask_smaps(TaskPool *pool, ProcessEntry *entry);
void process_watch_ask_pss(TaskPool *pool, ProcessEntry *entry);

// Takes the results of the reads that have finished.
void process_watch_collect(ProcessEntry *entry);

// What its descriptors and its mappings together say about its use of GPUs.
GpuSigns process_watch_signs(const ProcessEntry *entry);
// Its text is NULL if it has not been read.
Ancestor process_watch_as_ancestor(const ProcessEntry *entry);
// Adds all that these reads have found to `reading`. Its text is valid until the next call that asks or
// collects.
void process_watch_describe(const ProcessEntry *entry, bool with_pss, Arena *arena, ProcessReading *reading);
