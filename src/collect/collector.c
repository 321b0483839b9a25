#include "gpumemtop/collect/collector.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/collect/driver_link.h"
#include "gpumemtop/collect/host.h"
#include "gpumemtop/collect/roster.h"
#include "gpumemtop/collect/task_pool.h"
#include "gpumemtop/model/holders.h"
#include "gpumemtop/model/jobs.h"
#include "gpumemtop/model/ledger.h"
#include "gpumemtop/model/tracker.h"

#include <math.h>

static const double LONGEST_DRIVER_WAIT_SECONDS = 2;
static const double LONGEST_READ_WAIT_SECONDS = 0.25;
static const double SHORTEST_READ_WAIT_SECONDS = 0.004;
static const double FIRST_READ_WAIT_SECONDS = 2;
static const double READ_AHEAD_SECONDS = 1; // for each of its three rounds
static const double IMPATIENT_START_SECONDS = 0.1;

struct Collector {
    DriverLink driver;
    HostReader host;
    Roster roster;
    Tracker *tracker;
    const Snapshot *previous, *last_with_lists;
};

Collector *collector_new(void)
{
    Collector *collector = alloc_zeroed(1, sizeof *collector);
    // First, so that NVML starts while we read /proc.
    driver_link_init(&collector->driver);
    driver_link_ask(&collector->driver, ASK_EVERYTHING);
    host_reader_init(&collector->host);
    roster_init(&collector->roster);
    collector->tracker = tracker_new();
    return collector;
}

void collector_free(Collector *collector)
{
    driver_link_free(&collector->driver);
    host_reader_free(&collector->host);
    roster_free(&collector->roster);
    tracker_free(collector->tracker);
    snapshot_release(collector->previous);
    snapshot_release(collector->last_with_lists);
    free(collector);
}

static void describe_processes(Collector *collector, const RosterRequest *request, Snapshot *snapshot)
{
    roster_fill(&collector->roster, request, snapshot);
    ledger_close(snapshot);
    holders_assign(snapshot, request->previous, request->last_with_lists);
    ledger_find_suspects(snapshot);
    jobs_assign(snapshot, request->previous);
    roster_measure(&collector->roster, request, snapshot);
}

// While NVML starts, have the processes that /proc gives away read; the real sample finds that done.
static void read_ahead(Collector *collector, RosterRequest request, bool patient)
{
    Filter filter = *request.filter;
    filter.all = false;
    request.filter = &filter;
    request.report = &(GpuReport){0};
    request.read_seconds = patient ? READ_AHEAD_SECONDS : fmin(request.read_seconds, IMPATIENT_START_SECONDS);
    Snapshot *scratch = snapshot_new();
    describe_processes(collector, &request, scratch);
    snapshot_release(scratch);
}

static bool has_ended(const Collector *collector, const Snapshot *snapshot, const Process *before)
{
    const Process *now = snapshot_same_process(snapshot, before->pid, before->start_ms);
    if (before->state == STATE_FOREIGN || (now && now->kind != KIND_NONE))
        return false;
    const ProcessEntry *entry = process_table_find(&collector->roster.table, before->pid);
    return entry ? entry->stat.zombie || process_entry_is_exiting(entry) ||
                       proc_start_ms(entry->stat.start_ticks) != before->start_ms
                 : !proc_exists(before->pid);
}

// It came to a GPU after its last sample. If the driver still lists its PID, that row stands for it.
static bool was_only_polled(const Collector *collector, const Snapshot *snapshot, int32_t pid)
{
    if (!tracker_has_polled(collector->tracker, pid))
        return false;
    const Process *now = snapshot_process(snapshot, pid);
    return !now || !process_is_listed(now);
}

static void list_ended(const Collector *collector, Snapshot *snapshot)
{
    if (!collector->previous)
        return;
    FOR_EACH (before, collector->previous->processes) {
        bool used_gpu = before->kind != KIND_NONE || was_only_polled(collector, snapshot, before->pid);
        if (used_gpu && has_ended(collector, snapshot, before))
            *SPAN_PUSH(&snapshot->arena, snapshot->ended) = before->pid;
    }
}

const Snapshot *collector_glimpse(Collector *collector)
{
    Snapshot *snapshot = snapshot_new();
    snapshot->time_ms = clock_calendar_ms();
    snapshot->driver.state = DRIVER_STARTING;
    host_reader_fill(&collector->host, snapshot);
    return snapshot;
}

const Snapshot *collector_sample(Collector *collector, const SampleRequest *request)
{
    bool first = !collector->previous;
    double started = clock_now();
    Snapshot *snapshot = snapshot_new();
    snapshot->time_ms = clock_calendar_ms();
    snapshot->delay_seconds = request->delay_seconds;
    Filter filter = request->filter;
    RosterRequest roster_request = {
        .report = &collector->driver.report,
        .previous = collector->previous,
        .last_with_lists = collector->last_with_lists,
        .filter = &filter,
        .needs = request->needs,
        .read_seconds =
            fmax(fmin(request->delay_seconds / 4, LONGEST_READ_WAIT_SECONDS), SHORTEST_READ_WAIT_SECONDS)};
    double driver_seconds = fmin(request->delay_seconds / 2, LONGEST_DRIVER_WAIT_SECONDS);

    if (!first)
        driver_link_ask(&collector->driver, ASK_EVERYTHING);
    process_table_refresh(&collector->roster.table);
    if (first) {
        read_ahead(collector, roster_request, request->patient);
        driver_seconds = request->patient ? DRIVER_START_SECONDS : IMPATIENT_START_SECONDS;
    }
    driver_link_wait(&collector->driver, started + driver_seconds);
    if (first && request->patient) {
        task_await_late_ones();
        roster_request.read_seconds =
            fmax(roster_request.read_seconds,
                 fmin(FIRST_READ_WAIT_SECONDS, (started + DRIVER_START_SECONDS - clock_now()) / 3));
    }
    host_reader_fill(&collector->host, snapshot);
    gpu_join_devices(snapshot, driver_link_status(&collector->driver), &collector->driver.report);
    if (request->last)
        driver_link_hang_up(&collector->driver);

    filter.all |= request->all_without_gpu && snapshot_has_no_gpu(snapshot);
    describe_processes(collector, &roster_request, snapshot);
    list_ended(collector, snapshot);
    tracker_update(collector->tracker, snapshot, started);
    snapshot_hold(&collector->previous, snapshot);
    if (snapshot_has_all_lists(snapshot))
        snapshot_hold(&collector->last_with_lists, snapshot);
    return snapshot;
}

const Snapshot *collector_sample_once(const Filter *filter)
{
    Collector *collector = collector_new();
    const SampleRequest request = {.filter = *filter, .delay_seconds = 1, .patient = true, .last = true};
    const Snapshot *snapshot = collector_sample(collector, &request);
    collector_free(collector);
    return snapshot;
}

static void note_peaks(void *argument)
{
    Collector *collector = argument;
    const GpuReport *report = &collector->driver.report;
    bool foreign =
        !gpu_join_pids_are_ours(report, &collector->roster.table, collector->previous->in_pid_namespace);
    Figure listed[MAX_GPUS] = {0};
    FOR_EACH (device, report->devices)
        listed[device->index].known = device->processes_listed;
    FOR_EACH (usage, report->usages) {
        listed[usage->gpu_index] = figure_sum(listed[usage->gpu_index], usage->bytes);
        tracker_poll_process(collector->tracker, usage->pid, foreign,
                             gpu_join_total(gpu_join_usages_of(report, usage->pid)));
    }
    Arena scratch = {0};
    FOR_EACH (device, report->devices)
        tracker_poll_gpu(collector->tracker, device->index, arena_cleaned(&scratch, device->uuid),
                         device->shared_with_host ? listed[device->index] : device->used);
    arena_free(&scratch);
}

bool collector_idle(Collector *collector, const SampleRequest *request, double deadline, int wakeup)
{
    collector->driver.listener = request->poll_seconds > 0 ? note_peaks : NULL;
    collector->driver.listener_context = collector;
    for (double tick = clock_now(); request->poll_seconds > 0;) {
        tick = clock_next_tick(tick, request->poll_seconds);
        if (tick >= deadline)
            break;
        if (clock_wait_readable(wakeup, tick))
            return true;
        driver_link_ask(&collector->driver, ASK_MEMORY);
        driver_link_wait(&collector->driver, fmin(deadline, tick + LONGEST_READ_WAIT_SECONDS));
    }
    return clock_wait_readable(wakeup, deadline);
}
