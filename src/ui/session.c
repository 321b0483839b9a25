// Connects the session to its source, and keeps the footer's message.
#include "gpumemtop/ui/session.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/text.h"

static const double MESSAGE_SECONDS = 5;

// A replay's timeline comes from its source instead.
static void outdate_live_timeline(Session *session)
{
    if (session_is_replay(session))
        return;
    timeline_free(session->timeline);
    session->timeline = NULL;
}

const Timeline *session_timeline(Session *session)
{
    if (!session->timeline)
        session->timeline = timeline_of(&session->summary, &session->settings.view.filter);
    return session->timeline;
}

static void receive_snapshot(Session *session, const Delivery *delivery)
{
    session->received_at = clock_now();
    if (!session_is_replay(session))
        summary_add_snapshot(&session->summary, delivery->snapshot, 0);
    outdate_live_timeline(session);
    if (delivery->after_gap)
        hosts_forget_samples(session);
    hosts_receive(session, delivery->snapshot);
}

static void receive_history(Session *session, History *fuller)
{
    history_adopt(session->history, fuller);
    session->rows_outdated = true;
}

static void receive_replay_status(Session *session)
{
    ReplayStatus status = session->source->ops->replay_status(session->source);
    if (status.problem.count != session->replay.problem.count)
        session_say(session, STYLE_WARN, "%s", status.problem.text);
    if (status.problem.is_fatal)
        session->quit = true;
    session->replay = status;
    Timeline *timeline = session->source->ops->replay_timeline(session->source);
    if (timeline) {
        timeline_free(session->timeline);
        session->timeline = timeline;
        FOR_EACH (gpu, timeline->gpus)
            if (timeline->host_count > 1)
                hosts_add_name(session, gpu->hostname);
    }
}

void session_receive(Session *session)
{
    DeliveryList deliveries = mailbox_take(&session->source->mailbox);
    FOR_EACH (delivery, deliveries) {
        if (delivery->fuller_history)
            receive_history(session, delivery->fuller_history);
        else
            receive_snapshot(session, delivery);
    }
    ARRAY_FREE(deliveries);
    if (session_is_replay(session))
        receive_replay_status(session);
    hosts_update(session);
}

void session_set_paused(Session *session, bool paused)
{
    session->paused = paused;
    if (!paused)
        hosts_end_pause(session);
    hosts_update(session);
}

void session_settings_changed(Session *session)
{
    const Settings *settings = &session->settings;
    session->rows_outdated = true;
    outdate_live_timeline(session);
    session->source->ops->configure(session->source, &settings->view, settings->delay_seconds);
}

void session_command_replay(Session *session, ReplayCommand command)
{
    if (session->explain.process)
        command.watched_pid = session->explain.process->pid;
    session->source->ops->replay_command(session->source, command);
}

void session_say(Session *session, Style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *clean = text_cleaned_vprintf(format, arguments);
    va_end(arguments);
    buffer_truncate(&session->message, 0);
    buffer_add(&session->message, clean);
    session->message_style = style;
    session->message_until = clock_now() + MESSAGE_SECONDS;
    free(clean);
}

void session_free(Session *session)
{
    explain_state_free(&session->explain);
    signal_question_free(&session->signal_question);
    row_list_free(&session->row_list);
    history_free(session->history);
    summary_free(&session->summary);
    timeline_free(session->timeline);
    snapshot_release(session->snapshot);
    hosts_free(&session->hosts);
    ARRAY_FREE(session->overview.drawn);
    page_free(&session->page);
    folds_reset(&session->folds);
    ARRAY_FREE(session->tags);
    buffer_free(&session->message);
}
