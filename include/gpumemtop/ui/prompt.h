// A question that the user answers by typing in the footer.
#pragma once

#include "gpumemtop/ui/screen.h"

typedef struct {
    const char *label;
    // Acts on the answer. Returns NULL, or what is wrong with it.
    const char *(*apply)(Session *session, const char *text);
    bool applies_as_typed; // after every key, and not only after Enter
} Prompt;

void prompt_open(Session *session, const Prompt *prompt, const char *initial_text);
// These two need an open prompt.
void prompt_handle(Session *session, Input input);
void prompt_draw(Session *session);
