// The parts of a connection to another host: its stream, its clock, why it ended, and when to try again.
#include "assertions.h"
#include "sample_logs.h"

#include "gpumemtop/remote/link.h"
#include "gpumemtop/remote/ssh_failure.h"

#include <string.h>

// The seconds of the samples that are ready.
static Description take_samples(SampleStream *stream)
{
    Description seconds = {""};
    for (const Snapshot *sample; (sample = sample_stream_next(stream)); snapshot_release(sample))
        description_add(&seconds, " ", "%d", (int)(sample->time_ms / 1000));
    return seconds;
}

static void add_samples(SampleStream *stream, int first, int last)
{
    stream->bytes = joined(stream->bytes, plain_log(first, last));
}

static void greetings_and_noise_between_the_samples_are_passed_over(void **state)
{
    (void)state;
    SampleStream stream = {0};
    buffer_add(&stream.bytes, "Welcome to {node}!\r\n\n{\"quota\": 7}\n\x1b]0;a title\x07");
    add_samples(&stream, 1, 2);
    buffer_append(&stream.bytes, "\0\xff\n{\"schema\":1,\"ti\n", 19);
    add_samples(&stream, 3, 3);
    buffer_add(&stream.bytes, "bye\n");
    assert_string_equal(take_samples(&stream).text, "1 2 3");
    assert_null(stream.problem);
    assert_string_equal(stream.chatter.bytes, "bye\n");
    sample_stream_free(&stream);
}

static void a_sample_may_arrive_a_byte_at_a_time(void **state)
{
    (void)state;
    SampleStream stream = {0};
    Buffer line = plain_log(5, 5);
    for (size_t i = 0; i < line.length; i++) {
        buffer_append(&stream.bytes, line.bytes + i, 1);
        bool is_whole = i + 1 == line.length;
        assert_int_equal(sample_stream_has_line(&stream), is_whole);
        assert_string_equal(take_samples(&stream).text, is_whole ? "5" : "");
    }
    assert_int_equal(stream.bytes.length, 0);
    buffer_free(&line);
    sample_stream_free(&stream);
}

static void endless_chatter_takes_little_room(void **state)
{
    (void)state;
    SampleStream stream = {0};
    for (int i = 0; i < 1000; i++) {
        buffer_repeat(&stream.bytes, 'y', 999);
        buffer_add(&stream.bytes, "\n");
        assert_null(sample_stream_next(&stream));
        assert_in_range(stream.bytes.length + stream.chatter.length, 1, 2 * KEPT_CHATTER_BYTES);
    }
    sample_stream_free(&stream);
}

static void a_line_that_is_too_large_or_too_new_ends_the_stream(void **state)
{
    (void)state;
    SampleStream endless = {0};
    buffer_repeat(&endless.bytes, 'x', LONGEST_REMOTE_LINE_BYTES);
    assert_null(sample_stream_next(&endless));
    assert_null(endless.problem);
    buffer_add(&endless.bytes, "x");
    assert_null(sample_stream_next(&endless));
    assert_non_null(strstr(text_or(endless.problem, ""), "over the limit"));
    sample_stream_free(&endless);

    SampleStream crowded = {0};
    buffer_add(&crowded.bytes, "{\"schema\":1,\"time\":\"2026-01-01T00:00:00Z\",\"gpus\":[],\"processes\":[");
    for (int pid = 1; pid < MOST_REMOTE_OBJECTS; pid++)
        buffer_printf(&crowded.bytes, "{\"pid\":%d},", pid);
    buffer_add(&crowded.bytes, "{\"pid\":99999}]}\n");
    assert_null(sample_stream_next(&crowded));
    assert_non_null(strstr(text_or(crowded.problem, ""), "over the limit"));
    sample_stream_free(&crowded);

    SampleStream newer = {0};
    buffer_add(&newer.bytes, "{\"schema\":2}\n");
    assert_null(sample_stream_next(&newer));
    assert_non_null(strstr(text_or(newer.problem, ""), "schema 2 is newer"));
    sample_stream_free(&newer);
}

enum { HOUR_MS = 3600000, NOON_MS = 12 * HOUR_MS };

typedef struct {
    int64_t time_ms, start_ms;
} Times;

// For a sample with one process.
static Times convert(RemoteClock *clock, Times theirs, int64_t arrival_ms)
{
    Snapshot *sample = snapshot_new();
    sample->time_ms = theirs.time_ms;
    Process process = process_blank(7);
    process.start_ms = theirs.start_ms;
    SPAN_APPEND(&sample->arena, sample->processes, process);
    const Snapshot *converted = remote_clock_convert(clock, sample, arrival_ms);
    Times ours = {converted->time_ms, converted->processes.items[0].start_ms};
    snapshot_release(converted);
    snapshot_release(sample);
    return ours;
}

static void another_clock_changes_neither_the_elapsed_time_nor_who_a_process_is(void **state)
{
    (void)state;
    static const int64_t AHEAD_MS[] = {0, HOUR_MS, -HOUR_MS};
    for (size_t i = 0; i < COUNT_OF(AHEAD_MS); i++) {
        RemoteClock clock = {0};
        for (int64_t step = 0; step < 100; step++) {
            int64_t now_ms = NOON_MS + 1000 * step;
            const Times theirs = {now_ms + AHEAD_MS[i], NOON_MS - 60000 + AHEAD_MS[i]};
            int64_t latency_ms = step % 7 * 40;
            const Times ours = convert(&clock, theirs, now_ms + latency_ms);
            assert_in_range(ours.time_ms, now_ms, now_ms + 10);
            assert_int_equal(ours.start_ms, NOON_MS - 60000);
        }
        assert_int_equal(clock.ahead_ms, AHEAD_MS[i]);
        assert_int_equal(convert(&clock, (Times){clock.their_ms + 1, NO_ID}, clock.our_ms + 1).start_ms,
                         NO_ID);
    }
}

static void samples_that_were_held_up_are_dated_back(void **state)
{
    (void)state;
    RemoteClock clock = {0};
    convert(&clock, (Times){HOUR_MS, 0}, NOON_MS);
    for (int64_t second = 1; second < 20; second++) {
        int64_t time_ms = convert(&clock, (Times){HOUR_MS + 1000 * second, 0}, NOON_MS + 20000).time_ms;
        assert_int_equal(time_ms, NOON_MS + 1001 * second);
    }
}

static void a_clock_that_is_slow_or_is_set_does_not_make_samples_old(void **state)
{
    (void)state;
    RemoteClock clock = {0};
    int64_t their_ms = NOON_MS;
    for (int64_t minute = 0; minute < 1000; minute++) {
        their_ms += 60000 - 30;
        their_ms += minute == 300 ? -HOUR_MS : 0;
        their_ms += minute == 600 ? 3 * HOUR_MS : 0;
        int64_t now_ms = NOON_MS + 60000 * minute;
        assert_int_equal(convert(&clock, (Times){their_ms, 0}, now_ms).time_ms, now_ms);
    }
}

// The words are those of OpenSSH 9.2, and of the shells.
static void the_end_of_ssh_is_explained_by_its_status_and_its_words(void **state)
{
    (void)state;
    static const struct {
        SshEnd end;
        LinkFailure failure;
        const char *detail;
    } CASES[] = {
        {{255, "ssh: connect to host a port 22: No route to host\r\n", false},
         LINK_NO_ROUTE,
         "ssh: connect to host a port 22: No route to host"},
        {{255,
          "channel 0: open failed: connect failed: No route to host\r\nstdio forwarding failed\r\n"
          "kex_exchange_identification: Connection closed by remote host\r\n",
          false},
         LINK_NO_ROUTE,
         "channel 0: open failed: connect failed: No route to host"},
        {{255, "ssh: connect to host a port 22: Network is unreachable\r\n", false}, LINK_NO_ROUTE, NULL},
        {{255, "ssh: Could not resolve hostname a: Temporary failure\r\n", false}, LINK_UNKNOWN_NAME, NULL},
        {{255, "kex_exchange_identification: read: Connection reset by peer\r\n", false},
         LINK_CLOSED_AT_LOGIN,
         NULL},
        {{255, "me@a: Permission denied (publickey,keyboard-interactive).\r\n", false},
         LINK_NEEDS_PASSWORD,
         NULL},
        {{255, "Never share your password\nme@a: Permission denied (publickey).\r\n", false},
         LINK_KEY_REFUSED,
         NULL},
        {{255,
          "Bad owner or permissions on \x1b"
          "config\r\n\n",
          false},
         LINK_SSH_FAILED,
         "Bad owner or permissions on \xef\xbf\xbd"
         "config"},
        {{STATUS_NO_SSH, "", false}, LINK_NO_SSH, ""},
        {{127, "sh: 1: gpumemtop: not found\n", false}, LINK_NOT_INSTALLED, NULL},
        {{1, "gpumemtop: Command not found.\n", false}, LINK_NOT_INSTALLED, NULL},
        {{127, "gpumemtop: error while loading shared libraries: libproc2.so.0\n", false},
         LINK_COMMAND_ENDED,
         NULL},
        {{1, "curl: Connection refused\nThis account is not available.", false},
         LINK_COMMAND_ENDED,
         "This account is not available."},
        {{255, "Timeout, server a timed out\n", true}, LINK_LOST, NULL},
        {{0, "", true}, LINK_COMMAND_ENDED, ""},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        LinkStatus status = {0};
        ssh_failure_explain(&CASES[i].end, &status);
        assert_int_equal(status.failure, CASES[i].failure);
        if (CASES[i].detail)
            assert_string_equal(status.detail, CASES[i].detail);
    }
}

static Description waits_after(LinkFailure failure)
{
    static const unsigned COUNTS[] = {1, 2, 3, 4, 5, 7, 100000};
    Description waits = {""};
    for (size_t i = 0; i < COUNT_OF(COUNTS); i++)
        description_add(&waits, " ", "%g", link_backoff_seconds(failure, COUNTS[i]));
    return waits;
}

static void the_wait_doubles_and_is_long_after_a_refused_login(void **state)
{
    (void)state;
    assert_string_equal(waits_after(LINK_LOST).text, "1 2 4 8 16 60 60");
    assert_string_equal(waits_after(LINK_NEEDS_PASSWORD).text, "60 120 240 480 600 600 600");
    assert_string_equal(waits_after(LINK_KEY_REFUSED).text, "60 120 240 480 600 600 600");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(greetings_and_noise_between_the_samples_are_passed_over),
        cmocka_unit_test(a_sample_may_arrive_a_byte_at_a_time),
        cmocka_unit_test(endless_chatter_takes_little_room),
        cmocka_unit_test(a_line_that_is_too_large_or_too_new_ends_the_stream),
        cmocka_unit_test(another_clock_changes_neither_the_elapsed_time_nor_who_a_process_is),
        cmocka_unit_test(samples_that_were_held_up_are_dated_back),
        cmocka_unit_test(a_clock_that_is_slow_or_is_set_does_not_make_samples_old),
        cmocka_unit_test(the_end_of_ssh_is_explained_by_its_status_and_its_words),
        cmocka_unit_test(the_wait_doubles_and_is_long_after_a_refused_login),
    };
    return cmocka_run_group_tests(tests, set_up_text, NULL);
}
