// Compresses each sample into the open frame, and ends that with a digest when it is full.
#include "gpumemtop/log/zstd_writer.h"

#include "gpumemtop/base/file.h"
#include "gpumemtop/log/log_read.h"
#include "gpumemtop/log/zstd_frames.h"
#include "gpumemtop/log/zstd_mend.h"

#include <errno.h>
#include <unistd.h>

// No file has this size, so the next write takes the file up again.
enum { NEEDS_MENDING = -1 };

// A sample is mostly the previous one again. So a thorough search for long matches pays, and large tables do
// not: these settings need 3 MB, where the level alone would take over 40 MB.
static ZSTD_CCtx *new_context(void)
{
    ZSTD_CCtx *context = alloc_checked(ZSTD_createCCtx());
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, 12);
    ZSTD_CCtx_setParameter(context, ZSTD_c_minMatch, 7);
    ZSTD_CCtx_setParameter(context, ZSTD_c_windowLog, 20);
    ZSTD_CCtx_setParameter(context, ZSTD_c_hashLog, 17);
    ZSTD_CCtx_setParameter(context, ZSTD_c_chainLog, 17);
    return context;
}

static void forget_frame(ZstdWriter *writer)
{
    writer->frame = (FrameFacts){0};
    writer->frame_bytes = 0;
    brief_encoder_free(&writer->briefs);
    if (writer->context)
        ZSTD_CCtx_reset(writer->context, ZSTD_reset_session_only);
}

int zstd_writer_take_up(ZstdWriter *writer, int fd)
{
    forget_frame(writer);
    int error = zstd_mend_end(fd);
    writer->size = error ? NEEDS_MENDING : lseek(fd, 0, SEEK_END);
    return error;
}

static void compress(ZstdWriter *writer, const Buffer *line, Buffer *out)
{
    if (!writer->context)
        writer->context = new_context();
    ZSTD_inBuffer in = {line->bytes, line->length, 0};
    for (size_t left = 1; left > 0;) {
        size_t room = ZSTD_CStreamOutSize();
        ZSTD_outBuffer packed = {buffer_make_room(out, room), room, 0};
        left = ZSTD_compressStream2(writer->context, &packed, &in, ZSTD_e_flush);
        // It can only fail for lack of memory.
        if (ZSTD_isError(left))
            alloc_checked(NULL);
        buffer_truncate(out, out->length + packed.pos);
    }
}

// The brief is made from the line, so it is just what a reader without the digest would make.
static void add_to_digest(ZstdWriter *writer, const Buffer *line, const Buffer *packed)
{
    FrameFacts *frame = &writer->frame;
    if (frame->line_count == 0)
        frame->period = NO_TIME;
    frame->frame_checksum = digest_checksum(frame->frame_checksum, packed->bytes, packed->length);
    frame->line_count++;
    frame->text_bytes += line->length;
    writer->frame_bytes += packed->length;
    const Snapshot *snapshot = log_read_line(line->bytes, line->length, NULL).snapshot;
    if (!snapshot)
        return;
    frame->period = period_with(frame->period, snapshot->time_ms);
    BriefList *list = brief_list_of(snapshot);
    brief_encode(&writer->briefs, &list->briefs.items[0]);
    brief_list_release(list);
    snapshot_release(snapshot);
}

// At half of each limit, so that one more sample hardly ever passes it.
static bool frame_is_full(const ZstdWriter *writer)
{
    return writer->frame.line_count == MOST_FRAME_SAMPLES ||
           writer->frame.text_bytes >= MOST_FRAME_TEXT_BYTES / 2 ||
           writer->briefs.bytes.length >= MOST_FRAME_BRIEF_BYTES / 2 ||
           writer->frame_bytes >= LONGEST_WHOLE_FRAME_BYTES / 2;
}

static void end_frame_with_digest(ZstdWriter *writer, Buffer *out)
{
    FrameFacts frame = writer->frame;
    frame.frame_checksum = digest_checksum(frame.frame_checksum, FRAME_END, BLOCK_HEADER_BYTES);
    digest_write(&frame, &writer->briefs, out);
    forget_frame(writer);
}

// Frees `bytes`.
static int write_at_end(ZstdWriter *writer, int fd, bool replaces_frame_end, Buffer *bytes)
{
    off_t offset = writer->size - (replaces_frame_end ? BLOCK_HEADER_BYTES : 0);
    int error = file_write_at(fd, bytes->bytes, bytes->length, offset);
    if (!error) {
        writer->size = offset + (off_t)bytes->length;
    } else {
        bool is_undone =
            ftruncate(fd, writer->size) == 0 &&
            (!replaces_frame_end || file_write_at(fd, FRAME_END, BLOCK_HEADER_BYTES, offset) == 0);
        if (!is_undone)
            writer->size = NEEDS_MENDING;
        forget_frame(writer);
    }
    buffer_free(bytes);
    return error;
}

// Something else may have changed the file, as logrotate's copytruncate does.
static int catch_up(ZstdWriter *writer, int fd)
{
    return lseek(fd, 0, SEEK_END) == writer->size ? 0 : zstd_writer_take_up(writer, fd);
}

int zstd_writer_append(ZstdWriter *writer, int fd, const Buffer *line)
{
    int error = catch_up(writer, fd);
    if (error)
        return error;
    bool continues_frame = writer->frame.line_count > 0;
    Buffer bytes = {0};
    compress(writer, line, &bytes);
    add_to_digest(writer, line, &bytes);
    buffer_append(&bytes, FRAME_END, BLOCK_HEADER_BYTES);
    if (frame_is_full(writer))
        end_frame_with_digest(writer, &bytes);
    return write_at_end(writer, fd, continues_frame, &bytes);
}

int zstd_writer_finish(ZstdWriter *writer, int fd, const Buffer *trailer)
{
    int error = catch_up(writer, fd);
    if (error)
        return error;
    Buffer bytes = {0};
    if (writer->frame.line_count > 0)
        end_frame_with_digest(writer, &bytes);
    buffer_append(&bytes, trailer->bytes, trailer->length);
    return write_at_end(writer, fd, false, &bytes);
}

void zstd_writer_free(ZstdWriter *writer)
{
    brief_encoder_free(&writer->briefs);
    ZSTD_freeCCtx(writer->context);
    *writer = (ZstdWriter){0};
}
