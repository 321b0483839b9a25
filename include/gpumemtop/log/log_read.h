// Turns one line of a JSON log back into a snapshot.
#pragma once

#include "gpumemtop/base/buffer.h"
#include "gpumemtop/model/snapshot.h"

enum { MAX_LOG_LINE_BYTES = 64 << 20 };

typedef enum {
    LINE_SAMPLE,
    LINE_BLANK,
    LINE_DAMAGED,
    LINE_TOO_NEW,
} LineKind;

typedef struct {
    LineKind kind;
    const Snapshot *snapshot; // of a sample; the caller releases it
    // Why it is no sample; or, with a sample, that it followed the remains of one that a crash cut off.
    char problem[200];
} LogLine;

// With `json`, a sample is also appended there as it was written, apart from the cleaning of its text.
LogLine log_read_line(const char *line, size_t length, Buffer *json);

// The sum of the GPUs' interval peaks, found without parsing the line.
uint64_t log_line_peak(const char *line, size_t length);
