// What is kept of a process's mappings from one sample to the next: reserved ranges and pinned memory.
//
// In maps, CUDA's reservations look the same as those that other runtimes make with MAP_NORESERVE. smaps
// tells them apart, but reading it stalls the job. So we read smaps once to learn which ranges are CUDA's.
// After that, and in forked children, the faster maps is enough.
#pragma once

#include "gpumemtop/model/address_space.h"

typedef enum {
    OWNER_UNKNOWN, // only maps has shown the range; it counts as CUDA's until smaps says otherwise
    OWNER_CUDA,
    OWNER_OTHER,
} RangeOwner;

typedef struct {
    uint64_t start, end;
    RangeOwner owner;
} Reservation;

// A zeroed Footprint has not been read.
typedef struct {
    CudaPresence cuda;
    GpuSigns signs;
    uint64_t pinned_bytes;
    ARRAY(Reservation) reservations; // in address order
} Footprint;

Footprint footprint_of(const MappingList *mappings, bool from_smaps);
Footprint footprint_copy(const Footprint *footprint);
// Fills in unknown owners from `known`, which is another footprint of the same process, or of the process
// that it was forked from. If it is neither, this does nothing and returns false.
bool footprint_learn(Footprint *footprint, const Footprint *known);
// Whether the ranges with an unknown owner are large enough to matter to the UVA figure.
bool footprint_needs_smaps(const Footprint *footprint);
Figure footprint_uva(const Footprint *footprint);
Figure footprint_pinned(const Footprint *footprint);
void footprint_free(Footprint *footprint);
