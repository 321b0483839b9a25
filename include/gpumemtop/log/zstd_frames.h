// The parts of the zstd format (RFC 8878) that we handle ourselves. docs/logs.md describes our files.
#pragma once

#include "gpumemtop/base/buffer.h"

#include <stdbool.h>
#include <stdint.h>
#include <zstd.h>

#define FRAME_MAGIC "\x28\xb5\x2f\xfd"
// An empty block that is marked as the last of its frame.
#define FRAME_END "\1\0\0"
enum { MAGIC_BYTES = 4, BLOCK_HEADER_BYTES = 3, SKIPPABLE_HEADER_BYTES = 8 };
// A reader looks this far for the end of a frame and its digest. Our frames are far smaller.
enum { LONGEST_WHOLE_FRAME_BYTES = 4 << 20 };

// Little-endian, of up to 8 bytes.
uint64_t frame_number_at(const char *bytes, size_t size);
void frame_add_number(Buffer *out, uint64_t number, size_t size);

bool frame_starts_at(const char *bytes, size_t length);
// The length of the skippable frame that starts here, which may be more than `length`; 0 if none does.
uint64_t frame_skippable_length(const char *bytes, size_t length);
// Every zstd reader passes over such a frame.
void frame_add_skippable(Buffer *out, const Buffer *content);

// Appends the bytes as a frame of their own.
void frame_pack(const char *bytes, size_t length, Buffer *out);
// Replaces `text`. Returns false unless the frame holds exactly `text_bytes`.
bool frame_unpack(const char *frame, size_t length, size_t text_bytes, Buffer *text);

// Unpacks a frame one block at a time, so that damage costs none of the blocks before it.
typedef struct {
    ZSTD_DCtx *context;
    size_t expected; // what libzstd has asked for next; 0 when the frame is over
} BlockReader;

// Starts on a frame. A zeroed reader is ready for this.
void block_reader_start(BlockReader *reader);
// How many bytes the next call of block_reader_feed takes.
size_t block_reader_wants(const BlockReader *reader);
// Appends what the bytes unpack to, if anything. Returns NULL, or libzstd's words for what is wrong.
const char *block_reader_feed(BlockReader *reader, const char *bytes, Buffer *text);
void block_reader_free(BlockReader *reader);
