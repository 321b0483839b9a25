// What a reader gets from logs in each encoding: whole, damaged, cut off, too large, or in several files.
#include "unit.h"

#include "sample_logs.h"

#include "gpumemtop/base/file.h"
#include "gpumemtop/log/log_reader.h"

#include <regex.h>
#include <string.h>
#include <unistd.h>

typedef Buffer MakeLog(int first, int last);
static MakeLog *const ENCODINGS[] = {plain_log, recorded_log, foreign_zstd_log, gzip_log};

// Frees the log.
static void assert_reads(Buffer log, const char *outline)
{
    assert_string_equal(outline_of(&log).text, outline);
    buffer_free(&log);
}

static void assert_reads_like(const Buffer *log, const char *pattern, size_t damaged_at)
{
    regex_t compiled;
    assert_int_equal(regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB), 0);
    Outline outline = outline_of(log);
    if (regexec(&compiled, outline.text, 0, NULL, 0) != 0)
        fail_msg("with damage at byte %zu, \"%s\" does not match %s", damaged_at, outline.text, pattern);
    regfree(&compiled);
}

static Buffer text_of(const char *text)
{
    Buffer buffer = {0};
    buffer_add(&buffer, text);
    return buffer;
}

static Buffer part_of(const Buffer *log, size_t start, size_t end)
{
    Buffer part = {0};
    buffer_append(&part, log->bytes + start, end - start);
    return part;
}

static void each_encoding_is_read_also_when_files_were_joined(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(ENCODINGS); i++)
        assert_reads(joined(ENCODINGS[i](1, 70), ENCODINGS[i](71, 72)), "1-72");
    assert_reads(joined(joined(foreign_zstd_log(1, 2), recorded_log(3, 4)), foreign_zstd_log(5, 6)), "1-6");
    assert_reads((Buffer){0}, "");
}

static void a_line_may_run_across_blocks_frames_and_members(void **state)
{
    (void)state;
    // Two thirds of it are more than one step unpacks. Its last line has no end.
    Buffer text = plain_log(1, 3000);
    size_t middle = text.length * 2 / 3 + 7;
    assert_reads(joined(zstd_of(part_of(&text, 0, middle)), zstd_of(part_of(&text, middle, text.length - 1))),
                 "1-3000");
    assert_reads(joined(gzip_of(part_of(&text, 0, middle)), gzip_of(part_of(&text, middle, text.length - 1))),
                 "1-3000");
    buffer_free(&text);
}

// Each read of the pipe brings one byte. Returns the period of the samples, which must be all the lines.
static Period trickle(const Buffer *log)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    LogSet set = log_set_of(ends[0], "the pipe");
    LogReader reader;
    log_reader_open(&reader, &set);
    size_t sent = 0;
    size_t line_count = 0;
    for (ReaderState state = READER_HAS_PIECE; state != READER_AT_END;) {
        LogPiece piece;
        state = log_reader_next(&reader, &piece);
        if (state == READER_HAS_PIECE)
            line_count += piece.line_count;
        if (state != READER_NEEDS_FILLING)
            continue;
        assert_int_equal(
            sent < log->length ? file_write_all(ends[1], log->bytes + sent++, 1) : close(ends[1]), 0);
        log_reader_fill(&reader);
    }
    Period recorded = reader.recorded;
    assert_int_equal(line_count, (recorded.until_ms - recorded.since_ms) / 1000 + 1);
    log_reader_free(&reader);
    log_set_free(&set);
    return recorded;
}

static void a_pipe_may_bring_one_byte_at_a_time(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(ENCODINGS); i++) {
        Buffer log = joined(ENCODINGS[i](1, 3), ENCODINGS[i](4, 5));
        Period recorded = trickle(&log);
        assert_int_equal(recorded.since_ms, 1000);
        assert_int_equal(recorded.until_ms, 5000);
        buffer_free(&log);
    }
}

// Changes each byte of the middle part in turn. Frees the parts.
static void check_each_changed_byte(Buffer before, Buffer middle, Buffer after, const char *pattern)
{
    size_t start = before.length;
    size_t end = start + middle.length;
    Buffer log = joined(joined(before, middle), after);
    for (size_t at = start; at < end; at++) {
        char byte = log.bytes[at];
        log.bytes[at] = (char)(byte ^ (1 << at % 8));
        assert_reads_like(&log, pattern, at);
        log.bytes[at] = byte;
    }
    buffer_free(&log);
}

static void damage_in_a_frame_of_ours_is_reported_once_and_gives_no_wrong_sample(void **state)
{
    (void)state;
    Buffer middle = recorded_log(3, 5);
    size_t frame_end = end_of_frame(&middle, 0);
    check_each_changed_byte(recorded_log(1, 2), part_of(&middle, 0, frame_end),
                            joined(part_of(&middle, frame_end, middle.length), recorded_log(6, 7)),
                            "^1-[2-5] ! 6-7$");
    check_each_changed_byte((Buffer){0}, part_of(&middle, 0, frame_end),
                            joined(part_of(&middle, frame_end, middle.length), recorded_log(6, 7)),
                            "^(3(-[45])? )?! 6-7$");
    buffer_free(&middle);
}

static void damage_in_a_digest_costs_no_sample(void **state)
{
    (void)state;
    Buffer first = recorded_log(1, 3);
    size_t frame_end = end_of_frame(&first, 0);
    check_each_changed_byte(part_of(&first, 0, frame_end), part_of(&first, frame_end, first.length),
                            recorded_log(4, 5), "^1-(3 ! 4-)?5$");
    buffer_free(&first);
}

static void a_wrong_length_of_a_digest_hides_no_frame(void **state)
{
    (void)state;
    Buffer log = recorded_log(1, 3);
    size_t length_at = end_of_frame(&log, 0) + MAGIC_BYTES;
    log = joined(log, recorded_log(4, 5));
    // The digest then seems to end at the end of the file, or near it.
    size_t to_the_end = log.length - length_at - sizeof(uint32_t);
    for (size_t length = to_the_end - 10; length <= to_the_end + 1; length++) {
        log.bytes[length_at] = (char)length;
        log.bytes[length_at + 1] = (char)(length >> 8);
        assert_reads_like(&log, "^1-(3 ! 4-)?5$", length);
    }
    buffer_free(&log);
}

// Their checksums come last, so wrong samples may have been read by then.
static void reading_goes_on_after_a_damaged_foreign_frame_or_member(void **state)
{
    (void)state;
    static const char PATTERN[] = "^1-(7|[2-5] (.* )?! 6-7)$";
    check_each_changed_byte(foreign_zstd_log(1, 2), foreign_zstd_log(3, 5), foreign_zstd_log(6, 7), PATTERN);
    check_each_changed_byte(gzip_log(1, 2), gzip_log(3, 5), gzip_log(6, 7), PATTERN);
}

static void a_lost_page_costs_only_the_frames_that_it_touches(void **state)
{
    (void)state;
    Buffer log = recorded_log(1, 4 * MOST_FRAME_SAMPLES);
    size_t second_frame = end_of_frame(&log, end_of_frame(&log, 0));
    size_t third_frame = end_of_frame(&log, end_of_frame(&log, second_frame));
    memset(log.bytes + second_frame + 20, 0, third_frame - second_frame);
    assert_reads(log, "1-60 ! 181-240");
}

static void a_file_that_is_cut_at_any_byte_says_so(void **state)
{
    (void)state;
    static const struct {
        MakeLog *make;
        const char *pattern;
    } CASES[] = {
        {recorded_log, "^1-([2-5] !|5)$"}, {foreign_zstd_log, "^1-[25] !$"}, {gzip_log, "^1-[2-5] !$"}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Buffer log = CASES[i].make(1, 2);
        size_t first_length = log.length;
        log = joined(log, CASES[i].make(3, 5));
        while (--log.length > first_length)
            assert_reads_like(&log, CASES[i].pattern, log.length);
        buffer_free(&log);
    }
}

// As when `gpumemtop --format json | gzip >>log.gz` is killed, and started again.
static void what_was_appended_to_a_cut_file_is_read(void **state)
{
    (void)state;
    static MakeLog *const COMPRESSED[] = {recorded_log, foreign_zstd_log, gzip_log};
    for (size_t i = 0; i < COUNT_OF(COMPRESSED); i++) {
        Buffer cut = COMPRESSED[i](1, 2);
        size_t first_length = cut.length;
        cut = joined(cut, COMPRESSED[i](3, 5));
        Buffer later = COMPRESSED[i](6, 7);
        while (--cut.length > first_length) {
            Buffer log = joined(part_of(&cut, 0, cut.length), part_of(&later, 0, later.length));
            assert_reads_like(&log, "^1-(7|[2-5] (\\? )?! 6-7)$", cut.length);
            buffer_free(&log);
        }
        buffer_free(&later);
        buffer_free(&cut);
    }
}

static Buffer repeated(Buffer part, size_t count)
{
    Buffer all = {0};
    for (size_t i = 0; i < count; i++)
        buffer_append(&all, part.bytes, part.length);
    buffer_free(&part);
    return all;
}

// The log has two samples, and then the text a great many times. Frees the text.
static void assert_is_refused(Buffer (*pack)(Buffer), Buffer text)
{
    Buffer log = joined(pack(plain_log(1, 2)), repeated(pack(text), 200));
    LogSet set = log_set_of(file_holding(&log), "bomb");
    LogReader reader;
    log_reader_open(&reader, &set);
    ReaderState state = READER_HAS_PIECE;
    while (state != READER_FAILED && state != READER_AT_END) {
        state = log_reader_next(&reader, &(LogPiece){0});
        if (state == READER_NEEDS_FILLING)
            log_reader_fill(&reader);
    }
    assert_int_equal(state, READER_FAILED);
    assert_non_null(strstr(reader.failure.bytes, "cannot read bomb: it expands to more than 64 MiB"));
    assert_int_equal(reader.recorded.until_ms, 2000);
    assert_true(reader.input.raw.position < log.length / 2);
    assert_true(reader.input.text.length < MAX_LOG_LINE_BYTES + MIB);
    log_reader_free(&reader);
    log_set_free(&set);
    buffer_free(&log);
}

static Buffer megabyte_of(char byte)
{
    Buffer text = {0};
    buffer_repeat(&text, byte, MIB);
    return text;
}

static void an_endless_line_is_refused(void **state)
{
    (void)state;
    assert_is_refused(zstd_of, megabyte_of('x'));
    assert_is_refused(gzip_of, megabyte_of('x'));
}

static void endless_empty_lines_are_refused(void **state)
{
    (void)state;
    assert_is_refused(zstd_of, megabyte_of('\n'));
}

static void one_sample_repeated_without_end_is_refused(void **state)
{
    (void)state;
    Buffer line = plain_log(2, 2);
    buffer_truncate(&line, line.length - 1);
    assert_is_refused(zstd_of, joined(joined(line, megabyte_of(' ')), text_of("\n")));
}

static void add_file(LogSet *set, Buffer log)
{
    assert_int_equal(log_set_add(set, file_holding(&log), "a file"), 0);
    buffer_free(&log);
}

static void files_are_read_in_the_order_of_their_samples_and_pipes_last(void **state)
{
    (void)state;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    Buffer piped = gzip_log(1, 2);
    assert_int_equal(file_write_all(ends[1], piped.bytes, piped.length), 0);
    close(ends[1]);
    LogSet set = log_set_of(ends[0], "a pipe");
    add_file(&set, gzip_log(20, 29));
    add_file(&set, recorded_log(40, 49));
    add_file(&set, (Buffer){0});
    add_file(&set, joined(text_of("a job's output\n"), plain_log(30, 39)));
    add_file(&set, foreign_zstd_log(10, 19));
    log_set_sort(&set);
    assert_string_equal(outline_of_set(&set).text, "10-29 ! 30-49 1-2");
    assert_string_equal(log_set_name(&set).text, "a file (and 5 more files)");
    log_set_free(&set);
    buffer_free(&piped);
}

static void a_period_is_cut_out_to_the_sample_in_each_encoding(void **state)
{
    (void)state;
    static const struct {
        Period period;
        const char *outline;
    } CASES[] = {{{0, 1000}, "1"},
                 {{10000, 20000}, "10-20"},
                 {{59500, 121000}, "60-121"},
                 {{61000, 120999}, "61-120"},
                 {{130000, INT64_MAX}, "130"},
                 {{10001, 10999}, ""},
                 {{131000, INT64_MAX}, ""}};
    for (size_t i = 0; i < COUNT_OF(ENCODINGS); i++) {
        LogSet set = {0};
        add_file(&set, ENCODINGS[i](1, 130));
        for (size_t j = 0; j < COUNT_OF(CASES); j++) {
            set.period = CASES[j].period;
            assert_string_equal(outline_of_set(&set).text, CASES[j].outline);
        }
        log_set_free(&set);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_encoding_is_read_also_when_files_were_joined),
        cmocka_unit_test(a_line_may_run_across_blocks_frames_and_members),
        cmocka_unit_test(a_pipe_may_bring_one_byte_at_a_time),
        cmocka_unit_test(damage_in_a_frame_of_ours_is_reported_once_and_gives_no_wrong_sample),
        cmocka_unit_test(damage_in_a_digest_costs_no_sample),
        cmocka_unit_test(a_wrong_length_of_a_digest_hides_no_frame),
        cmocka_unit_test(reading_goes_on_after_a_damaged_foreign_frame_or_member),
        cmocka_unit_test(a_lost_page_costs_only_the_frames_that_it_touches),
        cmocka_unit_test(a_file_that_is_cut_at_any_byte_says_so),
        cmocka_unit_test(what_was_appended_to_a_cut_file_is_read),
        cmocka_unit_test(an_endless_line_is_refused),
        cmocka_unit_test(endless_empty_lines_are_refused),
        cmocka_unit_test(one_sample_repeated_without_end_is_refused),
        cmocka_unit_test(files_are_read_in_the_order_of_their_samples_and_pipes_last),
        cmocka_unit_test(a_period_is_cut_out_to_the_sample_in_each_encoding),
    };
    return cmocka_run_group_tests(tests, set_up_text, NULL);
}
