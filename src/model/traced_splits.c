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
                          Arena *arena)
{
    Failure failure = {.time_ms = traced->time_ms,
                       .call = arena_cleaned(arena, traced->call),
                       .is_of_host = named->memory == TRACE_PINNED,
                       .requested = figure_of_traced(traced->requested_bytes),
                       .free = figure_of_traced(traced->free_bytes),
                       .held = figure_sum(figure_of(traced->held_bytes), seen->context),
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
        Failure failure = failure_of(&head->failures[i], &process->failures[i], named, arena);
        // It failed before the driver had been read.
        if (!failure.held.known)
            failure.held =
                figure_sum(figure_of(head->failures[i].held_bytes), process->watches[gpu].measured.context);
        SPAN_APPEND(arena, split->failures, failure);
    }
}

void traced_process_add_splits(const TracedProcess *process, const NamedSites *sites, Moment moment,
                               double now, Arena *arena, GpuSplits *splits)
{
    const TraceHead *head = &process->copy.head;
    for (unsigned gpu = 0; gpu < TRACE_MOST_GPUS; gpu++) {
        if (!trace_gpu_is_used(&head->gpus[gpu]))
            continue;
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
        SPAN_APPEND(arena, *splits, split);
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
    *untraced = (Untraced){
        .pid = process->pid, .cupti_status = head->cupti_status, .driver_version = head->driver_version};
    switch (head->state) {
    case TRACE_RUNNING:
        untraced->cause = UNTRACED_CUPTI_SILENT;
        return process->was_listed && !has_seen_any_gpu(head);
    case TRACE_DRIVER_TOO_OLD:
        untraced->cause = UNTRACED_DRIVER_TOO_OLD;
        return true;
    case TRACE_CUPTI_MISSING:
        untraced->cause = UNTRACED_CUPTI_MISSING;
        return true;
    case TRACE_CUPTI_IN_USE:
        untraced->cause = UNTRACED_CUPTI_IN_USE;
        return true;
    case TRACE_CUPTI_REFUSED:
        untraced->cause = UNTRACED_CUPTI_REFUSED;
        return true;
    case TRACE_OVERFLOWED:
        untraced->cause = UNTRACED_OVERFLOWED;
        return true;
    default:
        untraced->cause = UNTRACED_NOT_LOADED;
        return process->was_listed;
    }
}
