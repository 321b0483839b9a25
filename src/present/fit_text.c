// Puts the result of `fit` into words.
#include "gpumemtop/present/fit_text.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/model/activity.h"
#include "gpumemtop/model/usability.h"
#include "gpumemtop/present/obstacle_text.h"

enum { MOST_PROCESSES_NAMED = 3 };
// With less than this to spare, a CUDA context may not fit beside the job's own memory.
#define TIGHT_FIT_BYTES GIB

typedef struct {
    Arena *arena;
    const Fit *fit;
    Units units;
    bool short_command;
    Remarks messages;
} Writer;

void fit_text(const Fit *fit, Buffer *out)
{
    if (!fit->fits)
        return;
    for (size_t i = 0; i < fit->request.gpu_count; i++) {
        const Place *place = &fit->places.items[i];
        if (i > 0)
            buffer_add(out, ",");
        // CUDA has no index for a MIG instance.
        if (fit->request.by_index && place->instance == NO_ID)
            buffer_printf(out, "%d", place->gpu->index);
        else
            buffer_add(out, place->uuid);
    }
    buffer_add(out, "\n");
}

static void add_message(Writer *writer, const char *message)
{
    *SPAN_PUSH(writer->arena, writer->messages) = message;
}

static ShortText size(const Writer *writer, uint64_t bytes)
{
    return size_text(bytes, writer->units);
}

// As in "25.0GiB by PID 829 (gone, holder 854)".
static void add_use(const Writer *writer, const PlaceUse *use, Buffer *text)
{
    const Process *process = use->process;
    buffer_printf(text, "%s by PID %d", size(writer, use->bytes).text, process->pid);
    if (process->state == STATE_ALIVE) {
        const char *script = process_script(writer->arena, process, writer->short_command);
        buffer_printf(text, " (%s, %s%s)", text_or(process->user, "?"), text_or(script, "?"),
                      process_is_idle(process) ? ", idle" : "");
        return;
    }
    buffer_printf(text, " (%s", PROCESS_STATES.items[process->state]);
    FOR_EACH (holder, writer->fit->snapshot->processes)
        if (pid_list_has(holder->holds_for, process->pid))
            buffer_printf(text, ", %s %d", holder->holder_certain ? "holder" : "candidate", holder->pid);
    buffer_add(text, ")");
}

static void add_unattributed(const Writer *writer, const Gpu *gpu, Buffer *text)
{
    if (gpu->cause != CAUSE_NONE)
        buffer_printf(text, "%s%s unattributed", text->length > 0 ? ", " : "",
                      size(writer, gpu->unattributed.bytes).text);
    if (gpu->cause != CAUSE_NONE && gpu->file_cache.bytes > 0)
        buffer_printf(text, " (%s of it is the kernel's file cache)",
                      size(writer, gpu->file_cache.bytes).text);
    for (size_t i = 0; i < gpu->suspects.count; i++)
        buffer_printf(text, "%s%d", i > 0 ? ", " : ", perhaps held by PID ", gpu->suspects.items[i]);
}

static void say_who_uses(Writer *writer, const Place *place)
{
    Buffer text = {0};
    for (size_t i = 0; i < place->uses.count && i < MOST_PROCESSES_NAMED; i++) {
        if (i > 0)
            buffer_add(&text, ", ");
        add_use(writer, &place->uses.items[i], &text);
    }
    size_t unnamed = size_minus(place->uses.count, MOST_PROCESSES_NAMED);
    if (unnamed > 0)
        buffer_printf(&text, ", some by %zu more process%s", unnamed, unnamed == 1 ? "" : "es");
    if (place->instance == NO_ID)
        add_unattributed(writer, place->gpu, &text);
    if (text.length > 0)
        add_message(writer, arena_printf(writer->arena, "memory in use there: %s", text.bytes));
    buffer_free(&text);
}

// As in "GPU 0 MIG 3".
static const char *place_name(const Writer *writer, const Place *place)
{
    if (place->instance == NO_ID)
        return arena_printf(writer->arena, "GPU %d", place->gpu->index);
    return arena_printf(writer->arena, "GPU %d MIG %d", place->gpu->index, place->instance);
}

static const char *what_is_missing(const Writer *writer, const Place *place)
{
    ShortText free = size(writer, place->free_bytes);
    bool rounds_to_enough = text_equal(free.text, size(writer, writer->fit->request.bytes).text);
    return arena_printf(writer->arena, "has %s%s, which is %s too little",
                        rounds_to_enough ? "just under " : "", free.text,
                        size(writer, place->missing_bytes).text);
}

static const char *why_not_idle(const Writer *writer, const Place *place)
{
    if (place->activity == PLACE_BUSY && place->uses.count == 0 && place->gpu->utilization_percent > 0)
        return arena_printf(writer->arena,
                            "has room, but is in use: it is %.0f%% busy, though we see no process",
                            place->gpu->utilization_percent);
    if (place->activity == PLACE_BUSY)
        return "has room, but is in use";
    const char *cannot_tell = "has room, but we can't tell whether it is in use";
    if (place->activity != PLACE_QUIET)
        return cannot_tell;
    return arena_printf(writer->arena, "%s (that takes at least %.0f seconds of watching)", cannot_tell,
                        SHORTEST_IDLE_SECONDS);
}

static const char *verdict_on(const Writer *writer, const Place *place)
{
    if (place->is_suitable)
        return arena_printf(writer->arena, "has %s, which is enough", size(writer, place->free_bytes).text);
    return place->missing_bytes > 0 ? what_is_missing(writer, place) : why_not_idle(writer, place);
}

static const char *summary_of_failure(const Writer *writer)
{
    const Fit *fit = writer->fit;
    ShortText needed = size(writer, fit->request.bytes);
    const char *kind = "";
    if (fit->request.idle_only)
        kind = "idle ";
    else if (fit->left_out.count > 0)
        kind = "usable ";
    if (fit->suitable_count == 0)
        return arena_printf(writer->arena, "no %sGPU has %s free", kind, needed.text);
    return arena_printf(writer->arena, "only %zu of the %zu GPUs needed can take %s%s", fit->suitable_count,
                        fit->request.gpu_count, needed.text, fit->request.idle_only ? " and are idle" : "");
}

static void say_too_few_gpus(Writer *writer)
{
    const Fit *fit = writer->fit;
    const char *visible_devices = fit->request.visible_devices;
    add_message(writer, arena_printf(writer->arena, "too few GPUs: %zu needed, %zu usable%s%s",
                                     fit->request.gpu_count, fit->usable_count,
                                     visible_devices ? " with CUDA_VISIBLE_DEVICES=" : "",
                                     text_or(visible_devices, "")));
}

// If the job fits elsewhere, only a GPU that is broken is worth a word.
static void say_what_is_left_out(Writer *writer)
{
    const Fit *fit = writer->fit;
    FOR_EACH (left_out, fit->left_out) {
        const Gpu *gpu = *left_out;
        if (fit->fits && gpu->obstacle != OBSTACLE_NEEDS_RECOVERY)
            continue;
        const char *state =
            gpu->state == GPU_OK ? "" : arena_printf(writer->arena, " (%s)", GPU_STATES.items[gpu->state]);
        add_message(writer, arena_printf(writer->arena, "GPU %d is left out%s: %s", gpu->index, state,
                                         obstacle_explanation(gpu)));
        FOR_EACH (place, fit->places)
            if (place->gpu == gpu && gpu->obstacle == OBSTACLE_EXCLUSIVE)
                say_who_uses(writer, place);
    }
}

// Explains each of the best places, as many as the job needs.
static void say_why_it_does_not_fit(Writer *writer)
{
    const Fit *fit = writer->fit;
    if (fit->usable_count < fit->request.gpu_count) {
        say_too_few_gpus(writer);
        return;
    }
    bool needs_one = fit->request.gpu_count == 1;
    if (!needs_one)
        add_message(writer, arena_printf(writer->arena, "%s; these are the best %zu:",
                                         summary_of_failure(writer), fit->request.gpu_count));
    for (size_t i = 0; i < fit->request.gpu_count; i++) {
        const Place *place = &fit->places.items[i];
        const char *name = place_name(writer, place);
        if (needs_one && place->missing_bytes > 0)
            name = arena_printf(writer->arena, "the best, %s,", name);
        if (needs_one)
            name = arena_printf(writer->arena, "%s; %s", summary_of_failure(writer), name);
        add_message(writer, arena_printf(writer->arena, "%s %s", name, verdict_on(writer, place)));
        if (!place->is_suitable)
            say_who_uses(writer, place);
    }
}

static void warn_of_mig(Writer *writer)
{
    const Fit *fit = writer->fit;
    size_t instance_count = 0;
    for (size_t i = 0; i < fit->request.gpu_count; i++)
        if (fit->places.items[i].instance != NO_ID)
            instance_count++;
    if (instance_count == 0 || fit->request.gpu_count == 1)
        return;
    add_message(writer,
                arena_printf(writer->arena,
                             "%s are MIG instances; a CUDA process may be able to use only one of them",
                             instance_count == fit->request.gpu_count ? "these" : "some of these"));
}

// An exclusive GPU with an MPS server counts as usable, but it is not so for everyone.
static void warn_of_mps(Writer *writer)
{
    const Fit *fit = writer->fit;
    for (size_t i = 0; i < fit->request.gpu_count; i++) {
        const Gpu *gpu = fit->places.items[i].gpu;
        const Process *member = usability_find_mps(fit->snapshot, gpu);
        if (member && gpu_is_exclusive(gpu))
            add_message(writer, arena_printf(writer->arena,
                                             "GPU %d takes jobs only through MPS, which %s is using; another "
                                             "user's job may be refused or have to wait",
                                             gpu->index, text_or(member->user, "someone")));
    }
}

static void warn_of_unchecked_health(Writer *writer)
{
    if (writer->fit->places.items[0].gpu->usable == FACT_UNKNOWN)
        add_message(writer,
                    "its gpumemtop is too old to tell whether a GPU needs a reset or is set to refuse jobs");
}

static void warn_if_tight(Writer *writer)
{
    const Fit *fit = writer->fit;
    uint64_t spare_bytes = fit->places.items[fit->request.gpu_count - 1].free_bytes - fit->request.bytes;
    if (spare_bytes < TIGHT_FIT_BYTES)
        add_message(writer, arena_printf(writer->arena,
                                         "that leaves only %s, and the CUDA context takes several hundred "
                                         "MiB in each process; 'gpumemtop probe' measures it",
                                         size(writer, spare_bytes).text));
}

Remarks fit_messages(Arena *arena, const Fit *fit, const View *view)
{
    Writer writer = {.arena = arena, .fit = fit, .units = view->units, .short_command = view->short_command};
    if (fit->no_figures_reason) {
        add_message(&writer, fit->no_figures_reason);
        return writer.messages;
    }
    if (fit->indices_are_ambiguous)
        add_message(&writer, "the GPUs are of different models, so CUDA may not number them as nvidia-smi "
                             "does; set CUDA_DEVICE_ORDER=PCI_BUS_ID to make the numbers agree");
    say_what_is_left_out(&writer);
    if (fit->fits) {
        warn_of_mig(&writer);
        warn_of_mps(&writer);
        warn_of_unchecked_health(&writer);
        warn_if_tight(&writer);
    } else {
        say_why_it_does_not_fit(&writer);
    }
    return writer.messages;
}
