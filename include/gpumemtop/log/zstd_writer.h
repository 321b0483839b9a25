// Appends samples to a compressed log. After each one the file is a whole zstd stream: the frame is given an
// end, which the next sample's bytes replace. Functions that return int give 0 or an errno value.
#pragma once

#include "gpumemtop/log/digest.h"

#include <sys/types.h>
#include <zstd.h>

#define ZSTD_SUFFIX ".zst"

// A zeroed one is ready to use.
typedef struct {
    ZSTD_CCtx *context;
    off_t size; // of the file, as we left it
    // The frame that is being filled. It has no lines if there is none.
    FrameFacts frame;
    size_t frame_bytes;
    BriefEncoder briefs;
} ZstdWriter;

// Mends the end of the file if a crash has damaged it, and goes on from there with a new frame. The file must
// be open for reading and writing, without O_APPEND.
int zstd_writer_take_up(ZstdWriter *writer, int fd);
// `line` is one sample. After a failure the file is as it was before, and appending can go on.
int zstd_writer_append(ZstdWriter *writer, int fd, const Buffer *line);
// Gives the last frame its digest, and then appends `trailer`, which may be empty.
int zstd_writer_finish(ZstdWriter *writer, int fd, const Buffer *trailer);
void zstd_writer_free(ZstdWriter *writer);
