// Where a command's text goes: a standard stream, or the file of --output. A function that fails says why on
// standard error.
#pragma once

#include "gpumemtop/app/compressed_output.h"
#include "gpumemtop/base/file_identity.h"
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
    const Options *options;
    Buffer csv_header;
    bool needs_csv_header;
    // If it is a regular file: its state when we last looked, and the path to open again after a rotation.
    struct stat file;
    FilePath path;
    bool has_reported_rotation; // that the path can't be opened again
    bool is_failing;            // the last write failed, and that has been reported
    bool is_compressed;
    CompressedOutput compressed;
} Output;

// Opens the file of --output, unless it holds another format. Without that option, uses `default_fd`.
bool output_open(Output *output, const Options *options, int default_fd);
// Sets `needs_newline` anew, in case another process has written to the file.
void output_check_line_end(Output *output);
// Appends the text, after the CSV header if the file lacks that. A file that has been emptied, renamed or
// deleted is started again. A file of Prometheus metrics is replaced instead. For a compressed log, the text
// is one sample.
WriteResult output_write(Output *output, const Buffer *text);
bool output_close(Output *output);

// Writes a command's whole result, and frees it. Returns `status`, or STATUS_FAILURE if the write failed.
int output_result(const Options *options, Buffer *text, int status);
// The width of --width if that was given, or else the terminal's, or else UNLIMITED_WIDTH.
int output_width(const Options *options);
