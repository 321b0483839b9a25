// The meters as a table: a line of headings, and a line for each.
#pragma once

#include "gpumemtop/present/meter_list.h"

bool meter_table_fits(const Page *page, const MeterList *list, size_t max_lines);
// The legend is one more line, under the GPUs.
void meter_table_draw(Page *page, const MeterList *list, bool with_legend);
