// Where a command's text goes: a standard stream, or the file of --output. A function that fails says why on
// standard error.
#pragma once

#include "gpumemtop/app/options.h"
#include "gpumemtop/present/page.h"

typedef enum {
    WRITE_OK,
    WRITE_CLOSED, // the reader has gone, as `head` does; this is not an error
    WRITE_FAILED,
} WriteResult;

typedef struct {
    int fd;
    const char *name;   // for messages
    bool needs_newline; // the last line there is unfinished, so the next write starts with a line break
} Output;

// Opens `path` for appending. If `path` is NULL, uses `default_fd`.
bool output_open(Output *output, const char *path, int default_fd);
// Sets `needs_newline` anew, in case another process has written to the file.
void output_check_line_end(Output *output);
// Copies the file's first line, without a byte order mark or a line end. Returns false if the file is empty,
// or is not a regular file.
bool output_first_line(const Output *output, char *line, size_t size);
WriteResult output_write(Output *output, const Buffer *text);
bool output_close(Output *output);

// Writes a command's whole result, and frees it. Returns `status`, or STATUS_FAILURE if the write failed.
int output_result(const Options *options, Buffer *text, int status);
// The width of --width if that was given, or else the terminal's, or else UNLIMITED_WIDTH.
int output_width(const Options *options);
