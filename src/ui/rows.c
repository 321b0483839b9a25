// Rebuilds the rows of the process table, and keeps the selection on the same process or group.
#include "gpumemtop/ui/rows.h"

#include "gpumemtop/base/text.h"

#include <stdio.h>
#include <string.h>

const Row *rows_selected(const Session *session)
{
    size_t position = session->table_cursor.position;
    if (position >= session->row_list.rows.count)
        return NULL;
    return &session->row_list.rows.items[position];
}

static void remember_selection(Session *session)
{
    Selection *selection = &session->selection;
    const Row *row = rows_selected(session);
    if (!row)
        return;
    // Until the driver has listed its processes, the first row is unlikely to stay first.
    if (!selection->made_by_user && session->snapshot->driver.state == DRIVER_STARTING)
        return;
    selection->row = row_id(row);
}

// Whether the process is folded into this row.
static bool hides(const Row *row, const Process *process)
{
    if (!process || row->folded_count == 0)
        return false;
    return row->heads ? row_includes(row, process) : row->process->pid == process->ppid;
}

// If the selected row has gone, the cursor stays where it is, and selects the row that is now there.
static void move_cursor_to_selection(Session *session)
{
    const RowId *id = &session->selection.row;
    const Process sought = {.pid = id->process.pid, .start_ms = id->process.start_ms};
    const Process *selected = id->is_group ? NULL : snapshot_same_process(session->snapshot, &sought);
    Cursor *cursor = &session->table_cursor;
    for (size_t i = 0; i < session->row_list.rows.count; i++) {
        const Row *row = &session->row_list.rows.items[i];
        if (row_has_id(row, id) || hides(row, selected))
            cursor->position = i;
    }
    rows_fit_window(session, cursor->window, cursor->first_y);
}

void rows_fit_window(Session *session, size_t window, int first_y)
{
    Cursor *cursor = &session->table_cursor;
    bool would_scroll = cursor->position >= window;
    if (would_scroll && !session->selection.made_by_user)
        cursor->position = 0;
    cursor_fit(cursor, session->row_list.rows.count, window, first_y);
    remember_selection(session);
}

void rows_update(Session *session)
{
    if (!session->snapshot)
        row_list_free(&session->row_list);
    if (!session->rows_outdated || !session->snapshot)
        return;
    View view = session->settings.view;
    if (session->show_deltas) {
        view.columns = column_choice_with(&view.columns, column_named("gpu_delta"));
        view.columns = column_choice_with(&view.columns, column_named("rss_delta"));
    }
    row_list_free(&session->row_list);
    session->row_list = view_rows(&view, session->snapshot, session->history, ENDED_ALL, &session->folds);
    session->table = table_lay_out(&session->page, &view, &session->row_list);
    session->table.with_arrows = true;
    session->table.own_uid = session->settings.own_uid;
    session->rows_outdated = false;
    move_cursor_to_selection(session);
}

void rows_select_at_cursor(Session *session)
{
    session->selection.made_by_user = true;
    remember_selection(session);
}

void rows_sort_by(Session *session, const Column *column, bool reverse)
{
    session->settings.view.sort = column;
    session->settings.view.reverse = reverse;
    if (session->selection.made_by_user)
        return;
    session->selection.row = (RowId){0};
    session->table_cursor.position = 0;
}

bool rows_move_selection(Session *session, Input input)
{
    if (!cursor_move(&session->table_cursor, input))
        return false;
    rows_select_at_cursor(session);
    return true;
}
