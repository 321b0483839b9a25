// The rules that decide which notes a sample gets.
#include "gpumemtop/model/notes.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/model/limit.h"

#include <math.h>

// Of the notes that can apply to any number of processes or containers.
enum { MOST_OF_A_KIND = 3 };
static const double SLOW_MAPPINGS_SECONDS = 1;

typedef struct {
    NoteList *list;
    const Snapshot *snapshot;
    const Filter *filter;
} Finder;

// The pointer is valid until the next note is added.
static Note *add_note(const Finder *finder, NoteKind kind, NoteLevel level)
{
    Note *note = SPAN_PUSH(&finder->list->arena, finder->list->notes);
    *note = (Note){.kind = kind, .level = level, .growth = {NAN, NAN}, .seconds = NAN};
    return note;
}

static size_t count_notes(const Finder *finder, NoteKind kind)
{
    size_t count = 0;
    FOR_EACH (note, finder->list->notes)
        if (note->kind == kind)
            count++;
    return count;
}

static bool is_shown(const Finder *finder, const Process *process)
{
    return filter_shows_process(finder->filter, finder->snapshot, process);
}

static bool is_growing(GrowthRate growth)
{
    return !isnan(growth.bytes_per_second);
}

static void find_driver_message(const Finder *finder)
{
    const Driver *driver = &finder->snapshot->driver;
    if (!driver->message)
        return;
    bool has_failed = driver->state == DRIVER_ERROR || driver->state == DRIVER_UNRESPONSIVE;
    Note *note = add_note(finder, NOTE_DRIVER, has_failed ? NOTE_ALARMS : NOTE_WARNS);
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

static void add_dead_process(const Finder *finder, const Process *dead)
{
    Note *note = add_note(finder, NOTE_DEAD_PROCESS, NOTE_ALARMS);
    note->process = dead;
    note->amount = dead->gpu;
    bool all_certain = true;
    FOR_EACH (process, finder->snapshot->processes) {
        if (!pid_list_has(process->holds_for, dead->pid))
            continue;
        pid_list_add(&finder->list->arena, &note->pids, process->pid);
        all_certain &= process->holder_certain;
    }
    bool has_holders = note->pids.count > 0;
    note->certain = has_holders && all_certain && !dead->gpu.stale;
    bool was_seen_alive = dead->start_ms != NO_ID;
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
        add_dead_process(finder, *process);
    ARRAY_FREE(dead);
}

// Under a filter for GPUs, a process's GPU memory is easily taken for what it holds of those GPUs alone.
static void find_partly_shown(const Finder *finder)
{
    if (!*finder->filter->gpus)
        return;
    Note *note = NULL;
    FOR_EACH (process, finder->snapshot->processes) {
        if (process->gpus.count < 2 || !is_shown(finder, process))
            continue;
        uint64_t shown_bytes = 0;
        FOR_EACH (share, process->gpus)
            if (filter_shows_share(finder->filter, finder->snapshot, share))
                shown_bytes += share->bytes.bytes;
        if (shown_bytes >= process->gpu.bytes)
            continue;
        if (!note)
            note = add_note(finder, NOTE_PARTLY_SHOWN, NOTE_WARNS);
        *SPAN_PUSH(&finder->list->arena, note->parts) = (ShownPart){process, shown_bytes};
    }
}

static bool container_deserves_note(const Finder *finder, const Container *container)
{
    if (!container || !nears_limit(container->used, container->limit))
        return false;
    FOR_EACH (note, finder->list->notes)
        if (note->container && text_equal(note->container->id, container->id))
            return false;
    return count_notes(finder, NOTE_CONTAINER_FULL) < MOST_OF_A_KIND;
}

static void find_limits(const Finder *finder)
{
    const Host *host = &finder->snapshot->host;
    if (nears_limit(host->limit_used, host->limit)) {
        Note *note = add_note(finder, NOTE_OWN_CGROUP_FULL, NOTE_ALARMS);
        note->amount = host->limit_used;
        note->limit = host->limit;
    }
    FOR_EACH (process, finder->snapshot->processes) {
        if (!container_deserves_note(finder, process->container) || !is_shown(finder, process))
            continue;
        Note *note = add_note(finder, NOTE_CONTAINER_FULL, NOTE_ALARMS);
        note->container = process->container;
        note->amount = process->container->used;
        note->limit = process->container->limit;
    }
    FOR_EACH (process, finder->snapshot->processes) {
        if (!nears_limit(process->virt, process->virt_limit) || !is_shown(finder, process))
            continue;
        if (count_notes(finder, NOTE_VIRT_NEAR_LIMIT) == MOST_OF_A_KIND)
            break;
        Note *note = add_note(finder, NOTE_VIRT_NEAR_LIMIT, NOTE_WARNS);
        note->process = process;
        note->amount = process->virt;
        note->limit = process->virt_limit;
    }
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

static void find_gpu_troubles(const Finder *finder, const Gpu *gpu)
{
    if (gpu->cause != CAUSE_NONE) {
        Note *note = add_note(finder, NOTE_UNATTRIBUTED, NOTE_WARNS);
        note->gpu = gpu;
        note->amount = gpu->unattributed;
        note->pids = suspects_to_name(finder, gpu);
    }
    if (is_growing(gpu->growth) && !isnan(gpu->seconds_to_full)) {
        Note *note = add_note(finder, NOTE_GPU_GROWING, NOTE_WARNS);
        note->gpu = gpu;
        note->growth = gpu->growth;
        note->seconds = gpu->seconds_to_full;
    }
}

static void find_growing_processes(const Finder *finder)
{
    size_t count = 0;
    FOR_EACH (process, finder->snapshot->processes) {
        bool on_gpu = is_growing(process->gpu_growth);
        bool grows = on_gpu || is_growing(process->rss_growth);
        if (!grows || !is_shown(finder, process))
            continue;
        Note *note = add_note(finder, on_gpu ? NOTE_GPU_MEMORY_GROWS : NOTE_RSS_GROWS, NOTE_WARNS);
        note->process = process;
        note->growth = on_gpu ? process->gpu_growth : process->rss_growth;
        if (++count == MOST_OF_A_KIND)
            break;
    }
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
    FOR_EACH (note, finder->list->notes)
        if (note->kind == NOTE_UNATTRIBUTED || (note->kind == NOTE_DEAD_PROCESS && !note->certain))
            return true;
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

NoteList notes_find(const Snapshot *snapshot, const Filter *filter)
{
    NoteList list = {0};
    const Finder finder = {&list, snapshot, filter};
    find_driver_message(&finder);
    find_missing_gpu(&finder);
    find_dead_processes(&finder);
    find_partly_shown(&finder);
    find_limits(&finder);
    FOR_EACH (gpu, snapshot->gpus)
        if (filter_shows_gpu(filter, gpu))
            find_gpu_troubles(&finder, gpu);
    find_growing_processes(&finder);
    // The message of a GPU that has failed is shown in place of its bar.
    FOR_EACH (gpu, snapshot->gpus)
        if (gpu->state == GPU_OK && gpu->message && filter_shows_gpu(filter, gpu))
            add_gpu_message(&finder, gpu);
    find_slow_mappings(&finder);
    find_blind_spots(&finder);
    return list;
}

void note_list_free(NoteList *list)
{
    arena_free(&list->arena);
    *list = (NoteList){0};
}
