// Passes each sample to the rules that follow its host.
#include "gpumemtop/model/summary.h"

#include "gpumemtop/base/text.h"

#include <math.h>
#include <string.h>

enum { MOST_GPUS_OF_HOST = 2 * MAX_GPUS };

Figure gpu_past_mean(const GpuPast *gpu)
{
    return gpu->seconds > 0 ? figure_of((uint64_t)fmin(round(gpu->byte_seconds / gpu->seconds), 0x1p63))
                            : FIGURE_UNKNOWN;
}

static HostPast *host_named(Summary *summary, const char *hostname)
{
    FOR_EACH (host, summary->hosts)
        if (text_equal(host->hostname, hostname))
            return host;
    HostPast *host = ARRAY_PUSH(summary->hosts);
    host->hostname = hostname ? alloc_string(hostname) : NULL;
    return host;
}

// A GPU that has failed may not tell its UUID, and then its index has to do.
static bool is_same_gpu(const GpuPast *gpu, const GpuLevel *level)
{
    if (*gpu->uuid && level->uuid)
        return strncmp(gpu->uuid, level->uuid, sizeof gpu->uuid - 1) == 0;
    return gpu->index == level->index;
}

// Once a host has had too many GPUs, as one that makes up their UUIDs soon has, the index has to do too.
static GpuPast *past_of(HostPast *host, const GpuLevel *level)
{
    FOR_EACH (gpu, host->gpus)
        if (is_same_gpu(gpu, level))
            return gpu;
    FOR_EACH (gpu, host->gpus)
        if (host->gpus.count >= MOST_GPUS_OF_HOST && gpu->index == level->index)
            return gpu;
    GpuPast *gpu = ARRAY_PUSH(host->gpus);
    text_copy_start(gpu->hostname, sizeof gpu->hostname, host->hostname);
    gpu->peak_ms = NO_ID;
    return gpu;
}

static void add_level(HostPast *host, const GpuLevel *level, int64_t time_ms)
{
    GpuPast *gpu = past_of(host, level);
    gpu->index = level->index;
    if (!*gpu->uuid)
        text_copy_start(gpu->uuid, sizeof gpu->uuid, level->uuid);
    if (!*gpu->name)
        text_copy_start(gpu->name, sizeof gpu->name, level->name);
    gpu->total = figure_max(gpu->total, level->total);
    if (!level->peak.known)
        return;
    strip_add(&gpu->strip, (Period){time_ms, time_ms}, level->peak.bytes);
    bool is_same_but_earlier = level->peak.bytes == gpu->peak.bytes && time_ms < gpu->peak_ms;
    if (!gpu->peak.known || level->peak.bytes > gpu->peak.bytes || is_same_but_earlier) {
        gpu->peak = level->peak;
        gpu->peak_ms = time_ms;
    }
}

static uint64_t chosen_gpus(const Filter *filter, const Brief *brief)
{
    if (!*filter->gpus)
        return UINT64_MAX;
    uint64_t gpus = 0;
    FOR_EACH (level, brief->gpus)
        if (filter_shows_gpu_named(filter, level->index, level->uuid))
            gpus |= gpu_bit(level->index);
    return gpus;
}

// A sample's figures count until the next one. `next` is NULL before a gap, and then they count for no time.
static void count_latest(Summary *summary, HostPast *host, const Brief *next)
{
    const Brief *latest = host->latest;
    if (!latest)
        return;
    double seconds = next ? (double)(next->time_ms - latest->time_ms) / 1000 : 0;
    const Filter *filter = summary->usage_filter;
    if (filter)
        usage_add(&summary->usage, &(UsageSample){latest, seconds, next, chosen_gpus(filter, latest)},
                  filter);
    FOR_EACH (level, latest->gpus) {
        if (!next || !level->used.known)
            continue;
        GpuPast *gpu = past_of(host, level);
        gpu->byte_seconds += (double)level->used.bytes * seconds;
        gpu->unattributed_byte_seconds +=
            (double)holdings_leave_of(latest->holdings, level->index, level->used).bytes * seconds;
        gpu->seconds += seconds;
        strip_add(&gpu->strip, (Period){latest->time_ms, next->time_ms - 1}, level->used.bytes);
    }
}

void summary_add(Summary *summary, const Brief *brief, uint64_t place)
{
    HostPast *host = host_named(summary, brief->hostname);
    if (coverage_has(&host->coverage, brief->time_ms)) {
        summary->repeated_count++;
        return;
    }
    Period moment = {brief->time_ms, brief->time_ms};
    summary->period = summary->sample_count > 0 ? period_union(summary->period, moment) : moment;
    summary->sample_count++;

    bool continues = coverage_add(&host->coverage, host->latest, brief, place);
    count_latest(summary, host, continues ? brief : NULL);
    const Filter *filter = summary->usage_filter;
    if (filter)
        usage_add_across_hosts(&summary->usage, (size_t)(host - summary->hosts.items),
                               &(UsageSample){.brief = brief, .gpus = chosen_gpus(filter, brief)}, filter);
    FOR_EACH (level, brief->gpus)
        add_level(host, level, brief->time_ms);

    Step step = {host->latest, brief, place};
    if (host->latest && brief->time_ms < host->latest->time_ms) {
        incidents_close(&host->incidents, &summary->closed_events);
        step.previous = NULL;
    }
    incidents_add(&host->incidents, &step, &summary->closed_events);
    brief_hold(&host->latest, brief);
}

void summary_add_snapshot(Summary *summary, const Snapshot *snapshot, uint64_t place)
{
    BriefList *list = brief_list_of(snapshot);
    summary_add(summary, &list->briefs.items[0], place);
    brief_list_release(list);
}

void summary_mark_edges(Summary *summary, Period read, Period recorded)
{
    FOR_EACH (host, summary->hosts) {
        if (recorded.since_ms < read.since_ms)
            coverage_reach_to(&host->coverage, read.since_ms);
        bool goes_on = recorded.until_ms > read.until_ms;
        coverage_reach_to(&host->coverage, goes_on ? read.until_ms : summary->period.until_ms);
    }
}

double summary_covered_seconds(const Summary *summary)
{
    int64_t total_ms = 0;
    FOR_EACH (host, summary->hosts)
        total_ms += coverage_length_ms(&host->coverage);
    return (double)total_ms / 1000;
}

double summary_gap_seconds(const Summary *summary)
{
    int64_t total_ms = 0;
    FOR_EACH (host, summary->hosts) {
        Period period = coverage_period(&host->coverage);
        total_ms += period.until_ms - period.since_ms - coverage_length_ms(&host->coverage);
    }
    return (double)total_ms / 1000;
}

void summary_finish(Summary *summary)
{
    FOR_EACH (host, summary->hosts)
        count_latest(summary, host, NULL);
    usage_finish(&summary->usage);
}

void summary_free(Summary *summary)
{
    FOR_EACH (host, summary->hosts) {
        free(host->hostname);
        brief_hold(&host->latest, NULL);
        ARRAY_FREE(host->coverage);
        incidents_free(&host->incidents);
        ARRAY_FREE(host->gpus);
    }
    ARRAY_FREE(summary->hosts);
    event_store_free(&summary->closed_events);
    usage_free(&summary->usage);
    *summary = (Summary){0};
}
