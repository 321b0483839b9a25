#include "gpumemtop/collect/run_meter.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/thread.h"
#include "gpumemtop/collect/driver_link.h"
#include "gpumemtop/collect/gpu_join.h"
#include "gpumemtop/collect/host.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const double DRIVER_WAIT_SECONDS = 0.1;
static const double START_WAIT_SECONDS = 1;
static const double LAST_ANSWER_WAIT_SECONDS = 0.5; // long enough to count as unresponsive
static const double STOP_WAIT_SECONDS = 1;

enum { MAX_REMEMBERED_MEMBERS = 4096 };

typedef ARRAY(int32_t) PidSet;

struct RunMeter {
    double poll_seconds, last_reading_at;
    int32_t own_pid, command_pid;
    bool in_pid_namespace, running;
    DriverLink driver;
    ProcessTable table;
    PidSet strangers;       // our children from before the command
    PidSet listed, members; // of the previous reading: all its PIDs, and the command's among them
    PidSet recent; // the command's processes since the driver was asked: they may end before it answers
    int stop, stopped;
    pthread_mutex_t lock;
    RunPeaks peaks;
};

static bool has(const PidSet *set, int32_t pid)
{
    return pid_list_has((PidList){set->items, set->count}, pid);
}

static bool is_member(RunMeter *meter, const ProcessEntry *entry, bool read_unknown)
{
    for (int depth = 0; entry && depth < DEEPEST_ANCESTRY; depth++) {
        int32_t pid = entry->stat.id.pid;
        if (entry->stat.ppid == meter->own_pid)
            return pid != meter->driver.helper.pid && !has(&meter->strangers, pid);
        if (entry->stat.ppid <= 1)
            return false;
        const ProcessEntry *parent = process_table_parent(&meter->table, entry);
        if (!parent && read_unknown)
            parent = process_table_read(&meter->table, entry->stat.ppid);
        if (!parent || parent->stat.zombie) {
            // Its parent has died; if it is the command's, it has come to us.
            int32_t old_parent = entry->stat.ppid;
            parent = process_table_read(&meter->table, pid);
            if (parent && parent->stat.ppid == old_parent)
                return false;
        }
        entry = parent;
    }
    return false;
}

static bool is_or_was_member(RunMeter *meter, int32_t pid)
{
    const ProcessEntry *entry = process_table_read(&meter->table, pid);
    return entry ? is_member(meter, entry, true) : pid == meter->command_pid || has(&meter->recent, pid);
}

// A PID stays the command's while it stays listed, even dead: a fork of it then holds the memory.
static void sort_out_listed(RunMeter *meter)
{
    PidSet listed = {0};
    PidSet members = {0};
    FOR_EACH (usage, meter->driver.report.usages) {
        *ARRAY_PUSH(listed) = usage->pid;
        if (has(&meter->listed, usage->pid) ? has(&meter->members, usage->pid)
                                            : is_or_was_member(meter, usage->pid))
            *ARRAY_PUSH(members) = usage->pid;
    }
    ARRAY_FREE(meter->listed);
    ARRAY_FREE(meter->members);
    meter->listed = listed;
    meter->members = members;
}

static void note_problem(RunPeaks *peaks, const char *problem)
{
    snprintf(peaks->problem, sizeof peaks->problem, "%s", *problem ? problem : RUN_UNEXPLAINED_PROBLEM);
}

static void note_unread(RunPeaks *peaks, const DeviceRecord *device)
{
    snprintf(peaks->problem, sizeof peaks->problem, "GPU %d: %s", device->index,
             *device->message ? device->message : RUN_UNEXPLAINED_PROBLEM);
}

// By UUID: a driver that restarts without one GPU gives its index to the next.
static RunGpu *gpu_of(RunPeaks *peaks, const DeviceRecord *device)
{
    FOR_EACH (gpu, peaks->gpus)
        if (*gpu->uuid && *device->uuid ? strcmp(gpu->uuid, device->uuid) == 0 : gpu->index == device->index)
            return gpu;
    RunGpu *gpu = &peaks->gpus.items[peaks->gpus.count < MAX_GPUS ? peaks->gpus.count++ : MAX_GPUS - 1];
    *gpu = (RunGpu){.index = device->index};
    return gpu;
}

static Figure note_device(RunMeter *meter, RunGpu *gpu, const DeviceRecord *device)
{
    RunPeaks *peaks = &meter->peaks;
    if (*device->uuid) {
        memcpy(gpu->uuid, device->uuid, sizeof gpu->uuid);
        memcpy(gpu->name, device->name, sizeof gpu->name);
    }
    Figure held = device->processes_listed ? figure_of(0) : FIGURE_UNKNOWN;
    FOR_EACH (usage, meter->driver.report.usages) {
        if (usage->gpu_index == device->index && has(&meter->members, usage->pid)) {
            held = figure_sum(held, usage->bytes);
            gpu->used = peaks->saw_gpu_process = true;
        }
    }
    if (!held.known)
        note_unread(peaks, device);
    // The zeroes from before it came must not pass for the peak of a process that has no figure.
    gpu->peak = !held.known && gpu->used && !gpu->peak.bytes
                    ? FIGURE_UNKNOWN
                    : figure_max(gpu->peak, held.bytes || !gpu->used ? held : FIGURE_UNKNOWN);
    return held;
}

static void note_reading(RunMeter *meter)
{
    RunPeaks *peaks = &meter->peaks;
    Figure sum = FIGURE_UNKNOWN;
    bool unmeasured = false;
    FOR_EACH (device, meter->driver.report.devices) {
        RunGpu *gpu = gpu_of(peaks, device);
        Figure held = note_device(meter, gpu, device);
        if (held.known)
            sum = figure_of(sum.bytes + held.bytes);
        unmeasured |= gpu->used && !gpu->peak.known;
    }
    peaks->gpu_peak = unmeasured ? FIGURE_UNKNOWN : figure_max(peaks->gpu_peak, sum);
    peaks->gpu_samples++;
    peaks->longest_gap_seconds = fmax(peaks->longest_gap_seconds, clock_now() - meter->last_reading_at);
    meter->last_reading_at = clock_now();
}

static void note_driver(RunMeter *meter, bool fresh)
{
    const GpuReport *report = &meter->driver.report;
    Driver driver = driver_link_status(&meter->driver);
    bool ours = gpu_join_pids_are_ours(report, &meter->table, meter->in_pid_namespace);
    if (fresh && ours)
        sort_out_listed(meter);
    pthread_mutex_lock(&meter->lock);
    if (driver.state != DRIVER_OK || report->devices.count == 0)
        note_problem(&meter->peaks, driver.message);
    else if (!ours)
        note_problem(&meter->peaks, "the driver's PIDs are of another PID namespace");
    else if (fresh)
        note_reading(meter);
    pthread_mutex_unlock(&meter->lock);
}

static void note_answer(void *meter)
{
    note_driver(meter, true);
}

static void poll_gpus(RunMeter *meter)
{
    driver_link_ask(&meter->driver, ASK_MEMORY);
    if (!driver_link_wait(&meter->driver, clock_now() + DRIVER_WAIT_SECONDS))
        note_driver(meter, false);
}

static void poll_host(RunMeter *meter)
{
    uint64_t sum = 0;
    uint64_t largest = 0;
    if (!meter->driver.asking)
        meter->recent.count = 0;
    process_table_refresh(&meter->table);
    for (size_t i = 0; i < meter->table.entries.count; i++) {
        ProcessEntry *entry = meter->table.entries.items[i];
        if (entry->ended || !is_member(meter, entry, false) ||
            !process_table_read_lightly(&meter->table, entry))
            continue;
        sum += entry->rss.bytes;
        largest = MAX(largest, entry->rss.bytes);
        int32_t pid = entry->stat.id.pid;
        if (meter->recent.count < MAX_REMEMBERED_MEMBERS && !has(&meter->recent, pid))
            *ARRAY_PUSH(meter->recent) = pid;
        // Orphans come to us so that they stay in sight; then they are ours to bury.
        struct rusage usage = {0};
        if (entry->stat.zombie && entry->stat.ppid == meter->own_pid && pid != meter->command_pid &&
            wait4(pid, NULL, WNOHANG, &usage) > 0) {
            largest = MAX(largest, (uint64_t)usage.ru_maxrss * KIB);
            entry->ended = true;
        }
    }
    pthread_mutex_lock(&meter->lock);
    meter->peaks.rss_peak_bytes = MAX(meter->peaks.rss_peak_bytes, largest);
    meter->peaks.rss_sum_peak_bytes = MAX(meter->peaks.rss_sum_peak_bytes, sum);
    pthread_mutex_unlock(&meter->lock);
}

static void *measure(void *argument)
{
    RunMeter *meter = argument;
    double gpus_due = clock_now();
    double host_due = gpus_due;
    meter->driver.listener = note_answer;
    meter->driver.listener_context = meter;
    // The host keeps its own pace: the command may be waiting for an orphan to be buried.
    do {
        // A late answer is taken while its processes can still be traced to the command.
        driver_link_wait(&meter->driver, 0);
        if (clock_now() >= gpus_due) {
            poll_gpus(meter);
            gpus_due = clock_next_tick(gpus_due, meter->poll_seconds);
        }
        if (clock_now() >= host_due) {
            poll_host(meter);
            host_due = clock_next_tick(host_due, RUN_HOST_POLL_SECONDS);
        }
    } while (!clock_wait_readable(meter->stop, fmin(gpus_due, host_due)));
    // An orphan that has just ended gives up its peak only when it is buried.
    poll_host(meter);
    if (meter->driver.asking && !driver_link_wait(&meter->driver, clock_now() + LAST_ANSWER_WAIT_SECONDS))
        note_driver(meter, false);
    driver_link_free(&meter->driver);
    wakeup_send(meter->stopped);
    return NULL;
}

RunMeter *run_meter_new(double poll_seconds)
{
    // Static, because its thread may still be in a read when the program ends.
    static RunMeter meter = {.lock = PTHREAD_MUTEX_INITIALIZER};
    meter.poll_seconds = poll_seconds;
    meter.own_pid = getpid();
    meter.in_pid_namespace = host_in_pid_namespace();
    meter.stop = wakeup_new();
    meter.stopped = wakeup_new();
    driver_link_init(&meter.driver);
    driver_link_ask(&meter.driver, ASK_MEMORY);
    process_table_init(&meter.table, NULL);
    process_table_refresh(&meter.table);
    FOR_EACH (entry, meter.table.entries)
        if ((*entry)->stat.ppid == meter.own_pid)
            *ARRAY_PUSH(meter.strangers) = (*entry)->stat.id.pid;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    driver_link_wait(&meter.driver, clock_now() + START_WAIT_SECONDS);
    return &meter;
}

void run_meter_start(RunMeter *meter, int32_t command_pid)
{
    meter->command_pid = command_pid;
    meter->last_reading_at = clock_now();
    meter->running = thread_start(measure, meter);
    if (!meter->running)
        snprintf(meter->peaks.problem, sizeof meter->peaks.problem, "cannot start a thread: %s",
                 strerror(errno));
}

RunPeaks run_meter_peaks(RunMeter *meter)
{
    pthread_mutex_lock(&meter->lock);
    RunPeaks peaks = meter->peaks;
    // The command may have come to a GPU, and left, while we could not see.
    if (*peaks.problem && !peaks.saw_gpu_process)
        peaks.gpu_peak = FIGURE_UNKNOWN;
    peaks.longest_gap_seconds = fmax(peaks.longest_gap_seconds, clock_now() - meter->last_reading_at);
    pthread_mutex_unlock(&meter->lock);
    return peaks;
}

void run_meter_stop(RunMeter *meter)
{
    wakeup_send(meter->stop);
    if (meter->running)
        clock_wait_readable(meter->stopped, clock_now() + STOP_WAIT_SECONDS);
}
