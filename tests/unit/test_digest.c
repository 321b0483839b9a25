// A digest gives the same briefs as the samples that it stands for, and a reader can do without it.
#include "unit.h"

#include "invariants.h"
#include "sample_logs.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/log/log_lines.h"

#include <string.h>
#include <unistd.h>

static int recording_of(const Buffer *text)
{
    int fd = file_holding(&(Buffer){0});
    ZstdWriter writer = {0};
    for (size_t at = 0, length = 0; at < text->length; at += length) {
        length = text_line_length(text->bytes + at, text->length - at);
        assert_int_equal(zstd_writer_append(&writer, fd, &(Buffer){text->bytes + at, length, 0}), 0);
    }
    finish_recording(&writer, fd);
    return fd;
}

// Returns false at the end.
static bool next_line(LogLines *lines, LogPiece *line)
{
    ReaderState state = READER_NEEDS_FILLING;
    while (state == READER_NEEDS_FILLING)
        state = log_lines_next(lines, line);
    return state == READER_HAS_PIECE;
}

// Returns a bit for each kind of sign that the log has.
static unsigned check_digests_against_json(const char *path)
{
    Buffer text = file_text("%s", path);
    LogSet set = log_set_of(recording_of(&text), path);
    LogLines lines = {.takes_briefs = true};
    log_reader_open(&lines.reader, &set);
    unsigned kinds = 0;
    size_t at = 0;
    for (LogPiece line; next_line(&lines, &line);) {
        assert_int_equal(line.kind, PIECE_BRIEF);
        const Brief *brief = line.brief;
        size_t length = text_line_length(text.bytes + at, text.length - at);
        const Snapshot *snapshot = log_read_line(text.bytes + at, length, NULL).snapshot;
        BriefList *expected = brief_list_of(snapshot);
        check_same_brief(brief, &expected->briefs.items[0]);
        brief_list_release(expected);
        snapshot_release(snapshot);
        FOR_EACH (sign, brief->signs)
            kinds |= 1U << sign->kind;
        at += length;
    }
    assert_int_equal(at, text.length);
    log_lines_free(&lines);
    log_set_free(&set);
    buffer_free(&text);
    return kinds;
}

static void the_digests_of_a_log_hold_the_briefs_of_its_samples(void **state)
{
    (void)state;
    unsigned kinds = check_digests_against_json("tests/data/demo.jsonl") |
                     check_digests_against_json("tests/data/schema-1.jsonl") |
                     check_digests_against_json("tests/fuzz/seeds/digest/troubles");
    assert_int_equal(kinds, 1U << EVENT_GPU_FULL | 1U << EVENT_GROWING | 1U << EVENT_ORPHANED |
                                1U << EVENT_GPU_DOWN | 1U << EVENT_DRIVER_DOWN);
}

static Buffer encoded_troubles(void)
{
    Buffer text = file_text("tests/fuzz/seeds/digest/troubles");
    Buffer encoded = encoded_briefs_of_log(text.bytes, text.length);
    buffer_free(&text);
    return encoded;
}

static void briefs_are_refused_unless_they_fill_their_bytes_exactly(void **state)
{
    (void)state;
    Buffer encoded = encoded_troubles();
    // The longest has the buffer's NUL too.
    for (size_t length = 0; length <= encoded.length + 1; length++)
        assert_int_equal(check_digest(encoded.bytes, length), length == encoded.length);
    buffer_free(&encoded);
}

static void briefs_with_a_changed_byte_are_refused_or_make_a_safe_report(void **state)
{
    (void)state;
    Buffer encoded = encoded_troubles();
    size_t accepted = 0;
    for (size_t at = 0; at < encoded.length; at++) {
        char byte = encoded.bytes[at];
        encoded.bytes[at] = (char)(byte ^ (1 << at % 8));
        accepted += check_digest(encoded.bytes, encoded.length);
        encoded.bytes[at] = byte;
    }
    assert_in_range(accepted, 1, encoded.length - 1);
    buffer_free(&encoded);
}

static bool decodes_with_second_gpu(int32_t index)
{
    GpuLevel levels[] = {{.index = 0}, {.index = index}};
    BriefEncoder encoder = {0};
    brief_encode(&encoder, &(Brief){.gpus = {levels, COUNT_OF(levels)}});
    BriefList *list = briefs_decode(encoder.bytes.bytes, encoder.bytes.length, 1);
    bool is_decoded = list != NULL;
    brief_list_release(list);
    brief_encoder_free(&encoder);
    return is_decoded;
}

static void briefs_with_gpus_that_no_sample_can_have_are_refused(void **state)
{
    (void)state;
    assert_true(decodes_with_second_gpu(MAX_GPUS - 1));
    assert_false(decodes_with_second_gpu(MAX_GPUS));
    assert_false(decodes_with_second_gpu(0));
}

// These places are the same in every version.
enum { CHECKSUM_AT = 24, LINE_COUNT_AT = 32, TEXT_BYTES_AT = 36, SINCE_AT = 40, UNTIL_AT = 48 };
enum { VERSION_AT = 56, BRIEF_BYTES_AT = 60 };

static void put_number(char *place, uint64_t number, size_t size)
{
    for (size_t i = 0; i < size; i++)
        place[i] = (char)(number >> (8 * i));
}

// Samples 1 to 5. The digest of the first three has another number in one place, and the right checksum.
static Buffer log_with_changed_digest(size_t place, uint64_t number)
{
    Buffer log = recorded_log(1, 3);
    char *digest = log.bytes + end_of_frame(&log, 0);
    put_number(digest + place, number, place == SINCE_AT || place == UNTIL_AT ? 8 : 4);
    const char *checked = digest + CHECKSUM_AT + 4;
    put_number(digest + CHECKSUM_AT, digest_checksum(0, checked, (size_t)(log.bytes + log.length - checked)),
               4);
    return joined(log, recorded_log(4, 5));
}

static void the_samples_are_read_where_a_digest_is_of_no_use(void **state)
{
    (void)state;
    static const struct {
        size_t place;
        uint64_t number;
    } CHANGES[] = {{VERSION_AT, DIGEST_VERSION + 1},
                   {BRIEF_BYTES_AT, 1},
                   {BRIEF_BYTES_AT, UINT32_MAX},
                   {LINE_COUNT_AT, 0},
                   {LINE_COUNT_AT, MOST_FRAME_SAMPLES + 1},
                   {TEXT_BYTES_AT, 0},
                   {TEXT_BYTES_AT, UINT32_MAX},
                   {SINCE_AT, 9000},
                   {UNTIL_AT, YEAR_10000_MS}};
    for (size_t i = 0; i < COUNT_OF(CHANGES); i++) {
        Buffer log = log_with_changed_digest(CHANGES[i].place, CHANGES[i].number);
        LogSet set = log_set_of(file_holding(&log), "the log");
        LogLines lines = {.takes_briefs = true};
        log_reader_open(&lines.reader, &set);
        Buffer kinds = {0};
        for (LogPiece line; next_line(&lines, &line);) {
            const Snapshot *snapshot = log_line_of_piece(&line, NULL).snapshot;
            buffer_add(&kinds, line.kind == PIECE_BRIEF ? "brief " : snapshot ? "sample " : "other ");
            snapshot_release(snapshot);
        }
        assert_string_equal(kinds.bytes, "sample sample sample brief brief ");
        buffer_free(&kinds);
        log_lines_free(&lines);
        log_set_free(&set);
        buffer_free(&log);
    }
}

static void a_frame_that_is_not_what_its_digest_says_is_damage(void **state)
{
    (void)state;
    Buffer log = log_with_changed_digest(LINE_COUNT_AT, 2);
    assert_string_equal(outline_of(&log).text, "! 4-5");
    buffer_free(&log);
    log = log_with_changed_digest(TEXT_BYTES_AT, 1000);
    assert_string_equal(outline_of(&log).text, "! 4-5");
    buffer_free(&log);
}

static void a_frame_without_a_sample_has_no_time(void **state)
{
    (void)state;
    Buffer text = {0};
    buffer_add(&text, "no sample\n");
    int fd = recording_of(&text);
    assert_true(period_is_empty(log_recorded_period(fd)));
    close(fd);
    buffer_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_digests_of_a_log_hold_the_briefs_of_its_samples),
        cmocka_unit_test(briefs_are_refused_unless_they_fill_their_bytes_exactly),
        cmocka_unit_test(briefs_with_a_changed_byte_are_refused_or_make_a_safe_report),
        cmocka_unit_test(briefs_with_gpus_that_no_sample_can_have_are_refused),
        cmocka_unit_test(the_samples_are_read_where_a_digest_is_of_no_use),
        cmocka_unit_test(a_frame_that_is_not_what_its_digest_says_is_damage),
        cmocka_unit_test(a_frame_without_a_sample_has_no_time),
    };
    return cmocka_run_group_tests(tests, set_up_text, NULL);
}
