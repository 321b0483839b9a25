// Reads the files of a log one after another, and leaves out what lies outside a period.
#pragma once

#include "gpumemtop/log/log_input.h"
#include "gpumemtop/log/log_set.h"
#include "gpumemtop/log/skipped_lines.h"

typedef struct {
    const LogSet *set;
    size_t file; // the one that is being read; it stays at the last
    LogInput input;
    int error;           // of the last read
    bool has_given_up;   // on that file
    LogPiece rest;       // of a piece that is only partly in the period
    Buffer unpacked;     // its text, if it was a frame
    bool was_in_period;  // the last sample was; the lines after it go with it
    Period recorded;     // of all the samples so far, wanted or not
    uint64_t bytes_read; // of the files before this one
    Buffer failure;      // the message that goes with READER_FAILED
} LogReader;

typedef enum {
    READER_HAS_PIECE,
    READER_NEEDS_FILLING,
    READER_AT_END, // though the last file may still grow
    READER_FAILED, // it can go on with the next file
} ReaderState;

// The set must outlive the reader. It may be added to.
void log_reader_open(LogReader *reader, const LogSet *set);
// The same, for the files of one track. Most sets have only track 0.
void log_reader_open_track(LogReader *reader, const LogSet *set, size_t track);
ReaderState log_reader_next(LogReader *reader, LogPiece *piece);
// Reads once from `log_reader_fd`, which blocks if that is a pipe with nothing ready.
void log_reader_fill(LogReader *reader);
// Passes over a piece, or reads more, for whoever wants only `recorded`. Returns false at the end.
bool log_reader_skip(LogReader *reader);
int log_reader_fd(const LogReader *reader);
// Returns false if there is none.
bool log_reader_next_file(LogReader *reader);
// Starts the current file again.
void log_reader_rewind(LogReader *reader);
// How many bytes have been read, and how many of those have been used.
uint64_t log_reader_position(const LogReader *reader);
uint64_t log_reader_bytes_taken(const LogReader *reader);
// From 0 to 1; NAN if the log has a pipe.
double log_reader_progress(const LogReader *reader);
void log_reader_free(LogReader *reader);

// These two read a regular file, and give NO_ID or NO_TIME if it has no sample.
int64_t log_first_time(int fd);
Period log_recorded_period(int fd);
// Appends why reading has come to the end without a sample. `skipped` is what it gave instead.
void log_describe_lack(const LogSet *set, Period recorded, const SkippedLines *skipped, Buffer *message);
