// The lines of a log, read once from first to last, with no temporary file.
#pragma once

#include "gpumemtop/log/log_reader.h"

typedef struct {
    size_t file, number; // the line's number in its file, counted from 0
    LogLine line;
    BriefList *briefs; // if this is set, it stands for several samples, and the line is blank
} LogEntry;

// Open `reader` in a zeroed one.
typedef struct {
    LogReader reader;
    bool takes_briefs; // in the place of the lines, where a digest has them
    LogPiece rest;     // the lines that have not been taken yet
    Buffer unpacked;
} LogLines;

// Reads the next line as log_read_line does. The caller releases what the entry holds. Before it returns
// READER_NEEDS_FILLING, it waits for more of the log and reads that, so the caller need only call it again.
ReaderState log_lines_next(LogLines *lines, LogEntry *entry, Buffer *json);
void log_lines_free(LogLines *lines);
// What is wrong with a frame that does not hold what its digest says.
LogLine log_line_of_bad_frame(void);
