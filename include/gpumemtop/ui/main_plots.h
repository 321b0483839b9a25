// The plots under the process table: the used memory of each GPU and of the host.
#pragma once

#include "gpumemtop/ui/session.h"

// The session must have a snapshot.
void main_plots_draw(Session *session, size_t height);
