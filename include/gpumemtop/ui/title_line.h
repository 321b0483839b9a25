// The first line of the screen: the host, the time of the sample, and whether samples are coming.
#pragma once

#include "gpumemtop/ui/session.h"

enum { MIN_HEIGHT_FOR_TITLE = 5 };

void title_line_draw(Session *session);
// How long after a sample the line starts to warn that no new one has come. INFINITY if none is expected.
double title_line_overdue_seconds(const Session *session);
