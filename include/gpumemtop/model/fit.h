// Where a job of a given size would fit.
#pragma once

#include "gpumemtop/model/filter.h"

// A whole GPU, or one of its MIG instances.
typedef struct {
    const Gpu *gpu;
    int32_t instance;
    const char *uuid;
    uint64_t free_bytes;
} Place;

typedef ARRAY(Place) PlaceList;

// The places with known free memory that the filter and CUDA_VISIBLE_DEVICES allow, most free first.
// `visible_devices` is the variable's value, or NULL when it is not set.
PlaceList fit_places(const Snapshot *snapshot, const Filter *filter, const char *visible_devices);

// CUDA numbers unlike GPUs fastest first, so an index in the variable may not mean nvidia-smi's.
bool fit_indices_are_ambiguous(const Snapshot *snapshot, const char *visible_devices,
                               const char *device_order);
