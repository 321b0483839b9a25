// Picks a few values out of a line of a log, many times faster than reading it. Nothing is checked, so the
// line may still turn out to be damaged.
#pragma once

#include "gpumemtop/model/filter.h"

// A host's name as the log spells it; empty if it is unknown.
typedef struct {
    char text[128];
} HostLabel;

// When and where a sample was taken.
typedef struct {
    int64_t time_ms; // NO_ID if the line has none
    double delay_seconds;
    HostLabel host;
} LogStamp;

// Returns whether it found every member. They come early in a line, so its start is usually enough.
bool log_skim_stamp(const char *line, size_t length, LogStamp *stamp);
// The same, from as much of the line as it takes.
LogStamp log_stamp_of(const char *line, size_t length);
// The most memory in use since the previous sample, summed over the GPUs and MIG instances that the filter
// shows. Unknown if none of them has a figure.
Figure log_skim_peak(const char *line, size_t length, const Filter *filter);

bool host_label_equal(const HostLabel *a, const HostLabel *b);
