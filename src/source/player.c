// Moves the playhead, as time passes and as the user commands.
#include "gpumemtop/source/player.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/source/log_hosts.h"
#include "gpumemtop/source/log_search.h"

#include <math.h>
#include <poll.h>
#include <string.h>

enum { JUMPS_PER_LOG = 20, SHORTEST_JUMP_LINES = 10 };
// A log that was recorded more slowly than this is played at this pace.
static const double LONGEST_RECORDED_DELAY_SECONDS = 1;
// How often to look whether a file has grown, after its last sample.
static const double GROWTH_CHECK_SECONDS = 0.5;
// A pipe that never runs dry must not keep us from showing samples and obeying keys.
static const double LONGEST_PIPE_READ_SECONDS = 0.5;
// A writer that has filled the pipe, as cat does, needs a moment to fill it again. Without waiting for it, we
// would parse every sample of a long log on the way to its end.
static const double PIPE_REFILL_SECONDS = 0.02;
// The timeline gets this much time at once, so a command waits no longer. One for an event may wait for more.
static const double SURVEY_SECONDS = 0.02, LONGEST_EVENT_SEARCH_SECONDS = 1;
#define FULL_PIPE_BYTES (64 * KIB)

static bool is_open_pipe(const Player *player)
{
    const LogFile *log = &player->playhead.log;
    return log->is_stream && !log->at_end;
}

static double seconds_per_sample(const Player *player)
{
    if (player->chosen_delay_seconds > 0)
        return player->chosen_delay_seconds;
    double recorded = fmax(player->playhead.shown.delay_seconds, SHORTEST_DELAY_SECONDS);
    return fmin(recorded, LONGEST_RECORDED_DELAY_SECONDS);
}

// The samples of several hosts share one delay, so each gets its part of it.
static double seconds_until_next_line(Player *player)
{
    Playhead *playhead = &player->playhead;
    const LogStamp *shown = &playhead->shown;
    const LogStamp next = log_file_stamp(&playhead->log, playhead->next_line);
    if (next.time_ms == NO_ID || host_label_equal(&next.host, &shown->host))
        return seconds_per_sample(player);
    double step_seconds = (double)(next.time_ms - shown->time_ms) / 1000;
    double part = step_seconds / fmax(shown->delay_seconds, SHORTEST_DELAY_SECONDS);
    return seconds_per_sample(player) * fmin(fmax(part, 0), 1);
}

// The commands work on lines as doubles, because a move can overshoot either end of the log. This is -1 for
// an empty log.
static double last_line(const Player *player)
{
    return (double)log_file_end(&player->playhead.log) - 1;
}

// Returns the line to go to from `line`.
static double play_or_pause(Player *player, double line)
{
    bool has_stopped = player->at_end || !player->playing;
    bool nothing_follows = line >= last_line(player) && !is_open_pipe(player);
    if (has_stopped && nothing_follows) {
        player->playing = true;
        return 0;
    }
    player->playing = !player->playing;
    return line;
}

// For the commands that look through the log. Returns the line to go to from `line`.
static double search(Player *player, ReplayCommand command, double line)
{
    Playhead *playhead = &player->playhead;
    const LogSearch search = {.log = &playhead->log,
                              .survey = &playhead->survey,
                              .host = *playhead_host(playhead),
                              .line = (size_t)fmax(line, 0)};
    SearchResult result;
    if (command.kind != REPLAY_GO_TO_PEAK)
        result = log_search_time(&search, command);
    else if (playhead_is_in_overview(playhead))
        result = log_search_peak_of_all_hosts(&search);
    else
        result = log_search_peak(&search, &player->filter);
    if (result.remark.length > 0)
        playhead_say(playhead, result.remark.bytes);
    buffer_free(&result.remark);
    return (double)result.line;
}

// Returns the line to go to from `line`.
static double go_to_event(Player *player, bool backwards, double line)
{
    Playhead *playhead = &player->playhead;
    LogSurvey *survey = &playhead->survey;
    size_t found = (size_t)fmax(line, 0);
    double deadline = clock_now() + LONGEST_EVENT_SEARCH_SECONDS;
    bool may_yet_find = true;
    while (may_yet_find && clock_now() < deadline) {
        log_survey_advance(survey, &playhead->log, SURVEY_SECONDS);
        bool is_surveyed_to_here = survey->next_line > found;
        if (is_surveyed_to_here && log_survey_find_event(survey, &player->filter, backwards, &found))
            return (double)found;
        may_yet_find = log_survey_has_work(survey, &playhead->log) && !(backwards && is_surveyed_to_here);
    }
    if (may_yet_find)
        playhead_say(playhead, "Still looking for the log's events; try again in a moment");
    else
        playhead_say(playhead, backwards ? "There is no earlier event" : "There is no later event");
    return line;
}

// Among several hosts, a step brings each of them a new sample. Returns the line to go to from `line`.
static double step(Player *player, double count, double line)
{
    Playhead *playhead = &player->playhead;
    if (!log_survey_has_several_hosts(&playhead->survey))
        return line + count;
    return (double)log_hosts_step(&playhead->log, (size_t)fmax(line, 0), playhead_host(playhead),
                                  (int64_t)count);
}

// The line that a command leads to from `line`.
static double destination(Player *player, ReplayCommand command, double line)
{
    switch (command.kind) {
    case REPLAY_PLAY_OR_PAUSE:
        break;
    case REPLAY_STEP:
        return step(player, command.amount, line);
    case REPLAY_JUMP:
        return line + command.amount * fmax(floor(last_line(player) / JUMPS_PER_LOG), SHORTEST_JUMP_LINES);
    case REPLAY_GO_TO_FRACTION:
        return round(command.amount * last_line(player));
    case REPLAY_GO_TO_LINE:
        return command.amount;
    case REPLAY_GO_TO_EVENT:
        return go_to_event(player, command.amount < 0, line);
    case REPLAY_GO_TO_PEAK:
    case REPLAY_GO_TO_TIME:
    case REPLAY_GO_TO_TIME_OF_DAY:
    case REPLAY_GO_TO_INSTANT:
        return search(player, command, line);
    }
    return line;
}

// Returns the line to go to from `line`.
static double apply_command(Player *player, ReplayCommand command, double line)
{
    if (command.kind == REPLAY_PLAY_OR_PAUSE) {
        line = play_or_pause(player, line);
    } else {
        // Every move pauses, except for a jump within a file that is being played.
        bool may_keep_playing = command.kind == REPLAY_JUMP && !player->at_end && !is_open_pipe(player);
        if (!may_keep_playing)
            player->playing = false;
        line = destination(player, command, line);
    }
    player->at_end = false;
    player->playhead.filler.watched_pid = command.watched_pid;
    return fmax(fmin(line, last_line(player)), 0);
}

// It reads at least once.
static void index_whole_file(Playhead *playhead)
{
    do
        playhead_index_more(playhead);
    while (!playhead->log.at_end);
}

static bool leads_onwards(ReplayCommand command)
{
    bool is_move = command.kind == REPLAY_STEP || command.kind == REPLAY_JUMP;
    return command.kind == REPLAY_PLAY_OR_PAUSE || (is_move && command.amount > 0);
}

// The file may have grown, or been rotated, since we were last at its end.
static void catch_up_with_file(Playhead *playhead, ReplayCommand command)
{
    playhead_follow_rewrite(playhead);
    index_whole_file(playhead);
    bool is_at_last_line = playhead->next_line >= log_file_end(&playhead->log);
    if (is_at_last_line && leads_onwards(command) && playhead_follow_name(playhead))
        index_whole_file(playhead);
}

void player_obey(Player *player, const ReplayCommandList *commands)
{
    if (commands->count == 0)
        return;
    Playhead *playhead = &player->playhead;
    if (!playhead->log.is_stream)
        catch_up_with_file(playhead, commands->items[0]);
    double shown = (double)playhead->next_line - 1;
    double wanted = shown;
    FOR_EACH (command, *commands)
        wanted = apply_command(player, *command, wanted);
    if (wanted < (double)log_file_start(&playhead->log) && wanted != shown)
        playhead_say(playhead, "The pipe's earlier lines are no longer kept; to see all, save it to a file");
    if (wanted != shown)
        playhead_seek(playhead, (size_t)wanted, wanted < shown);
    player->next_sample_at = clock_now() + seconds_until_next_line(player);
}

void player_set_filter(Player *player, const Filter *filter)
{
    bool is_other_host = strcmp(filter->host, player->filter.host) != 0;
    if (is_other_host)
        playhead_open_host(&player->playhead, filter->host);
    if (is_other_host || strcmp(filter->gpus, player->filter.gpus) != 0 ||
        strcmp(filter->user, player->filter.user) != 0)
        player->playhead.survey.has_news = true;
    player->filter = *filter;
}

void player_set_delay(Player *player, double delay_seconds)
{
    player->chosen_delay_seconds = delay_seconds;
    // A shorter delay applies at once.
    if (!player->at_end)
        player->next_sample_at = fmin(player->next_sample_at, clock_now() + seconds_per_sample(player));
}

static void drain_pipe(Playhead *playhead)
{
    const LogFile *log = &playhead->log;
    uint64_t bytes_before = log_reader_position(&log->reader);
    double deadline = clock_now() + LONGEST_PIPE_READ_SECONDS;
    while (!log->at_end && clock_now() < deadline) {
        bool was_full = log_reader_position(&log->reader) - bytes_before >= FULL_PIPE_BYTES;
        if (!clock_wait_readable(log_reader_fd(&log->reader),
                                 was_full ? clock_now() + PIPE_REFILL_SECONDS : 0))
            return;
        playhead_index_more(playhead);
    }
}

// Reads what the pipe has ready. Unless we are paused, shows its newest sample.
static void follow_pipe(Player *player)
{
    Playhead *playhead = &player->playhead;
    const LogFile *log = &playhead->log;
    drain_pipe(playhead);
    if (!player->playing)
        return;
    if (!playhead->has_started)
        playhead_show_next(playhead);
    if (playhead->has_started && log_file_end(log) > playhead->next_line)
        playhead_seek(playhead, log_file_end(log) - 1, true);
}

static bool next_sample_is_due(const Player *player)
{
    if (!player->playhead.has_started)
        return true;
    return player->playing && clock_now() >= player->next_sample_at;
}

// For a file, or for what was read from a pipe that has closed.
static void play_at_pace(Player *player)
{
    Playhead *playhead = &player->playhead;
    const LogFile *log = &playhead->log;
    bool is_due = next_sample_is_due(player);
    if (is_due)
        playhead_follow_rewrite(playhead);
    // The file may be a log that is still being written.
    bool has_shown_all = player->at_end || playhead->next_line >= log_file_end(log);
    bool check_for_growth = is_due && has_shown_all;
    if (!log->is_stream && (!log->at_end || check_for_growth))
        playhead_index_more(playhead);
    if (!is_due)
        return;
    bool shown = playhead_show_next(playhead);
    player->at_end = !shown && log->at_end;
    if (player->at_end && playhead_follow_name(playhead))
        return;
    player->next_sample_at = clock_now() + (shown ? seconds_until_next_line(player) : GROWTH_CHECK_SECONDS);
}

void player_advance(Player *player)
{
    if (is_open_pipe(player))
        follow_pipe(player);
    else
        play_at_pace(player);
    Playhead *playhead = &player->playhead;
    bool has_no_samples = playhead->log.at_end && !playhead->has_started;
    if (has_no_samples && !playhead->problem.is_fatal)
        playhead_report_no_samples(playhead);
    plot_filler_advance(&playhead->filler, &playhead->log, playhead->next_line, playhead->mailbox);
    if (!playhead->filler.is_busy)
        log_survey_advance(&playhead->survey, &playhead->log, SURVEY_SECONDS);
}

static double seconds_to_wait(const Player *player)
{
    const LogFile *log = &player->playhead.log;
    bool file_is_partly_indexed = !log->is_stream && !log->at_end;
    if (file_is_partly_indexed || player->playhead.filler.is_busy ||
        log_survey_has_work(&player->playhead.survey, log))
        return 0;
    if (!player->playing || is_open_pipe(player))
        return INFINITY;
    return player->next_sample_at - clock_now();
}

void player_wait(const Player *player, int wakeup)
{
    int pipe_fd = is_open_pipe(player) ? log_reader_fd(&player->playhead.log.reader) : -1;
    struct pollfd waited[] = {{.fd = wakeup, .events = POLLIN}, {.fd = pipe_fd, .events = POLLIN}};
    struct timespec timeout = clock_timespec(seconds_to_wait(player));
    ppoll(waited, COUNT_OF(waited), &timeout, NULL);
}

ReplayStatus player_status(const Player *player)
{
    const Playhead *playhead = &player->playhead;
    return (ReplayStatus){
        .line = playhead->next_line,
        .line_count = log_file_end(&playhead->log),
        .surveyed_percent = log_survey_percent(&playhead->survey, &playhead->log),
        .playing = player->playing,
        .following = player->playing && is_open_pipe(player),
        .at_end = player->at_end,
        .problem = playhead->problem,
    };
}
