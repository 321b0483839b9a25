// The live view, as the commands use it.
#pragma once

#include "gpumemtop/source/source.h"

typedef struct {
    View view;
    HostNames hosts;      // none, for this machine or a log
    double delay_seconds; // in a replay, 0 keeps the recorded pace
    int64_t own_uid;      // the user whose rows stand out, or NO_ID
    bool readonly, no_mouse, no_color, no_plots, ascii;
} Settings;

// Returns whether the settings were saved. Says in `message` where they were saved, or why they were not.
typedef bool (*SaveSettings)(const Settings *settings, void *context, Buffer *message);

// Takes over the terminal. Returns NULL, or why it can't.
const char *ui_open(const Settings *settings);
// Gives the terminal back, for a caller that does not get as far as ui_run.
void ui_close(void);
// Shows the source until the user quits, and gives the terminal back. Returns the signal that ended it, or 0.
// `save` may be NULL for a replay.
int ui_run(Source *source, const Settings *settings, SaveSettings save, void *save_context);

// Appends a line for each key: its name, a tab, and what it does.
void ui_list_keys(Buffer *out);
