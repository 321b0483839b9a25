// The screen that asks whether to send a signal, and sends it.
#pragma once

#include "gpumemtop/ui/screen.h"
#include "gpumemtop/ui/signal_targets.h"
#include "gpumemtop/ui/tags.h"

// The screen's part of the session. The targets are fixed when the question is asked, so that the signal goes
// to the processes that the user has seen, whatever later samples bring.
typedef struct {
    const Snapshot *snapshot;   // it keeps the targets valid
    Targets chosen, whole_jobs; // the user switches between these
    bool to_whole_jobs;
    size_t choice; // which of the offered signals
} SignalQuestion;

// Opens the screen, or says why there is nothing to signal.
void signal_screen_open(Session *session);
// Leaves the question zeroed.
void signal_question_free(SignalQuestion *question);
