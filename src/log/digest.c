// The layout of a digest.
#include "gpumemtop/log/digest.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/log/zstd_frames.h"

#include <string.h>
#include <zlib.h>

static const char TAG[] = "gpumemtop digest";
// After the tag come the checksum of all the rest, five numbers of 4 bytes, two times, and the briefs.
enum { TAG_BYTES = sizeof TAG - 1, NUMBER_BYTES = 4, TIME_BYTES = 8 };
enum { HEAD_BYTES = SKIPPABLE_HEADER_BYTES + TAG_BYTES + 6 * NUMBER_BYTES + 2 * TIME_BYTES };

uint32_t digest_checksum(uint32_t checksum, const char *bytes, size_t length)
{
    return (uint32_t)crc32_z(checksum, (const unsigned char *)bytes, length);
}

static bool is_within_limits(const FrameFacts *frame, size_t brief_bytes)
{
    bool has_times = !period_is_empty(frame->period) && frame->period.until_ms < YEAR_10000_MS;
    bool has_lines = frame->line_count > 0 && frame->line_count <= MIN(frame->text_bytes, MOST_FRAME_SAMPLES);
    return has_times && has_lines && frame->text_bytes <= MOST_FRAME_TEXT_BYTES &&
           brief_bytes <= MOST_FRAME_BRIEF_BYTES;
}

void digest_write(const FrameFacts *frame, const BriefEncoder *briefs, Buffer *out)
{
    if (!is_within_limits(frame, briefs->bytes.length))
        return;
    Buffer body = {0};
    frame_add_number(&body, frame->frame_checksum, NUMBER_BYTES);
    frame_add_number(&body, frame->line_count, NUMBER_BYTES);
    frame_add_number(&body, frame->text_bytes, NUMBER_BYTES);
    frame_add_number(&body, (uint64_t)frame->period.since_ms, TIME_BYTES);
    frame_add_number(&body, (uint64_t)frame->period.until_ms, TIME_BYTES);
    frame_add_number(&body, DIGEST_VERSION, NUMBER_BYTES);
    frame_add_number(&body, briefs->bytes.length, NUMBER_BYTES);
    // Without its magic number, a search for the next frame after some damage does not find this one.
    Buffer packed = {0};
    frame_pack(briefs->bytes.bytes, briefs->bytes.length, &packed);
    buffer_append(&body, packed.bytes + MAGIC_BYTES, packed.length - MAGIC_BYTES);

    Buffer content = {0};
    buffer_add(&content, TAG);
    frame_add_number(&content, digest_checksum(0, body.bytes, body.length), NUMBER_BYTES);
    buffer_append(&content, body.bytes, body.length);
    frame_add_skippable(out, &content);
    buffer_free(&content);
    buffer_free(&packed);
    buffer_free(&body);
}

static uint64_t take(const char **at, size_t size)
{
    *at += size;
    return frame_number_at(*at - size, size);
}

bool digest_read(const char *bytes, size_t length, Digest *digest)
{
    uint64_t own_length = frame_skippable_length(bytes, length);
    if (own_length < HEAD_BYTES || own_length > length)
        return false;
    const char *end = bytes + own_length;
    const char *at = bytes + SKIPPABLE_HEADER_BYTES;
    if (memcmp(at, TAG, TAG_BYTES) != 0)
        return false;
    at += TAG_BYTES;
    uint64_t own_checksum = take(&at, NUMBER_BYTES);
    if (own_checksum != digest_checksum(0, at, (size_t)(end - at)))
        return false;
    FrameFacts *frame = &digest->frame;
    frame->frame_checksum = (uint32_t)take(&at, NUMBER_BYTES);
    frame->line_count = take(&at, NUMBER_BYTES);
    frame->text_bytes = take(&at, NUMBER_BYTES);
    frame->period.since_ms = (int64_t)(take(&at, TIME_BYTES) & INT64_MAX);
    frame->period.until_ms = (int64_t)(take(&at, TIME_BYTES) & INT64_MAX);
    digest->version = (uint32_t)take(&at, NUMBER_BYTES);
    digest->brief_bytes = take(&at, NUMBER_BYTES);
    digest->packed_briefs = at;
    digest->packed_bytes = (size_t)(end - at);
    return is_within_limits(frame, digest->version == DIGEST_VERSION ? digest->brief_bytes : 0);
}

BriefList *digest_briefs(const Digest *digest)
{
    if (digest->version != DIGEST_VERSION)
        return NULL;
    Buffer packed = {0};
    buffer_append(&packed, FRAME_MAGIC, MAGIC_BYTES);
    buffer_append(&packed, digest->packed_briefs, digest->packed_bytes);
    Buffer bytes = {0};
    BriefList *list = NULL;
    if (frame_unpack(packed.bytes, packed.length, digest->brief_bytes, &bytes))
        list = briefs_decode(bytes.bytes, bytes.length, digest->frame.line_count);
    buffer_free(&bytes);
    buffer_free(&packed);
    return list;
}
