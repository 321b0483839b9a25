// Checks whether a process's footprint is still right, at a fraction of the cost of reading maps again.
//
// The VIRT of a training job changes all the time, but nearly always because of its heap and its shared
// memory, which leave UVA and pinned memory as they are. The check needs the PROCMAP_QUERY ioctl of
// Linux 6.11. On older kernels it always says that the footprint may have changed.
#pragma once

#include "gpumemtop/host/procfs.h"
#include "gpumemtop/model/footprint.h"

// Two numbers that change when UVA or pinned memory does.
typedef struct {
    bool known;
    uint64_t reserved_and_code_bytes; // VIRT that is neither private data nor shared
    uint64_t device_mappings_hash;    // of the shared mappings of devices and of anonymous memory
} MapFingerprint;

// `footprint` must have been read just after `fingerprint` was taken. Returns true if it is still right;
// otherwise takes a new fingerprint. `maps_fd` is the open maps file. Like a read of that file, this can
// block.
bool map_query_unchanged(ProcId id, int maps_fd, const Footprint *footprint, MapFingerprint *fingerprint);
