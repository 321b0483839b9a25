// The containers that watched processes are in, each named once and measured once a sample.
#pragma once

#include "gpumemtop/collect/procfs.h"

typedef struct ContainerRecord ContainerRecord;

// A zeroed cache is empty.
typedef struct {
    ARRAY(ContainerRecord *) records;
} ContainerCache;

// NULL if the process is in no container. The other functions accept that.
ContainerRecord *container_cache_acquire(ContainerCache *cache, ProcId member, int64_t uid);
void container_record_release(ContainerRecord *record);
// The container as it is now, in the snapshot's arena.
const Container *container_record_read(ContainerRecord *record, Snapshot *snapshot);
// Ends a sample: frees what nobody holds, and makes the next read a fresh one.
void container_cache_sweep(ContainerCache *cache);
