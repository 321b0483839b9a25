// Turns keys and clicks into choices of what to fold.
#include "gpumemtop/ui/folding.h"

#include "gpumemtop/ui/rows.h"

static void choose_for_selected(Session *session, Fold fold)
{
    const Row *row = rows_selected(session);
    if (!row || !row->has_children)
        return;
    folds_choose(&session->folds, row, fold);
    rows_select_at_cursor(session);
    session->rows_outdated = true;
}

static void select_parent(Session *session)
{
    const Row *rows = session->row_list.rows.items;
    size_t *position = &session->table_cursor.position;
    uint8_t depth = rows[*position].depth;
    while (depth > 0 && *position > 0 && rows[*position].depth >= depth)
        --*position;
}

static bool has_shown_children(const Session *session)
{
    const RowList *list = &session->row_list;
    size_t position = session->table_cursor.position;
    return position + 1 < list->rows.count &&
           list->rows.items[position + 1].depth > list->rows.items[position].depth;
}

void folding_fold_selected(Session *session)
{
    if (!rows_selected(session))
        return;
    if (!has_shown_children(session))
        select_parent(session);
    choose_for_selected(session, FOLD_EVERYTHING);
}

void folding_open_selected(Session *session)
{
    choose_for_selected(session, FOLD_NOTHING);
}

void folding_toggle_selected(Session *session)
{
    const Row *row = rows_selected(session);
    if (row)
        choose_for_selected(session, row->folded_count > 0 ? FOLD_NOTHING : FOLD_EVERYTHING);
}

void folding_toggle_all(Session *session)
{
    bool any_is_folded = false;
    FOR_EACH (row, session->row_list.rows)
        if (row->folded_count > 0)
            any_is_folded = true;
    // With nothing to fold yet, the key still switches what happens to the rows that come later.
    bool has_groups = session->settings.view.group_by != GROUP_NONE;
    bool opens =
        any_is_folded || (!session->folds.all_open && session->folds.choices.count == 0 && !has_groups);
    folds_reset(&session->folds);
    session->folds.all_open = opens;
    session->folds.groups_folded = !opens;
    session->rows_outdated = true;
}

void folding_fit_groups(Session *session, size_t lines)
{
    Folds *folds = &session->folds;
    bool is_decided = folds->all_open || folds->groups_folded || folds->choices.count > 0;
    if (is_decided || session->settings.view.group_by == GROUP_NONE || session->row_list.rows.count <= lines)
        return;
    folds->groups_folded = true;
    session->rows_outdated = true;
    rows_update(session);
}
