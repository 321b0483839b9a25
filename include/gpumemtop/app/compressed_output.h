// What is special about an output whose name ends in .zst. Only output.c uses it.
#pragma once

#include "gpumemtop/app/options.h"
#include "gpumemtop/log/zstd_writer.h"

// A zeroed one is ready to use.
typedef struct {
    ZstdWriter writer;
    // The time of the file's first sample, or of the last try to set it aside; NO_ID while it has no sample.
    int64_t begun_ms;
    int64_t removed_old_ms; // when we last did
    bool has_reported_rotation;
} CompressedOutput;

// NULL if samples may be appended to the file; otherwise why not, to print after its name. It locks the file.
const char *compressed_output_check(int fd);
// Goes on from what the file holds.
void compressed_output_take_up(CompressedOutput *output, int fd);
// Returns 0 or an errno value.
int compressed_output_append(CompressedOutput *output, int fd, const Buffer *line, const Options *options);
void compressed_output_close(CompressedOutput *output, int fd);
// For --keep: sets the file aside if it is time to, and removes old ones. Returns whether `path` is free now.
bool compressed_output_rotate(CompressedOutput *output, int fd, const char *path, double keep_seconds);
