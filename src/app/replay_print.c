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

typedef struct {
    const Options *options;
    const char *name;
    LogFile log;
    Printer printer;
    bool verbatim, reader_left;
    uint64_t samples;
    const Snapshot *last; // Prometheus text on a stream can hold only one sample
    bool found_pids, found_gpus, found_user;
    char *gpu_complaint; // the latest
    int status;
} Replay;

// Then the lines go through as they are, with any keys that a later release has added.
static bool changes_nothing(const Options *options)
{
    const View *view = &options->settings.view;
    return options->format == FORMAT_JSON && !filter_is_set(&view->filter) && !view->sort && !view->tree &&
           !view->short_command && view->group_by == GROUP_NONE;
}

static WriteResult print_sample(Replay *replay, const Snapshot *snapshot, const Buffer *json)
{
    if (replay->verbatim)
        return output_write(&replay->printer.output, json);
    // A mistyped filter must not replace good metrics.
    if (replay->options->format == FORMAT_PROMETHEUS && !(replay->found_pids && replay->found_gpus))
        return WRITE_OK;
    if (replay->options->format != FORMAT_PROMETHEUS || replay->options->output)
        return printer_print(&replay->printer, snapshot);
    snapshot_hold(&replay->last, snapshot);
    return WRITE_OK;
}

// A process or a GPU may turn up late in a log, so only its end shows that a filter names none.
static void note_finds(Replay *replay, const Snapshot *snapshot)
{
    const Filter *filter = &replay->options->settings.view.filter;
    replay->found_pids |= filter_finds_pids(filter, snapshot);
    replay->found_user |= filter_finds_user(filter, snapshot);
    replay->found_gpus |= gpu_list_is_found(filter->gpus, snapshot);
    char *complaint = replay->found_gpus ? NULL : gpu_list_complaint(filter->gpus, snapshot);
    if (complaint) {
        free(replay->gpu_complaint);
        replay->gpu_complaint = complaint;
    }
}

static int check_finds(const Replay *replay)
{
    const Filter *filter = &replay->options->settings.view.filter;
    // No error: a log can't tell a mistyped user from an idle one.
    if (!replay->found_user)
        report("%s: no process of user '%s' in the samples read", replay->name, filter->user);
    if (!replay->found_pids)
        return command_report_missing_pids(filter);
    if (replay->found_gpus)
        return STATUS_OK;
    report("--gpu %s", text_or(replay->gpu_complaint, "names no such GPU: the log holds none"));
    return STATUS_USAGE;
}

// Returns whether to go on.
static bool print_line(Replay *replay, size_t number)
{
    Buffer json = {0};
    LogLine line = log_file_read(&replay->log, number, replay->verbatim ? &json : NULL);
    if (*line.problem)
        report("%s: line %zu: %s%s", replay->name, number + 1, line.problem,
               line.kind == LINE_TOO_NEW ? "" : "; skipped");
    WriteResult result = line.kind == LINE_TOO_NEW ? WRITE_FAILED : WRITE_OK;
    if (line.snapshot) {
        note_finds(replay, line.snapshot);
        result = print_sample(replay, line.snapshot, &json);
        replay->samples++;
    }
    snapshot_release(line.snapshot);
    buffer_free(&json);
    if (result == WRITE_FAILED)
        replay->status = STATUS_FAILURE;
    replay->reader_left = result == WRITE_CLOSED;
    return result == WRITE_OK && !(replay->samples && replay->samples == replay->options->iterations);
}

static int print_all(Replay *replay)
{
    for (size_t number = 0; !replay->log.at_end;) {
        clock_wait_readable(replay->log.input, INFINITY);
        int error = log_file_advance(&replay->log);
        if (error)
            return error;
        for (; number < log_file_end(&replay->log); number++)
            if (!print_line(replay, number))
                return 0;
        log_file_forget(&replay->log, number);
    }
    return 0;
}

// Appending to it would never end, and replacing it would lose it.
static bool output_is_the_log(const Options *options, int log_fd)
{
    struct stat log;
    struct stat output;
    return fstat(log_fd, &log) == 0 && S_ISREG(log.st_mode) &&
           (options->output ? stat(options->output, &output) : fstat(STDOUT_FILENO, &output)) == 0 &&
           log.st_dev == output.st_dev && log.st_ino == output.st_ino;
}

int command_replay_print(const Options *options, int log_fd)
{
    Replay replay = {
        .options = options, .name = command_log_name(options), .verbatim = changes_nothing(options)};
    if (output_is_the_log(options, log_fd)) {
        report("%s is also the output; print to another file", replay.name);
        return STATUS_USAGE;
    }
    if (!printer_open(&replay.printer, options, &options->settings.view))
        return STATUS_FAILURE;
    int error = log_file_open(&replay.log, log_fd);
    if (!error)
        error = print_all(&replay);
    if (error)
        report("cannot read %s: %s", replay.name, strerror(error));
    else if (replay.samples == 0 && replay.status == STATUS_OK)
        report("%s holds no sample; a log is written by gpumemtop --format json", replay.name);
    else if (replay.status == STATUS_OK && !replay.reader_left)
        replay.status = check_finds(&replay);
    bool printed = !replay.last || printer_print(&replay.printer, replay.last) != WRITE_FAILED;
    snapshot_release(replay.last);
    free(replay.gpu_complaint);
    log_file_close(&replay.log);
    return printer_close(&replay.printer) && printed && !error && replay.samples ? replay.status
                                                                                 : STATUS_FAILURE;
}
