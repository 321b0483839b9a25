// The questions that the live view asks in a prompt.
#pragma once

#include "gpumemtop/ui/prompt.h"

extern const Prompt FILTER_PROMPT, USER_PROMPT, GPU_PROMPT, DELAY_PROMPT, TIME_PROMPT;
