// The containers that watched processes are in, each named once and measured once a sample.
#pragma once

#include "gpumemtop/base/task_pool.h"
#include "gpumemtop/host/procfs.h"

typedef struct ContainerRecord ContainerRecord;

// Set `pool`, and leave the rest zeroed.
typedef struct {
    TaskPool *pool;
    ARRAY(ContainerRecord *) records;
} ContainerCache;

// NULL if the process is in no container. The other functions accept that.
ContainerRecord *container_cache_acquire(ContainerCache *cache, ProcId member, int64_t uid);
void container_record_release(ContainerRecord *record);
// The container as it is in this sample. It is valid until the next sweep.
const Container *container_record_read(ContainerRecord *record);
// Starts a sample: frees the records that no process holds, and has the others measured anew.
void container_cache_start_sample(ContainerCache *cache);
// Every record must have been released.
void container_cache_free(ContainerCache *cache);
