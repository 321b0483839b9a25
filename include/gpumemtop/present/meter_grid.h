// The meters as a grid of small bars, for when a line for each is too much.
#pragma once

#include "gpumemtop/present/meter_list.h"

// If they do not all fit, `screenful` says which to show. It wraps around.
void meter_grid_draw(Page *page, const MeterList *list, size_t max_lines, size_t screenful);
