// A log as a source for the live view. A thread does the reading, so that keys never wait for it.
#include "gpumemtop/app/commands.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/report.h"
#include "gpumemtop/base/thread.h"
#include "gpumemtop/source/player.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <string.h>

enum { JUMPS_PER_LOG = 20, SHORTEST_JUMP = 10 };
static const double SLOWEST_PLAY_SECONDS = 1;
static const double GROWTH_CHECK_SECONDS = 0.5;

typedef ARRAY(Steer) SteerList;

// Static, because its thread may be waiting for a pipe when the program ends.
static struct {
    Source source;
    Player player;
    double next_sample_at;
    pthread_mutex_t lock; // guards the rest
    int steered;
    SteerList steers;
    double delay_seconds;
    ReplayStatus status;
} replay = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void configure(Source *source, const View *view, double delay_seconds)
{
    (void)source;
    (void)view;
    pthread_mutex_lock(&replay.lock);
    replay.delay_seconds = delay_seconds;
    pthread_mutex_unlock(&replay.lock);
    wakeup_send(replay.steered);
}

static void steer(Source *source, Steer move)
{
    (void)source;
    pthread_mutex_lock(&replay.lock);
    *ARRAY_PUSH(replay.steers) = move;
    replay.status.seeking = move.kind != STEER_PLAY_PAUSE;
    pthread_mutex_unlock(&replay.lock);
    wakeup_send(replay.steered);
}

static ReplayStatus replay_status(Source *source)
{
    (void)source;
    pthread_mutex_lock(&replay.lock);
    ReplayStatus status = replay.status;
    pthread_mutex_unlock(&replay.lock);
    return status;
}

static bool is_open_stream(const LogFile *log)
{
    return log->is_stream && !log->at_end;
}

static void publish(Player *player)
{
    ReplayStatus *status = &player->status;
    status->line_count = log_file_end(&player->log);
    status->following = status->playing && is_open_stream(&player->log);
    pthread_mutex_lock(&replay.lock);
    const ReplayStatus *old = &replay.status;
    status->seeking = replay.steers.count > 0;
    bool changed = old->line != status->line || old->line_count != status->line_count ||
                   old->playing != status->playing || old->following != status->following ||
                   old->at_end != status->at_end || old->seeking != status->seeking ||
                   old->problem_count != status->problem_count;
    replay.status = *status;
    pthread_mutex_unlock(&replay.lock);
    if (changed)
        wakeup_send(replay.source.mailbox.wakeup);
}

// Returns the line to go to from `line`.
static double apply(Player *player, Steer move, double line)
{
    ReplayStatus *status = &player->status;
    double last = (double)log_file_end(&player->log) - 1;
    bool was_at_end = status->at_end;
    status->at_end = false;
    if (move.kind == STEER_PLAY_PAUSE) {
        bool again = (was_at_end || !status->playing) && line >= last && !is_open_stream(&player->log);
        status->playing = again || !status->playing;
        return again ? 0 : line;
    }
    status->playing &= move.kind == STEER_JUMP && !was_at_end && !is_open_stream(&player->log);
    if (move.kind == STEER_STEP || move.kind == STEER_JUMP)
        return line +
               move.amount * (move.kind == STEER_JUMP ? fmax(floor(last / JUMPS_PER_LOG), SHORTEST_JUMP) : 1);
    if (move.kind == STEER_FRACTION)
        return round(move.amount * last);
    return (double)(move.kind == STEER_PEAK
                        ? player_find_peak(player)
                        : player_find_time(player, (int64_t)move.amount, move.kind == STEER_TIME_OF_DAY));
}

static double pace_seconds(const Player *player)
{
    pthread_mutex_lock(&replay.lock);
    double chosen = replay.delay_seconds;
    pthread_mutex_unlock(&replay.lock);
    return chosen > 0
               ? chosen
               : fmin(fmax(player->recorded_delay_seconds, SHORTEST_DELAY_SECONDS), SLOWEST_PLAY_SECONDS);
}

// Keys that came while we were reading make one seek together.
static void follow_steers(Player *player)
{
    wakeup_clear(replay.steered);
    pthread_mutex_lock(&replay.lock);
    SteerList steers = replay.steers;
    replay.steers = (SteerList){0};
    pthread_mutex_unlock(&replay.lock);
    // The file may have grown since we were last at its end.
    for (bool more = steers.count && !player->log.is_stream; more; more = !player->log.at_end)
        player_index(player);
    double shown = (double)player->status.line - 1;
    double line = shown;
    FOR_EACH (move, steers)
        line = fmax(fmin(apply(player, *move, line), (double)log_file_end(&player->log) - 1), 0);
    if (line != shown)
        player_seek(player, (size_t)line, line < shown);
    double one_pace_on = clock_now() + pace_seconds(player);
    if (steers.count || (!player->status.at_end && one_pace_on < replay.next_sample_at))
        replay.next_sample_at = one_pace_on;
    ARRAY_FREE(steers);
}

// Takes in what the pipe has, and shows its newest sample if we are following it.
static void follow_stream(Player *player)
{
    LogFile *log = &player->log;
    double until = clock_now() + GROWTH_CHECK_SECONDS;
    while (!log->at_end && clock_wait_readable(log->input, 0) && clock_now() < until)
        player_index(player);
    if (!player->status.playing)
        return;
    if (player->status.line == 0)
        player_show_next(player);
    if (player->status.line && log_file_end(log) > player->status.line)
        player_seek(player, log_file_end(log) - 1, true);
}

static void play_file(Player *player)
{
    LogFile *log = &player->log;
    ReplayStatus *status = &player->status;
    bool due = status->line == 0 || (status->playing && clock_now() >= replay.next_sample_at);
    // The file may be a log that is still being written.
    if (!log->is_stream && (!log->at_end || (due && status->at_end)))
        player_index(player);
    if (!due)
        return;
    bool shown = player_show_next(player);
    status->at_end = !shown && log->at_end;
    replay.next_sample_at = clock_now() + (shown ? pace_seconds(player) : GROWTH_CHECK_SECONDS);
}

static void wait_for_work(const Player *player)
{
    const LogFile *log = &player->log;
    struct pollfd waited[] = {{.fd = replay.steered, .events = POLLIN},
                              {.fd = is_open_stream(log) ? log->input : -1, .events = POLLIN}};
    double seconds =
        player->status.playing && !is_open_stream(log) ? replay.next_sample_at - clock_now() : INFINITY;
    struct timespec timeout = clock_timespec(log->is_stream || log->at_end ? seconds : 0);
    ppoll(waited, COUNT_OF(waited), &timeout, NULL);
}

static void give_up(Player *player)
{
    LogFile *log = &player->log;
    LogLine first = log_file_end(log) ? log_file_read(log, log->first_line, NULL) : (LogLine){0};
    snapshot_release(first.snapshot);
    player_note_problem(player, "%s holds no sample (%s); a log is written by gpumemtop --format json",
                        player->name, *first.problem ? first.problem : "it is blank");
    player->status.failed = true;
}

static void *play(void *argument)
{
    Player *player = argument;
    while (!player->status.failed) {
        follow_steers(player);
        if (is_open_stream(&player->log))
            follow_stream(player);
        else
            play_file(player);
        if (player->log.at_end && player->status.line == 0 && !player->status.failed)
            give_up(player);
        publish(player);
        wait_for_work(player);
    }
    return NULL;
}

int command_replay_view(const Options *options, int log_fd)
{
    replay.source = (Source){.configure = configure, .steer = steer, .replay_status = replay_status};
    mailbox_init(&replay.source.mailbox, 2 * (size_t)HISTORY_SAMPLES);
    replay.steered = wakeup_new();
    replay.delay_seconds = options->settings.delay_seconds;
    replay.player = (Player){
        .mailbox = &replay.source.mailbox, .name = command_log_name(options), .status.playing = true};
    int error = log_file_open(&replay.player.log, log_fd);
    if (!error && !thread_start(play, &replay.player))
        error = errno;
    if (error) {
        ui_close();
        report("cannot read %s: %s", command_log_name(options), strerror(error));
        return STATUS_FAILURE;
    }
    int end_signal = ui_run(&replay.source, &options->settings, NULL, NULL);
    ReplayStatus status = replay_status(&replay.source);
    if (status.failed)
        report("%s", status.problem);
    return status.failed ? STATUS_FAILURE : command_end_by_signal(end_signal);
}
