// The last line of the screen.
#pragma once

#include "gpumemtop/ui/session.h"

void footer_draw(Session *session);
