// A position in a log. Moving it posts the sample there to the screen. One thread uses it.
// Lines are counted from 0 here.
#pragma once

#include "gpumemtop/log/log_file.h"
#include "gpumemtop/source/mailbox.h"
#include "gpumemtop/source/replay_control.h"

typedef struct {
    LogFile log;
    char *name; // of the log, for messages
    Mailbox *mailbox;
    size_t next_line;              // the line after the sample on the screen; 0 before the first sample
    size_t searched_to;            // the lines from `next_line` up to this one are known to hold no sample
    double recorded_delay_seconds; // of the sample on the screen
    ReplayProblem problem;
} Playhead;

// Takes over `log_fd`. Returns 0 or an errno value; call playhead_close in either case.
int playhead_open(Playhead *playhead, int log_fd, const char *name, Mailbox *mailbox);
void playhead_close(Playhead *playhead);

static inline bool playhead_has_started(const Playhead *playhead)
{
    return playhead->next_line > 0;
}

// Reads some more of the log, to find where its lines are.
void playhead_index_more(Playhead *playhead);
// Posts the sample after the one on the screen. Returns false if there is none yet.
bool playhead_show_next(Playhead *playhead);
// Posts the sample at this line, after the earlier samples that the plots need. If the line holds no sample,
// it takes the nearest one, looking in the given direction first.
void playhead_seek(Playhead *playhead, size_t line, bool backwards);
// For a log that has ended without any sample: says why, as a fatal problem.
void playhead_report_no_samples(Playhead *playhead);

// The line of the sample in which the GPUs together had the most memory in use.
size_t playhead_find_peak(Playhead *playhead);
// The first line at or after a calendar time.
size_t playhead_find_time(Playhead *playhead, int64_t time_ms);
// The same. But if that time is outside the log, and the same time a day earlier or later is inside, it finds
// that one.
size_t playhead_find_time_of_day(Playhead *playhead, int64_t time_ms);
