// Any line of a log can be read by its number, whatever the encoding, and while the file grows.
#include "unit.h"

#include "sample_logs.h"
#include "seeded.h"

#include "gpumemtop/base/file.h"
#include "gpumemtop/log/log_file.h"

#include <stdio.h>
#include <unistd.h>

static LogFile indexed;

static int tear_down(void **state)
{
    (void)state;
    log_file_close(&indexed);
    return 0;
}

static void index_to_end(void)
{
    do
        assert_true(log_file_advance(&indexed, &(Buffer){0}));
    while (!indexed.at_end);
}

static void open_set(LogSet set)
{
    assert_true(log_file_open(&indexed, &set, &(Buffer){0}));
}

// 0 if the line holds no sample.
static int64_t second_at(size_t line)
{
    const Snapshot *snapshot = log_file_read(&indexed, line).snapshot;
    int64_t second = snapshot ? snapshot->time_ms / 1000 : 0;
    snapshot_release(snapshot);
    return second;
}

static void assert_has_seconds_up_to(size_t count)
{
    assert_int_equal(log_file_end(&indexed), count);
    for (size_t line = count; line-- > 0;)
        assert_int_equal(second_at(line), line + 1);
}

static void add_file(LogSet *set, Buffer log)
{
    assert_int_equal(log_set_add(set, file_holding(&log), "a file"), 0);
    buffer_free(&log);
}

static void lines_are_read_in_any_order_from_files_of_each_encoding(void **state)
{
    (void)state;
    LogSet set = {.period = ALL_TIME};
    Buffer without_line_end = plain_log(1, 100);
    without_line_end.length--;
    add_file(&set, without_line_end);
    add_file(&set, joined(gzip_log(101, 150), gzip_log(151, 200)));
    add_file(&set, joined(recorded_log(201, 330), foreign_zstd_log(331, 400)));
    add_file(&set, plain_log(401, 500));
    open_set(set);
    indexed.blocks.full_bytes = 1;
    index_to_end();
    assert_has_seconds_up_to(500);
    Random random = {1};
    for (int i = 0; i < 200; i++) {
        size_t line = random_below(&random, 500);
        assert_int_equal(second_at(line), line + 1);
    }
}

static void our_own_frames_need_no_temporary_file(void **state)
{
    (void)state;
    LogSet set = {.period = ALL_TIME};
    add_file(&set, recorded_log(1, 130));
    open_set(set);
    index_to_end();
    assert_has_seconds_up_to(130);
    assert_int_equal(indexed.blocks.temporary_file, -1);
}

static void the_frames_of_a_pipe_are_kept_with_their_digests(void **state)
{
    (void)state;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    Buffer log = joined(recorded_log(1, 3), recorded_log(4, 5));
    assert_int_equal(file_write_all(ends[1], log.bytes, log.length), 0);
    close(ends[1]);
    open_set(log_set_of(ends[0], "a pipe"));
    index_to_end();
    assert_has_seconds_up_to(5);
    BriefList *list = log_blocks_briefs(log_blocks_find(&indexed.blocks, 3));
    assert_non_null(list);
    assert_int_equal(list->briefs.items[0].time_ms, 4000);
    brief_list_release(list);
    buffer_free(&log);
}

// Makes the file start with these bytes, one byte at a time, and indexes it after each.
static void grow_to(int fd, const Buffer *log)
{
    size_t old_length = (size_t)lseek(fd, 0, SEEK_END);
    for (size_t at = size_minus(old_length, BLOCK_HEADER_BYTES); at < log->length; at++) {
        assert_int_equal(file_write_at(fd, log->bytes + at, 1, (off_t)at), 0);
        // No write is so short as to split the first magic number, or the end of a frame.
        if (at + 1 < MAX(old_length, MAGIC_BYTES))
            continue;
        assert_false(log_file_restart_if_rewritten(&indexed));
        index_to_end();
    }
}

static void a_write_that_is_seen_half_done_leaves_no_trace(void **state)
{
    (void)state;
    int original = file_holding(&(Buffer){0});
    int copy = file_holding(&(Buffer){0});
    open_set(log_set_of(copy, "the log"));
    ZstdWriter writer = {0};
    for (int second = 1; second <= 4; second++) {
        record_samples(&writer, original, second, second);
        if (second % 2 == 0)
            finish_recording(&writer, original);
        Buffer log = contents_of(original);
        grow_to(copy, &log);
        assert_has_seconds_up_to((size_t)second);
        buffer_free(&log);
    }
    close(original);
}

static void a_gzip_file_is_read_as_it_grows(void **state)
{
    (void)state;
    int fd = file_holding(&(Buffer){0});
    open_set(log_set_of(fd, "the log"));
    Buffer log = joined(gzip_log(1, 3), gzip_log(4, 5));
    grow_to(fd, &log);
    assert_has_seconds_up_to(5);
    buffer_free(&log);
}

static void damage_takes_the_place_of_one_line(void **state)
{
    (void)state;
    Buffer log = joined(recorded_log(1, 3), recorded_log(4, 5));
    size_t damaged_start = log.length;
    log = joined(joined(log, recorded_log(6, 8)), recorded_log(9, 10));
    log.bytes[damaged_start + 20] ^= 1;
    char problem[100];
    snprintf(problem, sizeof problem, "unreadable zstd data near byte %zu (a frame has the wrong checksum)",
             damaged_start);
    LogSet set = {.period = ALL_TIME};
    add_file(&set, log);
    open_set(set);
    index_to_end();
    assert_int_equal(second_at(4), 5);
    assert_string_equal(log_file_read(&indexed, 5).problem, problem);
    assert_int_equal(second_at(6), 9);
}

#define FILE_TEST(test) cmocka_unit_test_teardown(test, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        FILE_TEST(lines_are_read_in_any_order_from_files_of_each_encoding),
        FILE_TEST(our_own_frames_need_no_temporary_file),
        FILE_TEST(the_frames_of_a_pipe_are_kept_with_their_digests),
        FILE_TEST(a_write_that_is_seen_half_done_leaves_no_trace),
        FILE_TEST(a_gzip_file_is_read_as_it_grows),
        FILE_TEST(damage_takes_the_place_of_one_line),
    };
    return cmocka_run_group_tests(tests, set_up_text, NULL);
}
