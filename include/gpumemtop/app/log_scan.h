// Goes through a log once, for `report` and for `replay` without a screen. It says on standard error what it
// skips, and shows its progress there.
#pragma once

#include "gpumemtop/app/read_progress.h"
#include "gpumemtop/log/log_merge.h"

// It has a snapshot, which the caller releases, or else a brief, which is valid until the next entry.
typedef struct {
    size_t file;
    const Snapshot *snapshot;
    const Brief *brief;
} LogEntry;

typedef struct {
    LogMerge merge;
    bool has_found_sample, has_failed;
    // The damaged lines since the last sample.
    SkippedLines skipped;
    bool is_reported;     // they have had their message
    size_t damaged_count; // of such runs of lines so far
    size_t message_count, unreported_line_count;
    ReadProgress progress;
} LogScan;

// The set must outlive the scan. For `takes_briefs`, see LogLines.
void log_scan_open(LogScan *scan, const LogSet *set, bool takes_briefs, bool shows_progress);
// Gives the next sample; for `json`, see log_read_line. Returns false at the log's end, or on a failure.
bool log_scan_next(LogScan *scan, LogEntry *entry, Buffer *json);
// Returns false, and has said why, if it failed or found no sample.
bool log_scan_close(LogScan *scan);
