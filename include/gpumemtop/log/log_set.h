// A log may be in several files, such as one for each day.
#pragma once

#include "gpumemtop/base/alloc.h"
#include "gpumemtop/base/period.h"

#include <stdbool.h>

typedef struct {
    int fd;
    char *name; // for messages
    bool is_stream;
    size_t track; // see log_merge.h
} LogPart;

// The files of a log, in the order in which they are read, and the period that is wanted of them.
typedef struct {
    ARRAY(LogPart) parts;
    Period period;
} LogSet;

// Takes over the descriptor, even if it fails. Returns 0 or an errno value.
int log_set_add(LogSet *set, int fd, const char *name);
// Puts the files in the order of their first samples. Pipes come last, because we can't look ahead in them.
void log_set_sort(LogSet *set);
size_t log_set_track_count(const LogSet *set);
// How much of its files this many bytes are, from 0 to 1; NAN if it has a pipe.
double log_set_share(const LogSet *set, uint64_t bytes);
// The name of its one file, or else such as "gpu.log (and 2 more files)". It is cut to fit.
typedef struct {
    char text[256];
} LogName;
LogName log_set_name(const LogSet *set);
// Closes the files.
void log_set_free(LogSet *set);
