// Remembers the rows that the user has folded or opened.
#include "gpumemtop/model/folds.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/model/view.h"

#include <stdio.h>
#include <string.h>

RowId row_id(const Row *row)
{
    RowId id = {.is_group = row->heads != NULL, .process = process_key(row->process)};
    if (id.is_group)
        snprintf(id.group_name, sizeof id.group_name, "%s", text_or(row->heads->name, ""));
    return id;
}

bool row_has_id(const Row *row, const RowId *id)
{
    bool is_group = row->heads != NULL;
    if (is_group != id->is_group)
        return false;
    if (is_group)
        return strncmp(text_or(row->heads->name, ""), id->group_name, sizeof id->group_name - 1) == 0;
    return process_key_compare(process_key(row->process), id->process) == 0;
}

static FoldChoice *find_choice(const Folds *folds, const Row *row)
{
    FOR_EACH (choice, folds->choices)
        if (row_has_id(row, &choice->row))
            return choice;
    return NULL;
}

Fold folds_of_row(const Folds *folds, const Row *row)
{
    const FoldChoice *choice = find_choice(folds, row);
    if (choice)
        return choice->fold;
    if (folds->all_open)
        return FOLD_NOTHING;
    if (row->heads)
        return folds->groups_folded ? FOLD_EVERYTHING : FOLD_NOTHING;
    return FOLD_WORKERS;
}

void folds_choose(Folds *folds, const Row *row, Fold fold)
{
    FoldChoice *choice = find_choice(folds, row);
    if (!choice)
        choice = ARRAY_PUSH(folds->choices);
    *choice = (FoldChoice){row_id(row), fold};
}

void folds_reset(Folds *folds)
{
    ARRAY_FREE(folds->choices);
    *folds = (Folds){0};
}
