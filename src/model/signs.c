// Turns the notes that tell of an incident into signs.
#include "gpumemtop/model/signs.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/model/limit.h"
#include "gpumemtop/model/notes.h"

#include <math.h>

typedef struct {
    Arena *arena;
    Signs signs;
} Finder;

// The pointer is valid until the next sign is added.
static Sign *add_sign(Finder *finder, EventKind kind, int32_t gpu)
{
    Sign *sign = SPAN_PUSH(finder->arena, finder->signs);
    *sign = (Sign){.kind = kind, .gpu = gpu, .gpus = gpu_bit(gpu)};
    return sign;
}

static void set_processes(Finder *finder, Sign *sign, ProcessRefs processes)
{
    sign->owner = owner_of(finder->arena, processes.items[0]);
    sign->process_count = (int64_t)processes.count;
}

static void set_keepers(Finder *finder, Sign *sign, PidList pids)
{
    FOR_EACH (pid, pids)
        *SPAN_PUSH(finder->arena, sign->keepers) = *pid;
}

static void set_growth(Sign *sign, double bytes_per_second, double seconds_left)
{
    sign->bytes_per_hour = llround(fmin(bytes_per_second * 3600, 0x1p62));
    sign->seconds_left = (int64_t)seconds_left;
}

static void add_dead_processes(Finder *finder, const Note *note)
{
    ShareList first_shares = note->processes.items[0]->gpus;
    Sign *sign =
        add_sign(finder, EVENT_ORPHANED, first_shares.count > 0 ? first_shares.items[0].index : NO_ID);
    set_processes(finder, sign, note->processes);
    FOR_EACH (process, note->processes)
        FOR_EACH (share, (*process)->gpus)
            sign->gpus |= gpu_bit(share->index);
    sign->amount = figure_current(note->amount);
    set_keepers(finder, sign, note->pids);
    sign->is_certain = note->certain;
    sign->may_be_outside = note->may_be_outside;
}

// The driver no longer lists the dead process, but its forks still keep the memory.
static void add_kept_by_forks(Finder *finder, const Note *note)
{
    FOR_EACH (gpu, note->gpus) {
        Sign *sign = add_sign(finder, EVENT_ORPHANED, (*gpu)->index);
        sign->amount = figure_current((*gpu)->unattributed);
        set_keepers(finder, sign, note->pids);
    }
}

static void add_growing_job(Finder *finder, const Forecast *forecast)
{
    bool is_on_gpu = forecast->shortage == SHORT_OF_GPU;
    Sign *sign = add_sign(finder, EVENT_GROWING, is_on_gpu ? forecast->gpu->index : NO_ID);
    set_processes(finder, sign, forecast->processes);
    const Process *fastest = forecast->processes.items[0];
    sign->shortage = forecast->shortage;
    sign->amount = is_on_gpu ? fastest->gpu : fastest->rss;
    if (is_on_gpu)
        sign->gpus |= forecast->growing_gpus;
    set_growth(sign, is_on_gpu ? forecast->bytes_per_second_on_gpu : forecast->bytes_per_second,
               forecast->seconds);
}

static void add_growing_gpu(Finder *finder, const Gpu *gpu)
{
    Sign *sign = add_sign(finder, EVENT_GROWING, gpu->index);
    sign->shortage = SHORT_OF_GPU;
    sign->amount = gpu->used;
    set_growth(sign, gpu->growth.bytes_per_second, gpu->seconds_to_full);
}

static void add_signs_of_notes(Finder *finder, const Snapshot *snapshot)
{
    static const Filter EVERYTHING = {.all = true};
    NoteList list = notes_find(snapshot, &EVERYTHING);
    FOR_EACH (note, list.notes) {
        if (note->kind == NOTE_DEAD_PROCESS)
            add_dead_processes(finder, note);
        else if (note->kind == NOTE_UNATTRIBUTED && note->gpu->cause == CAUSE_HOLDERS)
            add_kept_by_forks(finder, note);
        else if (note->kind == NOTE_JOB_GROWING)
            add_growing_job(finder, note->forecast);
        else if (note->kind == NOTE_GPU_GROWING)
            add_growing_gpu(finder, note->gpu);
    }
    note_list_free(&list);
}

// The note of a full GPU gives way to one that says why it is full, so this asks the rule behind the note.
static void add_full_gpus(Finder *finder, const Brief *brief)
{
    FOR_EACH (level, brief->gpus) {
        Figure least_free = gpu_level_least_free(level);
        if (gpu_is_nearly_full(least_free, level->total))
            add_sign(finder, EVENT_GPU_FULL, level->index)->amount = least_free;
    }
}

static void add_gpus_that_are_down(Finder *finder, const Snapshot *snapshot)
{
    FOR_EACH (gpu, snapshot->gpus) {
        if (gpu_has_failed(gpu))
            add_sign(finder, EVENT_GPU_DOWN, gpu->index)->message =
                text_or(gpu->message, GPU_STATES.items[gpu->state]);
        else if (recovery_is_needed(gpu->recovery_action))
            add_sign(finder, EVENT_GPU_DOWN, gpu->index)->message =
                arena_printf(finder->arena, "the driver asks for the recovery action '%s'",
                             RECOVERY_ACTIONS.items[gpu->recovery_action]);
    }
}

Signs signs_find(Arena *arena, const Snapshot *snapshot, const Brief *brief)
{
    Finder finder = {.arena = arena};
    const Driver *driver = &snapshot->driver;
    // Without the driver, nothing is known of the GPUs, and all of them look as if they had failed.
    if (driver_has_failed(driver) || brief->lacks_driver) {
        add_sign(&finder, EVENT_DRIVER_DOWN, NO_ID)->message =
            text_or(driver->message, DRIVER_STATES.items[driver->state]);
    } else {
        add_gpus_that_are_down(&finder, snapshot);
        add_full_gpus(&finder, brief);
    }
    add_signs_of_notes(&finder, snapshot);
    return finder.signs;
}
