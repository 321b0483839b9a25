// Which rows of the live view are folded, so that the rows under them are hidden.
#pragma once

#include "gpumemtop/model/columns.h"
#include "gpumemtop/model/filter.h"

// A row, in a form that can be found again when the rows change.
typedef struct {
    bool is_group;
    char group_name[MAX_FILTER_BYTES]; // a longer name is cut
    ProcessKey process;
} RowId;

RowId row_id(const Row *row);
bool row_has_id(const Row *row, const RowId *id);

typedef enum { FOLD_NOTHING, FOLD_WORKERS, FOLD_EVERYTHING } Fold;

typedef struct {
    RowId row;
    Fold fold;
} FoldChoice;

// With zeroed Folds, workers are folded and groups are open.
typedef struct {
    bool all_open, groups_folded;
    ARRAY(FoldChoice) choices; // the user's, for single rows; they come before the two above
} Folds;

Fold folds_of_row(const Folds *folds, const Row *row);
void folds_choose(Folds *folds, const Row *row, Fold fold);
// Forgets all choices, and leaves the folds zeroed.
void folds_reset(Folds *folds);
