// The table of keys. Dispatch, the help screen and --list-keys all derive from it.
#pragma once

#include "gpumemtop/ui/session.h"

void keys_handle(Session *session, Input input);
void keys_draw_help(Page *page, bool replay);
// Sorts by a column, or reverses the order if that is the sort column already.
void keys_sort_by(Session *session, const Column *column);
