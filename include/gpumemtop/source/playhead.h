// A position in a log. Moving it posts the sample there to the screen. One thread uses it.
// Lines are counted from 0 here.
#pragma once

#include "gpumemtop/log/skipped_lines.h"
#include "gpumemtop/source/log_survey.h"
#include "gpumemtop/source/plot_filler.h"
#include "gpumemtop/source/replay_control.h"

typedef struct {
    LogFile log;
    Mailbox *mailbox;
    uint64_t most_stream_bytes; // how much of a pipe is kept, so that the user can go back in it
    bool has_started;           // it has posted a sample
    LogStamp shown;             // of the sample on the screen
    HostLabel open_host;        // the one of several that the user looks at; empty in the overview
    size_t next_line;   // the line after that sample; 0 if it is from before a rotation, or there is none
    size_t searched_to; // the lines from `next_line` up to this one are known to hold no sample
    SkippedLines before_start; // the damage before the first sample
    PlotFiller filler;
    LogSurvey survey;
    ReplayProblem problem;
} Playhead;

// As log_file_open; call playhead_close in either case.
bool playhead_open(Playhead *playhead, LogSet *set, Mailbox *mailbox, Buffer *problem);
void playhead_close(Playhead *playhead);

// Has the screen show a message.
void playhead_say(Playhead *playhead, const char *text);

// Whether the screen shows several hosts at once.
bool playhead_is_in_overview(const Playhead *playhead);
// The host that steps, searches and plots are about: the open one, or else that of the sample on the screen.
const HostLabel *playhead_host(const Playhead *playhead);
// An empty name goes back to the overview.
void playhead_open_host(Playhead *playhead, const char *hostname);

// If the file has been truncated or overwritten, goes to its start.
void playhead_follow_rewrite(Playhead *playhead);
// If another file has taken its name, goes on with that, and returns true. Call this only when the
// last sample has been shown.
bool playhead_follow_name(Playhead *playhead);
// Reads some more of the log, to find where its lines are.
void playhead_index_more(Playhead *playhead);
// Posts the sample after the one on the screen. Returns false if there is none yet.
bool playhead_show_next(Playhead *playhead);
// Posts the sample at this line, after as many of the earlier samples as can be read at once. The filler
// supplies the rest. If the line holds no sample, it takes the nearest one, looking in the given direction
// first.
void playhead_seek(Playhead *playhead, size_t line, bool backwards);
// For a log that has ended without any sample: says why, as a fatal problem.
void playhead_report_no_samples(Playhead *playhead);
