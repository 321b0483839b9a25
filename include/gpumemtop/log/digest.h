// A digest follows each frame of a compressed log that we wrote, in a skippable frame. It has the frame's
// checksum, its times, and the briefs of its samples. It is only a cache: without it, the samples are read.
#pragma once

#include "gpumemtop/base/period.h"
#include "gpumemtop/log/brief_codec.h"

// Of the briefs. Those of another version are not used.
enum { DIGEST_VERSION = 1 };
// A frame that passes one of these gets no digest.
enum { MOST_FRAME_SAMPLES = 60, MOST_FRAME_TEXT_BYTES = 16 << 20, MOST_FRAME_BRIEF_BYTES = 2 << 20 };

// These mean the same in every version.
typedef struct {
    uint32_t frame_checksum;
    size_t line_count, text_bytes;
    Period period;
} FrameFacts;

typedef struct {
    FrameFacts frame;
    uint32_t version;
    size_t brief_bytes;
    const char *packed_briefs; // they point into what was read
    size_t packed_bytes;
} Digest;

// Goes on from `checksum`, which is 0 at the start.
uint32_t digest_checksum(uint32_t checksum, const char *bytes, size_t length);
// Appends the whole skippable frame.
void digest_write(const FrameFacts *frame, const BriefEncoder *briefs, Buffer *out);
// Returns false unless the bytes start with a digest that is whole and undamaged.
bool digest_read(const char *bytes, size_t length, Digest *digest);
// One for each line of the frame. NULL if they can't be used.
BriefList *digest_briefs(const Digest *digest);
