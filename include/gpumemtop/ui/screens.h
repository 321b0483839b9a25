// The screens, and the pieces that they share.
#pragma once

#include "gpumemtop/ui/session.h"

extern const Screen MAIN_SCREEN, HELP_SCREEN, NOTES_SCREEN, COLUMNS_SCREEN;

// These open their screen if the selection allows it.
void explain_screen_open(Session *session);
void signal_screen_open(Session *session);
// Whether a read is under way, whose progress wants redrawing.
bool explain_screen_is_reading(const Session *session);

void chrome_draw_title(Session *session);
void chrome_draw_last_line(Session *session);
// The age at which the newest sample is overdue.
double chrome_overdue_seconds(const Session *session);
// An empty page like the session's.
Page chrome_scratch_page(const Session *session);
// Shows the window of `content` that the session's detail cursor is on, in the lines left of `height`; frees
// it.
void chrome_draw_window(Session *session, Page *content, size_t height);
// Goes back to the main screen on Esc.
bool chrome_handle_back(Session *session, Input input);
