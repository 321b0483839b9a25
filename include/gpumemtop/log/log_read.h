// Turns one line of a JSON log back into a snapshot.
#pragma once

#include "gpumemtop/base/buffer.h"
#include "gpumemtop/model/snapshot.h"

enum { MAX_LOG_LINE_BYTES = 64 << 20 };

typedef enum {
    LINE_SAMPLE,
    LINE_BLANK,
    LINE_DAMAGED,
    LINE_TOO_NEW, // a later release wrote it, in a schema that we do not know
} LineKind;

typedef struct {
    LineKind kind;
    const Snapshot *snapshot; // NULL unless it is a sample; the caller releases it
    // What is wrong with the line, or empty. A sample has a problem too if the line starts with the remains
    // of an earlier sample, which a crash cut off.
    char problem[200];
} LogLine;

// If `json` is not NULL, a sample's JSON is appended to it, unchanged except that its text is cleaned.
LogLine log_read_line(const char *line, size_t length, Buffer *json);

// The sum of the GPUs' interval_peak_used_bytes. It does not parse the line, so it can search a long log
// quickly.
uint64_t log_line_peak(const char *line, size_t length);
