// --hosts without a terminal and without -b: prints the overview once.
#include "gpumemtop/app/commands.h"

#include "gpumemtop/app/remote_hosts.h"
#include "gpumemtop/app/stop_request.h"
#include "gpumemtop/base/report.h"
#include "gpumemtop/present/overview_table.h"

enum { WIDTH_IN_FILE = 80 };

// Returns the exit status.
static int add_overview(const Options *options, const HostStates *hosts, Buffer *text)
{
    const Settings *settings = &options->settings;
    int width = output_width(options);
    Page page = {.width = width == UNLIMITED_WIDTH ? WIDTH_IN_FILE : width,
                 .ascii = settings->ascii,
                 .units = settings->view.units};
    OverviewTable table = {.view = &settings->view, .now = remote_hosts_last_moment()};
    Overview overview = overview_of(hosts, table.now.time_ms, &settings->view.filter, table.order);
    overview_draw_whole(&page, &table, &overview);
    page_to_text(&page, text);
    page_free(&page);
    int status = overview.counted_count > 0 ? STATUS_OK : STATUS_NO_GPU;
    overview_free(&overview);
    return status;
}

int command_print_overview(const Options *options)
{
    RemoteHosts hosts;
    remote_hosts_open(&hosts, options, -1);
    hosts.is_quiet = true;
    bool goes_on = true;
    while (goes_on && !links_have_mostly_answered(&hosts.links))
        goes_on = remote_hosts_advance(&hosts);
    Buffer text = {0};
    int status = goes_on ? add_overview(options, &hosts.links.hosts, &text) : NO_ID;
    remote_hosts_close(&hosts);
    return goes_on ? output_result(options, &text, status) : command_end_by_signal(stop_request_signal());
}
