// Reads the logs of several hosts as one, in the order of time. The files of each host form a *track*, and
// the tracks are read side by side.
#pragma once

#include "gpumemtop/log/log_lines.h"

// Gives each file of a sorted set its track. There is only one, unless files of different hosts cover the
// same time. With a pipe there is only one too, because we can't look ahead in that.
void log_merge_assign_tracks(LogSet *set);

typedef struct {
    LogLines lines;
    LogPiece next; // the line that waits for its turn
    bool has_next, has_ended;
} MergeTrack;

typedef struct {
    const LogSet *set;
    ARRAY(MergeTrack) tracks;
    const char *failure; // the message that goes with READER_FAILED
} LogMerge;

// The set must outlive it. For `takes_briefs`, see LogLines.
void log_merge_open(LogMerge *merge, const LogSet *set, bool takes_briefs);
// As log_lines_next. With several tracks, a line that has a time has it as its period.
ReaderState log_merge_next(LogMerge *merge, LogPiece *line);
// These three are those of a LogReader, for all tracks together.
Period log_merge_recorded(const LogMerge *merge);
uint64_t log_merge_position(const LogMerge *merge);
double log_merge_progress(const LogMerge *merge);
void log_merge_free(LogMerge *merge);
