// The lines of a log, read once from first to last, with no temporary file.
#pragma once

#include "gpumemtop/log/log_reader.h"

// Open `reader` in a zeroed one.
typedef struct {
    LogReader reader;
    bool takes_briefs; // in the place of the lines, where a digest has them
    LogPiece rest;     // the lines that have not been taken yet
    Buffer unpacked;
    BriefList *briefs; // of the frame that `rest` is the end of, or NULL
} LogLines;

// Gives a piece of one line: its text, its brief, or a problem. That is valid until the next call. Before it
// returns READER_NEEDS_FILLING, it waits for more of the log and reads that, so just call it again.
ReaderState log_lines_next(LogLines *lines, LogPiece *line);
void log_lines_free(LogLines *lines);

// Reads such a piece as log_read_line does. A brief gives a blank line.
LogLine log_line_of_piece(const LogPiece *line, Buffer *json);
// What is wrong with a frame that does not hold what its digest says.
LogLine log_line_of_bad_frame(void);
