// A log that can be read by line number, counting from 0 through all of its files. It follows the last file
// as that grows, is truncated or is replaced, unless it has to merge several tracks.
#pragma once

#include "gpumemtop/base/file_identity.h"
#include "gpumemtop/log/log_blocks.h"
#include "gpumemtop/log/log_merge.h"

typedef struct {
    LogSet set;
    LogReader reader;
    LogMerge merge; // it has no tracks, or else it is read in the place of `reader`
    LogBlocks blocks;
    bool is_stream;            // the last of its files is a pipe
    bool storage_has_failed;   // the temporary file has, so no more can be read
    bool at_end;               // all has been indexed, though a file may still grow
    bool ends_unfinished;      // the last line is indexed again when the file grows
    bool last_line_may_change; // it is unfinished, and not yet a whole sample
    FilePath path;             // of the last file, if it is known
    Buffer first_bytes;        // of that file, as they were indexed
} LogFile;

// These two return false, and append the cause to `problem`, after a failure.
// It takes over the set; call log_file_close in either case. The log must not be moved.
bool log_file_open(LogFile *log, LogSet *set, Buffer *problem);
// Indexes some more of a file, or what a pipe has ready. It blocks if a pipe has nothing ready.
bool log_file_advance(LogFile *log, Buffer *problem);

// If the last file has been truncated or overwritten, drops its lines to start on it again, and returns true.
bool log_file_restart_if_rewritten(LogFile *log);
// If its path now leads to another file, goes on with that, and returns true. It waits until that has
// something in it, and until all of the old file has been indexed.
bool log_file_go_on_if_replaced(LogFile *log);

// These two are about all that has been indexed; see LogReader.
double log_file_progress(const LogFile *log);
Period log_file_recorded(const LogFile *log);

// The lines before this one have been forgotten.
size_t log_file_start(const LogFile *log);
// One more than the number of the last line. A last line without a newline counts only once `at_end` is set.
size_t log_file_end(const LogFile *log);
// The same, without a last line that may yet become a sample.
size_t log_file_finished_end(const LogFile *log);
size_t log_file_line_bytes(LogFile *log, size_t number);
// See log_read_line, log_stamp_of and log_skim_peak.
LogLine log_file_read(LogFile *log, size_t number);
LogStamp log_file_stamp(LogFile *log, size_t number);
Figure log_file_peak(LogFile *log, size_t number, const Filter *filter);
// By its stamp.
bool log_file_is_of_host(LogFile *log, size_t number, const HostLabel *host);
void log_file_close(LogFile *log);
