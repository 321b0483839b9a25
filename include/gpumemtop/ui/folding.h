// Folds and opens the rows of the process table.
#pragma once

#include "gpumemtop/ui/session.h"

// These three act on the selected row. If it has no rows under it, the first folds the row that it is under.
void folding_fold_selected(Session *session);
void folding_open_selected(Session *session);
void folding_toggle_selected(Session *session);
// Opens every row. If all are open, folds the workers and the groups.
void folding_toggle_all(Session *session);
// Folds the groups if the table would not fit in `lines`, unless the user has chosen what to fold.
void folding_fit_groups(Session *session, size_t lines);
