// A GPU in a few cells, for the overview of several hosts.
#pragma once

#include "gpumemtop/model/filter.h"
#include "gpumemtop/present/page.h"

// Under a filter of processes, the GPUs that those are on stand out.
void small_bar_draw(Page *page, const Snapshot *snapshot, const Gpu *gpu, const Filter *filter, int width);
