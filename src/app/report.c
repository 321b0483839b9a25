// The command `report`: sums up a log.
#include "gpumemtop/app/commands.h"

#include "gpumemtop/app/log_operands.h"
#include "gpumemtop/app/log_scan.h"
#include "gpumemtop/app/output.h"
#include "gpumemtop/base/report.h"
#include "gpumemtop/base/text.h"

#include <inttypes.h>

// With no names, every host is.
static bool is_chosen(HostNames names, const char *hostname)
{
    FOR_EACH (name, names)
        if (text_equal(*name, hostname))
            return true;
    return names.count == 0;
}

static bool read_log(const LogSet *set, HostNames hosts, Summary *summary)
{
    LogScan scan;
    log_scan_open(&scan, set, true, true);
    LogEntry entry;
    while (log_scan_next(&scan, &entry, NULL)) {
        bool counts = is_chosen(hosts, entry.brief ? entry.brief->hostname : entry.snapshot->hostname);
        if (counts && entry.brief)
            summary_add(summary, entry.brief, 0);
        else if (counts)
            summary_add_snapshot(summary, entry.snapshot, 0);
        snapshot_release(entry.snapshot);
    }
    summary_mark_edges(summary, set->period, log_merge_recorded(&scan.merge));
    summary_finish(summary);
    bool is_read = log_scan_close(&scan);
    summary->damaged_count = scan.damaged_count;
    return is_read;
}

// A snapshot that has only the names of all the log's GPUs.
static const Snapshot *gpus_of(const Summary *summary)
{
    Snapshot *snapshot = snapshot_new();
    FOR_EACH (host, summary->hosts) {
        FOR_EACH (past, host->gpus) {
            Gpu gpu = {.index = past->index, .uuid = past->uuid};
            SPAN_APPEND(&snapshot->arena, snapshot->gpus, gpu);
        }
    }
    return snapshot;
}

// Names each host of --hosts that the log lacks, and returns the exit status.
static int check_hosts(const Summary *summary, const LogSet *set, HostNames hosts)
{
    FOR_EACH (name, hosts) {
        bool is_found = false;
        FOR_EACH (host, summary->hosts)
            is_found |= text_equal(host->hostname, *name);
        if (!is_found)
            report("%s: no sample of host '%s' in the samples read", log_set_name(set).text, *name);
    }
    return summary->sample_count > 0 ? STATUS_OK : STATUS_FAILURE;
}

// Says what the user must know about the figures, and returns the exit status.
static int check_summary(const Summary *summary, const LogSet *set, const Filter *filter)
{
    if (summary->repeated_count > 0)
        report("%s: left out %" PRIu64 " sample%s whose time other samples of the same host cover",
               log_set_name(set).text, summary->repeated_count, summary->repeated_count > 1 ? "s" : "");
    const Snapshot *gpus = gpus_of(summary);
    int status = command_check_gpu_list(filter, gpus);
    snapshot_release(gpus);
    if (status == STATUS_OK && *filter->user && summary->usage.users.count == 0)
        report("%s: no GPU memory of user '%s' in the samples read", log_set_name(set).text, filter->user);
    return status;
}

static void format_text_report(const Options *options, const LogReport *result, Buffer *text)
{
    const Settings *settings = &options->settings;
    Page page = {.width = output_width(options), .ascii = settings->ascii, .units = settings->view.units};
    report_draw(&page, result);
    page_to_text(&page, text);
    page_free(&page);
}

static int print_summary(const Options *options, const Summary *summary)
{
    const View *view = &options->settings.view;
    Timeline *timeline = timeline_of(summary, &view->filter);
    const LogReport result = {summary, timeline, view};
    Buffer text = {0};
    if (options->format == FORMAT_JSON)
        format_report_json(&result, &text);
    else if (options->format == FORMAT_CSV)
        format_report_csv(&result, options->report_table, &text);
    else
        format_text_report(options, &result, &text);
    timeline_free(timeline);
    return output_result(options, &text, STATUS_OK);
}

int command_report(const Options *options)
{
    LogSet set;
    int status = log_operands_open(options, &set);
    if (status != STATUS_OK)
        return status;
    const Filter *filter = &options->settings.view.filter;
    const HostNames hosts = options->settings.hosts;
    Summary summary = {.usage_filter = filter};
    status = read_log(&set, hosts, &summary) ? check_hosts(&summary, &set, hosts) : STATUS_FAILURE;
    if (status == STATUS_OK)
        status = check_summary(&summary, &set, filter);
    if (status == STATUS_OK)
        status = print_summary(options, &summary);
    summary_free(&summary);
    log_set_free(&set);
    return status;
}
