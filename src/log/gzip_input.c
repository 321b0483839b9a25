// Feeds zlib, one member of the file after another.
#include "gpumemtop/log/gzip_input.h"

#include "gpumemtop/base/alloc.h"
#include "gpumemtop/base/text.h"

#include <string.h>

// zlib's way to ask for the gzip format.
enum { GZIP_WINDOW_BITS = MAX_WBITS + 16, STEP_BYTES = 256 << 10 };

static void start_member(GzipInput *gzip)
{
    if (!gzip->stream) {
        gzip->stream = alloc_zeroed(1, sizeof *gzip->stream);
        if (inflateInit2(gzip->stream, GZIP_WINDOW_BITS) != Z_OK)
            alloc_checked(NULL);
    }
    inflateReset(gzip->stream);
    gzip->is_in_member = true;
    gzip->is_searching = false;
}

static UnpackedKind found_damage(GzipInput *gzip, RawInput *raw)
{
    gzip->has_failed = gzip->is_in_member = false;
    gzip->is_searching = true;
    gzip->damage_offset = raw->position;
    raw_input_go_back(raw);
    return UNPACKED_DAMAGE;
}

// For a member that is not all there. The magic number alone stands in packed data too often by chance, so
// this also asks for the flags that gzip writes: none, or that of a file's name.
static UnpackedKind wait_for_rest(GzipInput *gzip, RawInput *raw)
{
    size_t length = strlen(GZIP_MAGIC) + 1;
    bool has_swallowed_member = raw->at_end && (raw_input_has_later(raw, GZIP_MAGIC "\0", length) ||
                                                raw_input_has_later(raw, GZIP_MAGIC "\x08", length));
    if (!has_swallowed_member)
        return UNPACKED_NOTHING;
    gzip->cause = "a member is cut off";
    return found_damage(gzip, raw);
}

static UnpackedKind step_in_member(GzipInput *gzip, RawInput *raw, Buffer *text)
{
    z_stream *stream = gzip->stream;
    size_t available = raw_input_available(raw);
    stream->next_in = (const Bytef *)raw_input_next(raw);
    stream->avail_in = (uInt)available;
    stream->next_out = (Bytef *)buffer_make_room(text, STEP_BYTES);
    stream->avail_out = STEP_BYTES;
    int result = inflate(stream, Z_NO_FLUSH);
    buffer_truncate(text, text->length + STEP_BYTES - stream->avail_out);
    raw_input_pass(raw, available - stream->avail_in);
    if (result == Z_BUF_ERROR)
        return wait_for_rest(gzip, raw);
    gzip->is_in_member = result == Z_OK;
    gzip->has_failed = result != Z_OK && result != Z_STREAM_END;
    gzip->cause = text_or(stream->msg, "zlib cannot read it");
    return UNPACKED_TEXT;
}

UnpackedKind gzip_input_step(GzipInput *gzip, RawInput *raw, Buffer *text)
{
    if (gzip->has_failed)
        return found_damage(gzip, raw);
    if (!gzip->is_in_member) {
        if (gzip->is_searching && !raw_input_find(raw, GZIP_MAGIC, strlen(GZIP_MAGIC)))
            return UNPACKED_NOTHING;
        if (raw_input_available(raw) == 0)
            return UNPACKED_NOTHING;
        raw->keep_from = raw->position;
        start_member(gzip);
    }
    return step_in_member(gzip, raw, text);
}

void gzip_input_free(GzipInput *gzip)
{
    if (gzip->stream)
        inflateEnd(gzip->stream);
    free(gzip->stream);
    gzip->stream = NULL;
}
