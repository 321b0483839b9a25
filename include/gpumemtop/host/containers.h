// The containers that the watched processes are in. A container's names are read once, and its memory is read
// once in each sample.
#pragma once

#include "gpumemtop/base/task_pool.h"
#include "gpumemtop/host/procfs.h"

typedef struct ContainerRecord ContainerRecord;

// Set `pool`, and leave the rest zeroed.
typedef struct {
    TaskPool *pool;
    ARRAY(ContainerRecord *) records;
} ContainerCache;

// Returns the record of the container that `member` is in, which the caller must release. It is NULL if the
// process is in no container, and the next two functions accept that.
ContainerRecord *container_cache_acquire(ContainerCache *cache, ProcId member, int64_t uid);
void container_record_release(ContainerRecord *record);
// The container as it is in this sample. It is valid until the next sample starts.
const Container *container_record_read(ContainerRecord *record);
// Frees the records that have been released by everyone, and marks the figures of the others as out of date.
void container_cache_start_sample(ContainerCache *cache);
// Every record must have been released.
void container_cache_free(ContainerCache *cache);
