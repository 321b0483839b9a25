// Which processes and GPUs to show. A filter never changes a GPU's figures.
#pragma once

#include "gpumemtop/model/snapshot.h"

enum { MAX_FILTER_BYTES = 256, MAX_GPU_LIST_BYTES = 4096 };

// A zeroed Filter shows every GPU and every process that uses one; where there is no GPU, every process.
typedef struct {
    bool all;
    char text[MAX_FILTER_BYTES];
    char user[MAX_FILTER_BYTES];   // a name or a number
    char gpus[MAX_GPU_LIST_BYTES]; // indices and UUIDs, between commas or spaces
    PidList pids;
} Filter;

bool filter_shows_gpu(const Filter *filter, const Gpu *gpu);
bool filter_shows_instance(const Filter *filter, const Gpu *gpu, int32_t instance_id);
bool filter_shows_process(const Filter *filter, const Snapshot *snapshot, const Process *process);
// NULL if some GPU that it shows, or a MIG instance of one, has current memory figures; else the reason.
const char *filter_why_no_figures(const Filter *filter, const Snapshot *snapshot);
// Whether the snapshot has any process of --pid; true without that option.
bool filter_finds_pids(const Filter *filter, const Snapshot *snapshot);
// The same for --user.
bool filter_finds_user(const Filter *filter, const Snapshot *snapshot);
// Anything narrows the table.
bool filter_is_set(const Filter *filter);

// Whether every item of a GPU list is an index or a UUID.
bool gpu_list_is_valid(const char *list);
// Whether every item names one of the snapshot's GPUs.
bool gpu_list_is_found(const char *list, const Snapshot *snapshot);
// About the first item that names none of the snapshot's GPUs; the caller frees it. NULL if there is no such
// item, or no GPU to judge by.
char *gpu_list_complaint(const char *list, const Snapshot *snapshot);
// A UUID, or the start of one, with or without its GPU- or MIG- prefix.
bool uuid_matches(const char *uuid, const char *typed, size_t length);
