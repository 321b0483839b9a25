// A log that can be read by line number, counting from 0. Only the lines' offsets are kept in memory. A
// stream, such as a pipe, is copied to a temporary file as it arrives.
#pragma once

#include "gpumemtop/base/alloc.h"
#include "gpumemtop/log/log_read.h"

typedef struct {
    int input;
    int storage; // where lines are read from: the input itself, or the temporary file of a stream
    bool is_stream;
    bool at_end;               // all has been indexed, though a file may still grow
    uint64_t stored_bytes;     // how much has been indexed
    size_t first_line;         // the lines before this one have been forgotten
    uint64_t first_offset;     // where that line starts
    ARRAY(uint64_t) line_ends; // from that line on, the offset just past each line's newline
    Buffer line;               // the one that was read last
} LogFile;

// These two return 0 or an errno value.
int log_file_open(LogFile *log, int input);
// Indexes the next megabyte of a file, or what a stream has ready. It blocks if a stream has nothing ready.
int log_file_advance(LogFile *log);

// One more than the number of the last line. A last line without a newline counts only once `at_end` is set.
size_t log_file_end(const LogFile *log);
uint64_t log_file_line_bytes(const LogFile *log, size_t number);
// See log_read_line and log_line_peak.
LogLine log_file_read(LogFile *log, size_t number, Buffer *json);
uint64_t log_file_peak(LogFile *log, size_t number);
// Frees the space of a stream's lines before `number`. For a file, it does nothing.
void log_file_forget(LogFile *log, size_t number);
void log_file_close(LogFile *log);
