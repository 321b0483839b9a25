// The damaged lines between two samples. They share one message, however many they are.
#pragma once

#include "gpumemtop/log/log_read.h"

// A zeroed one is empty.
typedef struct {
    size_t count;
    size_t file;        // in which the first of them was found
    size_t first, last; // in that file, counted from 0
    LogLine cause;      // the line that says best what they are, without its snapshot
} SkippedLines;

typedef struct {
    char text[640];
} SkipMessage;

// Does nothing if the line has no problem. Lines may be added in either direction.
void skipped_lines_add(SkippedLines *skipped, size_t file, size_t number, const LogLine *line);
// Such as "lines 7-9: not valid JSON; skipped", after the name of the file unless that is NULL.
SkipMessage skipped_lines_message(const SkippedLines *skipped, const char *name);
// For a log that has had nothing but these lines. The message starts with its name.
SkipMessage skipped_lines_why_no_sample(const SkippedLines *skipped, const char *name);
