// Draws the meters: the bars and figures of the GPUs, their MIG instances and the host.
#pragma once

#include "gpumemtop/model/filter.h"
#include "gpumemtop/model/view.h"
#include "gpumemtop/present/page.h"

typedef struct {
    const Filter *filter;
    const Row *selected; // its share of each bar is highlighted; may be NULL
    size_t usual_lines;  // the meters shrink to fit these
    size_t max_lines;    // unless these are enough for each meter to keep a line of its own
    size_t screenful;    // which to show, if even the smallest meters do not all fit; it wraps around
} MeterOptions;

void meters_draw(Page *page, const Snapshot *snapshot, const MeterOptions *options);
