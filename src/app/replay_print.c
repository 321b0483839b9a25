// `replay` without a screen: prints the samples of a log, in any format.
#include "gpumemtop/app/commands.h"

#include "gpumemtop/app/printer.h"
#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/report.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/log/log_file.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>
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
    LogFile log;
    Printer printer;
    bool copies_json;
    uint64_t sample_count;
    // A stream can hold only one sample of Prometheus metrics, so the latest waits here until the end.
    const Snapshot *held_back;
    Matches matches;
    bool reader_has_gone, has_failed;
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

static WriteResult print_sample(Replay *replay, const Snapshot *snapshot, const Buffer *json)
{
    replay->sample_count++;
    update_matches(&replay->matches, &replay->options->settings.view.filter, snapshot);
    if (replay->copies_json)
        return output_write(&replay->printer.output, json);
    if (replay->options->format == FORMAT_PROMETHEUS)
        return print_metrics(replay, snapshot);
    return printer_print(&replay->printer, snapshot);
}

static void print_line(Replay *replay, size_t number)
{
    Buffer json = {0};
    LogLine line = log_file_read(&replay->log, number, replay->copies_json ? &json : NULL);
    if (line.kind == LINE_TOO_NEW) {
        report("%s: line %zu: %s", replay->name, number + 1, line.problem);
        replay->has_failed = true;
    } else if (*line.problem) {
        report("%s: line %zu: %s; skipped", replay->name, number + 1, line.problem);
    }
    if (line.snapshot) {
        WriteResult result = print_sample(replay, line.snapshot, &json);
        replay->has_failed = result == WRITE_FAILED;
        replay->reader_has_gone = result == WRITE_CLOSED;
    }
    snapshot_release(line.snapshot);
    buffer_free(&json);
}

static bool must_stop(const Replay *replay)
{
    uint64_t limit = replay->options->iterations;
    bool at_limit = limit > 0 && replay->sample_count == limit;
    return at_limit || replay->has_failed || replay->reader_has_gone;
}

// Returns 0, or the errno value of a failed read.
static int print_lines(Replay *replay)
{
    LogFile *log = &replay->log;
    size_t number = 0;
    while (!log->at_end) {
        clock_wait_readable(log->input, INFINITY);
        int error = log_file_advance(log);
        if (error)
            return error;
        for (; number < log_file_end(log); number++) {
            print_line(replay, number);
            if (must_stop(replay))
                return 0;
        }
        log_file_forget(log, number);
    }
    return 0;
}

// Returns the exit status.
static int print_log(Replay *replay, int log_fd)
{
    int error = log_file_open(&replay->log, log_fd);
    if (!error)
        error = print_lines(replay);
    if (error) {
        report("cannot read %s: %s", replay->name, strerror(error));
        return STATUS_FAILURE;
    }
    if (replay->has_failed)
        return STATUS_FAILURE;
    if (replay->sample_count == 0) {
        report("%s holds no sample; a log is written by gpumemtop --format json", replay->name);
        return STATUS_FAILURE;
    }
    return replay->reader_has_gone ? STATUS_OK : check_matches(replay);
}

// Appending to the log that we are reading would never end, and replacing it would destroy it.
static bool output_is_the_log(const Options *options, int log_fd)
{
    struct stat log;
    if (fstat(log_fd, &log) < 0 || !S_ISREG(log.st_mode))
        return false;
    struct stat output;
    int result = options->output ? stat(options->output, &output) : fstat(STDOUT_FILENO, &output);
    return result == 0 && log.st_dev == output.st_dev && log.st_ino == output.st_ino;
}

int command_replay_print(const Options *options, int log_fd)
{
    Replay replay = {
        .options = options, .name = command_log_name(options), .copies_json = can_copy_json(options)};
    if (output_is_the_log(options, log_fd)) {
        report("%s is also the output; print to another file", replay.name);
        return STATUS_USAGE;
    }
    if (!printer_open(&replay.printer, options))
        return STATUS_FAILURE;
    int status = print_log(&replay, log_fd);
    if (replay.held_back && printer_print(&replay.printer, replay.held_back) == WRITE_FAILED)
        status = STATUS_FAILURE;
    snapshot_release(replay.held_back);
    free(replay.matches.gpu_complaint);
    log_file_close(&replay.log);
    return printer_close(&replay.printer) ? status : STATUS_FAILURE;
}
