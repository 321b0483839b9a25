// The rows of the process table, and which of them is selected.
#pragma once

#include "gpumemtop/ui/session.h"

// Makes the rows and lays out the table again, if the snapshot, the settings or the width have changed.
void rows_update(Session *session);
// Tells the table's cursor how many lines it has, and where they start.
void rows_fit_window(Session *session, size_t window, int first_y);
// NULL if the table is empty.
const Row *rows_selected(const Session *session);
// Makes the row under the cursor the user's choice, which the selection follows from then on.
void rows_select_at_cursor(Session *session);
// Sorts the table. Unless the user has chosen a row, the new first row is selected.
void rows_sort_by(Session *session, const Column *column, bool reverse);
// Moves the selection. Returns false if the input is neither a movement key nor a click on a row.
bool rows_move_selection(Session *session, Input input);
