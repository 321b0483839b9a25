#include "gpumemtop/present/notes.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/model/explanation.h"

#include <math.h>

enum { MOST_NAMED = 6, MOST_OF_A_KIND = 3 };

typedef struct {
    Page *page;
    const Snapshot *snapshot;
    const Filter *filter;
    Buffer text;
} Notes;

static void say(Notes *notes, Style style)
{
    page_line(notes->page);
    page_put(notes->page, style, style == STYLE_DIM ? "- " : "! ");
    page_wrap(notes->page, style, 2, buffer_text(&notes->text));
    buffer_truncate(&notes->text, 0);
}

static ShortText size(const Notes *notes, Figure figure)
{
    return page_size(notes->page, figure);
}

static void add_name(Notes *notes, int32_t pid)
{
    const Process *process = snapshot_process(notes->snapshot, pid);
    buffer_printf(&notes->text, "%d", pid);
    if (process && process->name)
        buffer_printf(&notes->text, " (%s)", process->name);
}

static void add_names(Notes *notes, const int32_t *pids, size_t count)
{
    for (size_t i = 0; i < count && i < MOST_NAMED; i++) {
        buffer_add(&notes->text, i ? ", " : "");
        if (count <= 2)
            add_name(notes, pids[i]);
        else
            buffer_printf(&notes->text, "%d", pids[i]);
    }
    if (count > MOST_NAMED)
        buffer_printf(&notes->text, " and %zu more", count - MOST_NAMED);
}

static void note_driver(Notes *notes)
{
    const Driver *driver = &notes->snapshot->driver;
    if (!driver->message)
        return;
    buffer_add(&notes->text, driver->message);
    if (snapshot_is_stale(notes->snapshot) && notes->snapshot->gpus.count)
        buffer_printf(&notes->text, "; the GPU figures are %s old",
                      clock_duration_text(round(driver->age_seconds * 10) / 10).text);
    bool alarming = driver->state == DRIVER_ERROR || driver->state == DRIVER_UNRESPONSIVE;
    page_line(notes->page);
    page_wrap(notes->page, alarming ? STYLE_BAD : STYLE_WARN, 2, buffer_text(&notes->text));
    buffer_truncate(&notes->text, 0);
}

static bool is_on_shown_gpu(const Notes *notes, const Process *process)
{
    FOR_EACH (gpu, notes->snapshot->gpus)
        if (process_is_on(process, gpu->index) && filter_shows_gpu(notes->filter, gpu))
            return true;
    return false;
}

static void note_dead(Notes *notes, const Process *dead)
{
    ARRAY(int32_t) holders = {0};
    bool stale = snapshot_is_stale(notes->snapshot);
    bool certain = !stale;
    FOR_EACH (process, notes->snapshot->processes) {
        if (pid_list_has(process->holds_for, dead->pid)) {
            *ARRAY_PUSH(holders) = process->pid;
            certain &= process->holder_certain;
        }
    }
    bool maybe_outside = holders.count == 0 && notes->snapshot->in_pid_namespace && dead->start_ms == NO_ID;
    buffer_printf(&notes->text, "PID %d is dead%s", dead->pid,
                  maybe_outside ? " or outside this container" : "");
    if (stale)
        buffer_printf(&notes->text, ", and its %s of GPU memory may or may not be free",
                      size(notes, dead->gpu).text);
    else
        buffer_printf(&notes->text, ", yet %s of GPU memory is still held for it",
                      size(notes, dead->gpu).text);
    bool several = holders.count > 1;
    if (holders.count == 0) {
        buffer_add(&notes->text, "; no holder was found.");
        buffer_add(&notes->text, maybe_outside ? " A container started with --pid=host sees more." : "");
    } else {
        buffer_add(&notes->text, certain ? " by " : (several ? "; candidates: " : "; candidate: "));
        add_names(notes, holders.items, holders.count);
        buffer_add(&notes->text,
                   !certain ? "." : (several ? ". Ending them all frees it." : ". Ending that frees it."));
    }
    ARRAY_FREE(holders);
    say(notes, STYLE_BAD);
}

static void note_unattributed(Notes *notes, const Gpu *gpu)
{
    static const char *const CAUSES[] = {
        [CAUSE_HOLDERS] = "likely kept by forks of a dead process",
        [CAUSE_MANAGED] = "likely managed memory, which the driver counts for no process",
        [CAUSE_UNREPORTED] = "the driver gives no figures for its processes",
        [CAUSE_OTHER_NAMESPACE] = "likely of another container or the host; a --pid=host container sees them",
        [CAUSE_UNKNOWN] = "likely managed memory, or a process that is starting, ending or out of our sight",
    };
    buffer_printf(&notes->text, "GPU %d: %s is unattributed: %s", gpu->index,
                  size(notes, gpu->unattributed).text, CAUSES[gpu->cause]);
    if (gpu->suspects.count)
        buffer_add(&notes->text, gpu->cause == CAUSE_HOLDERS ? ". Candidates: " : ". Suspects: ");
    add_names(notes, gpu->suspects.items, gpu->suspects.count);
    buffer_add(&notes->text, ".");
    say(notes, STYLE_WARN);
}

static void add_rate(Notes *notes, GrowthRate growth)
{
    buffer_printf(&notes->text, "growing, %s", size_rate_text(growth.bytes_per_second).text);
    if (!isnan(growth.window_seconds))
        buffer_printf(&notes->text, " over %s", clock_duration_text(round(growth.window_seconds)).text);
}

static void note_gpu(Notes *notes, const Gpu *gpu)
{
    if (gpu->cause != CAUSE_NONE)
        note_unattributed(notes, gpu);
    if (!isnan(gpu->seconds_to_full) && !isnan(gpu->growth.bytes_per_second)) {
        buffer_printf(&notes->text, "GPU %d is ", gpu->index);
        add_rate(notes, gpu->growth);
        buffer_printf(&notes->text, ": full in %s at this rate.",
                      clock_duration_text(round(gpu->seconds_to_full)).text);
        say(notes, STYLE_WARN);
    }
}

// GPUs of one machine tend to have the same thing to say.
static void note_remarks(Notes *notes)
{
    const char *said = NULL;
    FOR_EACH (gpu, notes->snapshot->gpus) {
        if (gpu->state != GPU_OK || !gpu->message || text_equal(said, gpu->message) ||
            !filter_shows_gpu(notes->filter, gpu))
            continue;
        said = gpu->message;
        buffer_printf(&notes->text, "GPU %d", gpu->index);
        for (const Gpu *next = gpu + 1; next < notes->snapshot->gpus.items + notes->snapshot->gpus.count;
             next++)
            if (text_equal(next->message, said) && filter_shows_gpu(notes->filter, next))
                buffer_printf(&notes->text, ", %d", next->index);
        buffer_printf(&notes->text, ": %s.", said);
        say(notes, STYLE_DIM);
    }
}

static void note_cgroup(Notes *notes, const char *kind, const char *name, Figure used, Figure limit)
{
    buffer_printf(&notes->text,
                  "%s %s uses %s of its %s memory limit; at the limit the kernel kills a process.", kind,
                  name, size(notes, used).text, size(notes, limit).text);
    say(notes, STYLE_BAD);
}

static void note_limits(Notes *notes)
{
    const Host *host = &notes->snapshot->host;
    if (nears_limit(host->limit_used, host->limit))
        note_cgroup(notes, "Our own", "cgroup", host->limit_used, host->limit);
    const char *containers[MOST_OF_A_KIND] = {0};
    size_t container_count = 0;
    size_t process_count = 0;
    FOR_EACH (process, notes->snapshot->processes) {
        const Container *container = process->container;
        bool tight =
            container && nears_limit(container->used, container->limit) && container_count < MOST_OF_A_KIND;
        for (size_t i = 0; tight && i < container_count; i++)
            tight = !text_equal(containers[i], container->id);
        bool cramped = nears_limit(process->virt, process->virt_limit) && process_count < MOST_OF_A_KIND;
        if (!(tight || cramped) || !filter_shows_process(notes->filter, notes->snapshot, process))
            continue;
        if (tight) {
            containers[container_count++] = container->id;
            note_cgroup(notes, text_or(container->kind, "container"),
                        text_or(container_label(container), "?"), container->used, container->limit);
        }
        if (cramped) {
            process_count++;
            buffer_printf(
                &notes->text,
                "PID %d: VIRT is %s of its %s address-space limit (ulimit -v); CUDA fails at the limit.",
                process->pid, size(notes, process->virt).text, size(notes, process->virt_limit).text);
            say(notes, STYLE_WARN);
        }
    }
}

static void note_growing(Notes *notes)
{
    size_t count = 0;
    FOR_EACH (process, notes->snapshot->processes) {
        bool on_gpu = !isnan(process->gpu_growth.bytes_per_second);
        if ((!on_gpu && isnan(process->rss_growth.bytes_per_second)) || count == MOST_OF_A_KIND ||
            !filter_shows_process(notes->filter, notes->snapshot, process))
            continue;
        count++;
        buffer_printf(&notes->text, "The %s of ", on_gpu ? "GPU memory" : "RSS");
        add_name(notes, process->pid);
        buffer_add(&notes->text, " is ");
        add_rate(notes, on_gpu ? process->gpu_growth : process->rss_growth);
        buffer_add(&notes->text, ".");
        say(notes, STYLE_WARN);
    }
}

static void note_blind_spots(Notes *notes, bool something_unexplained)
{
    const Snapshot *snapshot = notes->snapshot;
    bool foreign = false;
    bool unread = false;
    bool hidden = false;
    double late_seconds = 0;
    FOR_EACH (process, snapshot->processes) {
        foreign |= process->state == STATE_FOREIGN;
        hidden |= process->state == STATE_HIDDEN;
        unread = unread || (process->state == STATE_ALIVE && !process->uva.known &&
                            filter_shows_process(notes->filter, snapshot, process));
        late_seconds = fmax(late_seconds, process->uva_age_seconds);
    }
    if (late_seconds >= 1) {
        buffer_printf(&notes->text, "A process's mappings are slow to read; its UVA is %s old.",
                      clock_duration_text(round(late_seconds)).text);
        say(notes, STYLE_DIM);
    }
    if (foreign) {
        buffer_add(&notes->text,
                   "Foreign PIDs are another namespace's; start the container with --pid=host.");
        say(notes, STYLE_DIM);
    }
    if (hidden || (snapshot->proc_restricted && something_unexplained)) {
        buffer_add(&notes->text, "/proc hides other users' processes (hidepid); root sees them.");
        say(notes, STYLE_DIM);
    } else if (snapshot->uninspected_processes > 0 && (unread || something_unexplained)) {
        buffer_printf(
            &notes->text, "%lld process%s could not be inspected (?); root can, with CAP_SYS_PTRACE.",
            (long long)snapshot->uninspected_processes, snapshot->uninspected_processes == 1 ? "" : "es");
        say(notes, STYLE_DIM);
    }
}

static int most_held_first(const void *a, const void *b)
{
    const Process *first = *(const Process *const *)a;
    const Process *second = *(const Process *const *)b;
    return first->gpu.bytes != second->gpu.bytes ? COMPARE(second->gpu.bytes, first->gpu.bytes)
                                                 : COMPARE(first->pid, second->pid);
}

// Returns whether there are any.
static bool note_all_dead(Notes *notes)
{
    ARRAY(const Process *) dead = {0};
    FOR_EACH (process, notes->snapshot->processes)
        if (process_is_listed(process) && process_is_dead(process) && is_on_shown_gpu(notes, process))
            *ARRAY_PUSH(dead) = process;
    ARRAY_SORT(dead, most_held_first);
    FOR_EACH (process, dead)
        note_dead(notes, *process);
    free(dead.items);
    return dead.count > 0;
}

static void note_missing_gpu(Notes *notes)
{
    char *complaint = gpu_list_complaint(notes->filter->gpus, notes->snapshot);
    if (!complaint)
        return;
    buffer_printf(&notes->text, "The GPU filter has %s.", complaint);
    say(notes, STYLE_WARN);
    free(complaint);
}

// Under a list of GPUs, GPU-MEM is easily taken for what a process holds of those alone.
static void note_shares(Notes *notes)
{
    size_t count = 0;
    FOR_EACH (process, notes->snapshot->processes) {
        uint64_t shown = 0;
        if (!*notes->filter->gpus || process->gpus.count < 2 ||
            !filter_shows_process(notes->filter, notes->snapshot, process))
            continue;
        FOR_EACH (gpu, notes->snapshot->gpus)
            shown += filter_shows_gpu(notes->filter, gpu) ? process_bytes_on(process, gpu->index, NO_ID) : 0;
        if (shown < process->gpu.bytes)
            buffer_printf(&notes->text, "%s%d has %s",
                          count++ ? ", " : "GPU-MEM is over all GPUs. On those shown, ", process->pid,
                          size(notes, figure_of(shown)).text);
    }
    if (count) {
        buffer_add(&notes->text, ".");
        say(notes, STYLE_WARN);
    }
}

void notes_draw(Page *page, const Snapshot *snapshot, const View *view)
{
    Notes notes = {.page = page, .snapshot = snapshot, .filter = &view->filter};
    note_driver(&notes);
    note_missing_gpu(&notes);
    bool unexplained = note_all_dead(&notes);
    note_shares(&notes);
    note_limits(&notes);
    FOR_EACH (gpu, snapshot->gpus) {
        if (filter_shows_gpu(&view->filter, gpu)) {
            note_gpu(&notes, gpu);
            unexplained |= gpu->cause != CAUSE_NONE;
        }
    }
    note_growing(&notes);
    note_remarks(&notes);
    note_blind_spots(&notes, unexplained);
    buffer_free(&notes.text);
}
