// One table has the words and the advice for each way in which a connection fails.
#include "gpumemtop/present/link_text.h"

#include "gpumemtop/base/clock.h"

#include <math.h>

static const char TRY_BY_HAND[] = "See whether plain ssh gets there.";

static const struct {
    const char *reason, *advice;
    bool needs_detail;
} WORDS[LINK_FAILURE_COUNT] = {
    [LINK_NO_FAILURE] = {.reason = "no answer yet"},
    [LINK_NO_SSH] = {.reason = "ssh is not installed here",
                     .advice = "Install OpenSSH's client, or put it on the PATH."},
    [LINK_UNKNOWN_NAME] = {.reason = "unknown host name"},
    [LINK_NO_ROUTE] = {.reason = "no route to the host"},
    [LINK_REFUSED] = {.reason = "connection refused"},
    [LINK_TIMED_OUT] = {.reason = "connection timed out", .advice = "If it is only slow, raise --timeout."},
    [LINK_CLOSED_AT_LOGIN] = {.reason = "connection closed before the login", .advice = TRY_BY_HAND},
    [LINK_UNKNOWN_HOST_KEY] = {.reason = "unknown host key",
                               .advice = "Log in once with ssh, and check the key that it shows."},
    [LINK_CHANGED_HOST_KEY] = {.reason = "the host key has changed",
                               .advice = "Ask the host's administrator why, before you trust the new one."},
    [LINK_NEEDS_PASSWORD] =
        {.reason = "the login needs a password",
         .advice = "gpumemtop never asks for one: use ssh-copy-id, or give your key to ssh-add."},
    [LINK_KEY_REFUSED] = {.reason = "the login was refused",
                          .advice =
                              "Check the user's name. If your key has a passphrase, give it to ssh-add."},
    [LINK_SSH_FAILED] = {.reason = "ssh failed", .advice = TRY_BY_HAND, .needs_detail = true},
    [LINK_NOT_INSTALLED] =
        {.reason = "gpumemtop is not installed there",
         .advice = "If it is, but not on the PATH that ssh gets, give its path with --remote-command."},
    [LINK_COMMAND_ENDED] = {.reason = "the remote command ended", .needs_detail = true},
    [LINK_LOST] = {.reason = "connection lost"},
    [LINK_NO_FIRST_SAMPLE] = {.reason = "no sample came in time",
                              .advice = "If the login or the driver is slow, raise --timeout."},
    [LINK_SILENT] = {.reason = "its samples stopped coming"},
    [LINK_UNREADABLE] = {.reason = "its samples cannot be read", .needs_detail = true},
};

void link_text_reason(const LinkStatus *link, Buffer *text)
{
    if (link->is_on_the_way)
        buffer_add(text, "jump host or proxy: ");
    buffer_add(text, WORDS[link->failure].reason);
    if (WORDS[link->failure].needs_detail && *link->detail)
        buffer_printf(text, " (%s)", link->detail);
}

void link_text_help(const LinkStatus *link, Buffer *text)
{
    if (WORDS[link->failure].advice)
        buffer_printf(text, " %s", WORDS[link->failure].advice);
    if (link->failure != LINK_NO_FAILURE && !WORDS[link->failure].needs_detail && *link->detail)
        buffer_printf(text, " The last message was: %s", link->detail);
}

void link_text_clock(const LinkStatus *link, Buffer *text)
{
    double seconds = round(fabs((double)link->clock_ahead_ms) / 1000);
    buffer_printf(text, "its clock is %s %s ours", clock_duration_text(seconds).text,
                  link->clock_ahead_ms > 0 ? "ahead of" : "behind");
}

static ShortText age_text(const HostState *host, const HostMoment *now)
{
    return clock_duration_text(floor(host_state_age_seconds(host, now->time_ms)));
}

static void add_status_without_failure(const HostState *host, const HostMoment *now, Buffer *text)
{
    double seconds = floor(now->monotonic_seconds - host->link.start_at);
    if (host->snapshot)
        buffer_printf(text, "no new sample for %s", age_text(host, now).text);
    else if (isnan(seconds))
        buffer_add(text, "no sample at this time");
    else if (seconds < 1)
        buffer_add(text, "connecting");
    else
        buffer_printf(text, "no answer for %s", clock_duration_text(seconds).text);
}

void link_text_status(const HostState *host, const HostMoment *now, Buffer *text)
{
    const LinkStatus *link = &host->link;
    if (link->failure == LINK_NO_FAILURE) {
        add_status_without_failure(host, now, text);
        return;
    }
    if (host->snapshot)
        buffer_printf(text, "%s old: ", age_text(host, now).text);
    link_text_reason(link, text);
    if (!now->goes_on)
        return;
    double seconds = ceil(link->start_at - now->monotonic_seconds);
    if (link->is_running || seconds < 1)
        buffer_add(text, "; trying again");
    else
        buffer_printf(text, "; next try in %s", clock_duration_text(seconds).text);
}
