// A log that can be read by line number. Only the lines' offsets are kept in memory; a pipe is copied to a
// temporary file as it comes.
#pragma once

#include "gpumemtop/base/alloc.h"
#include "gpumemtop/log/log_read.h"

typedef struct {
    int input, storage; // the same descriptor for a regular file
    bool is_stream;
    bool at_end; // of what there is now; a file may grow later
    uint64_t stored_bytes;
    ARRAY(uint64_t) line_ends; // each just past a newline
    size_t first_line;         // a stream that runs for long lets go of those before it
    uint64_t first_offset;
    Buffer line;
} LogFile;

// These two return 0 or an errno value.
int log_file_open(LogFile *log, int input);
// Indexes the next megabyte, or what a stream has ready; that blocks if it has nothing.
int log_file_advance(LogFile *log);

// The number of the line after the last, counting from 0. At the end, an unfinished line counts too.
size_t log_file_end(const LogFile *log);
uint64_t log_file_line_bytes(const LogFile *log, size_t number);
LogLine log_file_read(LogFile *log, size_t number, Buffer *json);
uint64_t log_file_peak(LogFile *log, size_t number);
// Lets go of a stream's lines before `number`.
void log_file_forget(LogFile *log, size_t number);
void log_file_close(LogFile *log);
