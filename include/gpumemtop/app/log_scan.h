// Goes through a log once, for `report` and for `replay` without a screen. It says on standard error what it
// skips, and shows its progress there.
#pragma once

#include "gpumemtop/app/read_progress.h"
#include "gpumemtop/log/log_lines.h"

typedef struct {
    LogLines lines;
    bool has_found_sample, has_failed;
    // The damaged lines since the last sample.
    SkippedLines skipped;
    bool is_reported;     // they have had their message
    size_t damaged_count; // of such runs of lines so far
    size_t message_count, unreported_line_count;
    ReadProgress progress;
} LogScan;

// The set must outlive the scan.
void log_scan_open(LogScan *scan, const LogSet *set, bool shows_progress);
// Gives the next entry that has a sample or briefs; see log_lines_next. Returns false at the end of the log,
// or after a failure.
bool log_scan_next(LogScan *scan, LogEntry *entry, Buffer *json);
// Returns false, and has said why, if it failed or found no sample.
bool log_scan_close(LogScan *scan);
