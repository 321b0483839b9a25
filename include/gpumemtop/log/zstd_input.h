// Unpacks zstd data from anywhere, and finds the next frame after damage.
#pragma once

#include "gpumemtop/log/digest.h"
#include "gpumemtop/log/raw_input.h"
#include "gpumemtop/log/zstd_frames.h"

// It points into the raw input.
typedef struct {
    const char *bytes;
    size_t frame_bytes, digest_bytes; // the digest follows the frame
    Digest digest;
} DigestedFrame;

// Replaces `text` with the frame's lines. Returns false if they are not what its digest says.
bool digested_frame_unpack(const DigestedFrame *frame, Buffer *text);

// A zeroed one is ready to use.
typedef struct {
    BlockReader blocks;
    bool is_searching;   // for the next frame
    DigestedFrame frame; // after UNPACKED_FRAME
    const char *cause;   // after UNPACKED_DAMAGE
    uint64_t damage_offset;
} ZstdInput;

// It gives UNPACKED_FRAME only while `text` is empty.
UnpackedKind zstd_input_step(ZstdInput *zstd, RawInput *raw, Buffer *text);
// At the end of the input: whether that came too early.
bool zstd_input_is_cut_off(const ZstdInput *zstd, const RawInput *raw);
void zstd_input_free(ZstdInput *zstd);
