// Small helpers around libzstd.
#include "gpumemtop/log/zstd_frames.h"

#include "gpumemtop/base/alloc.h"

#include <limits.h>
#include <string.h>

// Any of sixteen numbers marks a skippable frame. This is the one that we write.
enum { OUR_SKIPPABLE_MAGIC = ZSTD_MAGIC_SKIPPABLE_START + 7, QUICKEST_LEVEL = 1 };

uint64_t frame_number_at(const char *bytes, size_t size)
{
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++)
        number |= (uint64_t)(unsigned char)bytes[i] << (CHAR_BIT * i);
    return number;
}

void frame_add_number(Buffer *out, uint64_t number, size_t size)
{
    for (size_t i = 0; i < size; i++)
        buffer_repeat(out, (char)(number >> (CHAR_BIT * i)), 1);
}

bool frame_starts_at(const char *bytes, size_t length)
{
    return length >= MAGIC_BYTES && memcmp(bytes, FRAME_MAGIC, MAGIC_BYTES) == 0;
}

uint64_t frame_skippable_length(const char *bytes, size_t length)
{
    if (length < SKIPPABLE_HEADER_BYTES)
        return 0;
    if ((frame_number_at(bytes, MAGIC_BYTES) & ZSTD_MAGIC_SKIPPABLE_MASK) != ZSTD_MAGIC_SKIPPABLE_START)
        return 0;
    return SKIPPABLE_HEADER_BYTES + frame_number_at(bytes + MAGIC_BYTES, sizeof(uint32_t));
}

void frame_add_skippable(Buffer *out, const Buffer *content)
{
    frame_add_number(out, OUR_SKIPPABLE_MAGIC, MAGIC_BYTES);
    frame_add_number(out, content->length, sizeof(uint32_t));
    buffer_append(out, content->bytes, content->length);
}

void frame_pack(const char *bytes, size_t length, Buffer *out)
{
    size_t room = ZSTD_compressBound(length);
    size_t packed = ZSTD_compress(buffer_make_room(out, room), room, bytes, length, QUICKEST_LEVEL);
    // With that much room, it can only fail for lack of memory.
    if (ZSTD_isError(packed))
        alloc_checked(NULL);
    buffer_truncate(out, out->length + packed);
}

bool frame_unpack(const char *frame, size_t length, size_t text_bytes, Buffer *text)
{
    buffer_truncate(text, 0);
    if (ZSTD_decompress(buffer_make_room(text, text_bytes), text_bytes, frame, length) != text_bytes)
        return false;
    buffer_truncate(text, text_bytes);
    return true;
}

void block_reader_start(BlockReader *reader)
{
    if (!reader->context)
        reader->context = alloc_checked(ZSTD_createDCtx());
    reader->expected = ZSTD_initDStream(reader->context);
}

// libzstd asks for a block together with the next one's header. If that header is bad, it drops the block
// too.
size_t block_reader_wants(const BlockReader *reader)
{
    return reader->expected > BLOCK_HEADER_BYTES ? reader->expected - BLOCK_HEADER_BYTES : reader->expected;
}

const char *block_reader_feed(BlockReader *reader, const char *bytes, Buffer *text)
{
    ZSTD_inBuffer in = {bytes, block_reader_wants(reader), 0};
    // There is room for more than the largest block, so nothing is held back.
    size_t room = 2 * ZSTD_DStreamOutSize();
    ZSTD_outBuffer out = {buffer_make_room(text, room), room, 0};
    size_t result = ZSTD_decompressStream(reader->context, &out, &in);
    bool has_failed = ZSTD_isError(result);
    buffer_truncate(text, text->length + (has_failed ? 0 : out.pos));
    reader->expected = has_failed ? 0 : result;
    return has_failed ? ZSTD_getErrorName(result) : NULL;
}

void block_reader_free(BlockReader *reader)
{
    ZSTD_freeDCtx(reader->context);
    *reader = (BlockReader){0};
}
