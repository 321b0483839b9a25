// Tells, at a fraction of the cost of reading maps, that a process's footprint still holds. VIRT moves all
// the time in a training job, but nearly always by heap and shared memory, which leave UVA and pinned as they
// are. It needs the PROCMAP_QUERY of Linux 6.11; on older kernels every digest is unknown, and maps is read.
#pragma once

#include "gpumemtop/host/procfs.h"
#include "gpumemtop/model/footprint.h"

typedef struct {
    bool known;
    uint64_t other_bytes;  // VIRT that is neither data nor shared: reservations, and code
    uint64_t gpu_mappings; // a hash of the shared mappings of devices and of anonymous memory
} MapDigest;

// Whether `footprint`, read just after `digest` was taken, still holds. If not, it renews `digest`.
// `maps` is the open file; like a read of it, this can block.
bool map_query_unchanged(ProcId id, int maps, const Footprint *footprint, MapDigest *digest);
