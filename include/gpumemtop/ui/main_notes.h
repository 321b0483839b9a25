// The notes under the bars of the main screen.
#pragma once

#include "gpumemtop/ui/session.h"

// Draws as many whole notes as fit, and says how many more there are. The session must have a snapshot.
void main_notes_draw(Session *session, size_t max_lines);
