// Fills the plots after a jump in a log. Reading HISTORY_SAMPLES of a large machine takes seconds, so it
// builds their history a little at a time, between the user's commands, and posts it when it is whole.
#pragma once

#include "gpumemtop/log/log_file.h"
#include "gpumemtop/source/mailbox.h"

// A zeroed one is idle.
typedef struct {
    bool is_busy;
    int32_t watched_pid; // see ReplayCommand
    HostLabel host;
    size_t first_posted_line, target_line;
    // First it searches backwards for where to start, and has no history. Then it reads from there.
    size_t searched_to, found_count;
    History *history;
    size_t next_line;
} PlotFiller;

// Call it after a jump to `target_line`, for which the samples from `first_posted_line` on were posted. It
// fills only the plots of this host.
void plot_filler_start(PlotFiller *filler, const HostLabel *host, size_t first_posted_line,
                       size_t target_line);
// Works for a moment. `end` is the line after the last sample that was posted; it may move forwards
// meanwhile.
void plot_filler_advance(PlotFiller *filler, LogFile *log, size_t end, Mailbox *mailbox);
void plot_filler_stop(PlotFiller *filler);
