// The bars of the GPUs, their MIG instances and the host. They shrink to fit the lines that they are given.
#pragma once

#include "gpumemtop/model/filter.h"
#include "gpumemtop/present/page.h"

typedef struct {
    const Filter *filter;
    const Process *selected; // its share is lit; may be NULL
    size_t max_lines;
    size_t screenful; // which to show, if even the smallest bars do not all fit; it wraps around
} MeterOptions;

void meters_draw(Page *page, const Snapshot *snapshot, const MeterOptions *options);
