// Reads what ssh has ready, and decides when a connection has failed and when to try again.
#include "gpumemtop/remote/link.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/model/history.h"
#include "gpumemtop/remote/ssh_failure.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

enum { OUTPUT, ERRORS };
// All that a pipe holds.
enum { READ_BYTES = 64 << 10 };

static const double FIRST_RETRY_SECONDS = 1, LONGEST_RETRY_SECONDS = 60;
// Tools such as fail2ban lock an address out after five refused logins in ten minutes.
static const double FIRST_LOGIN_RETRY_SECONDS = 60, LONGEST_LOGIN_RETRY_SECONDS = 600;
// A connection that has lasted this long makes up for the failures before it.
static const double STEADY_SECONDS = 30;
// A new connection loses the host's idle times and peaks, so a quiet one gets this much of the timeout.
static const double SHARE_OF_TIMEOUT_FOR_SILENCE = 0.5;
// After ssh's output has ended, its last words and its status may still be on their way.
static const double LAST_WORDS_SECONDS = 2;

double link_backoff_seconds(LinkFailure failure, unsigned failure_count)
{
    double factor = exp2(failure_count - 1.0);
    if (failure == LINK_NEEDS_PASSWORD || failure == LINK_KEY_REFUSED)
        return fmin(FIRST_LOGIN_RETRY_SECONDS * factor, LONGEST_LOGIN_RETRY_SECONDS);
    return fmin(FIRST_RETRY_SECONDS * factor, LONGEST_RETRY_SECONDS);
}

Link link_new(HostState *host, const RemoteRequest *request, double start_at)
{
    host->link.start_at = start_at;
    return (Link){.host = host, .request = request, .ssh = NO_SSH};
}

void link_close(Link *link)
{
    ssh_stop(&link->ssh);
    sample_stream_free(&link->stream);
}

void link_restart(Link *link, double start_at)
{
    link_close(link);
    link->gave_samples = link->is_behind = link->clock.has_previous = false;
    link->host->link.is_running = false;
    link->host->link.start_at = start_at;
}

// The failure must have been set.
static void try_again_later(Link *link)
{
    const LinkStatus *status = &link->host->link;
    bool was_steady = link->gave_samples && clock_now() - status->start_at >= STEADY_SECONDS;
    link->failure_count = was_steady ? 1 : link->failure_count + 1;
    link->has_new_status = true;
    link_restart(link, clock_now() + link_backoff_seconds(status->failure, link->failure_count));
}

static void fail(Link *link, LinkFailure failure, const char *detail)
{
    ssh_failure_set(failure, detail, &link->host->link);
    try_again_later(link);
}

static void start(Link *link)
{
    link->host->link.is_running = link->has_new_status = true;
    link->host->link.start_at = clock_now();
    link->deadline = clock_now() + link->request->timeout_seconds;
    int error = ssh_start(&link->ssh, link->host->name, link->request);
    if (error)
        fail(link, LINK_SSH_FAILED, strerror(error));
}

// Appends what is ready. At the end of the pipe, it closes that and returns false.
static bool read_some(int *fd, Buffer *bytes)
{
    ssize_t length = read(*fd, buffer_make_room(bytes, READ_BYTES), READ_BYTES);
    bool has_ended = length == 0 || (length < 0 && errno != EAGAIN && errno != EINTR);
    buffer_truncate(bytes, bytes->length + (length > 0 ? (size_t)length : 0));
    if (has_ended) {
        close(*fd);
        *fd = -1;
    }
    return !has_ended;
}

static void read_output(Link *link)
{
    if (read_some(&link->ssh.process.fd, &link->stream.bytes))
        return;
    link->deadline = clock_now() + LAST_WORDS_SECONDS;
    // What is left is a sample that was cut off, or else the host's last words.
    if (!link->gave_samples)
        buffer_add(&link->stream.bytes, "\n");
}

static void read_errors(Link *link)
{
    Buffer bytes = {0};
    read_some(&link->ssh.errors, &bytes);
    sample_stream_add_chatter(&link->stream, buffer_text(&bytes), bytes.length);
    buffer_free(&bytes);
}

// A host has no say in its name or its delay: it could pass for another, or for current when it is not.
static void take_sample(Link *link, const Snapshot *theirs)
{
    HostState *host = link->host;
    const RemoteRequest *request = link->request;
    int64_t now_ms = clock_calendar_ms();
    Snapshot *draft = remote_clock_convert(&link->clock, theirs, now_ms);
    draft->hostname = arena_string(&draft->arena, host->name);
    draft->delay_seconds = request->delay_seconds;
    snapshot_release(host->snapshot);
    host->snapshot = draft;

    link->has_new_status = !link->gave_samples || host->link.clock_ahead_ms != link->clock.ahead_ms;
    link->has_new_sample = link->gave_samples = true;
    host->link.failure = LINK_NO_FAILURE;
    host->link.is_on_the_way = false;
    host->link.clock_ahead_ms = link->clock.ahead_ms;
    // Old samples pile up while we are suspended. They get one deadline to catch up, not one each.
    bool was_behind = link->is_behind;
    link->is_behind = !host_state_is_current(host, now_ms);
    if (!was_behind || !link->is_behind)
        link->deadline = clock_now() + history_longest_step_seconds(request->delay_seconds) +
                         request->timeout_seconds * SHARE_OF_TIMEOUT_FOR_SILENCE;
}

static void explain_end(Link *link)
{
    const SshEnd end = {ssh_stop(&link->ssh), buffer_text(&link->stream.chatter), link->gave_samples};
    ssh_failure_explain(&end, &link->host->link);
    try_again_later(link);
}

static void check_for_failure(Link *link, bool has_read)
{
    bool next_sample_has_begun =
        has_read && link->gave_samples && !link->is_behind && link->stream.searched > 0;
    bool is_late = clock_now() >= link->deadline && !next_sample_has_begun;
    bool output_has_ended = link->ssh.process.fd < 0;
    if (link->stream.problem)
        fail(link, LINK_UNREADABLE, link->stream.problem);
    else if (output_has_ended && (link->ssh.errors < 0 || is_late))
        explain_end(link);
    else if (is_late)
        fail(link, link->gave_samples ? LINK_SILENT : LINK_NO_FIRST_SAMPLE,
             buffer_text(&link->stream.chatter));
}

bool link_is_in_large_sample(const Link *link)
{
    return link->stream.searched >= READ_BYTES;
}

double link_prepare_wait(const Link *link, struct pollfd polled[LINK_FD_COUNT])
{
    // A host that sends faster than we take its samples has to wait.
    bool has_line = sample_stream_has_line(&link->stream);
    polled[OUTPUT] = (struct pollfd){.fd = has_line ? -1 : link->ssh.process.fd, .events = POLLIN};
    polled[ERRORS] = (struct pollfd){.fd = link->ssh.errors, .events = POLLIN};
    if (!link->host->link.is_running)
        return link->host->link.start_at;
    return has_line ? 0 : link->deadline;
}

void link_advance(Link *link, const struct pollfd polled[LINK_FD_COUNT])
{
    link->has_new_sample = link->has_new_status = false;
    if (!link->host->link.is_running) {
        if (clock_now() >= link->host->link.start_at)
            start(link);
        return;
    }
    if (polled[OUTPUT].revents)
        read_output(link);
    const Snapshot *theirs = sample_stream_next(&link->stream);
    if (theirs)
        take_sample(link, theirs);
    snapshot_release(theirs);
    if (polled[ERRORS].revents && !link->stream.problem)
        read_errors(link);
    check_for_failure(link, polled[OUTPUT].revents != 0);
}
