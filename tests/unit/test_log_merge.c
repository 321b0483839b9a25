// The logs of several hosts, read as one.
#include "assertions.h"
#include "sample_logs.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/log/log_file.h"

#include <string.h>

static LogSet set;

static int set_up(void **state)
{
    (void)state;
    set = (LogSet){.period = ALL_TIME};
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    log_set_free(&set);
    return 0;
}

// Each word is a sample, as a host's letter and a second, or else ! for a damaged line.
static Buffer log_of(const char *words)
{
    Buffer text = {0};
    for (const char *word = words; *word; word += strcspn(word, " "), word += strspn(word, " ")) {
        if (*word == '!')
            buffer_add(&text, "junk\n");
        else
            buffer_printf(&text,
                          "{\"schema\":1,\"time\":\"%s\",\"hostname\":\"%c\",\"gpus\":[],\"processes\":[]}\n",
                          clock_iso_text(1000 * strtoll(word + 1, NULL, 10)).text, *word);
    }
    return text;
}

// Frees the bytes.
static void add_file(Buffer bytes)
{
    assert_int_equal(log_set_add(&set, file_holding(&bytes), "a log"), 0);
    buffer_free(&bytes);
}

// As we compress it, with a digest.
static void add_recording(const char *words)
{
    Buffer text = log_of(words);
    int fd = file_holding(&(Buffer){0});
    ZstdWriter writer = {0};
    for (size_t at = 0; at < text.length;) {
        const Buffer line = {.bytes = text.bytes + at,
                             .length = text_line_length(text.bytes + at, text.length - at)};
        assert_int_equal(zstd_writer_append(&writer, fd, &line), 0);
        at += line.length;
    }
    finish_recording(&writer, fd);
    zstd_writer_free(&writer);
    buffer_free(&text);
    assert_int_equal(log_set_add(&set, fd, "a recording"), 0);
}

static void arrange(void)
{
    log_set_sort(&set);
    log_merge_assign_tracks(&set);
}

static void describe_sample(Description *words, const char *hostname, int64_t time_ms)
{
    description_add(words, " ", "%s%d", hostname, (int)(time_ms / 1000));
}

static void describe_line(Description *words, LogLine line)
{
    if (line.snapshot)
        describe_sample(words, line.snapshot->hostname, line.snapshot->time_ms);
    else
        description_add(words, " ", "!");
    snapshot_release(line.snapshot);
}

static Description read_through(bool takes_briefs)
{
    LogMerge merge;
    log_merge_open(&merge, &set, takes_briefs);
    Description words = {""};
    LogPiece line;
    for (ReaderState state; (state = log_merge_next(&merge, &line)) != READER_AT_END;) {
        if (state == READER_HAS_PIECE && line.kind == PIECE_BRIEF)
            describe_sample(&words, line.brief->hostname, line.brief->time_ms);
        else if (state == READER_HAS_PIECE)
            describe_line(&words, log_line_of_piece(&line, NULL));
    }
    log_merge_free(&merge);
    return words;
}

// As the view of `replay` does. It takes over the set.
static Description read_by_number(void)
{
    LogFile log;
    assert_true(log_file_open(&log, &set, &(Buffer){0}));
    while (!log.at_end)
        assert_true(log_file_advance(&log, &(Buffer){0}));
    Description words = {""};
    for (size_t number = 0; number < log_file_end(&log); number++)
        describe_line(&words, log_file_read(&log, number));
    log_file_close(&log);
    return words;
}

static void assert_reads_as(const char *expected)
{
    assert_string_equal(read_through(false).text, expected);
    assert_string_equal(read_through(true).text, expected);
    assert_string_equal(read_by_number().text, expected);
}

static void files_of_any_encoding_are_merged_by_time(void **state)
{
    (void)state;
    add_recording("b2 b5 b8");
    add_file(log_of("a7 a10"));
    add_file(gzip_of(log_of("c3 ! ! c6 c9")));
    add_file(log_of("a1 a4"));
    arrange();
    assert_int_equal(log_set_track_count(&set), 3);
    assert_reads_as("a1 b2 c3 ! ! a4 b5 c6 a7 b8 c9 a10");
}

static void a_period_applies_to_every_host(void **state)
{
    (void)state;
    add_recording("b2 b4 b6");
    add_file(log_of("a1 a3 a5"));
    arrange();
    set.period = (Period){3000, 5000};
    assert_reads_as("a3 b4 a5");
}

static void the_rotated_files_of_one_log_of_many_hosts_need_no_merging(void **state)
{
    (void)state;
    add_recording("b300 a301 b400");
    add_recording("a1 b2 a301");
    arrange();
    assert_int_equal(log_set_track_count(&set), 1);
    assert_reads_as("a1 b2 a301 b300 a301 b400");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(files_of_any_encoding_are_merged_by_time, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_period_applies_to_every_host, set_up, tear_down),
        cmocka_unit_test_setup_teardown(the_rotated_files_of_one_log_of_many_hosts_need_no_merging, set_up,
                                        tear_down),
    };
    return cmocka_run_group_tests(tests, set_up_text, NULL);
}
