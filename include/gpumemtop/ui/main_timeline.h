// The timeline at the foot of a replay's main screen, under the events of the sample that is shown.
#pragma once

#include "gpumemtop/ui/session.h"

// The lines that it adds to a screen of this height. The caller frees the page.
Page main_timeline_page(Session *session, size_t height);
// Returns false unless the input is a click on the timeline.
bool main_timeline_handle(Session *session, Input input);
