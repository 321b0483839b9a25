// `replay` without a screen: prints the samples of a log, in any format.
#include "gpumemtop/app/commands.h"

#include "gpumemtop/app/log_scan.h"
#include "gpumemtop/app/printer.h"
#include "gpumemtop/base/report.h"
#include "gpumemtop/base/text.h"

#include <unistd.h>

// Whether the filters have matched anything in the samples so far. A process or a GPU may turn up late in a
// log, so only at the log's end do we know that a filter matches nothing.
typedef struct {
    bool pids, gpus, user;
    char *gpu_complaint; // from the latest sample that had GPUs, but not the chosen ones
} Matches;

typedef struct {
    const Options *options;
    const char *name;
    Printer printer;
    bool copies_json;
    uint64_t sample_count;
    // A stream can hold only one sample of Prometheus metrics, so the latest waits here until the end.
    const Snapshot *held_back;
    const Snapshot *first;
    bool has_several_hosts;
    const Snapshot *previous;
    size_t previous_file;
    bool has_overlap;
    Matches matches;
} Replay;

// If no option changes the samples, their JSON is copied. That keeps the keys that a later release has added.
static bool can_copy_json(const Options *options)
{
    const View *view = &options->settings.view;
    bool changes_rows = filter_is_set(&view->filter) || view->short_command;
    bool changes_order = view->sort || view->tree || view->group_by != GROUP_NONE;
    return options->format == FORMAT_JSON && !changes_rows && !changes_order;
}

static void update_matches(Matches *matches, const Filter *filter, const Snapshot *snapshot)
{
    matches->pids |= filter_finds_pids(filter, snapshot);
    matches->user |= filter_finds_user(filter, snapshot);
    matches->gpus |= gpu_list_is_found(filter->gpus, snapshot);
    if (matches->gpus)
        return;
    char *complaint = gpu_list_complaint(filter->gpus, snapshot);
    if (complaint) {
        free(matches->gpu_complaint);
        matches->gpu_complaint = complaint;
    }
}

// Reports the filters that matched nothing, and returns the exit status.
static int check_matches(const Replay *replay)
{
    const Filter *filter = &replay->options->settings.view.filter;
    const Matches *matches = &replay->matches;
    // This is not an error, because the user may exist and just have run nothing.
    if (!matches->user)
        report("%s: no process of user '%s' in the samples read", replay->name, filter->user);
    if (!matches->pids)
        return command_report_missing_pids(filter);
    if (matches->gpus)
        return STATUS_OK;
    if (matches->gpu_complaint)
        report("--gpu %s", matches->gpu_complaint);
    else
        report("--gpu '%.60s': no such GPU; the log holds none", filter->gpus);
    return STATUS_USAGE;
}

static WriteResult print_metrics(Replay *replay, const Snapshot *snapshot)
{
    // A mistyped filter must not replace a good file of metrics with an empty one.
    if (!replay->matches.pids || !replay->matches.gpus)
        return WRITE_OK;
    if (replay->options->output)
        return printer_print(&replay->printer, snapshot);
    snapshot_hold(&replay->held_back, snapshot);
    return WRITE_OK;
}

// Metrics do not name the host, nor does CSV by default, so nothing would show that they are about several.
static void check_host(Replay *replay, const Snapshot *snapshot)
{
    if (!replay->first)
        replay->first = snapshot_retain(snapshot);
    const char *first_host = replay->first->hostname;
    if (replay->has_several_hosts || text_equal(first_host, snapshot->hostname))
        return;
    replay->has_several_hosts = true;
    Format format = replay->options->format;
    bool has_column = column_choice_has(&replay->options->settings.view.columns, column_named("host"));
    const char *remedy = NULL;
    if (format == FORMAT_CSV && !has_column)
        remedy = "add --columns +host";
    else if (format == FORMAT_PROMETHEUS)
        remedy = "pick one with jq -c 'select(.hostname == \"NAME\")' FILE | gpumemtop replay -";
    if (remedy)
        report("%s has samples of both %s and %s, which %s output does not tell apart; %s", replay->name,
               text_or(first_host, "?"), text_or(snapshot->hostname, "?"), FORMAT_NAMES[format], remedy);
}

// After a conversion, gpu.log* names the same samples twice.
static void check_overlap(Replay *replay, const LogSet *set, const LogEntry *entry)
{
    const Snapshot *snapshot = entry->snapshot;
    const Snapshot *previous = replay->previous;
    bool starts_file = previous && entry->file != replay->previous_file;
    if (starts_file && !replay->has_overlap && snapshot->time_ms <= previous->time_ms &&
        text_equal(snapshot->hostname, previous->hostname)) {
        report("%s begins before %s ends, so samples may be repeated or out of order",
               set->parts.items[entry->file].name, set->parts.items[replay->previous_file].name);
        replay->has_overlap = true;
    }
    snapshot_hold(&replay->previous, snapshot);
    replay->previous_file = entry->file;
}

static WriteResult print_sample(Replay *replay, const Snapshot *snapshot, const Buffer *json)
{
    replay->sample_count++;
    check_host(replay, snapshot);
    update_matches(&replay->matches, &replay->options->settings.view.filter, snapshot);
    if (replay->copies_json)
        return output_write(&replay->printer.output, json);
    if (replay->options->format == FORMAT_PROMETHEUS)
        return print_metrics(replay, snapshot);
    return printer_print(&replay->printer, snapshot);
}

// Returns the exit status.
static int print_log(Replay *replay, const LogSet *set)
{
    const Options *options = replay->options;
    // Samples that go to the terminal are progress enough.
    bool prints_to_terminal =
        !options->output && isatty(STDOUT_FILENO) && options->format != FORMAT_PROMETHEUS;
    LogScan scan;
    log_scan_open(&scan, set, false, !prints_to_terminal);
    Buffer json = {0};
    LogEntry entry;
    WriteResult result = WRITE_OK;
    while (result == WRITE_OK && log_scan_next(&scan, &entry, replay->copies_json ? &json : NULL)) {
        check_overlap(replay, set, &entry);
        result = print_sample(replay, entry.snapshot, &json);
        snapshot_release(entry.snapshot);
        buffer_truncate(&json, 0);
        if (replay->sample_count == options->iterations)
            break;
    }
    buffer_free(&json);
    if (!log_scan_close(&scan) || result == WRITE_FAILED)
        return STATUS_FAILURE;
    return result == WRITE_CLOSED ? STATUS_OK : check_matches(replay);
}

int command_replay_print(const Options *options, const LogSet *set)
{
    const LogName name = log_set_name(set);
    Replay replay = {.options = options, .name = name.text, .copies_json = can_copy_json(options)};
    if (!printer_open(&replay.printer, options))
        return STATUS_FAILURE;
    int status = print_log(&replay, set);
    if (replay.held_back && printer_print(&replay.printer, replay.held_back) == WRITE_FAILED)
        status = STATUS_FAILURE;
    snapshot_release(replay.held_back);
    snapshot_release(replay.first);
    snapshot_release(replay.previous);
    free(replay.matches.gpu_complaint);
    return printer_close(&replay.printer) ? status : STATUS_FAILURE;
}
