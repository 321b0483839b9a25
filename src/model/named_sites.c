// Merges the tracer's sites that have the same name, and makes a split from their tallies.
#include "gpumemtop/model/named_sites.h"

void named_sites_add(NamedSites *sites, const TraceSite *traced, CallSite site)
{
    if (traced->memory == TRACE_GRAPHS)
        site = (CallSite){.owner = SITE_OWNER_GRAPHS};
    size_t index = 0;
    for (; index < sites->distinct.count; index++) {
        const NamedSite *named = &sites->distinct.items[index];
        if (named->gpu == traced->gpu && named->memory == traced->memory &&
            call_site_equal(&named->site, &site))
            break;
    }
    if (index == sites->distinct.count)
        *ARRAY_PUSH(sites->distinct) =
            (NamedSite){.site = site, .gpu = traced->gpu, .memory = traced->memory};
    *ARRAY_PUSH(sites->of_site) = index;
}

const NamedSite *named_sites_find(const NamedSites *sites, size_t traced_index)
{
    if (traced_index >= sites->of_site.count)
        return NULL;
    return &sites->distinct.items[sites->of_site.items[traced_index]];
}

void named_sites_free(NamedSites *sites)
{
    ARRAY_FREE(sites->distinct);
    ARRAY_FREE(sites->of_site);
}

typedef TraceTally (*TallyOfSite)(const SplitInput *input, size_t index);

static TraceTally tally_now(const SplitInput *input, size_t index)
{
    return input->copy->sites.items[index].now;
}

static TraceTally tally_reset(const SplitInput *input, size_t index)
{
    return input->copy->sites.items[index].reset;
}

static TraceTally tally_at_peak(const SplitInput *input, size_t index)
{
    const GpuWatch *watch = input->watch;
    return index < watch->peak_tallies.count ? watch->peak_tallies.items[index] : (TraceTally){0};
}

// One sum for each distinct site. The caller frees them.
static TraceTally *sum_by_name(const NamedSites *sites, const SplitInput *input, TallyOfSite tally_of)
{
    TraceTally *sums = alloc_zeroed(sites->distinct.count + 1, sizeof *sums);
    for (size_t i = 0; i < sites->of_site.count && i < input->copy->sites.count; i++) {
        TraceTally tally = tally_of(input, i);
        sums[sites->of_site.items[i]].bytes += tally.bytes;
        sums[sites->of_site.items[i]].blocks += tally.blocks;
    }
    return sums;
}

void named_sites_track_growth(NamedSites *sites, const TraceCopy *copy, double now)
{
    TraceTally *sums = sum_by_name(sites, &(SplitInput){.copy = copy}, tally_now);
    for (size_t i = 0; i < sites->distinct.count; i++)
        site_growth_add(&sites->distinct.items[i].growth, sums[i].bytes, now);
    free(sums);
}

static HoldingsKind holdings_kind(TraceMemory memory)
{
    if (memory == TRACE_MANAGED)
        return HOLDINGS_MANAGED;
    return memory == TRACE_PINNED ? HOLDINGS_PINNED : HOLDINGS_DEVICE;
}

static void fill_holdings(const NamedSites *sites, const SplitInput *input, Arena *arena, GpuSplit *split)
{
    TraceTally *held = sum_by_name(sites, input, split->moment == MOMENT_PEAK ? tally_at_peak : tally_now);
    TraceTally *reset = sum_by_name(sites, input, tally_reset);
    for (size_t i = 0; i < sites->distinct.count; i++) {
        const NamedSite *named = &sites->distinct.items[i];
        if (named->gpu != input->gpu)
            continue;
        double growth = site_growth_rate(&named->growth, input->now);
        if (held[i].bytes > 0)
            holdings_add(arena, &split->holdings[holdings_kind(named->memory)],
                         (SiteShare){named->site, held[i].bytes, held[i].blocks, growth});
        if (reset[i].bytes > 0 && split->moment == MOMENT_EXIT && named->memory != TRACE_PINNED)
            holdings_add(arena, &split->holdings[HOLDINGS_RESET],
                         (SiteShare){named->site, reset[i].bytes, reset[i].blocks, 0});
    }
    for (size_t kind = 0; kind < HOLDINGS_COUNT; kind++)
        holdings_finish(arena, &split->holdings[kind]);
    free(held);
    free(reset);
}

void named_sites_fill_split(const NamedSites *sites, const SplitInput *input, Arena *arena, GpuSplit *split)
{
    fill_holdings(sites, input, arena, split);
    WatchedMoment moment = input->watch->peak;
    if (split->moment != MOMENT_PEAK)
        moment = gpu_watch_now(input->watch, &input->copy->head.gpus[input->gpu]);
    // A pool's blocks can come and go while we copy the sites. The sites then decide, so that all adds up.
    uint64_t allocated = split->holdings[HOLDINGS_DEVICE].bytes;
    uint64_t pool_idle = size_minus(moment.parts.allocated + moment.parts.pool_idle, allocated);
    split->parts[SPLIT_ALLOCATIONS] = figure_of(allocated);
    split->parts[SPLIT_PADDING] = figure_of(moment.parts.padding);
    split->parts[SPLIT_POOL_IDLE] = figure_of(pool_idle);
    split->parts[SPLIT_STACKS] = figure_of(moment.parts.stacks);
    split->parts[SPLIT_CONTEXT] = moment.context;
    split->is_estimate = moment.is_estimate && moment.context.known;
}
