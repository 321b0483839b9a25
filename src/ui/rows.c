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

// If the selected row has gone, the cursor stays where it is, and selects the row that is now there.
static void move_cursor_to_selection(Session *session)
{
    Cursor *cursor = &session->table_cursor;
    size_t count = session->row_list.rows.count;
    for (size_t i = 0; i < count; i++)
        if (row_has_id(&session->row_list.rows.items[i], &session->selection.row))
            cursor->position = i;
    bool would_scroll = cursor->position >= cursor->window;
    if (would_scroll && !session->selection.made_by_user)
        cursor->position = 0;
    cursor_fit(cursor, count, cursor->window, cursor->first_y);
    remember_selection(session);
}

void rows_update(Session *session)
{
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

bool rows_move_selection(Session *session, Input input)
{
    if (!cursor_move(&session->table_cursor, input))
        return false;
    rows_select_at_cursor(session);
    return true;
}
