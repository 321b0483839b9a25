// The one filter: which GPUs and processes to show. Tables, bars, notes and every format ask it.
// It never changes a GPU's figures.
#pragma once

#include "gpumemtop/model/gpu_list.h"

enum { MAX_FILTER_BYTES = 256, MAX_GPU_LIST_BYTES = 4096 };

// A zeroed Filter shows every GPU and every process that uses one. Where there is no GPU, it shows every
// process.
typedef struct {
    bool all;
    char text[MAX_FILTER_BYTES];
    bool text_finds_hosts;         // a host whose name has the text matches it, with all its processes
    char user[MAX_FILTER_BYTES];   // names or numbers, separated by commas
    char gpus[MAX_GPU_LIST_BYTES]; // see gpu_list.h
    PidList pids;
    char host[HOSTNAME_BYTES]; // one of several; only timelines and replays look at it
} Filter;

// Whether anything narrows what is shown.
bool filter_is_set(const Filter *filter);
// Whether anything but the list of GPUs does.
bool filter_narrows_processes(const Filter *filter);

// Whether it chooses GPUs, or the snapshot was logged with a filter that did.
bool filter_chooses_gpus(const Filter *filter, const Snapshot *snapshot);
bool filter_shows_gpu(const Filter *filter, const Gpu *gpu);
// For a GPU of which only these are known. `uuid` may be NULL.
bool filter_shows_gpu_named(const Filter *filter, int32_t index, const char *uuid);
// Looks only at the list of users. `user` may be NULL.
bool filter_shows_user(const Filter *filter, int64_t uid, const char *user);
bool filter_shows_instance(const Filter *filter, const Gpu *gpu, int32_t instance_id);
// The UUID with which to start a job on the instance: the one that the filter names, or else its first.
const char *filter_instance_uuid(const Filter *filter, const Gpu *gpu, const MigInstance *instance);
bool filter_shows_share(const Filter *filter, const Snapshot *snapshot, const GpuShare *share);
// Whether it shows any GPU or MIG instance that the process is on, whether or not it shows the process.
bool filter_shows_gpu_of(const Filter *filter, const Snapshot *snapshot, const Process *process);
// What the process holds of the GPUs and MIG instances that it shows.
Figure filter_gpu_share(const Filter *filter, const Snapshot *snapshot, const Process *process);
bool filter_shows_process(const Filter *filter, const Snapshot *snapshot, const Process *process);
// For a PID in the snapshot's `ended`. It is judged by its row in `previous`, which may be NULL.
bool filter_shows_ended(const Filter *filter, const Snapshot *previous, const Snapshot *snapshot,
                        int32_t pid);

// NULL if some GPU or MIG instance that it shows has current memory figures; otherwise, why none has.
const char *filter_why_no_figures(const Filter *filter, const Snapshot *snapshot);
// Whether the snapshot has any process that --pid names. True without that option.
bool filter_finds_pids(const Filter *filter, const Snapshot *snapshot);
// The same for --user.
bool filter_finds_user(const Filter *filter, const Snapshot *snapshot);
// Whether the text finds the host by its name, which may be NULL.
bool filter_finds_hostname(const Filter *filter, const char *hostname);
