// Says each thing once: a host that keeps failing in the same way gets no more messages.
#include "gpumemtop/app/remote_hosts.h"

#include "gpumemtop/app/stop_request.h"
#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/report.h"
#include "gpumemtop/base/text.h"

#include <math.h>

static const double LONGEST_ADVANCE_SECONDS = 0.25, UNEXPLAINED_WAIT_SECONDS = 5;

RemoteRequest remote_request_of(const Options *options)
{
    const Settings *settings = &options->settings;
    return (RemoteRequest){.hosts = settings->hosts,
                           .command = text_or(options->remote_command, "gpumemtop"),
                           .delay_seconds = settings->delay_seconds,
                           .poll_seconds = options->poll_seconds,
                           .timeout_seconds = options->timeout_seconds,
                           .all_processes = settings->view.filter.all,
                           .with_pss = (view_needs(&settings->view) & NEED_PSS) != 0};
}

void remote_hosts_open(RemoteHosts *hosts, const Options *options, int output_fd)
{
    *hosts = (RemoteHosts){.filter = &options->settings.view.filter,
                           .stop_request = stop_request_watch(output_fd),
                           .say_waiting_at = clock_now() + UNEXPLAINED_WAIT_SECONDS};
    const RemoteRequest request = remote_request_of(options);
    links_open(&hosts->links, &request);
}

static void report_failure(const HostState *host)
{
    Buffer text = {0};
    link_text_reason(&host->link, &text);
    buffer_add(&text, ".");
    link_text_help(&host->link, &text);
    report("%s: %s", host->name, text.bytes);
    buffer_free(&text);
}

static void report_clock(const HostState *host)
{
    Buffer text = {0};
    link_text_clock(&host->link, &text);
    report("%s: %s, so its times are converted", host->name, text.bytes);
    buffer_free(&text);
}

static void report_news(const RemoteHosts *hosts, const Link *link, Reported *reported)
{
    const HostState *host = link->host;
    LinkFailure failure = link_has_given_up(link) ? host->link.failure : reported->failure;
    if (link->has_new_sample && host->link.failure == LINK_NO_FAILURE)
        failure = LINK_NO_FAILURE;
    if (failure != reported->failure && failure != LINK_NO_FAILURE)
        report_failure(host);
    else if (failure != reported->failure)
        report("%s: connected", host->name);
    reported->failure = failure;
    if (!link->has_new_sample)
        return;

    if (host->link.clock_ahead_ms != 0 && !reported->has_other_clock && !hosts->prints_no_times)
        report_clock(host);
    reported->has_other_clock |= host->link.clock_ahead_ms != 0;
    const char *reason = filter_why_no_figures(hosts->filter, host->snapshot);
    if (reason && !reported->lacks_figures) {
        char *complaint = gpu_list_complaint(hosts->filter->gpus, host->snapshot);
        report("%s: %s%.300s", host->name, complaint ? "--gpu " : "", text_or(complaint, reason));
        free(complaint);
    }
    reported->lacks_figures = reason != NULL;
}

static void report_who_is_awaited(const Links *links)
{
    Buffer names = {0};
    FOR_EACH (link, links->links)
        if (!link_has_answered(link))
            buffer_printf(&names, "%s%s", names.length > 0 ? ", " : "", link->host->name);
    if (names.length > 0)
        report("no answer yet from %s", names.bytes);
    buffer_free(&names);
}

bool remote_hosts_advance(RemoteHosts *hosts)
{
    Links *links = &hosts->links;
    bool must_stop = links_advance(links, hosts->stop_request, clock_now() + LONGEST_ADVANCE_SECONDS);
    for (size_t i = 0; i < links->links.count && !hosts->is_quiet; i++)
        report_news(hosts, &links->links.items[i], &hosts->reported[i]);
    if (clock_now() >= hosts->say_waiting_at) {
        report_who_is_awaited(links);
        hosts->say_waiting_at = INFINITY;
    }
    return !must_stop;
}

void remote_hosts_close(RemoteHosts *hosts)
{
    links_close(&hosts->links);
}

HostMoment remote_hosts_last_moment(void)
{
    return (HostMoment){.time_ms = clock_calendar_ms(), .monotonic_seconds = clock_now()};
}
