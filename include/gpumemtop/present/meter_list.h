// The meters of a snapshot, before they are laid out. A meter is a label, a bar and the figures beside it.
#pragma once

#include "gpumemtop/model/filter.h"
#include "gpumemtop/present/bar.h"

typedef struct {
    const char *label, *short_label;
    const char *message;   // if set, it is shown in place of the bar; only a GPU has one
    const char *free_word; // what its free memory is called
    Figure total, used, free;
    Bar bar;
    const Gpu *gpu; // NULL unless it is the meter of a whole GPU
} Meter;

typedef struct {
    Arena arena;
    SPAN(Meter) meters;
    size_t gpu_count; // the meters of GPUs and MIG instances, which come before the host's
} MeterList;

// `selected` may be NULL. The caller frees the arena.
MeterList meter_list_of(const Snapshot *snapshot, const Filter *filter, const Process *selected);
