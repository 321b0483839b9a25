// Records each figure's changes, and keeps the last rows of ended processes for a while.
#include "gpumemtop/model/history.h"

#include "gpumemtop/model/ended.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

enum { LINGER_MS = 5000, MAX_LINGERING = 64, MAX_LINGERING_WITH_NEW_PEAK = 1024 };

// There is room for GPUs that have gone, in case they come back.
enum { MAX_GPU_PASTS = 2 * MAX_GPUS };

#define NO_VALUE UINT64_MAX

// Only changes are stored: most figures of most processes never move.
typedef struct {
    uint64_t sample, value;
} Change;

struct Series {
    ARRAY(Change) changes;
};

typedef struct {
    GpuId id;
    Series used;
    uint64_t last_sample;
} GpuPast;

typedef struct {
    ProcessKey key;
    Series series[SERIES_COUNT];
    Figure first_rss; // takes the baseline's place if the process was running then, but was not being read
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
    Series host;
    ARRAY(GpuPast) gpus;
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
        ARRAY_FREE(past->series[i].changes);
}

void history_restart(History *history)
{
    FOR_EACH (past, history->gpus)
        ARRAY_FREE(past->used.changes);
    ARRAY_FREE(history->gpus);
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

static void record(const History *history, Series *series, Figure figure)
{
    uint64_t value = figure_current(figure).known ? figure.bytes : NO_VALUE;
    size_t count = series->changes.count;
    Change *changes = series->changes.items;
    uint64_t last_value = count > 0 ? changes[count - 1].value : NO_VALUE;
    if (!history->keep_past || value == last_value)
        return;
    // Rather than grow further, drop the changes that are too old to be read.
    if (count == series->changes.capacity && count > HISTORY_SAMPLES) {
        memmove(changes, changes + count - HISTORY_SAMPLES, HISTORY_SAMPLES * sizeof *changes);
        series->changes.count = HISTORY_SAMPLES;
    }
    *ARRAY_PUSH(series->changes) = (Change){history->samples, value};
}

static GpuPast *find_gpu_past(const History *history, const Gpu *gpu)
{
    GpuId id = gpu_id(gpu);
    FOR_EACH (past, history->gpus)
        if (gpu_id_equal(&past->id, &id))
            return past;
    return NULL;
}

// When there is no more room, it takes the place of the GPU that has been away the longest.
static GpuPast *add_gpu_past(History *history, const Gpu *gpu)
{
    GpuPast *added = NULL;
    if (history->gpus.count < MAX_GPU_PASTS) {
        added = ARRAY_PUSH(history->gpus);
    } else {
        added = history->gpus.items;
        FOR_EACH (past, history->gpus)
            if (past->last_sample < added->last_sample)
                added = past;
        ARRAY_FREE(added->used.changes);
    }
    added->id = gpu_id(gpu);
    return added;
}

static void record_gpus(History *history, const Snapshot *snapshot)
{
    FOR_EACH (gpu, snapshot->gpus) {
        GpuPast *past = find_gpu_past(history, gpu);
        if (!past)
            past = add_gpu_past(history, gpu);
        past->last_sample = history->samples;
        record(history, &past->used, figure_max(gpu->used, gpu->interval_peak_used));
    }
    FOR_EACH (past, history->gpus)
        if (past->last_sample != history->samples)
            record(history, &past->used, FIGURE_UNKNOWN);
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

static bool lingers(const History *history, ProcessKey key)
{
    FOR_EACH (ended, history->ended)
        if (process_key_compare(process_key(ended->process), key) == 0)
            return true;
    return false;
}

static void drop_old_ended(History *history, int64_t now_ms)
{
    size_t kept = 0;
    FOR_EACH (ended, history->ended) {
        int64_t age_ms = now_ms - ended->ended_ms;
        if (age_ms >= 0 && age_ms <= LINGER_MS)
            history->ended.items[kept++] = *ended;
        else
            snapshot_release(ended->snapshot);
    }
    history->ended.count = kept;
}

static void add_ended(History *history, const Snapshot *snapshot, int32_t pid)
{
    const Process *process = ended_last_row(history->latest, snapshot, pid);
    if (!process || lingers(history, process_key(process)))
        return;
    // A new peak may be what killed the job, so batch mode wants that row too.
    Figure last_peak = snapshot_ended_peak(snapshot, pid);
    if (!last_peak.known && !history->keep_past)
        return;
    size_t most = last_peak.known ? MAX_LINGERING_WITH_NEW_PEAK : MAX_LINGERING;
    if (history->ended.count < most)
        *ARRAY_PUSH(history->ended) = last_seen(history, process, last_peak, snapshot->time_ms);
}

static void record_absence(const History *history, ProcessPast *past, Figure last_peak)
{
    for (size_t i = 0; i < SERIES_COUNT; i++)
        record(history, &past->series[i], i == SERIES_GPU ? last_peak : FIGURE_UNKNOWN);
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
        record(history, &past->series[SERIES_GPU], figure_max(process->gpu, process->gpu_interval_peak));
        record(history, &past->series[SERIES_RSS], process->rss);
        record(history, &past->series[SERIES_UVA], process->uva);
    }
    if (history->processes.count > sorted)
        ARRAY_SORT(history->processes, past_compare);

    size_t kept = 0;
    FOR_EACH (past, history->processes) {
        bool present = past->last_sample == history->samples;
        if (!present)
            record_absence(history, past, snapshot_ended_peak(snapshot, past->key.pid));
        if (present || past->key.pid == history->kept_pid || lingers(history, past->key))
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
    if (!latest)
        return;
    double seconds = (double)(snapshot->time_ms - latest->time_ms) / 1000;
    double longest_usual = 2 * fmax(latest->delay_seconds, snapshot->delay_seconds) + 1;
    if (seconds >= 0 && seconds <= longest_usual)
        return;
    FOR_EACH (past, history->gpus)
        record(history, &past->used, FIGURE_UNKNOWN);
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
    record_gpus(history, snapshot);
    record(history, &history->host, host_used(&snapshot->host));
    drop_old_ended(history, snapshot->time_ms);
    FOR_EACH (pid, snapshot->ended)
        add_ended(history, snapshot, *pid);
    record_processes(history, snapshot);
    history->samples++;
    snapshot_hold(&history->latest, snapshot);
}

void history_set_baseline(History *history, const Snapshot *snapshot)
{
    snapshot_hold(&history->baseline, snapshot);
}

const Series *history_of_gpu(const History *history, const Gpu *gpu)
{
    const GpuPast *past = find_gpu_past(history, gpu);
    return past ? &past->used : NULL;
}

const Series *history_of_host(const History *history)
{
    return &history->host;
}

const Series *history_of_process(const History *history, const Process *process, SeriesKind kind)
{
    const ProcessPast *past = find_past(history, history->processes.count, process);
    return past ? &past->series[kind] : NULL;
}

size_t history_length(const History *history)
{
    return MIN(history->samples, HISTORY_SAMPLES);
}

int64_t history_time_ms(const History *history, size_t back)
{
    return history->times_ms[(history->samples - 1 - back) % HISTORY_SAMPLES];
}

void series_read(const History *history, const Series *series, Figure *values, size_t count)
{
    // The changes up to here happened at or before the sample that is being read.
    size_t end = series ? series->changes.count : 0;
    for (size_t back = 0; back < count; back++) {
        Figure *value = &values[count - 1 - back];
        *value = FIGURE_UNKNOWN;
        if (back >= history_length(history))
            continue;
        uint64_t sample = history->samples - 1 - back;
        while (end > 0 && series->changes.items[end - 1].sample > sample)
            end--;
        if (end > 0 && series->changes.items[end - 1].value != NO_VALUE)
            *value = figure_of(series->changes.items[end - 1].value);
    }
}

static Figure figure_in(const Process *process, SeriesKind kind)
{
    return kind == SERIES_GPU ? process->gpu : process->rss;
}

static Figure at_baseline(const History *history, const Process *process, SeriesKind kind)
{
    const Snapshot *baseline = history->baseline;
    if (!baseline)
        return FIGURE_UNKNOWN;
    const Process *then = snapshot_same_process(baseline, process);
    if (then)
        return figure_current(figure_in(then, kind));
    if (process->start_ms > baseline->time_ms)
        return figure_of(0);
    // It was running then, but had no row.
    if (kind == SERIES_GPU)
        return figure_current(snapshot_unlisted_gpu_memory(baseline));
    const ProcessPast *past = find_past(history, history->processes.count, process);
    return past ? past->first_rss : FIGURE_UNKNOWN;
}

double history_delta(const History *history, const Process *process, SeriesKind kind)
{
    Figure now = figure_in(process, kind);
    Figure then = at_baseline(history, process, kind);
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
