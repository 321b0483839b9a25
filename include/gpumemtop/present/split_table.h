// The lists of a split, for `run`, `explain` and the live view.
#pragma once

#include "gpumemtop/model/gpu_split.h"
#include "gpumemtop/present/page.h"

// With `all_sites`, no list is cut short.
// The parts down to their sites, then managed and pinned memory, and what is not counted.
void split_draw_table(Page *page, const GpuSplit *split, bool all_sites);
// Rows of owners, each with its sites.
void split_draw_holdings(Page *page, const Holdings *holdings, bool all_sites);
// A line for each site that is growing.
void split_draw_growth(Page *page, const GpuSplit *split);
void split_draw_failures(Page *page, const GpuSplit *split, bool all);
