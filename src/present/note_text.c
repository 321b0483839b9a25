// The wording of every note.
#include "gpumemtop/present/note_text.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/present/obstacle_text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MOST_PIDS_LISTED = 6, MOST_PIDS_WITH_NAMES = 2 };

typedef struct {
    const Snapshot *snapshot;
    const Note *note;
    const View *view;
    Buffer *text;
} Writer;

static ShortText size(const Writer *writer, Figure figure)
{
    return figure_text(figure, writer->view->units);
}

static ShortText whole_seconds(double seconds)
{
    return clock_duration_text(round(seconds));
}

static void add_pid_and_name(const Writer *writer, int32_t pid, const Process *process)
{
    buffer_printf(writer->text, "%d", pid);
    if (process && process->name)
        buffer_printf(writer->text, " (%s)", process->name);
}

static void add_pids(const Writer *writer, PidList pids)
{
    for (size_t i = 0; i < pids.count && i < MOST_PIDS_LISTED; i++) {
        if (i > 0)
            buffer_add(writer->text, ", ");
        int32_t pid = pids.items[i];
        bool with_name = pids.count <= MOST_PIDS_WITH_NAMES;
        add_pid_and_name(writer, pid, with_name ? snapshot_process(writer->snapshot, pid) : NULL);
    }
    if (pids.count > MOST_PIDS_LISTED)
        buffer_printf(writer->text, " and %zu more", pids.count - MOST_PIDS_LISTED);
}

// As in "PIDs 829, 830".
static void add_pids_of_processes(const Writer *writer, ProcessRefs processes)
{
    buffer_add(writer->text, processes.count > 1 ? "PIDs " : "PID ");
    for (size_t i = 0; i < processes.count && i < MOST_PIDS_LISTED; i++)
        buffer_printf(writer->text, "%s%d", i > 0 ? ", " : "", processes.items[i]->pid);
    if (processes.count > MOST_PIDS_LISTED)
        buffer_printf(writer->text, " and %zu more", processes.count - MOST_PIDS_LISTED);
}

// As in "GPUs 0, 3".
static void add_gpus(const Writer *writer)
{
    const char *separator = writer->note->gpus.count > 1 ? "GPUs " : "GPU ";
    FOR_EACH (gpu, writer->note->gpus) {
        buffer_printf(writer->text, "%s%d", separator, (*gpu)->index);
        separator = ", ";
    }
}

// As in "ana's train.py".
static void add_user_and_script(const Writer *writer, const Process *process)
{
    Arena arena = {0};
    if (process->user)
        buffer_printf(writer->text, "%s's ", process->user);
    buffer_add(writer->text,
               text_or(process_script(&arena, process, writer->view->short_command), "process"));
    arena_free(&arena);
}

static void add_driver(const Writer *writer)
{
    const Note *note = writer->note;
    buffer_add(writer->text, note->message);
    if (!isnan(note->seconds))
        buffer_printf(writer->text, "; the GPU figures are %s old",
                      clock_duration_text(round(note->seconds * 10) / 10).text);
}

static void add_holders(const Writer *writer)
{
    const Note *note = writer->note;
    Buffer *text = writer->text;
    bool several = note->pids.count > 1;
    if (note->certain) {
        buffer_add(text, " by ");
        add_pids(writer, note->pids);
        buffer_add(text, several ? ". End them all to free it." : ". End that process to free it.");
    } else if (note->pids.count > 0) {
        buffer_add(text, several ? "; candidates: " : "; candidate: ");
        add_pids(writer, note->pids);
        buffer_add(text, ".");
    } else {
        buffer_add(text, "; no holder was found.");
    }
}

static void add_dead_process(const Writer *writer)
{
    const Note *note = writer->note;
    Buffer *text = writer->text;
    bool several = note->processes.count > 1;
    add_pids_of_processes(writer, note->processes);
    buffer_add(text, several ? " are dead" : " is dead");
    if (note->may_be_outside)
        buffer_add(text, " or outside this container");
    if (note->amount.stale)
        buffer_printf(text, ", and %s %s of GPU memory may or may not be free", several ? "their" : "its",
                      size(writer, note->amount).text);
    else
        buffer_printf(text, ", yet %s of GPU memory is still held for %s", size(writer, note->amount).text,
                      several ? "them" : "it");
    add_holders(writer);
    if (note->may_be_outside)
        buffer_add(text, " To see processes outside a container, start it with --pid=host.");
}

static void add_partly_shown(const Writer *writer)
{
    ProcessRefs processes = writer->note->processes;
    add_pids_of_processes(writer, processes);
    buffer_printf(writer->text, " also %s other GPUs. Only GPU-SHARE leaves those out.",
                  processes.count > 1 ? "use" : "uses");
}

static void add_unusable(const Writer *writer)
{
    const Note *note = writer->note;
    const char *verdict = "cannot take a new job";
    // After some faults a GPU still takes jobs, though it should get none.
    if (note->gpu->obstacle == OBSTACLE_NEEDS_RECOVERY)
        verdict = note->gpus.count > 1 ? "need attention" : "needs attention";
    add_gpus(writer);
    buffer_printf(writer->text, " %s: %s.", verdict, obstacle_explanation(note->gpu));
}

static void add_full_cgroup(const Writer *writer)
{
    const Note *note = writer->note;
    const Container *container = note->container;
    if (container)
        buffer_printf(writer->text, "%s %s", text_or(container->kind, "container"),
                      text_or(container_label(container), "?"));
    else
        buffer_add(writer->text, "The cgroup that gpumemtop runs in");
    buffer_printf(writer->text, " uses %s of its %s memory limit; at the limit the kernel kills a process.",
                  size(writer, note->amount).text, size(writer, note->limit).text);
}

static void add_virt_near_limit(const Writer *writer)
{
    const Note *note = writer->note;
    add_pids_of_processes(writer, note->processes);
    buffer_printf(writer->text,
                  ": VIRT is %s of its %s address-space limit (ulimit -v); CUDA fails at the limit.",
                  size(writer, note->amount).text, size(writer, note->limit).text);
}

static void add_unattributed(const Writer *writer)
{
    static const char *const CAUSES[] = {
        [CAUSE_HOLDERS] = "It is probably kept by forks of a dead process.",
        [CAUSE_MANAGED] = "It is probably managed memory, which the driver lists under no process.",
        [CAUSE_UNREPORTED] = "The driver gives no figures for this GPU's processes.",
        [CAUSE_OTHER_NAMESPACE] =
            ("It probably belongs to processes outside this container. To see them, start "
             "the container with --pid=host."),
        [CAUSE_UNKNOWN] =
            "It may be managed memory, or belong to a process that is starting, ending or hidden.",
        [CAUSE_FILE_CACHE] =
            ("It is the kernel's file cache, because this GPU's memory is a NUMA node. Root can free it with "
             "sysctl vm.drop_caches=1."),
    };
    const Note *note = writer->note;
    add_gpus(writer);
    Figure cache = figure_of(0);
    FOR_EACH (gpu, note->gpus)
        cache.bytes += (*gpu)->file_cache.bytes;
    if (cache.bytes > 0 && note->gpu->cause != CAUSE_FILE_CACHE)
        buffer_printf(writer->text, ": besides %s of file cache, %s is unattributed. ",
                      size(writer, cache).text, size(writer, figure_difference(note->amount, cache)).text);
    else
        buffer_printf(writer->text, ": %s is unattributed. ", size(writer, note->amount).text);
    buffer_add(writer->text, CAUSES[note->gpu->cause]);
    if (note->pids.count == 0)
        return;
    buffer_add(writer->text, note->gpu->cause == CAUSE_HOLDERS ? " Candidates: " : " Suspects: ");
    add_pids(writer, note->pids);
    buffer_add(writer->text, ".");
}

// "Growing by" needs no sign.
static ShortText rate_text(double bytes_per_second)
{
    ShortText rate = size_rate_text(bytes_per_second);
    memmove(rate.text, rate.text + strlen("+"), strlen(rate.text));
    return rate;
}

static void add_growing_gpu(const Writer *writer)
{
    const Gpu *gpu = writer->note->gpu;
    buffer_printf(writer->text, "GPU %d is growing by %s: it will be full in %s.", gpu->index,
                  rate_text(gpu->growth.bytes_per_second).text,
                  clock_rough_duration_text(gpu->seconds_to_full).text);
}

static void add_gpu_that_fills(const Writer *writer, const Forecast *forecast)
{
    buffer_printf(writer->text, "GPU %d", forecast->gpu->index);
    if (forecast->instance != NO_ID)
        buffer_printf(writer->text, " MIG %d", forecast->instance);
}

static void add_shortage(const Writer *writer, const Forecast *forecast)
{
    const Container *container = writer->note->container;
    Buffer *text = writer->text;
    switch (forecast->shortage) {
    case SHORT_OF_GPU:
        add_gpu_that_fills(writer, forecast);
        buffer_add(text, " will be full");
        break;
    case SHORT_OF_CONTAINER:
        buffer_printf(text, "%s %s will reach its memory limit", text_or(container->kind, "container"),
                      text_or(container_label(container), "?"));
        break;
    case SHORT_OF_OWN_CGROUP:
        buffer_add(text, "the cgroup will reach its memory limit");
        break;
    case SHORT_OF_HOST:
        buffer_add(text, "the host will run out of RAM");
        break;
    }
}

static void add_growing_job(const Writer *writer)
{
    const Forecast *forecast = writer->note->forecast;
    ProcessRefs processes = forecast->processes;
    bool is_on_gpu = forecast->shortage == SHORT_OF_GPU;
    Buffer *text = writer->text;
    if (!is_on_gpu)
        buffer_add(text, "The RSS of ");
    add_user_and_script(writer, processes.items[0]);
    if (processes.count == 1)
        buffer_printf(text, " (PID %d)", processes.items[0]->pid);
    else
        buffer_printf(text, " (%zu %s)", processes.count, is_on_gpu ? "ranks" : "processes");
    // The rate must be the one that the time comes from.
    if (is_on_gpu && forecast->bytes_per_second_on_gpu < forecast->bytes_per_second) {
        buffer_printf(text, " is growing by %s on ", rate_text(forecast->bytes_per_second_on_gpu).text);
        add_gpu_that_fills(writer, forecast);
        buffer_add(text, ", which will be full");
    } else {
        buffer_printf(text, " is growing by %s: ", rate_text(forecast->bytes_per_second).text);
        add_shortage(writer, forecast);
    }
    buffer_printf(text, " in %s.", clock_rough_duration_text(forecast->seconds).text);
}

static void add_full_gpus(const Writer *writer)
{
    const Note *note = writer->note;
    Buffer *text = writer->text;
    add_gpus(writer);
    if (note->gpus.count == 1)
        buffer_printf(text, " is nearly full: %s free", size(writer, note->gpu->free).text);
    else
        buffer_printf(text, " are nearly full. GPU %d has %s free", note->gpu->index,
                      size(writer, note->gpu->free).text);
    if (note->process) {
        buffer_add(text, "; ");
        add_user_and_script(writer, note->process);
        buffer_printf(text, " (PID %d) holds %s", note->process->pid, size(writer, note->amount).text);
        if (process_is_idle(note->process))
            buffer_add(text, ", idle");
    }
    buffer_add(text, ".");
}

static void add_gpu_message(const Writer *writer)
{
    add_gpus(writer);
    buffer_printf(writer->text, ": %s.", writer->note->message);
}

static void add_uninspected(const Writer *writer)
{
    int64_t count = writer->note->count;
    buffer_printf(writer->text,
                  "%" PRId64 " %s could not be inspected; that needs root, with CAP_SYS_PTRACE.", count,
                  count == 1 ? "process" : "processes");
}

void note_text(const Snapshot *snapshot, const Note *note, const View *view, Buffer *text)
{
    const Writer writer = {snapshot, note, view, text};
    switch (note->kind) {
    case NOTE_DRIVER:
        add_driver(&writer);
        break;
    case NOTE_NO_SUCH_GPU:
        buffer_printf(text, "GPU filter %s.", note->message);
        break;
    case NOTE_UNUSABLE:
        add_unusable(&writer);
        break;
    case NOTE_DEAD_PROCESS:
        add_dead_process(&writer);
        break;
    case NOTE_PARTLY_SHOWN:
        add_partly_shown(&writer);
        break;
    case NOTE_OWN_CGROUP_FULL:
    case NOTE_CONTAINER_FULL:
        add_full_cgroup(&writer);
        break;
    case NOTE_VIRT_NEAR_LIMIT:
        add_virt_near_limit(&writer);
        break;
    case NOTE_UNATTRIBUTED:
        add_unattributed(&writer);
        break;
    case NOTE_GPU_GROWING:
        add_growing_gpu(&writer);
        break;
    case NOTE_JOB_GROWING:
        add_growing_job(&writer);
        break;
    case NOTE_GPUS_FULL:
        add_full_gpus(&writer);
        break;
    case NOTE_GPU_MESSAGE:
        add_gpu_message(&writer);
        break;
    case NOTE_SLOW_MAPPINGS:
        buffer_printf(text, "A process's mappings are slow to read; its UVA is %s old.",
                      whole_seconds(note->seconds).text);
        break;
    case NOTE_FOREIGN_PIDS:
        buffer_add(
            text,
            "Foreign PIDs are from outside this container. To identify them, start it with --pid=host.");
        break;
    case NOTE_HIDDEN_PROCESSES:
        buffer_add(text, "/proc hides other users' processes (hidepid). Only root can see them.");
        break;
    case NOTE_UNINSPECTED:
        add_uninspected(&writer);
        break;
    }
}

Style note_style(const Note *note)
{
    static const Style STYLES[] = {
        [NOTE_INFORMS] = STYLE_DIM, [NOTE_WARNS] = STYLE_WARN, [NOTE_ALARMS] = STYLE_BAD};
    return STYLES[note->level];
}

const char *note_mark(const Note *note)
{
    // The driver's message takes the place of the bars, and has no mark.
    if (note->kind == NOTE_DRIVER)
        return "";
    return note->level == NOTE_INFORMS ? "- " : "! ";
}

void note_draw(Page *page, const Snapshot *snapshot, const Note *note, const View *view)
{
    enum { INDENT = 2 };
    Buffer text = {0};
    note_text(snapshot, note, view, &text);
    page_line(page);
    page_put(page, note_style(note), note_mark(note));
    page_wrap(page, note_style(note), INDENT, buffer_text(&text));
    buffer_free(&text);
}

void notes_draw(Page *page, const Snapshot *snapshot, const View *view, bool with_hints_about_root)
{
    NoteList list = notes_find(snapshot, &view->filter);
    FOR_EACH (note, list.notes)
        if (with_hints_about_root || !note_is_hint_about_root(note))
            note_draw(page, snapshot, note, view);
    note_list_free(&list);
}
