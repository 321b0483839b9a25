// The rules that decide which notes a sample gets.
#include "gpumemtop/model/notes.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/model/limit.h"

#include <math.h>

static const double SLOW_MAPPINGS_SECONDS = 1;
static const double ALARMING_SECONDS = 600;
// A process that holds less than a twentieth of a full GPU is not worth naming.
enum { SMALLEST_NAMED_FRACTION = 20 };

typedef struct {
    NoteList *list;
    const Snapshot *snapshot;
    const Filter *filter;
} Finder;

// The pointer is valid until the next note is added.
static Note *add_note(const Finder *finder, NoteKind kind, NoteLevel level)
{
    Note *note = SPAN_PUSH(&finder->list->arena, finder->list->notes);
    *note = (Note){.kind = kind, .level = level, .seconds = NAN};
    return note;
}

// Of a process that died before we started, the job is unknown. Without a holder, nothing tells it from
// others.
static bool is_nameless(const Snapshot *snapshot, const Process *process)
{
    if (!process_is_dead(process) || process->start_ms != NO_ID)
        return false;
    FOR_EACH (holder, snapshot->processes)
        if (pid_list_has(holder->holds_for, process->pid))
            return false;
    return true;
}

static bool share_a_cause(const Snapshot *snapshot, const Process *a, const Process *b)
{
    return (a->job && text_equal(a->job, b->job)) || (is_nameless(snapshot, a) && is_nameless(snapshot, b));
}

// The processes of one job tend to have the same trouble, for the same cause, and then they share one note.
static Note *add_to_note_of_job(const Finder *finder, NoteKind kind, NoteLevel level, const Process *process)
{
    Note *note = NULL;
    FOR_EACH (earlier, finder->list->notes)
        if (earlier->kind == kind && share_a_cause(finder->snapshot, earlier->processes.items[0], process))
            note = earlier;
    if (!note)
        note = add_note(finder, kind, level);
    *SPAN_PUSH(&finder->list->arena, note->processes) = process;
    return note;
}

static bool is_shown(const Finder *finder, const Process *process)
{
    return filter_shows_process(finder->filter, finder->snapshot, process);
}

static void find_driver_message(const Finder *finder)
{
    const Driver *driver = &finder->snapshot->driver;
    if (!driver->message)
        return;
    Note *note = add_note(finder, NOTE_DRIVER, driver_has_failed(driver) ? NOTE_ALARMS : NOTE_WARNS);
    note->message = driver->message;
    FOR_EACH (gpu, finder->snapshot->gpus)
        if (gpu->stale)
            note->seconds = driver->age_seconds;
}

static void find_missing_gpu(const Finder *finder)
{
    char *complaint = gpu_list_complaint(finder->filter->gpus, finder->snapshot);
    if (complaint)
        add_note(finder, NOTE_NO_SUCH_GPU, NOTE_WARNS)->message =
            arena_string(&finder->list->arena, complaint);
    free(complaint);
}

static bool have_same_obstacle(const Gpu *a, const Gpu *b)
{
    return a->obstacle == b->obstacle && a->recovery_action == b->recovery_action;
}

static void find_unusable_gpus(const Finder *finder, Obstacle obstacle, NoteLevel level)
{
    FOR_EACH (gpu, finder->snapshot->gpus) {
        if (gpu->obstacle != obstacle || !filter_shows_gpu(finder->filter, gpu))
            continue;
        Note *note = NULL;
        FOR_EACH (earlier, finder->list->notes)
            if (earlier->kind == NOTE_UNUSABLE && have_same_obstacle(earlier->gpu, gpu))
                note = earlier;
        if (!note) {
            note = add_note(finder, NOTE_UNUSABLE, level);
            note->gpu = gpu;
        }
        *SPAN_PUSH(&finder->list->arena, note->gpus) = gpu;
    }
}

static bool holds_for_any(const Process *holder, ProcessRefs dead)
{
    FOR_EACH (process, dead)
        if (pid_list_has(holder->holds_for, (*process)->pid))
            return true;
    return false;
}

static void find_holders(const Finder *finder, Note *note)
{
    bool all_certain = true;
    FOR_EACH (process, finder->snapshot->processes) {
        if (!holds_for_any(process, note->processes))
            continue;
        pid_list_add(&finder->list->arena, &note->pids, process->pid);
        all_certain &= process->holder_certain;
    }
    note->amount = figure_of(0);
    FOR_EACH (dead, note->processes)
        note->amount = figure_sum(note->amount, (*dead)->gpu);

    const Process *first = note->processes.items[0];
    bool has_holders = note->pids.count > 0;
    note->certain = has_holders && all_certain && !first->gpu.stale;
    bool was_seen_alive = first->start_ms != NO_ID;
    bool surely_on_host = finder->snapshot->in_pid_namespace == FACT_FALSE;
    note->may_be_outside = !has_holders && !was_seen_alive && !surely_on_host;
}

static int most_held_first(const void *a, const void *b)
{
    const Process *first = *(const Process *const *)a;
    const Process *second = *(const Process *const *)b;
    if (first->gpu.bytes != second->gpu.bytes)
        return COMPARE(second->gpu.bytes, first->gpu.bytes);
    return COMPARE(first->pid, second->pid);
}

// These notes explain a GPU's bar, so they follow the filter for GPUs, whoever's the process was.
static void find_dead_processes(const Finder *finder)
{
    ARRAY(const Process *) dead = {0};
    FOR_EACH (process, finder->snapshot->processes) {
        if (!process_is_listed(process) || !process_is_dead(process))
            continue;
        if (filter_shows_gpu_of(finder->filter, finder->snapshot, process))
            *ARRAY_PUSH(dead) = process;
    }
    ARRAY_SORT(dead, most_held_first);
    FOR_EACH (process, dead)
        add_to_note_of_job(finder, NOTE_DEAD_PROCESS, NOTE_ALARMS, *process);
    FOR_EACH (note, finder->list->notes)
        if (note->kind == NOTE_DEAD_PROCESS)
            find_holders(finder, note);
    ARRAY_FREE(dead);
}

// Under a filter for GPUs, all of a row's figures are easily taken to be about those GPUs alone.
static void find_partly_shown(const Finder *finder)
{
    if (!filter_chooses_gpus(finder->filter, finder->snapshot))
        return;
    Note *note = NULL;
    FOR_EACH (process, finder->snapshot->processes) {
        if (process->gpus.count < 2 || !is_shown(finder, process))
            continue;
        if (filter_gpu_share(finder->filter, finder->snapshot, process).bytes >= process->gpu.bytes)
            continue;
        if (!note)
            note = add_note(finder, NOTE_PARTLY_SHOWN, NOTE_INFORMS);
        *SPAN_PUSH(&finder->list->arena, note->processes) = process;
    }
}

static bool shows_any(const Finder *finder, ProcessRefs processes)
{
    FOR_EACH (process, processes)
        if (is_shown(finder, *process))
            return true;
    return false;
}

static void find_growing_jobs(const Finder *finder)
{
    Forecasts forecasts = forecasts_find(&finder->list->arena, finder->snapshot);
    FOR_EACH (forecast, forecasts) {
        if (!shows_any(finder, forecast->processes))
            continue;
        NoteLevel level = forecast->seconds <= ALARMING_SECONDS ? NOTE_ALARMS : NOTE_WARNS;
        Note *note = add_note(finder, NOTE_JOB_GROWING, level);
        note->forecast = forecast;
        if (forecast->shortage == SHORT_OF_CONTAINER)
            note->container = forecast->processes.items[0]->container;
    }
}

static bool growth_is_noted(const Finder *finder, const Gpu *gpu)
{
    FOR_EACH (note, finder->list->notes) {
        if (note->kind == NOTE_GPU_GROWING && note->gpu == gpu)
            return true;
        if (note->forecast && (note->forecast->growing_gpus >> gpu->index & 1))
            return true;
    }
    return false;
}

static void find_growing_gpus(const Finder *finder)
{
    FOR_EACH (gpu, finder->snapshot->gpus) {
        bool fills_soon =
            gpu->growth.bytes_per_second > 0 && gpu->seconds_to_full <= FORECAST_HORIZON_SECONDS;
        if (fills_soon && filter_shows_gpu(finder->filter, gpu) && !growth_is_noted(finder, gpu))
            add_note(finder, NOTE_GPU_GROWING, NOTE_WARNS)->gpu = gpu;
    }
}

static bool container_is_noted(const Finder *finder, const Container *container)
{
    FOR_EACH (note, finder->list->notes)
        if (note->container && text_equal(note->container->id, container->id))
            return true;
    return false;
}

static bool own_cgroup_is_noted(const Finder *finder)
{
    FOR_EACH (note, finder->list->notes)
        if (note->forecast && note->forecast->shortage == SHORT_OF_OWN_CGROUP)
            return true;
    return false;
}

static void find_full_cgroups(const Finder *finder)
{
    const Host *host = &finder->snapshot->host;
    if (nears_limit(host->limit_used, host->limit) && !own_cgroup_is_noted(finder)) {
        Note *note = add_note(finder, NOTE_OWN_CGROUP_FULL, NOTE_ALARMS);
        note->amount = host->limit_used;
        note->limit = host->limit;
    }
    FOR_EACH (process, finder->snapshot->processes) {
        const Container *container = process->container;
        if (!container || !nears_limit(container->used, container->limit))
            continue;
        if (container_is_noted(finder, container) || !is_shown(finder, process))
            continue;
        Note *note = add_note(finder, NOTE_CONTAINER_FULL, NOTE_ALARMS);
        note->container = container;
        note->amount = container->used;
        note->limit = container->limit;
    }
}

static void find_virt_near_limit(const Finder *finder)
{
    FOR_EACH (process, finder->snapshot->processes) {
        if (!nears_limit(process->virt, process->virt_limit) || !is_shown(finder, process))
            continue;
        Note *note = add_to_note_of_job(finder, NOTE_VIRT_NEAR_LIMIT, NOTE_WARNS, process);
        note->amount = note->processes.items[0]->virt;
        note->limit = note->processes.items[0]->virt_limit;
    }
}

// Whether another note already says what has filled the GPU.
static bool fullness_is_explained(const Finder *finder, const Gpu *gpu)
{
    uint64_t noted_bytes = gpu->orphaned.bytes + (gpu->cause == CAUSE_NONE ? 0 : gpu->unattributed.bytes);
    return noted_bytes > gpu->used.bytes / 2 || growth_is_noted(finder, gpu);
}

// Memory that is idle is the easiest to get back, so its holder is named before any other.
static void find_whom_to_ask(const Finder *finder, Note *note)
{
    FOR_EACH (process, finder->snapshot->processes) {
        uint64_t bytes = process_bytes_on(process, note->gpu->index, NO_ID);
        if (bytes < note->gpu->total.bytes / SMALLEST_NAMED_FRACTION)
            continue;
        bool is_better = bytes > note->amount.bytes;
        if (note->process && process_is_idle(process) != process_is_idle(note->process))
            is_better = process_is_idle(process);
        if (is_better) {
            note->process = process;
            note->amount = figure_of(bytes);
        }
    }
}

static void find_full_gpus(const Finder *finder)
{
    Note *note = NULL;
    FOR_EACH (gpu, finder->snapshot->gpus) {
        if (!gpu_is_nearly_full(figure_current(gpu->free), gpu->total))
            continue;
        if (!filter_shows_gpu(finder->filter, gpu) || fullness_is_explained(finder, gpu))
            continue;
        if (!note)
            note = add_note(finder, NOTE_GPUS_FULL, NOTE_WARNS);
        *SPAN_PUSH(&finder->list->arena, note->gpus) = gpu;
        if (!note->gpu || gpu->free.bytes < note->gpu->free.bytes)
            note->gpu = gpu;
    }
    if (note)
        find_whom_to_ask(finder, note);
}

// A GPU's suspects are those of every possible cause. A note that blames holders must not name a healthy job.
static PidList suspects_to_name(const Finder *finder, const Gpu *gpu)
{
    if (gpu->cause != CAUSE_HOLDERS)
        return gpu->suspects;
    PidList holders = {0};
    FOR_EACH (pid, gpu->suspects) {
        // A log that was recorded with a filter may lack the row.
        const Process *suspect = snapshot_process(finder->snapshot, *pid);
        if (!suspect || suspect->kind == KIND_HOLDER)
            pid_list_add(&finder->list->arena, &holders, *pid);
    }
    return holders;
}

// A cause without suspects, such as the processes of other containers, tends to apply to every GPU.
static void add_unattributed(const Finder *finder, const Gpu *gpu)
{
    PidList suspects = suspects_to_name(finder, gpu);
    Note *note = NULL;
    FOR_EACH (earlier, finder->list->notes) {
        bool has_same_cause = earlier->kind == NOTE_UNATTRIBUTED && earlier->gpu->cause == gpu->cause;
        if (has_same_cause && earlier->pids.count == 0 && suspects.count == 0)
            note = earlier;
    }
    if (!note) {
        note = add_note(finder, NOTE_UNATTRIBUTED, NOTE_WARNS);
        note->gpu = gpu;
        note->amount = figure_of(0);
        note->pids = suspects;
    }
    note->amount = figure_sum(note->amount, gpu->unattributed);
    *SPAN_PUSH(&finder->list->arena, note->gpus) = gpu;
}

// The GPUs of one machine tend to have the same message, and then they share one note.
static void add_gpu_message(const Finder *finder, const Gpu *gpu)
{
    Note *note = NULL;
    FOR_EACH (earlier, finder->list->notes)
        if (earlier->kind == NOTE_GPU_MESSAGE && text_equal(earlier->message, gpu->message))
            note = earlier;
    if (!note)
        note = add_note(finder, NOTE_GPU_MESSAGE, NOTE_INFORMS);
    note->message = gpu->message;
    *SPAN_PUSH(&finder->list->arena, note->gpus) = gpu;
}

// Whether a note so far is about memory whose holder we don't know for certain.
static bool has_unexplained_memory(const Finder *finder)
{
    FOR_EACH (note, finder->list->notes) {
        if (note->kind == NOTE_UNATTRIBUTED && note->gpu->cause != CAUSE_FILE_CACHE)
            return true;
        if (note->kind == NOTE_DEAD_PROCESS && !note->certain)
            return true;
    }
    return false;
}

static bool has_process_in_state(const Snapshot *snapshot, ProcessState state)
{
    FOR_EACH (process, snapshot->processes)
        if (process->state == state)
            return true;
    return false;
}

static bool shows_live_process_without_uva(const Finder *finder)
{
    FOR_EACH (process, finder->snapshot->processes)
        if (process->state == STATE_ALIVE && !process->uva.known && is_shown(finder, process))
            return true;
    return false;
}

static void find_slow_mappings(const Finder *finder)
{
    double oldest_seconds = 0;
    FOR_EACH (process, finder->snapshot->processes)
        oldest_seconds = fmax(oldest_seconds, process->uva_age_seconds);
    if (oldest_seconds >= SLOW_MAPPINGS_SECONDS)
        add_note(finder, NOTE_SLOW_MAPPINGS, NOTE_INFORMS)->seconds = oldest_seconds;
}

// What we may not see is worth a note only if the answer to something on the screen may lie there.
static void find_blind_spots(const Finder *finder)
{
    const Snapshot *snapshot = finder->snapshot;
    bool is_unexplained = has_unexplained_memory(finder);
    if (has_process_in_state(snapshot, STATE_FOREIGN))
        add_note(finder, NOTE_FOREIGN_PIDS, NOTE_INFORMS);
    if (has_process_in_state(snapshot, STATE_HIDDEN) || (snapshot->proc_restricted && is_unexplained)) {
        add_note(finder, NOTE_HIDDEN_PROCESSES, NOTE_INFORMS);
        return;
    }
    if (snapshot->uninspected_processes > 0 && (is_unexplained || shows_live_process_without_uva(finder)))
        add_note(finder, NOTE_UNINSPECTED, NOTE_INFORMS)->count = snapshot->uninspected_processes;
}

static NoteList find_all(const Snapshot *snapshot, const Filter *filter, bool has_bars)
{
    NoteList list = {0};
    const Finder finder = {&list, snapshot, filter};
    find_driver_message(&finder);
    find_missing_gpu(&finder);
    if (!has_bars)
        find_unusable_gpus(&finder, OBSTACLE_FAILED, NOTE_ALARMS);
    find_unusable_gpus(&finder, OBSTACLE_NEEDS_RECOVERY, NOTE_ALARMS);
    find_dead_processes(&finder);
    find_growing_jobs(&finder);
    find_growing_gpus(&finder);
    find_full_cgroups(&finder);
    find_virt_near_limit(&finder);
    find_full_gpus(&finder);
    FOR_EACH (gpu, snapshot->gpus)
        if (gpu->cause != CAUSE_NONE && filter_shows_gpu(filter, gpu))
            add_unattributed(&finder, gpu);
    // These three are someone's choice, not a fault.
    find_unusable_gpus(&finder, OBSTACLE_PROHIBITED, NOTE_INFORMS);
    find_unusable_gpus(&finder, OBSTACLE_NO_INSTANCES, NOTE_INFORMS);
    find_unusable_gpus(&finder, OBSTACLE_EXCLUSIVE, NOTE_INFORMS);
    find_partly_shown(&finder);
    // The message of a GPU that has failed is shown in place of its bar.
    FOR_EACH (gpu, snapshot->gpus)
        if (gpu->state == GPU_OK && gpu->message && filter_shows_gpu(filter, gpu))
            add_gpu_message(&finder, gpu);
    find_slow_mappings(&finder);
    find_blind_spots(&finder);
    return list;
}

NoteList notes_find(const Snapshot *snapshot, const Filter *filter)
{
    return find_all(snapshot, filter, true);
}

NoteList notes_find_without_bars(const Snapshot *snapshot, const Filter *filter)
{
    return find_all(snapshot, filter, false);
}

void note_list_free(NoteList *list)
{
    arena_free(&list->arena);
    *list = (NoteList){0};
}
