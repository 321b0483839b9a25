// The user's choice of which columns to show.
#pragma once

#include "gpumemtop/model/columns.h"

typedef enum { DEFAULTS_NONE, DEFAULTS_OF_FIRST_RANK, DEFAULTS_OF_TEXT, DEFAULTS_OF_CSV } DefaultColumns;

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
// Returns the columns to show, in order. `defaults` are included if the choice is `with_defaults`.
ColumnChoice column_choice_expand(const ColumnChoice *choice, DefaultColumns defaults);
