// The live view.
#pragma once

#include "gpumemtop/source/source.h"

typedef struct {
    View view;
    double delay_seconds; // in a replay, 0 keeps the recorded pace
    bool readonly, no_mouse, no_color, no_plots, ascii;
} Settings;

// Says in `message` where they were saved, or why not.
typedef bool (*SaveSettings)(const Settings *settings, void *context, Buffer *message);

// Takes over the terminal. Returns NULL, or why it can't.
const char *ui_open(const Settings *settings);
void ui_close(void);
// Runs until the user quits, and gives the terminal back. Returns the signal that ended it, or 0.
int ui_run(Source *source, const Settings *settings, SaveSettings save, void *save_context);

// The keys and what they do, one a line, with a tab between.
void ui_list_keys(Buffer *out);
