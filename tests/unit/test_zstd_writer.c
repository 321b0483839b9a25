// A compressed log is whole after each sample, and a crash or a full disk costs at most the last one.
#include "unit.h"

#include "sample_logs.h"
#include "seeded.h"

#include "gpumemtop/base/file.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/log/log_reader.h"
#include "gpumemtop/log/zstd_mend.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static struct {
    int fd;
    ZstdWriter writer;
} output;

static int set_up(void **state)
{
    (void)state;
    output.fd = file_holding(&(Buffer){0});
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    zstd_writer_free(&output.writer);
    return close(output.fd);
}

static void record(int first, int last)
{
    record_samples(&output.writer, output.fd, first, last);
}

// As when gpumemtop starts on a file with these bytes.
static void start_on(const Buffer *bytes)
{
    assert_int_equal(ftruncate(output.fd, 0), 0);
    assert_int_equal(file_write_at(output.fd, bytes->bytes, bytes->length, 0), 0);
    assert_int_equal(zstd_writer_take_up(&output.writer, output.fd), 0);
}

static void assert_file_is(const Buffer *expected)
{
    Buffer actual = contents_of(output.fd);
    assert_int_equal(actual.length, expected->length);
    assert_memory_equal(actual.bytes, expected->bytes, expected->length);
    buffer_free(&actual);
}

// Frees `expected`.
static void assert_unpacks_to(Buffer expected)
{
    Buffer text = unpacked_by_libzstd(output.fd);
    assert_string_equal(text.bytes, buffer_text(&expected));
    buffer_free(&text);
    buffer_free(&expected);
}

#define assert_reads(outline) assert_string_equal(outline_of_file(output.fd).text, outline)

static void the_file_is_whole_after_each_sample(void **state)
{
    (void)state;
    for (int second = 1; second <= MOST_FRAME_SAMPLES + 2; second++) {
        record(second, second);
        assert_unpacks_to(plain_log(1, second));
        Period recorded = log_recorded_period(output.fd);
        assert_int_equal(recorded.since_ms, 1000);
        assert_int_equal(recorded.until_ms, second * 1000);
    }
    assert_reads("1-62");
}

static void appending_goes_on_after_a_writer_that_was_killed_or_stopped(void **state)
{
    (void)state;
    record(1, 3);
    zstd_writer_free(&output.writer);
    record(4, 5);
    finish_recording(&output.writer, output.fd);
    record(6, 7);
    assert_unpacks_to(plain_log(1, 7));
    assert_reads("1-7");
}

static void appending_goes_on_after_the_file_was_emptied(void **state)
{
    (void)state;
    record(1, 3);
    assert_int_equal(ftruncate(output.fd, 0), 0);
    record(4, 5);
    assert_unpacks_to(plain_log(4, 5));
}

typedef enum { TAIL_NONE, TAIL_ZEROES, TAIL_GARBAGE, TAIL_OLD_BYTES, TAIL_KIND_COUNT } Tail;

// The write that made `after` of `before` got as far as `cut`. The rest of the file is the tail.
static Buffer torn(const Buffer *before, const Buffer *after, size_t cut, Tail tail)
{
    Buffer bytes = {0};
    buffer_append(&bytes, after->bytes, cut);
    if (tail == TAIL_OLD_BYTES && cut < before->length)
        buffer_append(&bytes, before->bytes + cut, before->length - cut);
    Random random = {cut};
    while (tail != TAIL_NONE && bytes.length < after->length)
        buffer_repeat(&bytes, (char)(tail == TAIL_GARBAGE ? random_below(&random, 256) : 0), 1);
    return bytes;
}

// `before` has the samples up to `kept`, and `after` may have one more.
static void check_each_tear(const Buffer *before, const Buffer *after, int kept)
{
    enum { LATER = 500 };
    size_t first_changed = 0;
    while (first_changed < before->length && before->bytes[first_changed] == after->bytes[first_changed])
        first_changed++;
    for (size_t cut = first_changed; cut < after->length; cut++) {
        for (Tail tail = 0; tail < TAIL_KIND_COUNT; tail++) {
            Buffer bytes = torn(before, after, cut, tail);
            start_on(&bytes);
            record(LATER, LATER);
            Buffer text = unpacked_by_libzstd(output.fd);
            int last = (int)text_count_lines(text.bytes, text.length) - 1;
            assert_in_range(last, kept, kept + 1);
            assert_unpacks_to(joined(plain_log(1, last), plain_log(LATER, LATER)));
            buffer_free(&text);
            buffer_free(&bytes);
        }
    }
}

static void a_write_that_is_torn_at_any_byte_costs_at_most_its_sample(void **state)
{
    (void)state;
    Buffer files[6] = {0};
    static const int KEPT[] = {0, 1, 2, 2, 3};
    record(1, 1);
    files[1] = contents_of(output.fd);
    record(2, 2);
    files[2] = contents_of(output.fd);
    finish_recording(&output.writer, output.fd);
    files[3] = contents_of(output.fd);
    record(3, 3);
    files[4] = contents_of(output.fd);
    record(4, 4);
    files[5] = contents_of(output.fd);
    for (size_t i = 0; i < COUNT_OF(KEPT); i++)
        check_each_tear(&files[i], &files[i + 1], KEPT[i]);
    for (size_t i = 0; i < COUNT_OF(files); i++)
        buffer_free(&files[i]);
}

static void garbage_that_passes_for_a_block_is_cut_off(void **state)
{
    (void)state;
    // A last block of raw bytes, one of a repeated byte, and one with a line end that is not the last.
    static const char BLOCKS[][8] = {"\x29\0\0abcde", "\x2b\0\0abcde", "\x28\0\0ab\nde"};
    for (size_t i = 0; i < COUNT_OF(BLOCKS); i++) {
        start_on(&(Buffer){0});
        record(1, 2);
        assert_int_equal(
            file_write_at(output.fd, BLOCKS[i], sizeof BLOCKS[i], output.writer.size - BLOCK_HEADER_BYTES),
            0);
        record(3, 3);
        assert_unpacks_to(plain_log(1, 3));
    }
}

static void the_end_of_a_long_file_is_mended(void **state)
{
    (void)state;
    Buffer filler = {0};
    buffer_repeat(&filler, 'x', LONGEST_WHOLE_FRAME_BYTES / 2);
    Buffer bytes = {0};
    for (int i = 0; i < 3; i++)
        frame_add_skippable(&bytes, &filler);
    start_on(&bytes);
    record(1, 3);
    assert_int_equal(ftruncate(output.fd, output.writer.size - BLOCK_HEADER_BYTES - 1), 0);
    record(4, 4);
    assert_unpacks_to(joined(plain_log(1, 2), plain_log(4, 4)));
    assert_reads("1-2 4");
    buffer_free(&bytes);
    buffer_free(&filler);
}

// Frees `bytes`.
static void assert_is_left_alone(Buffer bytes)
{
    start_on(&bytes);
    assert_file_is(&bytes);
    buffer_free(&bytes);
}

static Buffer without_end(Buffer log, size_t length)
{
    buffer_truncate(&log, log.length - length);
    return log;
}

static Buffer torn_frame(void)
{
    Buffer log = recorded_log(1, 3);
    buffer_truncate(&log, end_of_frame(&log, 0) - BLOCK_HEADER_BYTES - 1);
    return log;
}

static void what_other_programs_appended_is_left_alone(void **state)
{
    (void)state;
    assert_is_left_alone(joined(recorded_log(1, 3), foreign_zstd_log(4, 6)));
    assert_is_left_alone(joined(recorded_log(1, 3), without_end(foreign_zstd_log(4, 6), 2)));
    assert_is_left_alone(joined(recorded_log(1, 3), plain_log(4, 6)));
    assert_is_left_alone(joined(torn_frame(), foreign_zstd_log(4, 6)));
}

// libzstd's own default has no checksum, so such a frame starts just as ours do. Frees the texts.
static Buffer frame_of_blocks(Buffer first, Buffer second)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();
    Buffer frame = {0};
    ZSTD_outBuffer out = {buffer_make_room(&frame, 4096), 4096, 0};
    ZSTD_inBuffer in = {first.bytes, first.length, 0};
    assert_int_equal(ZSTD_compressStream2(context, &out, &in, ZSTD_e_flush), 0);
    in = (ZSTD_inBuffer){second.bytes, second.length, 0};
    assert_int_equal(ZSTD_compressStream2(context, &out, &in, ZSTD_e_flush), 0);
    assert_int_equal(ZSTD_compressStream2(context, &out, &in, ZSTD_e_end), 0);
    buffer_truncate(&frame, out.pos);
    assert_int_equal(frame.bytes[MAGIC_BYTES], 0);
    ZSTD_freeCCtx(context);
    buffer_free(&first);
    buffer_free(&second);
    return frame;
}

static void a_frame_that_only_starts_like_ours_is_left_alone(void **state)
{
    (void)state;
    assert_is_left_alone(frame_of_blocks(plain_log(1, 3), plain_log(4, 6)));
    assert_is_left_alone(frame_of_blocks(plain_log(1, 1), plain_log(2, 6)));
    assert_is_left_alone(without_end(frame_of_blocks(plain_log(1, 1), plain_log(2, 6)), 1));
    assert_is_left_alone(frame_of_blocks(plain_log(1, 1), without_end(plain_log(2, 2), 1)));
    assert_is_left_alone(without_end(frame_of_blocks(plain_log(1, 3), plain_log(4, 6)), 1));
}

static void samples_of_a_later_schema_survive_mending(void **state)
{
    (void)state;
    Buffer line = {0};
    buffer_add(&line, "{\"schema\":2}\n");
    for (int i = 0; i < 2; i++)
        assert_int_equal(zstd_writer_append(&output.writer, output.fd, &line), 0);
    assert_int_equal(ftruncate(output.fd, output.writer.size - BLOCK_HEADER_BYTES - 1), 0);
    record(1, 1);
    assert_unpacks_to(joined(line, plain_log(1, 1)));
}

static void a_torn_start_is_told_from_a_file_with_something_in_it(void **state)
{
    (void)state;
    record(1, 1);
    Buffer log = contents_of(output.fd);
    for (size_t length = 1; length <= log.length; length++)
        assert_int_equal(zstd_is_torn_start(log.bytes, length), length < log.length - BLOCK_HEADER_BYTES);
    assert_true(zstd_is_torn_start("\0\0\0\0\0\0", 6));
    assert_true(zstd_is_torn_start("\x28\xb5\0\0\0\0", 6));
    assert_false(zstd_is_torn_start("\0\0\0\0\0x", 6));
    assert_false(zstd_is_torn_start("notes\n", 6));
    buffer_free(&log);
}

// Returns the error.
static int append_with_room_up_to(size_t file_bytes, int second)
{
    Buffer line = plain_log(second, second);
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){file_bytes, usual.rlim_max}), 0);
    int error = zstd_writer_append(&output.writer, output.fd, &line);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    buffer_free(&line);
    return error;
}

static void a_failed_write_leaves_the_file_as_it_was(void **state)
{
    (void)state;
    // The write starts the file, goes on with a frame, fills it, and starts the next.
    static const int COUNTS[] = {0, 2, MOST_FRAME_SAMPLES - 1, MOST_FRAME_SAMPLES};
    for (size_t i = 0; i < COUNT_OF(COUNTS); i++) {
        start_on(&(Buffer){0});
        record(1, COUNTS[i]);
        Buffer before = contents_of(output.fd);
        for (size_t room = 5; room-- > 0;) {
            assert_int_equal(append_with_room_up_to(before.length + room, 100), EFBIG);
            assert_file_is(&before);
        }
        record(COUNTS[i] + 1, 62);
        assert_unpacks_to(plain_log(1, 62));
        assert_reads("1-62");
        buffer_free(&before);
    }
}

// On a full disk that copies on write, even the old end of the frame may not be put back.
static void a_failed_write_that_cannot_be_undone_is_mended_by_the_next(void **state)
{
    (void)state;
    record(1, 2);
    size_t size = (size_t)output.writer.size;
    assert_int_equal(append_with_room_up_to(size - BLOCK_HEADER_BYTES, 100), EFBIG);
    // As if the start of that write had got through.
    assert_int_equal(file_write_at(output.fd, "\xf4\0\0", 3, (off_t)(size - BLOCK_HEADER_BYTES)), 0);
    record(3, 3);
    assert_unpacks_to(plain_log(1, 3));
}

#define WRITER_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    signal(SIGXFSZ, SIG_IGN);
    const struct CMUnitTest tests[] = {
        WRITER_TEST(the_file_is_whole_after_each_sample),
        WRITER_TEST(appending_goes_on_after_a_writer_that_was_killed_or_stopped),
        WRITER_TEST(appending_goes_on_after_the_file_was_emptied),
        WRITER_TEST(a_write_that_is_torn_at_any_byte_costs_at_most_its_sample),
        WRITER_TEST(garbage_that_passes_for_a_block_is_cut_off),
        WRITER_TEST(the_end_of_a_long_file_is_mended),
        WRITER_TEST(what_other_programs_appended_is_left_alone),
        WRITER_TEST(a_frame_that_only_starts_like_ours_is_left_alone),
        WRITER_TEST(samples_of_a_later_schema_survive_mending),
        WRITER_TEST(a_torn_start_is_told_from_a_file_with_something_in_it),
        WRITER_TEST(a_failed_write_leaves_the_file_as_it_was),
        WRITER_TEST(a_failed_write_that_cannot_be_undone_is_mended_by_the_next),
    };
    return cmocka_run_group_tests(tests, set_up_text, NULL);
}
