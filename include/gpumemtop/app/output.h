// Where a command's text goes: standard output, or the file of --output.
#pragma once

#include "gpumemtop/app/options.h"
#include "gpumemtop/present/page.h"

typedef enum { WRITE_OK, WRITE_CLOSED, WRITE_FAILED } WriteResult;

typedef struct {
    int fd;
    const char *name;
    bool needs_newline; // the file ends in a line that a crash cut off
} Output;

// Opens `path` for appending, or takes `fallback_fd` if that is NULL. Each function reports its own failure.
bool output_open(Output *output, const char *path, int fallback_fd);
// Has the next write start a line of its own, if another writer has left the file in mid-line.
void output_check_line_end(Output *output);
// Whether the file has anything in it; if so, its first line goes to `line`, without a byte order mark or
// line end.
bool output_first_line(const Output *output, char *line, size_t size);
// WRITE_CLOSED is no failure: the reader has had enough.
WriteResult output_write(Output *output, const Buffer *text);
bool output_close(Output *output);

// Writes a command's whole result, frees it, and returns `status` unless that fails.
int output_result(const Options *options, Buffer *text, int status);
// That of --width, else the terminal's, else UNLIMITED_WIDTH.
int output_width(const Options *options);
