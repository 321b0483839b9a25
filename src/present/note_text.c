// The wording of every note.
#include "gpumemtop/present/note_text.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/text.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_PIDS_LISTED = 6, MOST_PIDS_WITH_NAMES = 2 };

typedef struct {
    const Snapshot *snapshot;
    const Note *note;
    Units units;
    Buffer *text;
} Writer;

static ShortText size(const Writer *writer, Figure figure)
{
    return figure_text(figure, writer->units);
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
    buffer_printf(text, "PID %d is dead", note->process->pid);
    if (note->may_be_outside)
        buffer_add(text, " or outside this container");
    if (note->amount.stale)
        buffer_printf(text, ", and its %s of GPU memory may or may not be free",
                      size(writer, note->amount).text);
    else
        buffer_printf(text, ", yet %s of GPU memory is still held for it", size(writer, note->amount).text);
    add_holders(writer);
    if (note->may_be_outside)
        buffer_add(text, " To see processes outside a container, start it with --pid=host.");
}

static void add_partly_shown(const Writer *writer)
{
    const char *separator = "GPU-MEM is the sum over all GPUs. On those shown, ";
    FOR_EACH (part, writer->note->parts) {
        buffer_printf(writer->text, "%s%d has %s", separator, part->process->pid,
                      size(writer, figure_of(part->shown_bytes)).text);
        separator = ", ";
    }
    buffer_add(writer->text, ".");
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
    buffer_printf(writer->text,
                  "PID %d: VIRT is %s of its %s address-space limit (ulimit -v); CUDA fails at the limit.",
                  note->process->pid, size(writer, note->amount).text, size(writer, note->limit).text);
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
    };
    const Note *note = writer->note;
    buffer_printf(writer->text, "GPU %d: %s is unattributed. %s", note->gpu->index,
                  size(writer, note->amount).text, CAUSES[note->gpu->cause]);
    if (note->pids.count == 0)
        return;
    buffer_add(writer->text, note->gpu->cause == CAUSE_HOLDERS ? " Candidates: " : " Suspects: ");
    add_pids(writer, note->pids);
    buffer_add(writer->text, ".");
}

static void add_rate(const Writer *writer)
{
    GrowthRate growth = writer->note->growth;
    buffer_printf(writer->text, " is growing, %s", size_rate_text(growth.bytes_per_second).text);
    if (!isnan(growth.window_seconds))
        buffer_printf(writer->text, " over %s", whole_seconds(growth.window_seconds).text);
}

static void add_growing_gpu(const Writer *writer)
{
    buffer_printf(writer->text, "GPU %d", writer->note->gpu->index);
    add_rate(writer);
    buffer_printf(writer->text, ": full in %s at this rate.", whole_seconds(writer->note->seconds).text);
}

static void add_growing_process(const Writer *writer, const char *figure_name)
{
    const Process *process = writer->note->process;
    buffer_printf(writer->text, "The %s of ", figure_name);
    add_pid_and_name(writer, process->pid, process);
    add_rate(writer);
    buffer_add(writer->text, ".");
}

static void add_gpu_message(const Writer *writer)
{
    const char *separator = "GPU ";
    FOR_EACH (gpu, writer->note->gpus) {
        buffer_printf(writer->text, "%s%d", separator, (*gpu)->index);
        separator = ", ";
    }
    buffer_printf(writer->text, ": %s.", writer->note->message);
}

static void add_uninspected(const Writer *writer)
{
    int64_t count = writer->note->count;
    buffer_printf(writer->text,
                  "%" PRId64 " %s could not be inspected; that needs root, with CAP_SYS_PTRACE.", count,
                  count == 1 ? "process" : "processes");
}

void note_text(const Snapshot *snapshot, const Note *note, Units units, Buffer *text)
{
    const Writer writer = {snapshot, note, units, text};
    switch (note->kind) {
    case NOTE_DRIVER:
        add_driver(&writer);
        break;
    case NOTE_NO_SUCH_GPU:
        buffer_printf(text, "GPU filter %s.", note->message);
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
    case NOTE_GPU_MEMORY_GROWS:
        add_growing_process(&writer, "GPU memory");
        break;
    case NOTE_RSS_GROWS:
        add_growing_process(&writer, "RSS");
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

void notes_draw(Page *page, const Snapshot *snapshot, const Filter *filter)
{
    static const Style STYLES[] = {
        [NOTE_INFORMS] = STYLE_DIM, [NOTE_WARNS] = STYLE_WARN, [NOTE_ALARMS] = STYLE_BAD};
    enum { INDENT = 2 };
    NoteList list = notes_find(snapshot, filter);
    Buffer text = {0};
    FOR_EACH (note, list.notes) {
        buffer_truncate(&text, 0);
        note_text(snapshot, note, page->units, &text);
        page_line(page);
        // The driver's message takes the place of the bars, and has no mark.
        if (note->kind != NOTE_DRIVER)
            page_put(page, STYLES[note->level], note->level == NOTE_INFORMS ? "- " : "! ");
        page_wrap(page, STYLES[note->level], INDENT, buffer_text(&text));
    }
    buffer_free(&text);
    note_list_free(&list);
}
