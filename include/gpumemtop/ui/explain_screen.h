// The screen that explains one process's memory, with plots of its history.
#pragma once

#include "gpumemtop/source/source.h"
#include "gpumemtop/ui/screen.h"

// The screen's part of the session.
typedef struct {
    const Snapshot *snapshot; // the last one that had the process; it keeps `process` valid
    const Process *process;
    bool is_missing;          // the sample on the screen does not have the process
    ExplainStatus status;     // of the newest read of its memory map
    Explanation *explanation; // from the newest read that succeeded; NULL before that
    Origin *origin;           // likewise
    LiveTrace *trace;         // NULL unless it runs under `run --trace`
    bool part_is_open[PART_COUNT];
    size_t part_line[PART_COUNT]; // where each part starts in the list as last drawn; SIZE_MAX if left out
} ExplainState;

// Opens the screen if the selected row is a process.
void explain_screen_open(Session *session);
// Whether the screen is open and shows the progress of a read.
bool explain_screen_is_reading(const Session *session);
// Leaves the state zeroed.
void explain_state_free(ExplainState *state);
