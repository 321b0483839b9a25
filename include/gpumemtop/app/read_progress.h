// A line on the terminal that says how much of a log has been read, once that has taken a second.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// A zeroed one shows nothing.
typedef struct {
    const char *activity; // such as "reading"
    double next_at;       // a monotonic time
    int width;            // of what is on the terminal
} ReadProgress;

ReadProgress read_progress_start(const char *activity);
// Cheap enough to call for every line.
bool read_progress_is_due(const ReadProgress *progress);
// It shows the bytes only if the share is NAN.
void read_progress_show(ReadProgress *progress, double share, uint64_t bytes);
void read_progress_clear(ReadProgress *progress);
