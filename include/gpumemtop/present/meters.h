// Draws the meters: the bars and figures of the GPUs, their MIG instances and the host.
#pragma once

#include "gpumemtop/model/filter.h"
#include "gpumemtop/present/page.h"

typedef struct {
    const Filter *filter;
    const Process *selected; // its share of each bar is highlighted; may be NULL
    size_t max_lines;        // the meters shrink to fit
    size_t screenful;        // which to show, if even the smallest meters do not all fit; it wraps around
} MeterOptions;

void meters_draw(Page *page, const Snapshot *snapshot, const MeterOptions *options);
