// What a replay shows when its log is rotated, is out of order, holds several hosts, or is too large to keep.
// The player runs in the test's own thread, one step at a time.
#include "unit.h"

#include "sample_logs.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/file.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/log/log_rotation.h"
#include "gpumemtop/source/player.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { HOUR = 3600, DAY = 24 * HOUR, THREE_PM = 100 * DAY + 15 * HOUR };

static struct {
    char path[64];
    int writer;
    bool is_compressed;
    ZstdWriter compressor;
    Player player;
    Mailbox mailbox;
    bool is_open;
    // What a screen would have.
    History *history;
    const Snapshot *shown;
} replay;

static void open_writer(void)
{
    replay.writer =
        open(replay.path, O_RDWR | O_CREAT | O_CLOEXEC | (replay.is_compressed ? 0 : O_APPEND), DEFFILEMODE);
    assert_true(replay.writer >= 0);
}

static int set_up(void **state)
{
    (void)state;
    setenv("TZ", "UTC", 1);
    tzset();
    memset(&replay, 0, sizeof replay);
    snprintf(replay.path, sizeof replay.path, "%s/test_player.XXXXXX", P_tmpdir);
    replay.writer = mkostemp(replay.path, O_APPEND | O_CLOEXEC);
    replay.history = history_new(true);
    mailbox_init(&replay.mailbox, (size_t)2 * HISTORY_SAMPLES);
    return replay.writer < 0;
}

static int set_up_compressed(void **state)
{
    int result = set_up(state);
    close(replay.writer);
    replay.is_compressed = true;
    open_writer();
    return result;
}

static int tear_down(void **state)
{
    (void)state;
    if (replay.is_open)
        playhead_close(&replay.player.playhead);
    mailbox_free(&replay.mailbox);
    history_free(replay.history);
    snapshot_release(replay.shown);
    zstd_writer_free(&replay.compressor);
    close(replay.writer);
    return unlink(replay.path);
}

typedef struct {
    const char *host; // "north" if it is NULL
    int second;       // since the epoch
    int used[2];      // by each GPU
    int instance_used;
    int padding_bytes;
    bool lacks_process;
} Sample;

static void write_text(const char *text)
{
    const Buffer line = {.bytes = (char *)text, .length = strlen(text)};
    if (replay.is_compressed)
        assert_int_equal(zstd_writer_append(&replay.compressor, replay.writer, &line), 0);
    else
        assert_int_equal(file_write_all(replay.writer, line.bytes, line.length), 0);
}

static void write_sample(Sample sample)
{
    Buffer line = {0};
    buffer_printf(&line,
                  "{\"schema\":1,\"time\":\"%s\",\"hostname\":\"%s\",\"delay_seconds\":1,\"gpus\":["
                  "{\"index\":0,\"interval_peak_used_bytes\":%d},"
                  "{\"index\":1,\"uuid\":\"GPU-b1b1b1b1\",\"interval_peak_used_bytes\":%d,"
                  "\"instances\":[{\"id\":3,\"uuid\":\"MIG-c3c3c3c3\",\"used_bytes\":%d}]}],"
                  "\"processes\":[{\"pid\":%d,\"rss_bytes\":%d}],\"later\":\"%*s\"}\n",
                  clock_iso_text(sample.second * INT64_C(1000)).text, sample.host ? sample.host : "north",
                  sample.used[0], sample.used[1], sample.instance_used, sample.lacks_process ? 8 : 7,
                  sample.second, sample.padding_bytes, "");
    write_text(line.bytes);
    buffer_free(&line);
}

static void write_seconds(int first, int last)
{
    for (int second = first; second <= last; second++)
        write_sample((Sample){.second = second});
}

static void receive(void)
{
    DeliveryList deliveries = mailbox_take(&replay.mailbox);
    FOR_EACH (delivery, deliveries) {
        if (delivery->fuller_history) {
            history_adopt(replay.history, delivery->fuller_history);
            continue;
        }
        if (delivery->after_gap)
            history_restart(replay.history);
        history_add(replay.history, delivery->snapshot);
        snapshot_release(replay.shown);
        replay.shown = delivery->snapshot;
    }
    ARRAY_FREE(deliveries);
}

// As when the next sample is due.
static void advance(void)
{
    replay.player.next_sample_at = 0;
    player_advance(&replay.player);
    receive();
}

static void open_set(LogSet *set)
{
    replay.player.playing = true;
    replay.is_open = true;
    assert_true(playhead_open(&replay.player.playhead, set, &replay.mailbox, &(Buffer){0}));
}

static void open_player(int fd)
{
    LogSet set = log_set_of(fd, "the log");
    open_set(&set);
}

static void start(void)
{
    // So that every sample is in a frame with a digest.
    if (replay.is_compressed)
        finish_recording(&replay.compressor, replay.writer);
    open_player(open(replay.path, O_RDONLY | O_CLOEXEC));
    advance();
}

static void play_to_end(void)
{
    // It needs a step to notice a rotation, and another to read the new file.
    for (int idle_steps = 0; idle_steps < 3; idle_steps = replay.player.at_end ? idle_steps + 1 : 0)
        advance();
}

static void obey(ReplayCommand command)
{
    *replay.player.playhead.problem.text = '\0';
    player_obey(&replay.player, &(ReplayCommandList){.items = &command, .count = 1});
    receive();
}

static void go_to_minute(int second)
{
    obey((ReplayCommand){
        .kind = REPLAY_GO_TO_TIME_OF_DAY, .amount = second * 1000.0, .is_whole_minute = true});
}

static void go_to_peak(const char *gpus)
{
    snprintf(replay.player.filter.gpus, sizeof replay.player.filter.gpus, "%s", gpus);
    obey((ReplayCommand){.kind = REPLAY_GO_TO_PEAK});
}

static void open_host(const char *name)
{
    Filter filter = replay.player.filter;
    text_copy_start(filter.host, sizeof filter.host, name);
    player_set_filter(&replay.player, &filter);
}

static void survey_all(void)
{
    Playhead *playhead = &replay.player.playhead;
    while (!playhead->log.at_end)
        playhead_index_more(playhead);
    log_survey_advance(&playhead->survey, &playhead->log, INFINITY);
}

static void fill_plots(void)
{
    while (replay.player.playhead.filler.is_busy)
        advance();
}

#define assert_shows(second) assert_int_equal(replay.shown->time_ms / 1000, second)
#define assert_said(words) assert_string_equal(replay.player.playhead.problem.text, words)
#define assert_line(number) assert_int_equal(player_status(&replay.player).line, number)

static void a_growing_file_is_played_without_a_stop_at_its_old_end(void **state)
{
    (void)state;
    write_seconds(1, 2);
    start();
    advance();
    write_seconds(3, 3);
    advance();
    assert_shows(3);
}

static void a_truncated_file_is_played_on_even_after_it_was_empty(void **state)
{
    (void)state;
    write_seconds(1, 5);
    start();
    play_to_end();
    assert_int_equal(ftruncate(replay.writer, 0), 0);
    play_to_end();
    assert_false(replay.player.playhead.problem.is_fatal);
    write_seconds(6, 7);
    play_to_end();
    assert_shows(7);
    assert_said("The log was truncated; going on with what it holds now");
    assert_int_equal(history_length(replay.history), 7);
}

static void a_truncation_is_noticed_though_the_file_has_outgrown_its_old_size(void **state)
{
    (void)state;
    write_seconds(1, 2);
    start();
    play_to_end();
    assert_int_equal(ftruncate(replay.writer, 0), 0);
    write_seconds(3, 7);
    advance();
    assert_shows(3);
}

static void a_replaced_file_is_played_to_its_end_before_the_new_one(void **state)
{
    (void)state;
    write_seconds(1, 2);
    start();
    play_to_end();
    int old_writer = replay.writer;
    assert_int_equal(unlink(replay.path), 0);
    play_to_end();
    open_writer();
    play_to_end();
    int new_writer = replay.writer;
    replay.writer = old_writer;
    write_seconds(3, 4);
    close(old_writer);
    replay.writer = new_writer;
    write_seconds(5, 6);
    play_to_end();
    assert_shows(6);
    assert_int_equal(history_length(replay.history), 6);
    assert_said("Going on with the log's new file");
}

static void a_paused_replay_stays_in_the_old_file_until_it_steps_off_its_end(void **state)
{
    (void)state;
    write_seconds(1, 3);
    start();
    obey((ReplayCommand){.kind = REPLAY_GO_TO_FRACTION, .amount = 1});
    close(replay.writer);
    assert_int_equal(unlink(replay.path), 0);
    open_writer();
    write_seconds(4, 5);
    advance();
    obey((ReplayCommand){.kind = REPLAY_STEP, .amount = -1});
    assert_shows(2);
    for (int second = 3; second <= 5; second++) {
        obey((ReplayCommand){.kind = REPLAY_STEP, .amount = 1});
        assert_shows(second);
    }
}

static void a_time_is_found_in_logs_that_were_joined_in_the_wrong_order(void **state)
{
    (void)state;
    write_seconds(THREE_PM + 30, THREE_PM + 200);
    write_seconds(THREE_PM - 100, THREE_PM + 29);
    write_seconds(THREE_PM - 5 * DAY - HOUR, THREE_PM - 5 * DAY - HOUR + 9);
    start();
    static const int OFFSETS[] = {0, 120, -60};
    for (size_t i = 0; i < COUNT_OF(OFFSETS); i++) {
        go_to_minute(THREE_PM + OFFSETS[i]);
        assert_shows(THREE_PM + OFFSETS[i]);
        assert_said("");
    }
    go_to_minute(THREE_PM - HOUR);
    assert_shows(THREE_PM - 5 * DAY - HOUR);
}

static void a_time_that_the_clock_passed_twice_is_found_in_turn(void **state)
{
    (void)state;
    write_seconds(THREE_PM - 2, THREE_PM + 2);
    write_seconds(THREE_PM - 2, THREE_PM + 2);
    start();
    go_to_minute(THREE_PM);
    assert_line(3);
    assert_said("The log goes back in time: this is place 1 of 2; ask again for the next");
    go_to_minute(THREE_PM);
    assert_line(8);
    go_to_minute(THREE_PM);
    assert_line(3);
}

static void a_time_that_the_log_lacks_is_named(void **state)
{
    (void)state;
    write_seconds(THREE_PM - 300, THREE_PM - 290);
    write_text(
        "{\"schema\":1,\"time\":\"1970-04-11T15:00:00Z\",\"hostname\":\"north\",\"delay_seconds\":1,\"g\n");
    write_seconds(THREE_PM + HOUR + 50, THREE_PM + HOUR + 55);
    start();
    go_to_minute(THREE_PM);
    assert_shows(THREE_PM - 290);
    assert_said("No sample at 15:00:00; this is the nearest");
    go_to_minute(THREE_PM + HOUR);
    assert_shows(THREE_PM + HOUR + 50);
    assert_said("");
    obey((ReplayCommand){.kind = REPLAY_GO_TO_TIME, .amount = (THREE_PM + HOUR) * 1000.0});
    assert_said("No sample at 1970-04-11 16:00:00; this is the nearest");
}

static void the_peak_and_a_time_are_sought_on_the_host_that_is_open(void **state)
{
    (void)state;
    for (int i = 0; i < 5; i++) {
        write_sample((Sample){.second = THREE_PM - 3 + i, .used = {i == 2 ? 20 : 10}});
        write_sample((Sample){.host = "south", .second = THREE_PM - 3 + i, .used = {900 + i}});
    }
    write_sample((Sample){.host = "south", .second = THREE_PM + HOUR});
    start();
    open_host("north");
    go_to_peak("");
    assert_line(5);
    assert_said("The peak on north, one of the log's hosts");
    go_to_minute(THREE_PM);
    assert_line(7);
    assert_said("");
    go_to_minute(THREE_PM + HOUR);
    assert_said("Only another host has a sample at that time");
    open_host("south");
    go_to_peak("");
    assert_line(10);
}

static void the_peak_of_the_overview_is_that_of_the_hosts_that_are_current_together(void **state)
{
    (void)state;
    static const int NORTH[] = {90, 10, 60, 10};
    static const int SOUTH[] = {0, 0, 60, 50};
    for (int i = 0; i < 4; i++) {
        write_sample((Sample){.second = 1 + i, .used = {NORTH[i]}});
        write_sample((Sample){.host = "south", .second = 1 + i, .used = {SOUTH[i]}});
    }
    write_sample((Sample){.second = 60, .used = {100}});
    start();
    survey_all();
    go_to_peak("");
    assert_line(6);
    assert_said("The peak of all hosts together");
}

static void write_rounds_of_three_hosts(int count, int padding_bytes)
{
    static const char *const HOSTS[] = {"north", "south", "west"};
    for (int second = 1; second <= count; second++)
        for (size_t i = 0; i < COUNT_OF(HOSTS); i++)
            write_sample((Sample){.host = HOSTS[i], .second = second, .padding_bytes = padding_bytes});
    start();
    survey_all();
}

static void step(int count)
{
    obey((ReplayCommand){.kind = REPLAY_STEP, .amount = count});
}

static void a_step_among_several_hosts_goes_by_the_samples_of_one(void **state)
{
    (void)state;
    write_rounds_of_three_hosts(10, 0);
    step(3);
    assert_line(10);
    open_host("west");
    step(-1);
    assert_line(6);
    step(1);
    assert_line(9);
    step(60);
    assert_line(30);
    step(-60);
    assert_line(1);
}

static void a_jump_brings_the_sample_of_every_host_however_large_those_are(void **state)
{
    (void)state;
    write_rounds_of_three_hosts(4, 1 << 20);
    obey((ReplayCommand){.kind = REPLAY_GO_TO_LINE, .amount = 10});
    assert_int_equal(history_latest(replay.history, "west")->time_ms, 3000);
    assert_int_equal(history_latest(replay.history, "north")->time_ms, 4000);
}

static void the_samples_of_several_hosts_share_one_delay(void **state)
{
    (void)state;
    write_rounds_of_three_hosts(2, 0);
    player_set_delay(&replay.player, HOUR);
    advance();
    assert_true(replay.player.next_sample_at <= clock_now());
    advance();
    assert_true(replay.player.next_sample_at > clock_now() + HOUR / 2.0);
}

static void the_peak_is_that_of_the_gpus_or_instances_that_the_filter_shows(void **state)
{
    (void)state;
    write_sample((Sample){.second = 1});
    write_sample((Sample){.second = 2, .used = {90, 10}});
    write_sample((Sample){.second = 3, .used = {60, 60}});
    write_sample((Sample){.second = 4, .used = {10, 70}, .instance_used = 5});
    write_sample((Sample){.second = 5, .used = {10, 10}, .instance_used = 9});
    start();
    static const struct {
        const char *gpus;
        int second;
    } CASES[] = {{"", 3}, {"0", 2}, {"1", 4}, {"0-1", 3}, {"GPU-b1b1b1b1", 4}, {"MIG-c3c3c3c3", 5}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        go_to_peak(CASES[i].gpus);
        assert_shows(CASES[i].second);
        assert_said("");
    }
    go_to_peak("7");
    assert_shows(5);
    assert_said("No sample has the memory of these GPUs");
}

static void the_peak_is_also_sought_in_lines_that_the_timeline_has_not_reached(void **state)
{
    (void)state;
    write_sample((Sample){.second = 1, .used = {10}});
    write_sample((Sample){.second = 2, .used = {50}});
    start();
    Playhead *playhead = &replay.player.playhead;
    log_survey_advance(&playhead->survey, &playhead->log, INFINITY);
    for (int second = 3; second <= 4; second++) {
        write_sample((Sample){.second = second, .used = {second == 3 ? 50 : 60}});
        playhead_index_more(playhead);
        assert_int_equal(playhead->survey.next_line, 2);
        go_to_peak("");
        assert_shows(second == 3 ? 2 : 4);
    }
}

// The samples go into a pipe from now on. Returns its reading end.
static int use_pipe(void)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    close(replay.writer);
    replay.writer = ends[1];
    return ends[0];
}

static void the_peak_of_a_pipe_says_which_lines_it_covers(void **state)
{
    (void)state;
    open_player(use_pipe());
    // A pipe is forgotten by whole blocks, so each line gets its own.
    replay.player.playhead.log.blocks.full_bytes = 1;
    write_sample((Sample){.second = 1, .used = {90}});
    advance();
    write_sample((Sample){.second = 2, .used = {10}});
    advance();
    go_to_peak("");
    assert_shows(1);
    assert_said("The peak in the first 2 lines of the pipe");

    replay.player.playhead.most_stream_bytes = replay.player.playhead.log.blocks.text_bytes;
    write_sample((Sample){.second = 3, .used = {20}});
    advance();
    go_to_peak("");
    assert_shows(3);
    assert_said("The peak in lines 2-3, the part of the pipe that is kept");
    obey((ReplayCommand){.kind = REPLAY_GO_TO_FRACTION, .amount = 0});
    assert_shows(2);
    assert_said("The pipe's earlier lines are no longer kept; to see all, save it to a file");
}

static void a_pipe_is_kept_in_the_folder_of_tmpdir(void **state)
{
    (void)state;
    LogSet set = log_set_of(use_pipe(), "it");
    LogFile log;
    Buffer message = {0};
    setenv("TMPDIR", "/no/such/folder", 1);
    assert_false(log_file_open(&log, &set, &message));
    unsetenv("TMPDIR");
    assert_string_equal(message.bytes,
                        "cannot keep a copy of it in /no/such/folder: No such file or directory; "
                        "set TMPDIR to another folder");
    buffer_free(&message);
    log_file_close(&log);
}

// How many samples the plot of process 7 has. Each must be the one of its second.
static size_t plotted_samples(void)
{
    const Process process = process_blank(7);
    Figure values[HISTORY_SAMPLES];
    series_read(replay.history, history_of_process(replay.history, &process, SERIES_RSS), values,
                HISTORY_SAMPLES);
    size_t count = 0;
    for (size_t back = 0; back < HISTORY_SAMPLES; back++) {
        Figure value = values[HISTORY_SAMPLES - 1 - back];
        if (value.known)
            assert_int_equal(value.bytes, replay.shown->time_ms / 1000 - (int64_t)back);
        count += value.known;
    }
    return count;
}

enum { LARGE_SAMPLE_BYTES = 8000 };

static void a_jump_among_large_samples_shows_at_once_and_then_fills_the_plots(void **state)
{
    (void)state;
    for (int second = 1; second <= 700; second++)
        write_sample((Sample){.second = second, .padding_bytes = LARGE_SAMPLE_BYTES});
    start();
    obey((ReplayCommand){.kind = REPLAY_GO_TO_TIME, .amount = 650 * 1000.0});
    assert_shows(650);
    assert_in_range(plotted_samples(), 1, HISTORY_SAMPLES - 1);
    // Playing on does not wait for the plots.
    obey((ReplayCommand){.kind = REPLAY_PLAY_OR_PAUSE});
    fill_plots();
    assert_true(replay.shown->time_ms / 1000 > 650);
    assert_int_equal(plotted_samples(), HISTORY_SAMPLES);
}

static void opening_a_host_that_shares_its_log_fills_its_plots(void **state)
{
    (void)state;
    for (int second = 1; second <= 700; second++) {
        write_sample((Sample){.host = "south", .second = 5000 + second});
        write_sample((Sample){.second = second});
    }
    start();
    survey_all();
    obey((ReplayCommand){.kind = REPLAY_GO_TO_FRACTION, .amount = 1});
    assert_false(replay.player.playhead.filler.is_busy);
    open_host("north");
    fill_plots();
    assert_int_equal(plotted_samples(), HISTORY_SAMPLES);
}

static void a_jump_past_the_end_of_a_watched_process_keeps_its_plot(void **state)
{
    (void)state;
    for (int second = 1; second <= 500; second++)
        write_sample(
            (Sample){.second = second, .padding_bytes = LARGE_SAMPLE_BYTES, .lacks_process = second > 100});
    start();
    obey((ReplayCommand){.kind = REPLAY_GO_TO_FRACTION, .amount = 1, .watched_pid = 7});
    fill_plots();
    assert_int_equal(plotted_samples(), 100);
}

static void a_step_forwards_keeps_the_plots_however_large_the_samples_are(void **state)
{
    (void)state;
    for (int second = 1; second <= 2; second++)
        write_sample((Sample){.second = second, .padding_bytes = 2 << 20});
    start();
    while (!replay.shown)
        advance();
    obey((ReplayCommand){.kind = REPLAY_STEP, .amount = 1});
    assert_int_equal(plotted_samples(), 2);
}

static void a_compressed_log_is_followed_sample_by_sample_across_frames_and_restarts(void **state)
{
    (void)state;
    write_seconds(1, 1);
    start();
    for (int second = 2; second <= MOST_FRAME_SAMPLES + 10; second++) {
        if (second == MOST_FRAME_SAMPLES + 4)
            finish_recording(&replay.compressor, replay.writer);
        if (second == MOST_FRAME_SAMPLES + 7)
            zstd_writer_free(&replay.compressor);
        write_seconds(second, second);
        advance();
        assert_shows(second);
        if (second % 2)
            play_to_end();
    }
    assert_int_equal(replay.player.playhead.problem.count, 0);
    for (int second = MOST_FRAME_SAMPLES + 9; second >= 1; second--) {
        obey((ReplayCommand){.kind = REPLAY_STEP, .amount = -1});
        assert_shows(second);
    }
}

static void a_compressed_log_is_followed_after_it_was_set_aside(void **state)
{
    (void)state;
    write_seconds(1, 2);
    start();
    play_to_end();
    write_seconds(3, 4);
    assert_int_equal(log_rotation_set_aside(&replay.compressor, replay.writer, replay.path), 0);
    close(replay.writer);
    open_writer();
    write_seconds(5, 6);
    log_rotation_remove_old(replay.path, INT64_MAX);
    play_to_end();
    assert_shows(6);
    assert_int_equal(history_length(replay.history), 6);
    obey((ReplayCommand){.kind = REPLAY_GO_TO_FRACTION, .amount = 0});
    assert_shows(1);
}

static void several_files_are_played_and_searched_as_one_log(void **state)
{
    (void)state;
    Buffer logs[] = {recorded_log(201, 330), gzip_log(1, 100), plain_log(331, 400),
                     foreign_zstd_log(101, 200)};
    LogSet set = {.period = {50000, 350000}};
    for (size_t i = 0; i < COUNT_OF(logs); i++) {
        assert_int_equal(log_set_add(&set, file_holding(&logs[i]), "a file"), 0);
        buffer_free(&logs[i]);
    }
    log_set_sort(&set);
    open_set(&set);
    play_to_end();
    assert_int_equal(history_length(replay.history), 301);
    static const int SECONDS[] = {261, 100, 331, 101, 260};
    for (size_t i = 0; i < COUNT_OF(SECONDS); i++) {
        obey((ReplayCommand){.kind = REPLAY_GO_TO_TIME, .amount = SECONDS[i] * 1000.0});
        assert_shows(SECONDS[i]);
        assert_said("");
    }
    go_to_peak("");
    assert_shows(350);
    obey((ReplayCommand){.kind = REPLAY_GO_TO_FRACTION, .amount = 0});
    assert_shows(50);
}

static void go_to_event(int direction)
{
    obey((ReplayCommand){.kind = REPLAY_GO_TO_EVENT, .amount = direction});
}

// The event of a gap is at the sample before it.
static void events_are_visited_in_turn(void **state)
{
    (void)state;
    write_seconds(1, 10);
    write_seconds(1001, 1070);
    write_seconds(2001, 2005);
    start();
    obey((ReplayCommand){.kind = REPLAY_STEP, .amount = 1});
    survey_all();
    go_to_event(1);
    assert_shows(10);
    go_to_event(1);
    assert_shows(1070);
    go_to_event(1);
    assert_said("There is no later event");
    go_to_event(-1);
    assert_shows(10);
    go_to_event(-1);
    assert_said("There is no earlier event");
    assert_shows(10);
}

static void assert_surveyed(size_t sample_count)
{
    play_to_end();
    survey_all();
    assert_int_equal(replay.player.playhead.survey.summary.sample_count, sample_count);
    assert_int_equal(replay.player.playhead.survey.summary.repeated_count, 0);
    assert_int_equal(player_status(&replay.player).surveyed_percent, 100);
}

static void the_timeline_has_a_last_sample_once_it_is_whole_even_without_a_line_end(void **state)
{
    (void)state;
    write_seconds(1, 2);
    write_text("{\"schema\":1,\"time\":\"1970-01-01T00:00:03Z\",");
    start();
    assert_surveyed(2);
    write_text("\"gpus\":[],\"processes\":[]}");
    assert_surveyed(3);
    write_text("\n");
    write_seconds(4, 4);
    assert_surveyed(4);
}

#define PLAYER_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
#define COMPRESSED_TEST(test)                                                                                \
    {                                                                                                        \
#test " (compressed)", test, set_up_compressed, tear_down, NULL                                      \
    }
#define TEST_BOTH_WAYS(test) PLAYER_TEST(test), COMPRESSED_TEST(test)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_BOTH_WAYS(a_growing_file_is_played_without_a_stop_at_its_old_end),
        TEST_BOTH_WAYS(a_truncated_file_is_played_on_even_after_it_was_empty),
        TEST_BOTH_WAYS(a_truncation_is_noticed_though_the_file_has_outgrown_its_old_size),
        PLAYER_TEST(a_replaced_file_is_played_to_its_end_before_the_new_one),
        TEST_BOTH_WAYS(a_paused_replay_stays_in_the_old_file_until_it_steps_off_its_end),
        TEST_BOTH_WAYS(a_time_is_found_in_logs_that_were_joined_in_the_wrong_order),
        TEST_BOTH_WAYS(a_time_that_the_clock_passed_twice_is_found_in_turn),
        TEST_BOTH_WAYS(a_time_that_the_log_lacks_is_named),
        TEST_BOTH_WAYS(the_peak_and_a_time_are_sought_on_the_host_that_is_open),
        TEST_BOTH_WAYS(the_peak_of_the_overview_is_that_of_the_hosts_that_are_current_together),
        TEST_BOTH_WAYS(a_step_among_several_hosts_goes_by_the_samples_of_one),
        PLAYER_TEST(a_jump_brings_the_sample_of_every_host_however_large_those_are),
        PLAYER_TEST(the_samples_of_several_hosts_share_one_delay),
        TEST_BOTH_WAYS(the_peak_is_that_of_the_gpus_or_instances_that_the_filter_shows),
        PLAYER_TEST(the_peak_is_also_sought_in_lines_that_the_timeline_has_not_reached),
        PLAYER_TEST(the_peak_of_a_pipe_says_which_lines_it_covers),
        PLAYER_TEST(a_pipe_is_kept_in_the_folder_of_tmpdir),
        TEST_BOTH_WAYS(a_jump_among_large_samples_shows_at_once_and_then_fills_the_plots),
        TEST_BOTH_WAYS(opening_a_host_that_shares_its_log_fills_its_plots),
        PLAYER_TEST(a_jump_past_the_end_of_a_watched_process_keeps_its_plot),
        PLAYER_TEST(a_step_forwards_keeps_the_plots_however_large_the_samples_are),
        COMPRESSED_TEST(a_compressed_log_is_followed_sample_by_sample_across_frames_and_restarts),
        COMPRESSED_TEST(a_compressed_log_is_followed_after_it_was_set_aside),
        PLAYER_TEST(several_files_are_played_and_searched_as_one_log),
        TEST_BOTH_WAYS(events_are_visited_in_turn),
        PLAYER_TEST(the_timeline_has_a_last_sample_once_it_is_whole_even_without_a_line_end),
    };
    return cmocka_run_group_tests(tests, set_up_text, NULL);
}
