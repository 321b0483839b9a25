// Unpacks gzip data. After damage it goes on with the next member: the rest of a member can't be read.
#pragma once

#include "gpumemtop/log/raw_input.h"

#define ZLIB_CONST
#include <zlib.h>

#define GZIP_MAGIC "\x1f\x8b\x08"

// A zeroed one is ready to use.
typedef struct {
    z_stream *stream;
    bool is_in_member, is_searching;
    const char *cause; // after UNPACKED_DAMAGE
    uint64_t damage_offset;
    bool has_failed; // the damage comes after the text that the last step gave
} GzipInput;

UnpackedKind gzip_input_step(GzipInput *gzip, RawInput *raw, Buffer *text);
void gzip_input_free(GzipInput *gzip);
