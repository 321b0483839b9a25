#include "gpumemtop/app/commands.h"

#include "gpumemtop/app/printer.h"
#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/report.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/base/thread.h"
#include "gpumemtop/sample/sampler.h"

#include <errno.h>
#include <signal.h>
#include <sys/epoll.h>
#include <unistd.h>

typedef struct {
    const Options *options;
    Printer printer;
    SampleRequest request;
    const Snapshot *first;
    char *reported; // why there are no GPU figures, as last said
    int status;
} Batch;

static int stop_wakeup;

static void stop_now(int number)
{
    (void)number;
    _exit(STATUS_OK);
}

// The sample under way is finished, unless a reader that has stalled holds up its write.
static void stop_soon(int number)
{
    (void)number;
    int saved_errno = errno;
    wakeup_send(stop_wakeup);
    alarm(1);
    errno = saved_errno;
}

// Readable once we are told to end, or the reader of our output has gone.
static int watch_for_end(int output_fd)
{
    static const int ENDING[] = {SIGTERM, SIGINT, SIGHUP};
    stop_wakeup = wakeup_new();
    signal(SIGALRM, stop_now);
    for (size_t i = 0; i < COUNT_OF(ENDING); i++) {
        struct sigaction inherited;
        if (sigaction(ENDING[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaction(ENDING[i], &(struct sigaction){.sa_handler = stop_soon, .sa_flags = SA_RESTART}, NULL);
    }
    int events = epoll_create1(EPOLL_CLOEXEC);
    epoll_ctl(events, EPOLL_CTL_ADD, stop_wakeup, &(struct epoll_event){.events = EPOLLIN});
    if (output_fd >= 0)
        epoll_ctl(events, EPOLL_CTL_ADD, output_fd, &(struct epoll_event){0});
    return events;
}

static unsigned needs_of(const Options *options, const View *view)
{
    if (options->format == FORMAT_PROMETHEUS ||
        (options->format == FORMAT_CSV && (options->table == TABLE_GPUS || options->table == TABLE_HOST)))
        return 0;
    return view_needs(view) | (options->format == FORMAT_JSON ? NEED_SWAP | NEED_UVA : 0);
}

static int check_first(const Filter *filter, const Snapshot *snapshot)
{
    return filter_finds_pids(filter, snapshot) ? command_check_gpu_list(filter, snapshot)
                                               : command_report_missing_pids(filter);
}

// Those of --pid; a PID that comes back is another process.
static bool all_have_ended(const Batch *batch, const Snapshot *snapshot)
{
    const PidList *pids = &batch->request.filter.pids;
    FOR_EACH (pid, *pids) {
        const Process *then = snapshot_process(batch->first, *pid);
        const Process *now = then ? snapshot_same_process(snapshot, then) : NULL;
        if (now && !process_is_dead(now))
            return false;
    }
    return pids->count > 0;
}

static void note_gpu_state(Batch *batch, const Snapshot *snapshot)
{
    const char *reason = filter_why_no_figures(&batch->request.filter, snapshot);
    batch->status = reason ? STATUS_NO_GPU : STATUS_OK;
    if (text_equal(reason, batch->reported))
        return;
    free(batch->reported);
    batch->reported = reason ? alloc_string(reason) : NULL;
    if (reason)
        report("%s", reason);
}

// Returns whether to go on.
static bool take(Batch *batch, const Snapshot *snapshot)
{
    bool is_first = !batch->first;
    if (is_first) {
        batch->first = snapshot_retain(snapshot);
        batch->status = check_first(&batch->request.filter, snapshot);
        if (batch->status != STATUS_OK)
            return false;
    }
    bool ended = all_have_ended(batch, snapshot);
    // With polling, the last interval's peak may be what killed the job.
    if (ended && !is_first && batch->request.poll_seconds == 0)
        return false;
    WriteResult result = printer_print(&batch->printer, snapshot);
    note_gpu_state(batch, snapshot);
    if (result == WRITE_FAILED)
        batch->status = STATUS_FAILURE;
    return result == WRITE_OK && !ended;
}

int command_batch(const Options *options)
{
    const View *view = &options->settings.view;
    bool prometheus = options->format == FORMAT_PROMETHEUS;
    uint64_t iterations = !options->batch || (prometheus && !options->output) ? 1 : options->iterations;
    Batch batch = {.options = options,
                   .request = {.filter = view->filter,
                               .needs = needs_of(options, view),
                               .delay_seconds = options->settings.delay_seconds,
                               .poll_seconds = options->poll_seconds,
                               .wait_for_driver = true,
                               .all_without_gpu = !prometheus}};
    if (!printer_open(&batch.printer, options, view))
        return STATUS_FAILURE;
    int end = watch_for_end(prometheus ? -1 : batch.printer.output.fd);
    Sampler *sampler = sampler_new();
    double tick = clock_now();
    for (uint64_t taken = 1;; taken++) {
        batch.request.last |= taken == iterations;
        const Snapshot *snapshot = sampler_take(sampler, &batch.request);
        bool go_on = take(&batch, snapshot);
        snapshot_release(snapshot);
        tick = clock_next_tick(tick, batch.request.delay_seconds);
        if (!go_on || batch.request.last)
            break;
        // Told to end: one more sample saves what polling has seen since this one.
        batch.request.last = sampler_wait(sampler, &batch.request, tick, end);
        if (batch.request.last && batch.request.poll_seconds == 0)
            break;
    }
    sampler_free(sampler);
    snapshot_release(batch.first);
    free(batch.reported);
    return printer_close(&batch.printer) ? batch.status : STATUS_FAILURE;
}
