// Files each snapshot under its host, and switches the session between a host and the overview.
#include "gpumemtop/ui/hosts.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/ui/session.h"

#include <math.h>
#include <string.h>

void hosts_init(Session *session)
{
    SessionHosts *hosts = &session->hosts;
    if (!session_is_remote(session))
        return;
    hosts->list = host_states_of(session->settings.hosts);
    hosts->has_overview = true;
    hosts->open = NO_HOST;
    hosts->send_only_gpu_processes = !session->settings.view.filter.all;
    screen_close(session);
    hosts_update(session);
}

void hosts_free(SessionHosts *hosts)
{
    for (size_t i = 0; i < hosts->list.count; i++)
        snapshot_release(hosts->newest_while_paused[i]);
    host_states_free(&hosts->list);
}

static int64_t time_of(const HostState *host)
{
    return host->snapshot ? host->snapshot->time_ms : NO_ID;
}

// Only a log can have too many hosts. Then the one that has been away the longest gives up its place.
static HostState *place_for_new_host(SessionHosts *hosts)
{
    if (hosts->list.count < MOST_HOSTS)
        return ARRAY_PUSH(hosts->list);
    HostState *oldest = &hosts->list.items[hosts->open == 0 ? 1 : 0];
    for (size_t i = 0; i < hosts->list.count; i++)
        if (i != hosts->open && time_of(&hosts->list.items[i]) < time_of(oldest))
            oldest = &hosts->list.items[i];
    snapshot_release(oldest->snapshot);
    *oldest = (HostState){0};
    return oldest;
}

static size_t position_of(Session *session, const char *hostname)
{
    SessionHosts *hosts = &session->hosts;
    char name[HOSTNAME_BYTES];
    text_copy_start(name, sizeof name, hostname && *hostname ? hostname : "?");
    // This machine stays the same host even if it is renamed.
    bool is_local = !session_is_remote(session) && !session_is_replay(session);
    for (size_t i = 0; i < hosts->list.count; i++)
        if (is_local || strcmp(hosts->list.items[i].name, name) == 0)
            return i;
    HostState *added = place_for_new_host(hosts);
    memcpy(added->name, name, sizeof name);
    return (size_t)(added - hosts->list.items);
}

void hosts_add_name(Session *session, const char *hostname)
{
    if (session->hosts.list.count < MOST_HOSTS)
        position_of(session, hostname);
}

// Takes over the reference to the snapshot.
static void show(Session *session, HostState *host, const Snapshot *snapshot)
{
    history_add(session->history, snapshot);
    snapshot_release(host->snapshot);
    host->snapshot = snapshot;
    session->hosts.time_ms = snapshot->time_ms;
}

void hosts_receive(Session *session, const Snapshot *snapshot)
{
    SessionHosts *hosts = &session->hosts;
    size_t position = position_of(session, snapshot->hostname);
    if (position == hosts->open)
        tags_update(&session->tags, snapshot, &session->settings.view.filter);
    HostState *host = &hosts->list.items[position];
    if (session->paused && (host->snapshot || hosts->has_overview)) {
        snapshot_release(hosts->newest_while_paused[position]);
        hosts->newest_while_paused[position] = snapshot;
    } else {
        show(session, host, snapshot);
    }
}

void hosts_forget_samples(Session *session)
{
    history_restart(session->history);
    FOR_EACH (host, session->hosts.list) {
        snapshot_release(host->snapshot);
        host->snapshot = NULL;
    }
}

void hosts_end_pause(Session *session)
{
    SessionHosts *hosts = &session->hosts;
    for (size_t i = 0; i < hosts->list.count; i++) {
        if (hosts->newest_while_paused[i])
            show(session, &hosts->list.items[i], hosts->newest_while_paused[i]);
        hosts->newest_while_paused[i] = NULL;
    }
}

static void follow_open_host(Session *session)
{
    SessionHosts *hosts = &session->hosts;
    const Snapshot *snapshot =
        hosts->open < hosts->list.count ? hosts->list.items[hosts->open].snapshot : NULL;
    if (snapshot)
        history_select(session->history, snapshot);
    if (snapshot == session->snapshot)
        return;
    snapshot_release(session->snapshot);
    session->snapshot = snapshot ? snapshot_retain(snapshot) : NULL;
    session->rows_outdated = true;
}

static void set_open_host(Session *session, size_t position)
{
    SessionHosts *hosts = &session->hosts;
    Filter *filter = &session->settings.view.filter;
    hosts->open = position;
    if (position == NO_HOST) {
        *filter = hosts->overview_filter;
    } else {
        hosts->overview_filter = *filter;
        memcpy(filter->host, hosts->list.items[position].name, sizeof filter->host);
    }
    follow_open_host(session);
    session_settings_changed(session);
}

// A log does not say at its start that it has several hosts. Whoever is busy with the first stays there.
static void notice_second_host(Session *session)
{
    SessionHosts *hosts = &session->hosts;
    hosts->has_overview = true;
    session->settings.view.filter.text_finds_hosts = true;
    set_open_host(session, hosts->open);
    if (session->screen == &MAIN_SCREEN && !session->prompt && !session->selection.made_by_user)
        hosts_close(session);
    else
        session_say(session, STYLE_WARN, "The log has more hosts; Esc on the main screen shows them all");
}

void hosts_update(Session *session)
{
    SessionHosts *hosts = &session->hosts;
    if (session_is_remote(session) && !session->paused) {
        hosts->time_ms = clock_calendar_ms();
        for (size_t i = 0; i < hosts->list.count; i++)
            hosts->list.items[i].link = session->source->ops->link_status(session->source, i);
    }
    if (!hosts->has_overview && hosts->list.count > 1)
        notice_second_host(session);
    follow_open_host(session);
}

const HostState *hosts_opened(const Session *session)
{
    const SessionHosts *hosts = &session->hosts;
    return hosts->has_overview && hosts->open != NO_HOST ? &hosts->list.items[hosts->open] : NULL;
}

void hosts_open(Session *session, size_t position)
{
    set_open_host(session, position);
    screen_close(session);
}

// What the user has chosen among one host's processes means nothing on the next.
void hosts_close(Session *session)
{
    session->selection = (Selection){0};
    session->table_cursor = (Cursor){0};
    session->screenful = 0;
    session->command_scroll = 0;
    session->show_deltas = false;
    tags_clear(&session->tags);
    folds_reset(&session->folds);
    set_open_host(session, NO_HOST);
    screen_close(session);
}

HostMoment hosts_moment(const Session *session)
{
    bool is_remote = session_is_remote(session);
    return (HostMoment){.time_ms = session->hosts.time_ms,
                        .monotonic_seconds = is_remote ? clock_now() : NAN,
                        .goes_on = is_remote && !session->paused};
}
