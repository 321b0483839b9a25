// What is kept of a process's mappings between samples. Only smaps tells CUDA's reservations from those made
// with MAP_NORESERVE, and smaps stalls the job; so its verdicts are carried over to later reads of maps.
#pragma once

#include "gpumemtop/model/address_space.h"

typedef enum { RANGE_UNCLASSED, RANGE_CUDA, RANGE_OTHER } RangeClass;

typedef struct {
    uint64_t start, end;
    RangeClass class;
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
// Classes what it can from an earlier footprint of the process, or from that of the process it forked from.
// Returns false, and does nothing, if `known` is neither.
bool footprint_learn(Footprint *footprint, const Footprint *known);
// Enough is unclassed to matter to the figure.
bool footprint_needs_smaps(const Footprint *footprint);
Figure footprint_uva(const Footprint *footprint);
Figure footprint_pinned(const Footprint *footprint);
void footprint_free(Footprint *footprint);
