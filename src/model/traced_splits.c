// Turns a traced process into what the reports show: its splits, its failures, and what is wrong with its
// trace.
#include "gpumemtop/model/traced_process.h"

#include <sys/param.h>

// After this, the driver's last answer no longer vouches for the present context.
static const double OLDEST_ANSWER_SECONDS = 2;

static Figure figure_of_traced(uint64_t bytes)
{
    return bytes <= INT64_MAX ? figure_of(bytes) : FIGURE_UNKNOWN;
}

static Failure failure_of(const TraceFailure *traced, const GpuAtFailure *seen, const NamedSite *named,
                          const GpuWatch *watch, Arena *arena)
{
    // It may have failed before the driver had been read.
    Figure context = seen->context.known ? seen->context : watch->measured.context;
    Failure failure = {.time_ms = traced->time_ms,
                       .call = arena_cleaned(arena, traced->call),
                       .is_of_host = named->memory == TRACE_PINNED,
                       .requested = figure_of_traced(traced->requested_bytes),
                       .free = figure_of_traced(traced->free_bytes),
                       .held = figure_sum(figure_of(traced->held_bytes), context),
                       .attempts = traced->attempts,
                       .outcome = MIN(traced->outcome, OUTCOME_RECOVERED),
                       .gpu_total = seen->total,
                       .site = named->site,
                       .neighbors_known = seen->is_listed};
    // Without a context, the tracer can't ask.
    if (!failure.free.known && !failure.is_of_host)
        failure.free = seen->free;
    FOR_EACH (neighbor, seen->neighbors)
        *SPAN_PUSH(arena, failure.neighbors) = (Neighbor){.pid = neighbor->pid,
                                                          .user = neighbor->user,
                                                          .name = arena_cleaned(arena, neighbor->name),
                                                          .bytes = neighbor->bytes,
                                                          .is_of_command = neighbor->is_of_command};
    return failure;
}

static void add_failures(const TracedProcess *process, const NamedSites *sites, unsigned gpu, Arena *arena,
                         GpuSplit *split)
{
    const TraceHead *head = &process->copy.head;
    split->failure_count = head->failure_count;
    for (size_t i = 0; i < trace_failures_kept(head); i++) {
        const NamedSite *named = named_sites_find(sites, head->failures[i].site);
        if (!named || named->gpu != gpu)
            continue;
        Failure failure =
            failure_of(&head->failures[i], &process->failures[i], named, &process->watches[gpu], arena);
        SPAN_APPEND(arena, split->failures, failure);
    }
}

static GpuSplit split_at(const TracedProcess *process, const NamedSites *sites, unsigned gpu, Moment moment,
                         double now, Arena *arena)
{
    const TraceHead *head = &process->copy.head;
    GpuSplit split = {.pid = process->pid,
                      .name = sites->name,
                      .command = sites->command,
                      .rank = sites->rank,
                      .gpu_index = process->gpu_indices[gpu],
                      .moment = moment,
                      .array_count = head->uncounted[TRACE_ARRAYS],
                      .import_count = head->uncounted[TRACE_IMPORTS]};
    const SplitInput input = {&process->copy, &process->watches[gpu], gpu, now};
    named_sites_fill_split(sites, &input, arena, &split);
    if (moment == MOMENT_NOW && now - process->answered_at > OLDEST_ANSWER_SECONDS)
        split.is_estimate = split.parts[SPLIT_CONTEXT].known;
    add_failures(process, sites, gpu, arena, &split);
    return split;
}

void traced_process_add_splits(const TracedProcess *process, const NamedSites *sites, bool with_peaks,
                               double now, Arena *arena, GpuSplits *splits)
{
    Moment last = process->has_ended ? MOMENT_EXIT : MOMENT_NOW;
    for (unsigned gpu = 0; gpu < TRACE_MOST_GPUS; gpu++) {
        if (!trace_gpu_is_used(&process->copy.head.gpus[gpu]))
            continue;
        if (with_peaks)
            *SPAN_PUSH(arena, *splits) = split_at(process, sites, gpu, MOMENT_PEAK, now, arena);
        *SPAN_PUSH(arena, *splits) = split_at(process, sites, gpu, last, now, arena);
    }
}

static bool has_seen_any_gpu(const TraceHead *head)
{
    for (size_t gpu = 0; gpu < TRACE_MOST_GPUS; gpu++)
        if (trace_gpu_is_used(&head->gpus[gpu]))
            return true;
    return head->calls_under_way > 0;
}

bool traced_process_find_problem(const TracedProcess *process, Untraced *untraced)
{
    const TraceHead *head = &process->copy.head;
    TraceState state = head->state <= TRACE_OVERFLOWED ? head->state : TRACE_STARTING;
    *untraced = (Untraced){.pid = process->pid,
                           .state = state,
                           .cupti_status = head->cupti_status,
                           .driver_version = head->driver_version};
    if (state == TRACE_STARTING)
        return process->was_listed;
    if (state == TRACE_RUNNING)
        return process->was_listed && !has_seen_any_gpu(head);
    return true;
}
