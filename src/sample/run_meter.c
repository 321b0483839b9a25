// Polls the driver and passes its answers to the rules, as --poll does, together with the command's PIDs.
#include "gpumemtop/sample/run_meter.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/thread.h"
#include "gpumemtop/gpu/driver_link.h"
#include "gpumemtop/host/host_reader.h"
#include "gpumemtop/model/rules.h"
#include "gpumemtop/sample/command_tree.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

static const double DRIVER_WAIT_SECONDS = 0.1;
static const double LAST_ANSWER_WAIT_SECONDS = 0.5; // long enough to count as unresponsive
static const double STOP_WAIT_SECONDS = 1.2;
// Some children end just after their parent, such as the resource tracker of Python's multiprocessing.
static const double LEFTOVER_WAIT_SECONDS = 0.2;
static const struct timespec LEFTOVER_POLL_INTERVAL = {.tv_nsec = 10000000};

struct RunMeter {
    double poll_seconds;
    HostReading host;
    DriverLink driver;
    CommandTree tree;
    bool has_thread;
    int stop, stopped;    // wake-ups to and from the thread
    pthread_mutex_t lock; // guards the rest
    TraceMeter *trace;    // NULL without --trace, and after run_meter_finish
    Rules rules;
    RunPeaks peaks; // all but the figures that the rules keep
    double last_answer_at;
};

static void set_problem(RunMeter *meter, const char *problem)
{
    if (!problem || !*problem)
        problem = RUN_UNEXPLAINED_PROBLEM;
    snprintf(meter->peaks.problem, sizeof meter->peaks.problem, "%s", problem);
}

static bool has_our_pids(const RunMeter *meter, const GpuReport *answer)
{
    return driver_gives_our_pids(&answer->driver, &meter->host);
}

// Notes why the driver's last answer is of no use, if it is not. Returns whether it can be used.
static bool check_driver(RunMeter *meter)
{
    Driver driver = driver_link_status(&meter->driver);
    if (driver.state != DRIVER_OK || meter->driver.report.devices.count == 0) {
        set_problem(meter, driver.message);
        return false;
    }
    if (!has_our_pids(meter, &meter->driver.report)) {
        set_problem(meter, "the driver's PIDs are those of another PID namespace");
        return false;
    }
    return true;
}

static void check_gpus(RunMeter *meter, PidList command)
{
    const ShareTable *table = &meter->rules.shares;
    FOR_EACH (device, table->devices) {
        if (share_table_held_on(table, device, &command).bytes.known)
            continue;
        snprintf(meter->peaks.problem, sizeof meter->peaks.problem, "GPU %d: %s", device->index,
                 *device->message ? device->message : RUN_UNEXPLAINED_PROBLEM);
    }
}

static void take_answer(void *argument, const GpuReport *answer)
{
    RunMeter *meter = argument;
    // An answer from before the command started says nothing about it.
    if (meter->tree.command_pid == 0)
        return;
    PidList command = {0};
    if (has_our_pids(meter, answer))
        command = command_tree_find_listed(&meter->tree, answer);
    pthread_mutex_lock(&meter->lock);
    if (check_driver(meter)) {
        rules_add_answer(&meter->rules, answer, command);
        // No sample follows that would want the peaks of single processes.
        peaks_start_interval(&meter->rules.peaks);
        check_gpus(meter, command);
        if (meter->trace)
            trace_meter_take_answer(meter->trace, answer, command);
        double now = clock_now();
        meter->peaks.gpu_samples++;
        meter->peaks.longest_gap_seconds =
            fmax(meter->peaks.longest_gap_seconds, now - meter->last_answer_at);
        meter->last_answer_at = now;
    }
    pthread_mutex_unlock(&meter->lock);
}

static void ask_driver(RunMeter *meter)
{
    pthread_mutex_lock(&meter->lock);
    if (meter->trace && !meter->driver.awaiting_answer)
        trace_meter_note_question(meter->trace);
    pthread_mutex_unlock(&meter->lock);
    driver_link_ask(&meter->driver, ASK_MEMORY);
}

static void wait_for_answer(RunMeter *meter, double seconds)
{
    if (driver_link_wait(&meter->driver, clock_now() + seconds))
        return;
    pthread_mutex_lock(&meter->lock);
    check_driver(meter);
    pthread_mutex_unlock(&meter->lock);
}

static void read_rss(RunMeter *meter)
{
    TreeRss rss = command_tree_read_rss(&meter->tree, meter->driver.awaiting_answer);
    pthread_mutex_lock(&meter->lock);
    meter->peaks.rss_peak_bytes = MAX(meter->peaks.rss_peak_bytes, rss.largest_bytes);
    meter->peaks.rss_sum_peak_bytes = MAX(meter->peaks.rss_sum_peak_bytes, rss.sum_bytes);
    meter->peaks.huge_sum_peak_bytes = MAX(meter->peaks.huge_sum_peak_bytes, rss.huge_sum_bytes);
    pthread_mutex_unlock(&meter->lock);
}

// For when the command has ended.
static void find_leftovers(RunMeter *meter)
{
    double started_at = clock_now();
    RunLeftovers leftovers = command_tree_find_leftovers(&meter->tree);
    while (leftovers.total > 0 && clock_now() - started_at < LEFTOVER_WAIT_SECONDS) {
        nanosleep(&LEFTOVER_POLL_INTERVAL, NULL);
        read_rss(meter);
        leftovers = command_tree_find_leftovers(&meter->tree);
    }
    pthread_mutex_lock(&meter->lock);
    meter->peaks.leftovers = leftovers;
    // This wait is no gap in the readings of the command.
    meter->last_answer_at += clock_now() - started_at;
    pthread_mutex_unlock(&meter->lock);
}

static void *measure(void *argument)
{
    RunMeter *meter = argument;
    double gpus_due = clock_now();
    // RSS has its own pace, however slow the polling: the command may be waiting for us to reap an orphan.
    double rss_due = gpus_due;
    do {
        // Take a late answer now, while its processes can still be traced to the command.
        driver_link_wait(&meter->driver, 0);
        if (clock_now() >= gpus_due) {
            ask_driver(meter);
            wait_for_answer(meter, DRIVER_WAIT_SECONDS);
            gpus_due = clock_next_tick(gpus_due, meter->poll_seconds);
        }
        if (clock_now() >= rss_due) {
            read_rss(meter);
            rss_due = clock_next_tick(rss_due, RUN_RSS_POLL_SECONDS);
        }
    } while (!clock_wait_readable(meter->stop, fmin(gpus_due, rss_due)));
    // An orphan that ended together with the command has not been reaped yet.
    read_rss(meter);
    if (meter->driver.awaiting_answer)
        wait_for_answer(meter, LAST_ANSWER_WAIT_SECONDS);
    find_leftovers(meter);
    driver_link_free(&meter->driver);
    // run_meter_finish takes the lock before it frees the meter, so by then we are done with it.
    pthread_mutex_lock(&meter->lock);
    wakeup_send(meter->stopped);
    pthread_mutex_unlock(&meter->lock);
    process_table_park_thread();
}

RunMeter *run_meter_new(double poll_seconds, double start_seconds, TraceMeter *trace)
{
    RunMeter *meter = alloc_zeroed(1, sizeof *meter);
    meter->poll_seconds = poll_seconds;
    meter->trace = trace;
    meter->host = host_read_pid_namespace();
    meter->stop = wakeup_new();
    meter->stopped = wakeup_new();
    pthread_mutex_init(&meter->lock, NULL);
    rules_init(&meter->rules);
    driver_link_init(&meter->driver, start_seconds, take_answer, meter);
    driver_link_ask(&meter->driver, ASK_MEMORY);
    command_tree_init(&meter->tree, &meter->driver.helper.pid);
    driver_link_wait_for_start(&meter->driver);
    return meter;
}

void run_meter_start(RunMeter *meter, int32_t command_pid)
{
    meter->tree.command_pid = command_pid;
    meter->last_answer_at = clock_now();
    meter->has_thread = thread_start(measure, meter);
    if (!meter->has_thread)
        snprintf(meter->peaks.problem, sizeof meter->peaks.problem, "cannot start a thread: %s",
                 strerror(errno));
}

static void add_gpu(RunPeaks *peaks, const GpuPeaks *tracked)
{
    RunGpu *gpu = &peaks->gpus.items[peaks->gpus.count++];
    *gpu = (RunGpu){.index = tracked->device.index, .peak = tracked->command};
    memcpy(gpu->uuid, tracked->device.uuid, sizeof gpu->uuid);
    memcpy(gpu->name, tracked->device.name, sizeof gpu->name);
}

RunPeaks run_meter_peaks(RunMeter *meter)
{
    pthread_mutex_lock(&meter->lock);
    RunPeaks peaks = meter->peaks;
    const PeakTracker *tracker = &meter->rules.peaks;
    peaks.gpu_peak = peaks_of_command(tracker, *peaks.problem != '\0' || peaks.leftovers.total > 0);
    FOR_EACH (tracked, tracker->gpus)
        if (tracked->has_command && peaks.gpus.count < MAX_GPUS)
            add_gpu(&peaks, tracked);
    peaks.longest_gap_seconds = fmax(peaks.longest_gap_seconds, clock_now() - meter->last_answer_at);
    pthread_mutex_unlock(&meter->lock);
    return peaks;
}

RunPeaks run_meter_finish(RunMeter *meter)
{
    wakeup_send(meter->stop);
    if (!meter->has_thread)
        driver_link_free(&meter->driver);
    bool is_stuck =
        meter->has_thread && !clock_wait_readable(meter->stopped, clock_now() + STOP_WAIT_SECONDS);
    RunPeaks peaks = run_meter_peaks(meter);
    // A thread that is stuck in a read still uses the meter.
    if (is_stuck) {
        pthread_mutex_lock(&meter->lock);
        meter->trace = NULL;
        pthread_mutex_unlock(&meter->lock);
        return peaks;
    }
    command_tree_free(&meter->tree);
    rules_free(&meter->rules);
    close(meter->stop);
    close(meter->stopped);
    pthread_mutex_destroy(&meter->lock);
    free(meter);
    return peaks;
}
