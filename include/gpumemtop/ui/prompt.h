// Questions that are answered by typing on the last line.
#pragma once

#include "gpumemtop/ui/session.h"

extern const Prompt FILTER_PROMPT, USER_PROMPT, GPU_PROMPT, DELAY_PROMPT, TIME_PROMPT;

void prompt_open(Session *session, const Prompt *prompt);
void prompt_handle(Session *session, Input input);
void prompt_draw(Session *session);
