// Keeps a series for each figure that is plotted, and the baseline that deltas count from.
#include "gpumemtop/model/history.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/model/recently_ended.h"

#include <math.h>
#include <sys/param.h>

// There is room for GPUs that have gone, in case they come back.
enum { MAX_GPU_PASTS = 2 * MAX_GPUS };

typedef struct {
    GpuId id;
    Series used;
    uint64_t last_seen_sample;
} GpuPast;

typedef struct {
    ProcessKey key;
    Series series[SERIES_COUNT];
    // The RSS of its first row. Deltas count from this if it was running at the baseline, but had no row.
    Figure first_rss;
    uint64_t last_seen_sample;
} ProcessPast;

struct History {
    bool keep_past;
    int32_t kept_pid;                  // see history_keep
    uint64_t sample_count;             // also the number of the sample that is being added
    int64_t times_ms[HISTORY_SAMPLES]; // indexed by the sample's number, modulo the size
    Series host;
    ARRAY(GpuPast) gpus;
    ARRAY(ProcessPast) processes; // sorted by PID and start time
    RecentlyEnded ended;
    const Snapshot *latest, *baseline;
    char *hostname;
    History *next_host; // a list of the other hosts' histories, from the one that was seen last
};

History *history_new(bool keep_past)
{
    History *history = alloc_zeroed(1, sizeof *history);
    history->keep_past = keep_past;
    return history;
}

static void free_process_past(ProcessPast *past)
{
    for (size_t i = 0; i < SERIES_COUNT; i++)
        series_free(&past->series[i]);
}

static void forget_past(History *history)
{
    FOR_EACH (past, history->gpus)
        series_free(&past->used);
    ARRAY_FREE(history->gpus);
    series_free(&history->host);
    FOR_EACH (past, history->processes)
        free_process_past(past);
    ARRAY_FREE(history->processes);
    recently_ended_free(&history->ended);
    snapshot_release(history->latest);
    history->latest = NULL;
    history->sample_count = 0;
}

void history_restart(History *history)
{
    for (History *host = history; host; host = host->next_host)
        forget_past(host);
}

void history_free(History *history)
{
    while (history) {
        History *next = history->next_host;
        forget_past(history);
        snapshot_release(history->baseline);
        free(history->hostname);
        free(history);
        history = next;
    }
}

// Exchanges what two histories hold. Each stays at its place in its list.
static void exchange(History *a, History *b)
{
    History was_a = *a;
    History was_b = *b;
    *a = was_b;
    *b = was_a;
    a->next_host = was_a.next_host;
    a->kept_pid = was_a.kept_pid;
    b->next_host = was_b.next_host;
}

// Takes the history of this host out of the list of the others. Returns a new one if there is none.
static History *take_other_host(History *history, const char *hostname)
{
    History **link = &history->next_host;
    for (size_t count = 2; *link; count++) {
        History *other = *link;
        if (text_equal(other->hostname, hostname)) {
            *link = other->next_host;
            return other;
        }
        if (count < MOST_HOSTS) {
            link = &other->next_host;
        } else {
            history_free(other);
            *link = NULL;
        }
    }
    History *added = history_new(history->keep_past);
    added->hostname = hostname ? alloc_string(hostname) : NULL;
    return added;
}

// Puts this host's history at the head of the list, where all that reads or records finds it.
static void switch_host(History *history, const char *hostname)
{
    if (text_equal(history->hostname, hostname))
        return;
    History *other = take_other_host(history, hostname);
    exchange(history, other);
    other->next_host = history->next_host;
    history->next_host = other;
}

void history_adopt(History *history, History *fuller)
{
    history_restart(history);
    // The head of the list goes last, so that it ends up at the head again.
    ARRAY(History *) hosts = {0};
    for (History *host = fuller; host; host = host->next_host)
        *ARRAY_INSERT(hosts, 0) = host;
    FOR_EACH (host, hosts) {
        switch_host(history, (*host)->hostname);
        exchange(history, *host);
        if ((*host)->baseline)
            snapshot_hold(&history->baseline, (*host)->baseline);
    }
    ARRAY_FREE(hosts);
    history_free(fuller);
}

const Snapshot *history_latest(const History *history, const char *hostname)
{
    for (const History *host = history; host; host = host->next_host)
        if (text_equal(host->hostname, hostname))
            return host->latest;
    return NULL;
}

static void record(const History *history, Series *series, Figure figure)
{
    if (history->keep_past)
        series_record(series, history->sample_count, figure);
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
            if (past->last_seen_sample < added->last_seen_sample)
                added = past;
        series_free(&added->used);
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
        past->last_seen_sample = history->sample_count;
        record(history, &past->used, figure_max(gpu->used, gpu->interval_peak_used));
    }
    FOR_EACH (past, history->gpus)
        if (past->last_seen_sample != history->sample_count)
            record(history, &past->used, FIGURE_UNKNOWN);
}

static int compare_key_with_past(const void *key, const void *past)
{
    return process_key_compare(*(const ProcessKey *)key, ((const ProcessPast *)past)->key);
}

static const ProcessPast *find_process_past(const History *history, const Process *process)
{
    ProcessKey key = process_key(process);
    IndexRange found = ARRAY_FIND(history->processes, &key, compare_key_with_past);
    return found.count > 0 ? &history->processes.items[found.first] : NULL;
}

static ProcessPast *find_or_add_process_past(History *history, const Process *process)
{
    ProcessKey key = process_key(process);
    IndexRange found = ARRAY_FIND(history->processes, &key, compare_key_with_past);
    if (found.count == 0)
        *ARRAY_INSERT(history->processes, found.first) = (ProcessPast){.key = key, .first_rss = process->rss};
    return &history->processes.items[found.first];
}

static void record_present_processes(History *history, const Snapshot *snapshot)
{
    FOR_EACH (process, snapshot->processes) {
        ProcessPast *past = find_or_add_process_past(history, process);
        past->last_seen_sample = history->sample_count;
        record(history, &past->series[SERIES_GPU], figure_max(process->gpu, process->gpu_interval_peak));
        record(history, &past->series[SERIES_RSS], process->rss);
        record(history, &past->series[SERIES_UVA], process->uva);
    }
}

// `gpu_peak` is known if polling saw a new peak just before the process ended. The plot ends on that peak.
static void record_absence(const History *history, ProcessPast *past, Figure gpu_peak)
{
    record(history, &past->series[SERIES_GPU], gpu_peak);
    record(history, &past->series[SERIES_RSS], FIGURE_UNKNOWN);
    record(history, &past->series[SERIES_UVA], FIGURE_UNKNOWN);
}

// Drops the processes that have gone, except for those that are still on show.
static void record_absent_processes(History *history, const Snapshot *snapshot)
{
    size_t kept = 0;
    FOR_EACH (past, history->processes) {
        bool is_absent = past->last_seen_sample != history->sample_count;
        if (is_absent) {
            bool is_on_show =
                past->key.pid == history->kept_pid || recently_ended_has(&history->ended, past->key);
            if (!is_on_show) {
                free_process_past(past);
                continue;
            }
            record_absence(history, past, snapshot_ended_peak(snapshot, past->key.pid));
        }
        history->processes.items[kept++] = *past;
    }
    history->processes.count = kept;
}

static void finish_sample(History *history, int64_t time_ms)
{
    history->times_ms[history->sample_count % HISTORY_SAMPLES] = time_ms;
    history->sample_count++;
}

double history_longest_step_seconds(double delay_seconds)
{
    return 2 * delay_seconds + 1;
}

// There is a gap after a pause, and where another run was appended to a log.
static bool has_gap_between(const Snapshot *earlier, const Snapshot *later)
{
    double seconds = (double)(later->time_ms - earlier->time_ms) / 1000;
    double delay_seconds = fmax(earlier->delay_seconds, later->delay_seconds);
    bool is_usual = seconds >= 0 && seconds <= history_longest_step_seconds(delay_seconds);
    return !is_usual;
}

// Adds a sample in which everything is unknown, so that no plot draws a line across the gap.
static void record_gap(History *history)
{
    FOR_EACH (past, history->gpus)
        record(history, &past->used, FIGURE_UNKNOWN);
    record(history, &history->host, FIGURE_UNKNOWN);
    FOR_EACH (past, history->processes)
        record_absence(history, past, FIGURE_UNKNOWN);
    finish_sample(history, history->latest->time_ms);
}

void history_add(History *history, const Snapshot *snapshot)
{
    switch_host(history, snapshot->hostname);
    if (history->latest && has_gap_between(history->latest, snapshot))
        record_gap(history);
    // The live view's first samples may come before the driver's first answer, and are no use as a baseline.
    if (!history->baseline || history->baseline->driver.state == DRIVER_STARTING)
        snapshot_hold(&history->baseline, snapshot);
    record_gpus(history, snapshot);
    record(history, &history->host, host_used(&snapshot->host));
    bool only_new_peaks = !history->keep_past;
    recently_ended_update(&history->ended, history->latest, snapshot, only_new_peaks);
    record_present_processes(history, snapshot);
    record_absent_processes(history, snapshot);
    finish_sample(history, snapshot->time_ms);
    snapshot_hold(&history->latest, snapshot);
}

void history_select(History *history, const Snapshot *snapshot)
{
    switch_host(history, snapshot->hostname);
    if (!history->latest)
        history_add(history, snapshot);
}

void history_set_baseline(History *history, const Snapshot *snapshot)
{
    snapshot_hold(&history->baseline, snapshot);
    // Each other host counts from its next snapshot.
    for (History *host = history->next_host; host; host = host->next_host) {
        snapshot_release(host->baseline);
        host->baseline = NULL;
    }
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
    const ProcessPast *past = find_process_past(history, process);
    return past ? &past->series[kind] : NULL;
}

size_t history_length(const History *history)
{
    return MIN(history->sample_count, HISTORY_SAMPLES);
}

int64_t history_time_ms(const History *history, size_t back)
{
    return history->times_ms[(history->sample_count - 1 - back) % HISTORY_SAMPLES];
}

void series_read(const History *history, const Series *series, Figure *values, size_t count)
{
    size_t recorded = series ? MIN(count, history_length(history)) : 0;
    size_t unrecorded = count - recorded;
    for (size_t i = 0; i < unrecorded; i++)
        values[i] = FIGURE_UNKNOWN;
    if (recorded > 0)
        series_get(series, history->sample_count - recorded, values + unrecorded, recorded);
}

static Figure figure_in(const Process *process, SeriesKind kind)
{
    return kind == SERIES_GPU ? process->gpu : process->rss;
}

// Another user's process can hold memory on a GPU whose list has never been read, with no sign that we can
// see. If it turns up on further GPUs later, its sum at the baseline may have left those out.
static bool may_have_been_partial(const Snapshot *baseline, const Process *then, const Process *now)
{
    bool had_all_lists = snapshot_unlisted_gpu_memory(baseline).known;
    return !had_all_lists && now->gpus.count > then->gpus.count;
}

static Figure at_baseline(const History *history, const Process *process, SeriesKind kind)
{
    const Snapshot *baseline = history->baseline;
    if (!baseline)
        return FIGURE_UNKNOWN;
    const Process *then = snapshot_same_process(baseline, process);
    if (then && kind == SERIES_GPU && may_have_been_partial(baseline, then, process))
        return FIGURE_UNKNOWN;
    if (then)
        return figure_current(figure_in(then, kind));
    bool started_later = process->start_ms > baseline->time_ms;
    if (started_later)
        return figure_of(0);
    // It was running at the baseline, but had no row.
    if (kind == SERIES_GPU)
        return figure_current(snapshot_unlisted_gpu_memory(baseline));
    const ProcessPast *past = find_process_past(history, process);
    return past ? past->first_rss : FIGURE_UNKNOWN;
}

double history_delta(const History *history, const Process *process, SeriesKind kind)
{
    Figure now = figure_in(process, kind);
    Figure then = at_baseline(history, process, kind);
    if (!now.known || !then.known)
        return NAN;
    return (double)now.bytes - (double)then.bytes;
}

void history_keep_pid(History *history, int32_t pid)
{
    history->kept_pid = pid;
}

const Snapshot *history_keep(History *history, const Process *process)
{
    history_keep_pid(history, process->pid);
    FOR_EACH (ended, history->ended)
        if (ended->process == process)
            return ended->snapshot;
    return NULL;
}

size_t history_ended_count(const History *history)
{
    return history->ended.count;
}

const Process *history_ended(const History *history, size_t position)
{
    return history->ended.items[position].process;
}
