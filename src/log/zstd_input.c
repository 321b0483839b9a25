// A frame with a digest is checked, and handed over whole. Any other is unpacked block by block.
#include "gpumemtop/log/zstd_input.h"

#include "gpumemtop/base/text.h"

#include <string.h>
#include <zstd_errors.h>

bool digested_frame_unpack(const DigestedFrame *frame, Buffer *text)
{
    const FrameFacts *facts = &frame->digest.frame;
    return frame_unpack(frame->bytes, frame->frame_bytes, facts->text_bytes, text) &&
           text_count_lines(text->bytes, text->length) == facts->line_count;
}

static UnpackedKind found_damage(ZstdInput *zstd, RawInput *raw, const char *cause)
{
    zstd->cause = cause;
    zstd->damage_offset = raw->position;
    zstd->is_searching = true;
    zstd->blocks.expected = 0;
    raw_input_go_back(raw);
    return UNPACKED_DAMAGE;
}

// For a frame that is not all there.
static UnpackedKind wait_for_rest(ZstdInput *zstd, RawInput *raw)
{
    if (raw->at_end && raw_input_has_later(raw, FRAME_MAGIC, MAGIC_BYTES))
        return found_damage(zstd, raw, "a frame is cut off");
    return UNPACKED_NOTHING;
}

// The writer replaces the end of its last frame when it adds a sample, so we must not take that for final.
static bool is_at_open_end(const ZstdInput *zstd, const RawInput *raw)
{
    return !raw->is_stream && zstd->blocks.expected == BLOCK_HEADER_BYTES &&
           raw_input_available(raw) == BLOCK_HEADER_BYTES &&
           memcmp(raw_input_next(raw), FRAME_END, BLOCK_HEADER_BYTES) == 0;
}

static UnpackedKind step_in_frame(ZstdInput *zstd, RawInput *raw, Buffer *text)
{
    size_t wanted = block_reader_wants(&zstd->blocks);
    if (is_at_open_end(zstd, raw))
        return UNPACKED_NOTHING;
    if (raw_input_available(raw) < wanted)
        return wait_for_rest(zstd, raw);
    const char *error = block_reader_feed(&zstd->blocks, raw_input_next(raw), text);
    if (error)
        return found_damage(zstd, raw, error);
    raw_input_pass(raw, wanted);
    return UNPACKED_TEXT;
}

typedef enum { DIGEST_FOUND, DIGEST_MISSING, DIGEST_MAY_COME } DigestSearch;

static DigestSearch find_digest(const char *bytes, size_t length, DigestedFrame *frame)
{
    size_t frame_bytes = ZSTD_findFrameCompressedSize(bytes, length);
    if (ZSTD_isError(frame_bytes))
        return ZSTD_getErrorCode(frame_bytes) == ZSTD_error_srcSize_wrong ? DIGEST_MAY_COME : DIGEST_MISSING;
    size_t rest = length - frame_bytes;
    uint64_t digest_bytes = frame_skippable_length(bytes + frame_bytes, rest);
    if (rest < SKIPPABLE_HEADER_BYTES || rest < digest_bytes)
        return DIGEST_MAY_COME;
    *frame = (DigestedFrame){.bytes = bytes, .frame_bytes = frame_bytes, .digest_bytes = digest_bytes};
    return digest_read(bytes + frame_bytes, rest, &frame->digest) ? DIGEST_FOUND : DIGEST_MISSING;
}

static UnpackedKind take_digested_frame(ZstdInput *zstd, RawInput *raw)
{
    const DigestedFrame *frame = &zstd->frame;
    if (digest_checksum(0, frame->bytes, frame->frame_bytes) != frame->digest.frame.frame_checksum)
        return found_damage(zstd, raw, "a frame has the wrong checksum");
    raw->position += frame->frame_bytes + frame->digest_bytes;
    raw->keep_from = raw->position;
    return UNPACKED_FRAME;
}

static UnpackedKind start_frame(ZstdInput *zstd, RawInput *raw, const Buffer *text)
{
    raw->keep_from = raw->position;
    size_t available = raw_input_available(raw);
    DigestSearch search = find_digest(raw_input_next(raw), available, &zstd->frame);
    if (search == DIGEST_MAY_COME && !raw->at_end && available < LONGEST_WHOLE_FRAME_BYTES)
        return UNPACKED_NOTHING;
    if (search == DIGEST_FOUND && text->length == 0)
        return take_digested_frame(zstd, raw);
    block_reader_start(&zstd->blocks);
    return UNPACKED_TEXT;
}

static UnpackedKind step_between_frames(ZstdInput *zstd, RawInput *raw, const Buffer *text)
{
    if (zstd->is_searching && !raw_input_find(raw, FRAME_MAGIC, MAGIC_BYTES))
        return UNPACKED_NOTHING;
    zstd->is_searching = false;
    const char *next = raw_input_next(raw);
    size_t available = raw_input_available(raw);
    if (available < SKIPPABLE_HEADER_BYTES)
        return UNPACKED_NOTHING;
    if (frame_starts_at(next, available))
        return start_frame(zstd, raw, text);
    uint64_t skippable = frame_skippable_length(next, available);
    if (skippable == 0 || skippable > LONGEST_WHOLE_FRAME_BYTES)
        return found_damage(zstd, raw, "no frame starts there");
    raw->keep_from = raw->position;
    if (skippable > available)
        return wait_for_rest(zstd, raw);
    if (memmem(next, skippable, FRAME_MAGIC, MAGIC_BYTES))
        return found_damage(zstd, raw, "a skippable frame has the wrong length");
    raw->position += skippable;
    return UNPACKED_TEXT;
}

UnpackedKind zstd_input_step(ZstdInput *zstd, RawInput *raw, Buffer *text)
{
    return zstd->blocks.expected > 0 ? step_in_frame(zstd, raw, text) : step_between_frames(zstd, raw, text);
}

bool zstd_input_is_cut_off(const ZstdInput *zstd, const RawInput *raw)
{
    if (zstd->is_searching || is_at_open_end(zstd, raw))
        return false;
    return zstd->blocks.expected > 0 || raw_input_available(raw) > 0;
}

void zstd_input_free(ZstdInput *zstd)
{
    block_reader_free(&zstd->blocks);
}
