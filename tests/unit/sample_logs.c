#include "sample_logs.h"

#include "unit.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/file.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/log/log_lines.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

Buffer plain_log(int first, int last)
{
    Buffer text = {0};
    for (int second = first; second <= last; second++)
        buffer_printf(&text,
                      "{\"schema\":1,\"time\":\"%s\",\"hostname\":\"north\",\"delay_seconds\":1,"
                      "\"gpus\":[{\"index\":0,\"used_bytes\":%d}],\"processes\":[]}\n",
                      clock_iso_text(second * INT64_C(1000)).text, second % 1000 * 7919);
    return text;
}

void record_samples(ZstdWriter *writer, int fd, int first, int last)
{
    for (int second = first; second <= last; second++) {
        Buffer line = plain_log(second, second);
        assert_int_equal(zstd_writer_append(writer, fd, &line), 0);
        buffer_free(&line);
    }
}

void finish_recording(ZstdWriter *writer, int fd)
{
    assert_int_equal(zstd_writer_finish(writer, fd, &(Buffer){0}), 0);
    zstd_writer_free(writer);
}

Buffer recorded_log(int first, int last)
{
    int fd = file_holding(&(Buffer){0});
    ZstdWriter writer = {0};
    record_samples(&writer, fd, first, last);
    finish_recording(&writer, fd);
    Buffer log = contents_of(fd);
    close(fd);
    return log;
}

Buffer zstd_of(Buffer text)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    Buffer packed = {0};
    size_t room = ZSTD_compressBound(text.length);
    size_t length = ZSTD_compress2(context, buffer_make_room(&packed, room), room, text.bytes, text.length);
    assert_false(ZSTD_isError(length));
    buffer_truncate(&packed, length);
    ZSTD_freeCCtx(context);
    buffer_free(&text);
    return packed;
}

Buffer gzip_of(Buffer text)
{
    enum { GZIP_WINDOW_BITS = MAX_WBITS + 16 };
    z_stream stream = {.next_in = (const Bytef *)text.bytes, .avail_in = (uInt)text.length};
    assert_int_equal(
        deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY),
        Z_OK);
    Buffer packed = {0};
    stream.avail_out = (uInt)deflateBound(&stream, text.length);
    stream.next_out = (Bytef *)buffer_make_room(&packed, stream.avail_out);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    buffer_truncate(&packed, stream.total_out);
    deflateEnd(&stream);
    buffer_free(&text);
    return packed;
}

Buffer foreign_zstd_log(int first, int last)
{
    return zstd_of(plain_log(first, last));
}

Buffer gzip_log(int first, int last)
{
    return gzip_of(plain_log(first, last));
}

Buffer joined(Buffer first, Buffer second)
{
    buffer_append(&first, second.bytes, second.length);
    buffer_free(&second);
    return first;
}

size_t end_of_frame(const Buffer *log, size_t offset)
{
    size_t length = ZSTD_findFrameCompressedSize(log->bytes + offset, log->length - offset);
    assert_false(ZSTD_isError(length));
    return offset + length;
}

int file_holding(const Buffer *bytes)
{
    int fd = memfd_create("log", MFD_CLOEXEC);
    assert_true(fd >= 0);
    assert_int_equal(file_write_all(fd, bytes->bytes, bytes->length), 0);
    return fd;
}

Buffer contents_of(int fd)
{
    Buffer bytes = {0};
    assert_int_equal(file_read_at(fd, &bytes, (size_t)lseek(fd, 0, SEEK_END), 0), 0);
    return bytes;
}

LogSet log_set_of(int fd, const char *name)
{
    LogSet set = {.period = ALL_TIME};
    assert_int_equal(log_set_add(&set, fd, name), 0);
    return set;
}

Buffer unpacked_by_libzstd(int fd)
{
    enum { MOST_TEXT_BYTES = 64 << 10 };
    Buffer packed = contents_of(fd);
    Buffer text = {0};
    size_t length = ZSTD_decompress(buffer_make_room(&text, MOST_TEXT_BYTES), MOST_TEXT_BYTES, packed.bytes,
                                    packed.length);
    if (ZSTD_isError(length))
        fail_msg("libzstd says: %s", ZSTD_getErrorName(length));
    buffer_truncate(&text, length);
    buffer_free(&packed);
    return text;
}

typedef struct {
    Buffer text;
    int first, last; // of the run of samples that is not in the text yet; 0 if there is none
    bool is_in_damage;
} Outliner;

static void end_run(Outliner *outliner)
{
    if (outliner->first > 0)
        buffer_printf(&outliner->text, " %d", outliner->first);
    if (outliner->last > outliner->first)
        buffer_printf(&outliner->text, "-%d", outliner->last);
    outliner->first = outliner->last = 0;
}

static void add_word(Outliner *outliner, const char *word)
{
    end_run(outliner);
    buffer_printf(&outliner->text, " %s", word);
}

static void add_line(Outliner *outliner, const LogLine *line, const Buffer *json)
{
    if (*line->problem && !outliner->is_in_damage) {
        add_word(outliner, "!");
        outliner->is_in_damage = true;
    }
    if (!line->snapshot)
        return;
    outliner->is_in_damage = false;
    int second = (int)(line->snapshot->time_ms / 1000);
    Buffer written = plain_log(second, second);
    if (strcmp(json->bytes, written.bytes) != 0) {
        add_word(outliner, "?");
    } else if (outliner->first > 0 && second == outliner->last + 1) {
        outliner->last = second;
    } else {
        end_run(outliner);
        outliner->first = outliner->last = second;
    }
    buffer_free(&written);
}

Outline outline_of_set(const LogSet *set)
{
    Outliner outliner = {0};
    LogLines lines = {0};
    log_reader_open(&lines.reader, set);
    Buffer json = {0};
    for (ReaderState state = READER_HAS_PIECE; state != READER_AT_END;) {
        LogPiece piece;
        LogLine line = {0};
        buffer_truncate(&json, 0);
        state = log_lines_next(&lines, &piece);
        if (state == READER_HAS_PIECE) {
            line = log_line_of_piece(&piece, &json);
            add_line(&outliner, &line, &json);
        }
        if (state == READER_FAILED)
            add_word(&outliner, strstr(lines.reader.failure.bytes, EXPANSION_LIMIT) ? "refused" : "failed");
        snapshot_release(line.snapshot);
    }
    end_run(&outliner);
    Outline outline;
    text_copy_start(outline.text, sizeof outline.text,
                    outliner.text.length > 0 ? outliner.text.bytes + 1 : "");
    buffer_free(&outliner.text);
    buffer_free(&json);
    log_lines_free(&lines);
    return outline;
}

Outline outline_of_file(int fd)
{
    LogSet set = log_set_of(dup(fd), "the log");
    Outline outline = outline_of_set(&set);
    log_set_free(&set);
    return outline;
}

Outline outline_of(const Buffer *log)
{
    int fd = file_holding(log);
    Outline outline = outline_of_file(fd);
    close(fd);
    return outline;
}
