// Every change takes the same short time, however many blocks and sites there are.
#include "gpumemtop/trace/tallies.h"

static TraceGpu *gpu_of(const Tallies *tallies, const TraceSite *site)
{
    return &tallies->head->gpus[site->gpu];
}

// Call it before the site's tally changes.
static void save_tally_at_peak(const Tallies *tallies, TraceSite *site)
{
    const TraceGpu *gpu = gpu_of(tallies, site);
    site->saved = trace_site_at_peak(site, gpu);
    site->saved_peak_event = gpu->peak_event;
}

static void count_in(TraceTally *tally, const Block *block)
{
    tally->bytes += block->bytes;
    tally->blocks++;
}

static void count_out(TraceTally *tally, const Block *block)
{
    tally->bytes -= block->bytes;
    tally->blocks--;
}

static TraceParts parts_of(const GpuTotals *totals)
{
    uint64_t pools = totals->reserves.pools;
    return (TraceParts){.allocated = totals->bytes[TRACE_DEVICE] + totals->reserves.graphs,
                        .padding = totals->page_bytes - totals->paged_bytes,
                        .pool_idle = pools > totals->pooled_bytes ? pools - totals->pooled_bytes : 0,
                        .stacks = totals->reserves.stacks};
}

// Ends every change to a GPU. Returns the number of this event.
static uint64_t publish(Tallies *tallies, unsigned gpu_number)
{
    TraceHead *head = tallies->head;
    TraceGpu *gpu = &head->gpus[gpu_number];
    GpuTotals *totals = &tallies->gpus[gpu_number];
    TraceParts parts = parts_of(totals);
    uint64_t total = trace_parts_total(&parts);
    uint64_t peak_total = trace_parts_total(&gpu->peak);
    if (total != trace_parts_total(&gpu->now)) {
        head->resizes++;
        gpu->peak_visits += total >= peak_total;
    }
    gpu->now = parts;
    gpu->context_count = totals->reserves.context_count;

    // Of the moments with the same total, as within a pool, the peak is the one with the most in use.
    uint64_t requested = parts.allocated + totals->bytes[TRACE_MANAGED] + totals->bytes[TRACE_PINNED];
    if (total > peak_total || (total == peak_total && requested > totals->requested_at_peak)) {
        gpu->peak = parts;
        gpu->peak_event = head->events + 1;
        totals->requested_at_peak = requested;
    }
    return ++head->events;
}

void tallies_add(Tallies *tallies, Block *block, uint64_t page_bytes)
{
    TraceSite *site = block->site;
    GpuTotals *totals = &tallies->gpus[site->gpu];
    save_tally_at_peak(tallies, site);
    count_in(&site->now, block);
    totals->bytes[site->memory] += block->bytes;
    if (block->kind == BLOCK_POOLED)
        totals->pooled_bytes += block->bytes;
    if (block->kind == BLOCK_PAGED) {
        totals->paged_bytes += block->bytes;
        totals->page_bytes += page_bytes;
    }
    block->born = publish(tallies, site->gpu);
}

void tallies_remove(Tallies *tallies, Block *block, uint64_t page_bytes)
{
    TraceSite *site = block->site;
    GpuTotals *totals = &tallies->gpus[site->gpu];
    save_tally_at_peak(tallies, site);
    count_out(&site->now, block);
    totals->bytes[site->memory] -= block->bytes;
    if (block->kind == BLOCK_POOLED)
        totals->pooled_bytes -= block->bytes;
    if (block->kind == BLOCK_PAGED) {
        totals->paged_bytes -= block->bytes;
        totals->page_bytes -= page_bytes;
    }
    block->died = publish(tallies, site->gpu);
}

bool tallies_peak_has(const Tallies *tallies, const Block *block)
{
    uint64_t peak_event = gpu_of(tallies, block->site)->peak_event;
    return block->born <= peak_event && (block->died == 0 || peak_event < block->died);
}

void tallies_move(Tallies *tallies, Block *block, TraceSite *site)
{
    save_tally_at_peak(tallies, block->site);
    save_tally_at_peak(tallies, site);
    if (block->died == 0) {
        count_out(&block->site->now, block);
        count_in(&site->now, block);
    }
    if (tallies_peak_has(tallies, block)) {
        count_out(&block->site->saved, block);
        count_in(&site->saved, block);
    }
    block->site = site;
    tallies->head->events++;
}

void tallies_set_reserves(Tallies *tallies, unsigned gpu, Reserves reserves, TraceSite *graphs_site)
{
    if (graphs_site) {
        save_tally_at_peak(tallies, graphs_site);
        graphs_site->now = (TraceTally){.bytes = reserves.graphs, .blocks = reserves.graphs > 0};
    }
    tallies->gpus[gpu].reserves = reserves;
    publish(tallies, gpu);
}
