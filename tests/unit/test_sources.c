// Sources are independent objects, and closing one is safe whatever its thread is doing.
#include "unit.h"

#include "sample_logs.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/file.h"
#include "gpumemtop/base/thread.h"
#include "gpumemtop/source/replay_source.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

// Only a test that fails waits this long.
static const double PATIENCE_SECONDS = 60;
// With this delay, a replay stays at its first sample until it is told to move.
static const double STANDSTILL_SECONDS = 1e6;

// Sample number n was taken n seconds after the epoch.
static void write_samples(int fd, const char *hostname, int first, int last)
{
    Buffer text = {0};
    for (int number = first; number <= last; number++)
        buffer_printf(&text,
                      "{\"schema\":1,\"time\":\"%s\",\"hostname\":\"%s\",\"gpus\":[],\"processes\":[]}\n",
                      clock_iso_text(number * INT64_C(1000)).text, hostname);
    assert_int_equal(file_write_all(fd, text.bytes, text.length), 0);
    buffer_free(&text);
}

// A source, and what a screen would know of it.
typedef struct {
    Source *source;
    const char *hostname;
    int64_t shown; // the number of the newest sample delivered
} Viewer;

static Viewer open_log(int fd, const char *hostname, double delay_seconds)
{
    LogSet set = log_set_of(fd, hostname);
    Source *source = replay_source_open(&set, delay_seconds, &(Buffer){0});
    assert_non_null(source);
    return (Viewer){.source = source, .hostname = hostname};
}

static int log_file_of(const char *hostname, int sample_count)
{
    int fd = memfd_create(hostname, MFD_CLOEXEC);
    assert_true(fd >= 0);
    write_samples(fd, hostname, 1, sample_count);
    return fd;
}

// Each sample must be from the viewer's own log, and must follow the previous one unless a gap is marked.
static void take_deliveries(Viewer *viewer)
{
    DeliveryList deliveries = mailbox_take(&viewer->source->mailbox);
    FOR_EACH (delivery, deliveries) {
        if (delivery->fuller_history) {
            history_free(delivery->fuller_history);
            continue;
        }
        int64_t number = delivery->snapshot->time_ms / 1000;
        assert_string_equal(delivery->snapshot->hostname, viewer->hostname);
        if (!delivery->after_gap)
            assert_int_equal(number, viewer->shown + 1);
        viewer->shown = number;
        snapshot_release(delivery->snapshot);
    }
    ARRAY_FREE(deliveries);
}

static ReplayStatus wait_for_sample(Viewer *viewer, int number)
{
    Source *source = viewer->source;
    double deadline = clock_now() + PATIENCE_SECONDS;
    for (;;) {
        take_deliveries(viewer);
        ReplayStatus status = source->ops->replay_status(source);
        assert_string_equal(status.problem.text, "");
        if (viewer->shown == number && status.line == (size_t)number && !status.seeking)
            return status;
        assert_true(clock_wait_readable(source->mailbox.wakeup, deadline));
    }
}

static void command(const Viewer *viewer, ReplayCommandKind kind, double amount)
{
    viewer->source->ops->replay_command(viewer->source, (ReplayCommand){.kind = kind, .amount = amount});
}

static void two_replays_each_play_their_own_log(void **state)
{
    (void)state;
    Viewer north = open_log(log_file_of("north", 12), "north", SHORTEST_DELAY_SECONDS);
    Viewer south = open_log(log_file_of("south", 7), "south", SHORTEST_DELAY_SECONDS);
    assert_int_equal(wait_for_sample(&north, 12).line_count, 12);
    assert_int_equal(wait_for_sample(&south, 7).line_count, 7);
    source_close(north.source);
    source_close(south.source);
}

static void two_replays_each_seek_by_themselves(void **state)
{
    (void)state;
    // Logs of a few megabytes, so that the two threads are likely to index them at the same time.
    int north_fd = log_file_of("north", 40001);
    int south_fd = log_file_of("far-south", 30000);
    Viewer north = open_log(north_fd, "north", STANDSTILL_SECONDS);
    Viewer south = open_log(south_fd, "far-south", STANDSTILL_SECONDS);
    wait_for_sample(&north, 1);
    wait_for_sample(&south, 1);

    command(&north, REPLAY_GO_TO_FRACTION, 0.5);
    ReplayStatus north_status = wait_for_sample(&north, 20001);
    assert_int_equal(north_status.line_count, 40001);
    assert_false(north_status.playing);
    assert_true(wait_for_sample(&south, 1).playing);

    command(&south, REPLAY_GO_TO_TIME, 25000 * 1000.0);
    command(&north, REPLAY_STEP, -3);
    assert_int_equal(wait_for_sample(&south, 25000).line_count, 30000);
    wait_for_sample(&north, 19998);

    source_close(north.source);
    command(&south, REPLAY_STEP, 1);
    wait_for_sample(&south, 25001);
    source_close(south.source);
}

static void closing_a_replay_lets_go_of_its_silent_pipe(void **state)
{
    (void)state;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    Viewer viewer = open_log(ends[0], "remote", 0);
    write_samples(ends[1], "remote", 1, 3);
    assert_true(wait_for_sample(&viewer, 3).following);

    source_close(viewer.source);
    // The writing end of a pipe reports an error once it has no reader.
    struct pollfd writer = {.fd = ends[1]};
    assert_int_equal(poll(&writer, 1, (int)PATIENCE_SECONDS * 1000), 1);
    assert_true(writer.revents & POLLERR);
    close(ends[1]);
}

static void a_directory_is_refused_and_closed(void **state)
{
    (void)state;
    int fd = open(".", O_RDONLY | O_CLOEXEC);
    LogSet set = {0};
    assert_int_equal(log_set_add(&set, fd, "here"), EISDIR);
    assert_int_equal(set.parts.count, 0);
    assert_int_equal(fcntl(fd, F_GETFD), -1);
}

// A source whose thread is stuck in a read until the test writes to a pipe.
typedef struct {
    Source source;
    int stuck_on;
    int destroyed; // a wakeup
} StuckSource;

static void *read_then_post(void *argument)
{
    StuckSource *stuck = argument;
    char byte = 0;
    if (read(stuck->stuck_on, &byte, 1) == 1)
        mailbox_post_next(&stuck->source.mailbox, snapshot_new());
    source_release(&stuck->source);
    return NULL;
}

static void destroy_stuck(Source *source)
{
    StuckSource *stuck = (StuckSource *)source;
    int destroyed = stuck->destroyed;
    close(stuck->stuck_on);
    free(stuck);
    wakeup_send(destroyed);
}

static void a_thread_that_is_stuck_at_close_frees_the_source_later(void **state)
{
    (void)state;
    static const SourceOps OPS = {.destroy = destroy_stuck};
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    int destroyed = wakeup_new();
    StuckSource *stuck = alloc_zeroed(1, sizeof *stuck);
    *stuck = (StuckSource){.stuck_on = ends[0], .destroyed = destroyed};
    source_init(&stuck->source, &OPS, 1);
    assert_true(source_start_thread(&stuck->source, read_then_post, stuck));

    source_close(&stuck->source);
    assert_false(clock_wait_readable(destroyed, 0));
    assert_int_equal(file_write_all(ends[1], "x", 1), 0);
    assert_true(clock_wait_readable(destroyed, clock_now() + PATIENCE_SECONDS));
    // This read tells TSan that the thread's write came before our close.
    wakeup_clear(destroyed);
    close(destroyed);
    close(ends[1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_replays_each_play_their_own_log),
        cmocka_unit_test(two_replays_each_seek_by_themselves),
        cmocka_unit_test(closing_a_replay_lets_go_of_its_silent_pipe),
        cmocka_unit_test(a_directory_is_refused_and_closed),
        cmocka_unit_test(a_thread_that_is_stuck_at_close_frees_the_source_later),
    };
    return cmocka_run_group_tests(tests, set_up_text, NULL);
}
