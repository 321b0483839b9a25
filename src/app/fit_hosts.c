// `fit --hosts`: which host has room for a job, and on which GPUs.
#include "gpumemtop/app/commands.h"

#include "gpumemtop/app/fit_wait.h"
#include "gpumemtop/app/remote_hosts.h"
#include "gpumemtop/app/stop_request.h"
#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/report.h"
#include "gpumemtop/format/command_json.h"
#include "gpumemtop/present/fit_text.h"
#include "gpumemtop/remote/host_list.h"

// A host that has failed, or that has no GPU, has had its message already.
static void report_silent_hosts(const HostFits *fits, const HostMoment *now)
{
    FOR_EACH (each, *fits) {
        const HostState *host = each->host;
        if (host_state_is_current(host, now->time_ms) || host->link.failure != LINK_NO_FAILURE)
            continue;
        Buffer text = {0};
        link_text_status(host, now, &text);
        report("%s is left out: %s", host->name, text.bytes);
        buffer_free(&text);
    }
}

static void report_on_best(Arena *arena, const Options *options, const HostFits *fits)
{
    const HostFit *best = fits->items;
    if (!best->has_figures) {
        report("no GPU could be read on any host");
        return;
    }
    if (!best->fit.fits && fits->count > 1)
        report("it fits on no host; %s comes closest", best->host->name);
    Remarks messages = fit_messages(arena, &best->fit, &options->settings.view);
    FOR_EACH (message, messages)
        report("%s: %s", best->host->name, *message);
}

static int print_result(const Options *options, const FitRequest *request, const HostFits *fits)
{
    const HostFit *best = fits->items;
    const HostMoment now = remote_hosts_last_moment();
    Arena arena = {0};
    report_silent_hosts(fits, &now);
    report_on_best(&arena, options, fits);
    Buffer text = {0};
    if (options->format == FORMAT_JSON) {
        format_host_fits_json(request, fits, &now, &text);
    } else if (host_fit_succeeds(best)) {
        buffer_printf(&text, "%s ", host_list_destination(&arena, best->host->name));
        fit_text(&best->fit, &text);
    }
    arena_free(&arena);
    int status = best->fit.fits ? STATUS_OK : STATUS_FAILURE;
    return output_result(options, &text, best->has_figures ? status : STATUS_NO_GPU);
}

typedef struct {
    RemoteHosts hosts;
    FitWait wait;
    bool was_possible; // on a host that may since have failed, and may come back
} Search;

// A slow host does not hold up a yes. It holds up a no, unless the user has limited the wait.
static bool answer_stands(Search *search, const HostFits *fits)
{
    FitOutlook outlook = {.fits = host_fit_succeeds(fits->items)};
    bool knows_no_host = search->hosts.links.answered_at == 0;
    FOR_EACH (host, *fits) {
        outlook.is_possible |= knows_no_host && link_failure_may_pass(host->host->link.failure);
        search->was_possible |= host->has_figures && fit_is_possible(&host->fit);
        outlook.awaits_verdict |= host->has_figures && fit_awaits_verdict(&host->fit);
    }
    bool awaits_host = !links_have_all_answered(&search->hosts.links);
    outlook.is_possible |= search->was_possible || awaits_host;
    if (fit_wait_goes_on(&search->wait, outlook))
        return false;
    return outlook.fits || !awaits_host || search->wait.options->wait_seconds > 0;
}

int command_fit_on_hosts(const Options *options, const FitRequest *request)
{
    Search search = {.wait.options = options};
    remote_hosts_open(&search.hosts, options, -1);
    search.hosts.prints_no_times = true;
    const Links *links = &search.hosts.links;
    int status = NO_ID;
    while (status == NO_ID && remote_hosts_advance(&search.hosts)) {
        if (!links_have_mostly_answered(links) && search.wait.started_at == 0)
            continue;
        HostFits fits = host_fits_find(&links->hosts, clock_calendar_ms(), request);
        if (answer_stands(&search, &fits))
            status = print_result(options, request, &fits);
        host_fits_free(&fits);
    }
    remote_hosts_close(&search.hosts);
    return status != NO_ID ? status : command_end_by_signal(stop_request_signal());
}
