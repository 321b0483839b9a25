// Groups rows by job, user or container, each group under a heading with its totals.
#pragma once

#include "gpumemtop/model/row_tree.h"

// Puts the headings under `root`, and the nodes under the headings, all in the view's order.
// It reorders `nodes`.
void row_groups_attach(Arena *arena, const View *view, Nesting nesting, RowNode *root, RowNodeList nodes);
