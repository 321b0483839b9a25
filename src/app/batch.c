// Batch mode: takes samples at a steady pace, and prints them.
#include "gpumemtop/app/commands.h"

#include "gpumemtop/app/printer.h"
#include "gpumemtop/app/stop_request.h"
#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/report.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/sample/sampler.h"

#include <unistd.h>

typedef struct {
    Printer *printer;
    Printer *log; // of --log, or NULL
    SampleRequest request;
    const Snapshot *first;
    char *reported_reason; // why there are no GPU figures, as we last said it; NULL while there are some
    int status;
} Batch;

// The NEED_ bits of the figures that will be printed.
static unsigned needs_of(const Options *options)
{
    bool is_table_of_totals = options->table == TABLE_GPUS || options->table == TABLE_HOST;
    bool prints_totals =
        options->format == FORMAT_PROMETHEUS || (options->format == FORMAT_CSV && is_table_of_totals);
    if (prints_totals && !options->log)
        return 0;
    unsigned needs = view_needs(&options->settings.view);
    // JSON has these two whichever columns are chosen.
    if (options->format == FORMAT_JSON || options->log)
        needs |= NEED_SWAP | NEED_UVA;
    return needs;
}

// 0 for no limit.
static uint64_t sample_limit(const Options *options)
{
    // Without -b, we are here only because the live view could not be shown.
    if (!options->batch)
        return 1;
    // A stream can hold only one sample of Prometheus metrics.
    if (options->format == FORMAT_PROMETHEUS && !options->output)
        return 1;
    return options->iterations;
}

// Whether --pid and --gpu name something that exists. Returns an exit status.
static int check_filter(const Filter *filter, const Snapshot *snapshot)
{
    if (!filter_finds_pids(filter, snapshot))
        return command_report_missing_pids(filter);
    return command_check_gpu_list(filter, snapshot);
}

// --pid means the processes of the first sample. One that later gets the same PID does not count.
static bool chosen_processes_have_ended(const Batch *batch, const Snapshot *snapshot)
{
    PidList pids = batch->request.filter.pids;
    if (pids.count == 0)
        return false;
    FOR_EACH (pid, pids) {
        const Process *at_first = snapshot_process(batch->first, *pid);
        const Process *now = at_first ? snapshot_same_process(snapshot, at_first) : NULL;
        if (now && !process_is_dead(now))
            return false;
    }
    return true;
}

// If the sample has no GPU figures, says why, unless the reason is the same as last time.
static void check_gpu_figures(Batch *batch, const Snapshot *snapshot)
{
    const char *reason = filter_why_no_figures(&batch->request.filter, snapshot);
    batch->status = reason ? STATUS_NO_GPU : STATUS_OK;
    if (text_equal(reason, batch->reported_reason))
        return;
    free(batch->reported_reason);
    batch->reported_reason = NULL;
    if (reason) {
        batch->reported_reason = alloc_string(reason);
        report("%s", reason);
    }
}

static bool is_polling(const Batch *batch)
{
    return batch->request.poll_seconds > 0;
}

// Returns whether to go on.
static bool print_sample(Batch *batch, const Snapshot *snapshot)
{
    bool is_first = !batch->first;
    if (is_first) {
        batch->first = snapshot_retain(snapshot);
        batch->status = check_filter(&batch->request.filter, snapshot);
        if (batch->status != STATUS_OK)
            return false;
    }
    bool have_ended = chosen_processes_have_ended(batch, snapshot);
    // With polling, even a sample without the processes is printed: its peak may be what killed them.
    if (have_ended && !is_first && !is_polling(batch))
        return false;
    WriteResult result = printer_print(batch->printer, snapshot);
    // A full disk under the log must not stop the metrics, so each sample tries again.
    bool log_has_failed = batch->log && printer_print(batch->log, snapshot) == WRITE_FAILED;
    check_gpu_figures(batch, snapshot);
    if (result == WRITE_FAILED || log_has_failed)
        batch->status = STATUS_FAILURE;
    return result == WRITE_OK && !have_ended;
}

static void print_samples(Batch *batch, uint64_t limit, double start_seconds, int stop_request)
{
    SampleRequest *request = &batch->request;
    Sampler *sampler = sampler_new(start_seconds);
    double tick = clock_now();
    bool must_stop = false;
    for (uint64_t number = 1;; number++) {
        request->last = must_stop || number == limit;
        const Snapshot *snapshot = sampler_take(sampler, request);
        bool go_on = print_sample(batch, snapshot);
        snapshot_release(snapshot);
        if (!go_on || request->last)
            break;
        tick = clock_next_tick(tick, request->delay_seconds);
        must_stop = sampler_wait(sampler, request, tick, stop_request);
        // With polling we take one more sample, so that the peaks seen since the last one are not lost.
        if (must_stop && !is_polling(batch))
            break;
    }
    sampler_free(sampler);
}

// Returns the exit status.
static int sample_this_machine(Printer *printer, Printer *log)
{
    const Options *options = printer->options;
    bool is_prometheus = options->format == FORMAT_PROMETHEUS;
    bool is_single_report = options->format == FORMAT_TEXT && sample_limit(options) == 1;
    Batch batch = {.printer = printer,
                   .log = log,
                   .request = {.filter = options->settings.view.filter,
                               .needs = needs_of(options),
                               .delay_seconds = options->settings.delay_seconds,
                               .poll_seconds = options->poll_seconds,
                               .wait_for_driver = true,
                               .cpu_since_start = is_single_report,
                               .all_without_gpu = !is_prometheus}};
    // Metrics are printed once or go to a file, so there is no reader to watch.
    int stop_request = stop_request_watch(is_prometheus ? -1 : printer->output.fd);
    print_samples(&batch, sample_limit(options), options->timeout_seconds, stop_request);
    snapshot_release(batch.first);
    free(batch.reported_reason);
    return batch.status;
}

// Returns the exit status.
static int sample_and_print(const Options *options, Printer *log)
{
    Printer printer;
    if (!printer_open(&printer, options))
        return STATUS_FAILURE;
    bool is_of_hosts = options->settings.hosts.count > 0;
    int status = is_of_hosts ? command_batch_of_hosts(&printer, log) : sample_this_machine(&printer, log);
    return printer_close(&printer) ? status : STATUS_FAILURE;
}

// Returns the exit status.
static int sample_beside_log(const Options *options, Printer *log)
{
    const FilePath standard_output = file_link_of(STDOUT_FILENO);
    if (file_is_at(log->output.fd, text_or(options->output, standard_output.text))) {
        report("%s is both the --log and the output; use two files", options->log);
        return STATUS_USAGE;
    }
    // --keep is the log's.
    Options output_options = *options;
    output_options.keep_seconds = 0;
    return sample_and_print(&output_options, log);
}

int command_batch(const Options *options)
{
    if (options->settings.hosts.count > 0 && !options->batch)
        return command_print_overview(options);
    if (!options->log)
        return sample_and_print(options, NULL);
    Options log_options = *options;
    log_options.output = options->log;
    log_options.format = FORMAT_JSON;
    Printer log;
    if (!printer_open(&log, &log_options))
        return STATUS_FAILURE;
    int status = sample_beside_log(options, &log);
    return printer_close(&log) ? status : STATUS_FAILURE;
}
