// Samples this machine on a thread, and posts each snapshot to the screen.
#include "gpumemtop/source/live_source.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/thread.h"
#include "gpumemtop/host/process_signal.h"
#include "gpumemtop/host/process_table.h"
#include "gpumemtop/sample/sampler.h"
#include "gpumemtop/source/explain_reads.h"
#include "gpumemtop/source/trace_reads.h"

#include <math.h>
#include <unistd.h>

enum { MOST_UNSHOWN_SAMPLES = 16 };
// While the driver starts, samples come at least this often, so that the GPUs appear as soon as they can.
static const double STARTING_DELAY_SECONDS = 0.25;
static const double LONGEST_CLOSE_WAIT_SECONDS = 0.3;

typedef struct {
    Source source;
    Arena arena;
    PidList pids; // of --pid, in our own arena because the thread may outlive the owner's list
    double start_seconds;
    ExplainReads explain_reads;
    TraceReads trace_reads;
    int sampler_freed;    // a wakeup
    pthread_mutex_t lock; // guards `request`
    SampleRequest request;
} LiveSource;

static LiveSource *live_of(Source *source)
{
    return (LiveSource *)source;
}

static SampleRequest current_request(LiveSource *live)
{
    pthread_mutex_lock(&live->lock);
    SampleRequest request = live->request;
    pthread_mutex_unlock(&live->lock);
    return request;
}

static void sample_until_closed(LiveSource *live, Sampler *sampler)
{
    Source *source = &live->source;
    double tick = clock_now();
    for (;;) {
        // Cleared first, so that a change or a close after this point cuts the next wait short.
        wakeup_clear(source->thread_wakeup);
        if (source->closed)
            return;
        SampleRequest request = current_request(live);
        const Snapshot *snapshot = sampler_take(sampler, &request);
        double delay_seconds = request.delay_seconds;
        if (snapshot->driver.state == DRIVER_STARTING)
            delay_seconds = fmin(delay_seconds, STARTING_DELAY_SECONDS);
        mailbox_post_next(&source->mailbox, snapshot);

        tick = clock_next_tick(tick, delay_seconds);
        bool woken_early = sampler_wait(sampler, &request, tick, source->thread_wakeup);
        if (woken_early)
            tick = clock_now();
    }
}

static void *run_sampling_thread(void *argument)
{
    LiveSource *live = argument;
    Sampler *sampler = sampler_new(live->start_seconds);
    mailbox_post_next(&live->source.mailbox, sampler_take_host_only(sampler));
    sample_until_closed(live, sampler);
    sampler_free(sampler);
    wakeup_send(live->sampler_freed);
    source_release(&live->source);
    process_table_park_thread();
}

static void configure(Source *source, const View *view, double delay_seconds)
{
    LiveSource *live = live_of(source);
    SampleRequest *request = &live->request;
    unsigned needs = view_needs(view);

    pthread_mutex_lock(&live->lock);
    bool wants_more_processes = view->filter.all && !request->filter.all;
    bool wants_more_figures = (needs & ~request->needs) != 0;
    bool delay_changed = delay_seconds != request->delay_seconds;
    request->filter = view->filter;
    request->filter.pids = live->pids;
    request->needs = needs;
    request->delay_seconds = delay_seconds;
    pthread_mutex_unlock(&live->lock);

    // After any other change, the last sample already has all that is to be shown.
    if (wants_more_processes || wants_more_figures || delay_changed)
        wakeup_send(source->thread_wakeup);
}

static void explain_start(Source *source, const Process *process)
{
    explain_reads_start(&live_of(source)->explain_reads, source, process);
}

static void explain_cancel(Source *source)
{
    explain_reads_cancel(&live_of(source)->explain_reads);
}

static ExplainStatus explain_status(Source *source)
{
    return explain_reads_status(&live_of(source)->explain_reads);
}

static LiveTrace *trace_next(Source *source, const Process *process)
{
    return trace_reads_next(&live_of(source)->trace_reads, source, process);
}

// Gives the thread a moment to end the driver's helper process, because the program may be about to exit.
static void on_close(Source *source)
{
    explain_cancel(source);
    clock_wait_readable(live_of(source)->sampler_freed, clock_now() + LONGEST_CLOSE_WAIT_SECONDS);
}

static void destroy(Source *source)
{
    LiveSource *live = live_of(source);
    explain_reads_free(&live->explain_reads);
    trace_reads_free(&live->trace_reads);
    arena_free(&live->arena);
    close(live->sampler_freed);
    pthread_mutex_destroy(&live->lock);
    free(live);
}

static const SourceOps LIVE_OPS = {
    .configure = configure,
    .explain_start = explain_start,
    .explain_cancel = explain_cancel,
    .explain_status = explain_status,
    .trace_next = trace_next,
    .signal = process_signal,
    .on_close = on_close,
    .destroy = destroy,
};

Source *live_source_open(const View *view, double delay_seconds, double poll_seconds, double start_seconds)
{
    LiveSource *live = alloc_zeroed(1, sizeof *live);
    Source *source = &live->source;
    source_init(source, &LIVE_OPS, MOST_UNSHOWN_SAMPLES);
    live->start_seconds = start_seconds;
    pthread_mutex_init(&live->lock, NULL);
    live->sampler_freed = wakeup_new();
    FOR_EACH (pid, view->filter.pids)
        pid_list_add(&live->arena, &live->pids, *pid);
    live->request = (SampleRequest){.poll_seconds = poll_seconds, .all_without_gpu = true};
    configure(source, view, delay_seconds);
    return source_start_or_release(source, run_sampling_thread);
}
