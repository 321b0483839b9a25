// The user's choice of which columns to show.
#pragma once

#include "gpumemtop/model/columns.h"

// Batch mode shows the default columns up to BATCH_RANK, so that its output does not depend on a width.
enum { BATCH_RANK = 5, LAST_RANK = 10 };

typedef struct {
    bool with_defaults; // if set, `items` are shown in addition to the default columns
    size_t count;
    const Column *items[COLUMN_COUNT];
} ColumnChoice;

bool column_choice_has(const ColumnChoice *choice, const Column *column);
// Adds the column at the end, unless it is there already.
void column_choice_add(ColumnChoice *choice, const Column *column);
// Returns a copy with the column added. If the command was last, it stays last.
ColumnChoice column_choice_with(const ColumnChoice *choice, const Column *column);
// Returns the columns to show, in order. Of the default columns, it includes those up to `max_rank`.
ColumnChoice column_choice_expand(const ColumnChoice *choice, int max_rank);
