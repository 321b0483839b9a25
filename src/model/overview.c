// Adds up each host's latest sample, and sorts the hosts.
#include "gpumemtop/model/overview.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/model/fit.h"

#include <math.h>
#include <string.h>

// A desktop, or a context that someone has left open, takes less than the rest.
static const double FREE_SHARE_OF_UNUSED_GPU = 0.95;

static bool is_unused_gpu(const Place *place)
{
    return place->instance == NO_ID && place->activity == PLACE_IDLE &&
           (double)place->free_bytes >= FREE_SHARE_OF_UNUSED_GPU * (double)place->capacity_bytes;
}

// It asks `fit`, so that the two always agree.
static void add_free_memory(OverviewRow *row, const Filter *filter)
{
    const Snapshot *snapshot = row->host->snapshot;
    FOR_EACH (gpu, snapshot->gpus)
        row->gpu_count += filter_shows_gpu(filter, gpu);
    Fit fit = fit_find(snapshot, &(FitRequest){.gpu_count = 1, .filter = filter});
    if (!fit.no_figures_reason)
        row->free = row->best_gpu_free = figure_of(0);
    FOR_EACH (place, fit.places) {
        if (!place->is_usable)
            continue;
        row->free.bytes += place->free_bytes;
        row->best_gpu_free = figure_max(row->best_gpu_free, figure_of(place->free_bytes));
        row->unused_gpu_count += is_unused_gpu(place);
    }
    fit_free(&fit);
}

static HostOwner *owner_named(Arena *arena, OverviewRow *row, const char *name)
{
    FOR_EACH (owner, row->owners)
        if (strcmp(owner->name, name) == 0)
            return owner;
    HostOwner *owner = SPAN_PUSH(arena, row->owners);
    owner->name = name;
    return owner;
}

static int largest_first(const void *a, const void *b)
{
    const HostOwner *first = a;
    const HostOwner *second = b;
    if (first->bytes != second->bytes)
        return COMPARE(second->bytes, first->bytes);
    return strcmp(first->name, second->name);
}

// Idle memory is what is known to be idle. If that is none, and some process has no verdict, it is unknown.
static void add_owners(Arena *arena, OverviewRow *row, const Filter *filter)
{
    const Snapshot *snapshot = row->host->snapshot;
    row->may_hold_more = !figure_current(snapshot_unlisted_gpu_memory(snapshot)).known;
    bool all_have_verdicts = !row->may_hold_more;
    uint64_t idle_bytes = 0;
    FOR_EACH (process, snapshot->processes) {
        if (!process_is_listed(process) || !filter_shows_process(filter, snapshot, process))
            continue;
        Figure share = filter_gpu_share(filter, snapshot, process);
        HostOwner *owner = owner_named(arena, row, process_owner_name(process));
        owner->bytes += share.bytes;
        row->held_bytes += share.bytes;
        row->may_hold_more |= !share.known;
        all_have_verdicts &= !isnan(process->idle_seconds);
        if (process_is_idle(process)) {
            owner->idle_bytes += share.bytes;
            idle_bytes += share.bytes;
        }
    }
    if (idle_bytes > 0 || all_have_verdicts)
        row->idle = figure_of(idle_bytes);
    ARRAY_SORT(row->owners, largest_first);
}

static void add_to_total(Overview *overview, const OverviewRow *row)
{
    OverviewRow *total = &overview->total;
    overview->counted_count++;
    overview->holding_count += row->owners.count > 0;
    total->gpu_count += row->gpu_count;
    total->unused_gpu_count += row->unused_gpu_count;
    total->free = figure_add_known(total->free, row->free);
    total->idle = figure_add_known(total->idle, row->idle);
    total->held_bytes += row->held_bytes;
    total->may_hold_more |= row->may_hold_more;
}

static Figure sorted_figure(const OverviewRow *row, HostSort sort)
{
    if (sort == HOSTS_BY_IDLE)
        return row->idle;
    return sort == HOSTS_BY_FREE ? row->free : row->best_gpu_free;
}

static int compare_rows(const void *a, const void *b, void *context)
{
    const HostOrder *order = context;
    const OverviewRow *first = a;
    const OverviewRow *second = b;
    int direction = order->reverse ? -1 : 1;
    int by_name = strverscmp(first->host->name, second->host->name);
    if (order->sort == HOSTS_BY_NAME)
        return direction * by_name;
    if (first->is_current != second->is_current)
        return first->is_current ? -1 : 1;
    if (first->matches != second->matches)
        return first->matches ? -1 : 1;
    Figure first_figure = sorted_figure(first, order->sort);
    Figure second_figure = sorted_figure(second, order->sort);
    if (first_figure.known != second_figure.known)
        return first_figure.known ? -1 : 1;
    int by_figure = COMPARE(second_figure.bytes, first_figure.bytes);
    return by_figure != 0 ? direction * by_figure : by_name;
}

Overview overview_of(const HostStates *hosts, int64_t now_ms, const Filter *filter, HostOrder order)
{
    Overview overview = {.host_count = hosts->count};
    FOR_EACH (host, *hosts) {
        OverviewRow row = {.host = host, .is_current = host_state_is_current(host, now_ms)};
        if (host->snapshot) {
            add_free_memory(&row, filter);
            add_owners(&overview.arena, &row, filter);
        }
        if (row.is_current && row.free.known)
            add_to_total(&overview, &row);
        row.matches = !filter_narrows_processes(filter) || row.owners.count > 0 ||
                      (!*filter->user && filter_finds_hostname(filter, host->name));
        if (row.matches || !row.is_current || row.may_hold_more)
            SPAN_APPEND(&overview.arena, overview.rows, row);
    }
    if (overview.rows.count > 0)
        qsort_r(overview.rows.items, overview.rows.count, sizeof(OverviewRow), compare_rows, &order);
    return overview;
}

void overview_free(Overview *overview)
{
    arena_free(&overview->arena);
    *overview = (Overview){0};
}
