// The bytes of a file or a pipe, as far as they have been read and are still needed.
#pragma once

#include "gpumemtop/base/buffer.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int fd;
    bool is_stream;
    Buffer bytes;
    uint64_t start;     // the offset of the first of `bytes`
    uint64_t position;  // the offset of the next byte to unpack
    uint64_t keep_from; // the bytes from this offset on may be needed again
    bool at_end;        // the last read reached the end, though a file may still grow
} RawInput;

// Reads once, which blocks if a pipe has nothing ready. Returns 0 or an errno value.
int raw_input_fill(RawInput *raw);

static inline const char *raw_input_next(const RawInput *raw)
{
    return buffer_text(&raw->bytes) + (raw->position - raw->start);
}

static inline size_t raw_input_available(const RawInput *raw)
{
    return raw->start + raw->bytes.length - raw->position;
}

// Moves on within a frame or a member. What is damaged or cut off may swallow the start of the next one
// before that shows, so it keeps the last few megabytes, back to `keep_from`.
void raw_input_pass(RawInput *raw, size_t length);
// Whether these bytes stand anywhere after `keep_from`.
bool raw_input_has_later(const RawInput *raw, const char *magic, size_t length);
// Goes back to just after `keep_from`.
void raw_input_go_back(RawInput *raw);

// Moves to the next place where these bytes stand. If it finds none, it returns false, and moves to where one
// may yet start.
bool raw_input_find(RawInput *raw, const char *magic, size_t length);

// What a step of unpacking has led to.
typedef enum {
    UNPACKED_NOTHING, // it needs more input
    UNPACKED_TEXT,    // it has made progress, and may have appended text
    UNPACKED_FRAME,   // a whole frame with a digest, which it has left packed
    UNPACKED_DAMAGE,
} UnpackedKind;
