// The machine as a source for the live view: the sampling thread, and the reads of the explain screen.
#include "gpumemtop/app/commands.h"

#include "gpumemtop/app/settings_file.h"
#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/report.h"
#include "gpumemtop/base/thread.h"
#include "gpumemtop/host/explain_reader.h"
#include "gpumemtop/host/process_signal.h"
#include "gpumemtop/sample/sampler.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MOST_UNSHOWN_SAMPLES = 16, MOST_EXPLAIN_READS = 4 };
static const double STARTING_DELAY_SECONDS = 0.25;
static const double STOP_WAIT_SECONDS = 0.3;

typedef struct {
    int32_t pid;
    int64_t start_ms;
    ReadProgress progress;
    atomic_bool running;
    Explanation *explanation;
    Buffer error;
} ExplainRead;

// Static, because its threads may be stuck in a read when the program ends.
static struct {
    Source source;
    pthread_mutex_t lock;
    SampleRequest request;
    bool stopping;
    int changed, stopped;
    ExplainRead reads[MOST_EXPLAIN_READS];
    ExplainRead *current_read;
    const char *refusal; // why there is no current read
} live = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool current_request(SampleRequest *request)
{
    wakeup_clear(live.changed);
    pthread_mutex_lock(&live.lock);
    *request = live.request;
    bool stopping = live.stopping;
    pthread_mutex_unlock(&live.lock);
    return !stopping;
}

static void *sample(void *unused)
{
    Sampler *sampler = sampler_new();
    mailbox_post(&live.source.mailbox, &(Delivery){sampler_take_host_only(sampler), false}, 1);
    SampleRequest request;
    for (double tick = clock_now(); current_request(&request);) {
        const Snapshot *snapshot = sampler_take(sampler, &request);
        bool starting = snapshot->driver.state == DRIVER_STARTING;
        mailbox_post(&live.source.mailbox, &(Delivery){snapshot, false}, 1);
        tick = clock_next_tick(tick, starting ? fmin(request.delay_seconds, STARTING_DELAY_SECONDS)
                                              : request.delay_seconds);
        if (sampler_wait(sampler, &request, tick, live.changed))
            tick = clock_now();
    }
    sampler_free(sampler);
    wakeup_send(live.stopped);
    // libproc2 keeps buffers for each thread and never frees them, so ending this one would leak them.
    while (pause() < 0)
        ;
    return unused;
}

// A sample is taken at once only if the last one lacks what is now to be shown.
static void configure(Source *source, const View *view, double delay_seconds)
{
    (void)source;
    pthread_mutex_lock(&live.lock);
    SampleRequest *request = &live.request;
    bool urgent = (view->filter.all && !request->filter.all) || (view_needs(view) & ~request->needs) ||
                  delay_seconds != request->delay_seconds;
    request->filter = view->filter;
    request->needs = view_needs(view);
    request->delay_seconds = delay_seconds;
    pthread_mutex_unlock(&live.lock);
    if (urgent)
        wakeup_send(live.changed);
}

static void *read_explanation(void *argument)
{
    ExplainRead *read = argument;
    read->explanation = explain_read(read->pid, read->start_ms, &read->progress, &read->error);
    read->running = false;
    wakeup_send(live.source.mailbox.wakeup);
    return NULL;
}

static const char *start_read(const Process *process)
{
    if (process->state == STATE_FOREIGN)
        return "This PID is another namespace's, so its memory map is out of reach.";
    if (process->state == STATE_GONE)
        return "It has ended, and has no memory map.";
    for (ExplainRead *read = live.reads; read < live.reads + MOST_EXPLAIN_READS; read++) {
        if (read->running)
            continue;
        explanation_free(read->explanation);
        buffer_free(&read->error);
        *read = (ExplainRead){.pid = process->pid, .start_ms = process->start_ms, .running = true};
        if (!thread_start(read_explanation, read)) {
            read->running = false;
            return "A thread to read its memory map cannot be started.";
        }
        live.current_read = read;
        return NULL;
    }
    return "Earlier reads of memory maps are still blocked.";
}

static void explain(Source *source, const Process *process)
{
    (void)source;
    if (live.current_read)
        live.current_read->progress.cancelled = true;
    live.current_read = NULL;
    live.refusal = process ? start_read(process) : "";
}

static ExplainStatus explain_status(Source *source)
{
    (void)source;
    ExplainRead *read = live.current_read;
    if (read && read->running)
        return (ExplainStatus){.reading = true, .bytes_covered = read->progress.bytes_covered};
    ExplainStatus status = {.explanation = read ? read->explanation : NULL};
    snprintf(status.error, sizeof status.error, "%s", read ? buffer_text(&read->error) : live.refusal);
    if (read)
        read->explanation = NULL;
    return status;
}

int command_live(const Options *options)
{
    const Settings *settings = &options->settings;
    live.source = (Source){.configure = configure,
                           .explain = explain,
                           .explain_status = explain_status,
                           .signal = process_signal};
    mailbox_init(&live.source.mailbox, MOST_UNSHOWN_SAMPLES);
    live.changed = wakeup_new();
    live.stopped = wakeup_new();
    live.request = (SampleRequest){.poll_seconds = options->poll_seconds, .all_without_gpu = true};
    configure(&live.source, &settings->view, settings->delay_seconds);
    if (!thread_start(sample, NULL)) {
        int error = errno;
        ui_close();
        report("cannot start the sampling thread: %s", strerror(error));
        return STATUS_FAILURE;
    }
    int end_signal = ui_run(&live.source, settings, settings_file_save, (void *)options->config);
    pthread_mutex_lock(&live.lock);
    live.stopping = true;
    pthread_mutex_unlock(&live.lock);
    wakeup_send(live.changed);
    clock_wait_readable(live.stopped, clock_now() + STOP_WAIT_SECONDS);
    return command_end_by_signal(end_signal);
}
