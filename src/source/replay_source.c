// Runs a player on a thread, so that keys never wait for the log. Passes commands to it, and its status back.
#include "gpumemtop/source/replay_source.h"

#include "gpumemtop/base/thread.h"
#include "gpumemtop/model/history.h"
#include "gpumemtop/source/player.h"

#include <errno.h>
#include <string.h>

// One seek posts up to HISTORY_SAMPLES.
enum { MOST_UNSHOWN_SAMPLES = 2 * HISTORY_SAMPLES };

typedef struct {
    Source source;
    Player player;        // only the thread uses it
    pthread_mutex_t lock; // guards the rest
    ReplayCommandList commands;
    double delay_seconds;
    Filter filter; // only its host, GPUs and users are set
    ReplayStatus status;
    Timeline *timeline; // NULL once the screen has taken it
} ReplaySource;

static ReplaySource *replay_of(Source *source)
{
    return (ReplaySource *)source;
}

static void pass_on_commands(ReplaySource *replay)
{
    pthread_mutex_lock(&replay->lock);
    ReplayCommandList commands = replay->commands;
    replay->commands = (ReplayCommandList){0};
    double delay_seconds = replay->delay_seconds;
    const Filter filter = replay->filter;
    pthread_mutex_unlock(&replay->lock);

    player_set_filter(&replay->player, &filter);
    player_set_delay(&replay->player, delay_seconds);
    player_obey(&replay->player, &commands);
    ARRAY_FREE(commands);
}

static bool status_equal(const ReplayStatus *a, const ReplayStatus *b)
{
    bool same_position = a->line == b->line && a->line_count == b->line_count && a->at_end == b->at_end &&
                         a->surveyed_percent == b->surveyed_percent;
    bool same_activity = a->playing == b->playing && a->following == b->following && a->seeking == b->seeking;
    return same_position && same_activity && a->problem.count == b->problem.count;
}

static void publish_status(ReplaySource *replay)
{
    ReplayStatus status = player_status(&replay->player);
    Playhead *playhead = &replay->player.playhead;
    Timeline *timeline = log_survey_take_timeline(&playhead->survey, &playhead->log, &replay->player.filter);
    pthread_mutex_lock(&replay->lock);
    status.seeking = replay->commands.count > 0;
    bool changed = timeline || !status_equal(&status, &replay->status);
    if (timeline) {
        timeline_free(replay->timeline);
        replay->timeline = timeline;
    }
    replay->status = status;
    pthread_mutex_unlock(&replay->lock);
    if (changed)
        wakeup_send(replay->source.mailbox.wakeup);
}

static void *run_player_thread(void *argument)
{
    ReplaySource *replay = argument;
    Source *source = &replay->source;
    for (;;) {
        // Cleared first, so that a command or a close after this point cuts the next wait short.
        wakeup_clear(source->thread_wakeup);
        if (source->closed)
            break;
        pass_on_commands(replay);
        player_advance(&replay->player);
        publish_status(replay);
        if (replay->player.playhead.problem.is_fatal)
            break;
        player_wait(&replay->player, source->thread_wakeup);
    }
    source_release(source);
    return NULL;
}

// Of the view, only the host, the GPUs and the users matter: they decide where the peak and the events are.
static void configure(Source *source, const View *view, double delay_seconds)
{
    ReplaySource *replay = replay_of(source);
    pthread_mutex_lock(&replay->lock);
    replay->delay_seconds = delay_seconds;
    memcpy(replay->filter.host, view->filter.host, sizeof replay->filter.host);
    memcpy(replay->filter.gpus, view->filter.gpus, sizeof replay->filter.gpus);
    memcpy(replay->filter.user, view->filter.user, sizeof replay->filter.user);
    pthread_mutex_unlock(&replay->lock);
    wakeup_send(source->thread_wakeup);
}

static void queue_command(Source *source, ReplayCommand command)
{
    ReplaySource *replay = replay_of(source);
    pthread_mutex_lock(&replay->lock);
    *ARRAY_PUSH(replay->commands) = command;
    replay->status.seeking = command.kind != REPLAY_PLAY_OR_PAUSE;
    pthread_mutex_unlock(&replay->lock);
    wakeup_send(source->thread_wakeup);
}

static ReplayStatus current_status(Source *source)
{
    ReplaySource *replay = replay_of(source);
    pthread_mutex_lock(&replay->lock);
    ReplayStatus status = replay->status;
    pthread_mutex_unlock(&replay->lock);
    return status;
}

static Timeline *take_timeline(Source *source)
{
    ReplaySource *replay = replay_of(source);
    pthread_mutex_lock(&replay->lock);
    Timeline *timeline = replay->timeline;
    replay->timeline = NULL;
    pthread_mutex_unlock(&replay->lock);
    return timeline;
}

static void destroy(Source *source)
{
    ReplaySource *replay = replay_of(source);
    playhead_close(&replay->player.playhead);
    timeline_free(replay->timeline);
    ARRAY_FREE(replay->commands);
    pthread_mutex_destroy(&replay->lock);
    free(replay);
}

static const SourceOps REPLAY_OPS = {
    .configure = configure,
    .replay_command = queue_command,
    .replay_status = current_status,
    .replay_timeline = take_timeline,
    .destroy = destroy,
};

Source *replay_source_open(LogSet *set, double delay_seconds, Buffer *problem)
{
    ReplaySource *replay = alloc_zeroed(1, sizeof *replay);
    Source *source = &replay->source;
    source_init(source, &REPLAY_OPS, MOST_UNSHOWN_SAMPLES);
    pthread_mutex_init(&replay->lock, NULL);
    replay->delay_seconds = delay_seconds;
    replay->player.playing = true;
    if (playhead_open(&replay->player.playhead, set, &source->mailbox, problem)) {
        if (source_start_thread(source, run_player_thread, replay))
            return source;
        buffer_printf(problem, "cannot start the thread that reads the log: %s", strerror(errno));
    }
    source_release(source);
    return NULL;
}
