#include "gpumemtop/model/history.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

enum { LINGER_MS = 5000, MAX_LINGERING = 64, MAX_LINGERING_WITH_NEW_PEAK = 1024 };

#define NO_VALUE UINT64_MAX

// Only changes are stored: most figures of most processes never move.
typedef struct {
    uint64_t sample, value;
} Change;

struct Trail {
    ARRAY(Change) changes;
};

typedef struct {
    ProcessKey key;
    Trail trails[SERIES_COUNT];
    Figure first_rss; // stands in for the baseline of an old process that was not being read then
    uint64_t last_sample;
} ProcessPast;

typedef struct {
    const Snapshot *snapshot; // keeps `process` alive
    const Process *process;
    int64_t ended_ms;
} Ended;

struct History {
    bool keep_past;
    int32_t kept_pid;
    uint64_t samples;
    int64_t times_ms[HISTORY_SAMPLES];
    Trail gpus[MAX_GPUS], host;
    ARRAY(ProcessPast) processes; // ordered by PID and start time
    ARRAY(Ended) ended;
    const Snapshot *latest, *baseline;
};

History *history_new(bool keep_past)
{
    History *history = alloc_zeroed(1, sizeof *history);
    history->keep_past = keep_past;
    return history;
}

static void forget(ProcessPast *past)
{
    for (size_t i = 0; i < SERIES_COUNT; i++)
        ARRAY_FREE(past->trails[i].changes);
}

void history_restart(History *history)
{
    for (size_t i = 0; i < MAX_GPUS; i++)
        ARRAY_FREE(history->gpus[i].changes);
    ARRAY_FREE(history->host.changes);
    FOR_EACH (past, history->processes)
        forget(past);
    ARRAY_FREE(history->processes);
    FOR_EACH (ended, history->ended)
        snapshot_release(ended->snapshot);
    ARRAY_FREE(history->ended);
    snapshot_release(history->latest);
    history->latest = NULL;
    history->samples = 0;
}

void history_free(History *history)
{
    history_restart(history);
    snapshot_release(history->baseline);
    free(history);
}

static void record(const History *history, Trail *trail, Figure figure)
{
    uint64_t value = figure.known ? figure.bytes : NO_VALUE;
    size_t count = trail->changes.count;
    Change *changes = trail->changes.items;
    if (!history->keep_past || value == (count ? changes[count - 1].value : NO_VALUE))
        return;
    if (count == trail->changes.capacity && count > HISTORY_SAMPLES) {
        memmove(changes, changes + count - HISTORY_SAMPLES, HISTORY_SAMPLES * sizeof *changes);
        trail->changes.count = HISTORY_SAMPLES;
    }
    *ARRAY_PUSH(trail->changes) = (Change){history->samples, value};
}

static int past_compare(const void *a, const void *b)
{
    return process_key_compare(((const ProcessPast *)a)->key, ((const ProcessPast *)b)->key);
}

static ProcessPast *find_past(const History *history, size_t count, const Process *process)
{
    const ProcessPast sought = {.key = process_key(process)};
    return count ? bsearch(&sought, history->processes.items, count, sizeof sought, past_compare) : NULL;
}

static Ended last_seen(const History *history, const Process *process, Figure last_peak, int64_t ended_ms)
{
    Snapshot *snapshot = snapshot_borrow(history->latest);
    Process *copy = arena_zeroed(&snapshot->arena, 1, sizeof *copy);
    *copy = *process;
    copy->gpu_peak = figure_max(process->gpu_peak, last_peak);
    return (Ended){snapshot, copy, ended_ms};
}

static void keep_ended(History *history, const Snapshot *snapshot)
{
    size_t kept = 0;
    FOR_EACH (ended, history->ended) {
        if (snapshot->time_ms - ended->ended_ms <= LINGER_MS && snapshot->time_ms >= ended->ended_ms)
            history->ended.items[kept++] = *ended;
        else
            snapshot_release(ended->snapshot);
    }
    history->ended.count = kept;
    FOR_EACH (pid, snapshot->ended) {
        const Process *process = snapshot_process(history->latest, *pid);
        Figure last_peak = snapshot_ended_peak(snapshot, *pid);
        size_t most = last_peak.known ? MAX_LINGERING_WITH_NEW_PEAK : MAX_LINGERING;
        if (process && (history->keep_past || last_peak.known) && history->ended.count < most)
            *ARRAY_PUSH(history->ended) = last_seen(history, process, last_peak, snapshot->time_ms);
    }
}

static bool lingers(const History *history, const ProcessPast *past)
{
    FOR_EACH (ended, history->ended)
        if (ended->process->pid == past->key.pid)
            return true;
    return false;
}

static void record_absence(const History *history, ProcessPast *past, Figure last_peak)
{
    for (size_t i = 0; i < SERIES_COUNT; i++)
        record(history, &past->trails[i], i == SERIES_GPU ? last_peak : FIGURE_UNKNOWN);
}

static void record_processes(History *history, const Snapshot *snapshot)
{
    size_t sorted = history->processes.count;
    FOR_EACH (process, snapshot->processes) {
        ProcessPast *past = find_past(history, sorted, process);
        if (!past) {
            past = ARRAY_PUSH(history->processes);
            *past = (ProcessPast){.key = process_key(process), .first_rss = process->rss};
        }
        past->last_sample = history->samples;
        Figure gpu = figure_max(process->gpu, process->gpu_interval_peak);
        record(history, &past->trails[SERIES_GPU], snapshot_is_stale(snapshot) ? FIGURE_UNKNOWN : gpu);
        record(history, &past->trails[SERIES_RSS], process->rss);
        record(history, &past->trails[SERIES_UVA], process->uva);
    }
    if (history->processes.count > sorted)
        ARRAY_SORT(history->processes, past_compare);

    size_t kept = 0;
    FOR_EACH (past, history->processes) {
        bool present = past->last_sample == history->samples;
        if (!present)
            record_absence(history, past, snapshot_ended_peak(snapshot, past->key.pid));
        if (present || past->key.pid == history->kept_pid || lingers(history, past))
            history->processes.items[kept++] = *past;
        else
            forget(past);
    }
    history->processes.count = kept;
}

// A pause, or another run appended to a log, must not be drawn as an unbroken line.
static void mark_any_gap(History *history, const Snapshot *snapshot)
{
    const Snapshot *latest = history->latest;
    double seconds = latest ? (double)(snapshot->time_ms - latest->time_ms) / 1000 : 0;
    if (!latest || (seconds >= 0 && seconds <= 2 * fmax(latest->delay_seconds, snapshot->delay_seconds) + 1))
        return;
    for (size_t index = 0; index < MAX_GPUS; index++)
        record(history, &history->gpus[index], FIGURE_UNKNOWN);
    record(history, &history->host, FIGURE_UNKNOWN);
    FOR_EACH (past, history->processes)
        record_absence(history, past, FIGURE_UNKNOWN);
    history->times_ms[history->samples++ % HISTORY_SAMPLES] = latest->time_ms;
}

void history_add(History *history, const Snapshot *snapshot)
{
    mark_any_gap(history, snapshot);
    // The live view's first samples may come before the driver's first answer.
    if (!history->baseline || history->baseline->driver.state == DRIVER_STARTING)
        history_set_baseline(history, snapshot);
    history->times_ms[history->samples % HISTORY_SAMPLES] = snapshot->time_ms;
    for (int32_t index = 0; index < MAX_GPUS; index++) {
        const Gpu *gpu = snapshot_is_stale(snapshot) ? NULL : snapshot_gpu(snapshot, index);
        record(history, &history->gpus[index],
               gpu ? figure_max(gpu->used, gpu->interval_peak_used) : FIGURE_UNKNOWN);
    }
    record(history, &history->host, host_used(&snapshot->host));
    keep_ended(history, snapshot);
    record_processes(history, snapshot);
    history->samples++;
    snapshot_hold(&history->latest, snapshot);
}

void history_set_baseline(History *history, const Snapshot *snapshot)
{
    snapshot_hold(&history->baseline, snapshot);
}

const Trail *history_of_gpu(const History *history, int32_t index)
{
    return index >= 0 && index < MAX_GPUS ? &history->gpus[index] : NULL;
}

const Trail *history_of_host(const History *history)
{
    return &history->host;
}

const Trail *history_of_process(const History *history, const Process *process, SeriesKind kind)
{
    const ProcessPast *past = find_past(history, history->processes.count, process);
    return past ? &past->trails[kind] : NULL;
}

size_t history_length(const History *history)
{
    return MIN(history->samples, HISTORY_SAMPLES);
}

int64_t history_time_ms(const History *history, size_t back)
{
    return history->times_ms[(history->samples - 1 - back) % HISTORY_SAMPLES];
}

void trail_read(const History *history, const Trail *trail, Figure *values, size_t count)
{
    size_t after = trail ? trail->changes.count : 0;
    for (size_t back = 0; back < count; back++) {
        while (after && back < history->samples &&
               trail->changes.items[after - 1].sample >= history->samples - back)
            after--;
        uint64_t value =
            after && back < history_length(history) ? trail->changes.items[after - 1].value : NO_VALUE;
        values[count - 1 - back] = value == NO_VALUE ? FIGURE_UNKNOWN : figure_of(value);
    }
}

static Figure baseline_of(const History *history, const Process *process, SeriesKind kind)
{
    const Snapshot *baseline = history->baseline;
    const Process *then = snapshot_same_process(baseline, process->pid, process->start_ms);
    if (then)
        return kind == SERIES_GPU ? then->gpu : then->rss;
    // It had no row then: it held no GPU memory, and no RAM either unless it had started.
    if (process->start_ms > baseline->time_ms)
        return figure_of(0);
    if (kind == SERIES_GPU)
        return baseline->gpus.count ? figure_of(0) : FIGURE_UNKNOWN;
    const ProcessPast *past = find_past(history, history->processes.count, process);
    return past ? past->first_rss : FIGURE_UNKNOWN;
}

double history_delta(const History *history, const Process *process, SeriesKind kind)
{
    Figure now = kind == SERIES_GPU ? process->gpu : process->rss;
    Figure then = history->baseline ? baseline_of(history, process, kind) : FIGURE_UNKNOWN;
    return now.known && then.known ? (double)now.bytes - (double)then.bytes : NAN;
}

const Snapshot *history_keep(History *history, const Process *process)
{
    history->kept_pid = process->pid;
    FOR_EACH (ended, history->ended)
        if (ended->process == process)
            return ended->snapshot;
    return history->latest;
}

size_t history_ended_count(const History *history)
{
    return history->ended.count;
}

const Process *history_ended(const History *history, size_t position)
{
    return history->ended.items[position].process;
}
