#include "gpumemtop/collect/process_watch.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/collect/map_query.h"
#include "gpumemtop/collect/task_pool.h"
#include "gpumemtop/model/footprint.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

// smaps stalls a job for about 9 ms per resident GiB, and can't be interrupted.
#define SMAPS_RSS_LIMIT (4 * GIB)

typedef enum { READ_COMMAND, READ_MAPS, READ_SMAPS, READ_PSS, READ_KINDS } ReadKind;

// The pause after a read: at least so many seconds, and so many times what the read cost.
static const struct {
    double seconds, times_cost;
} PAUSES[READ_KINDS] = {[READ_MAPS] = {0, 10}, [READ_SMAPS] = {10, 200}, [READ_PSS] = {10, 200}};

typedef struct {
    Task task;
    ReadKind kind;
    ProcId id;
    uint64_t start_ticks;
    double asked_at, cost_seconds;
    int error;
    char *command;
    Footprint footprint; // for maps, it starts as a copy of the last one
    MapDigest digest;
    Figure pss;
} Read;

struct ProcessWatch {
    Read *pending[READ_KINDS];
    double not_before[READ_KINDS], read_at[READ_KINDS];
    char *raw_name, *name, *command;
    ContainerRecord *container;
    Figure virt_limit, pss;
    Footprint footprint;
    MapDigest digest;
    bool maps_asked, maps_due;
    uint64_t maps_virt, maps_gpu_bytes, maps_sample;
};

static void read_footprint(Read *read)
{
    bool smaps = read->kind == READ_SMAPS;
    int fd = open(proc_path(read->id, smaps ? "smaps" : "maps").text, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        read->error = errno;
        return;
    }
    if (smaps || !map_query_unchanged(read->id, fd, &read->footprint, &read->digest)) {
        MappingList mappings = {0};
        read->error = proc_read_open_mappings(fd, &mappings, NULL);
        footprint_free(&read->footprint);
        read->footprint = footprint_of(&mappings, smaps);
        mappings_free(&mappings);
    }
    close(fd);
}

static void run_read(Task *task)
{
    Read *read = (Read *)task;
    double cpu_before = clock_seconds(CLOCK_THREAD_CPUTIME_ID);
    if (read->kind == READ_COMMAND)
        read->command = proc_read_command(read->id);
    else if (read->kind == READ_PSS)
        read->error = proc_read_pss(read->id, &read->pss);
    else
        read_footprint(read);
    // A process that exits in mid-read cuts the file short, with no error.
    if (!read->error && !proc_is_same(read->id.pid, read->start_ticks))
        read->error = ESRCH;
    read->cost_seconds = clock_seconds(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
}

static void destroy_read(Task *task)
{
    Read *read = (Read *)task;
    free(read->command);
    footprint_free(&read->footprint);
    free(read);
}

void process_watch_free(ProcessWatch *watch)
{
    for (size_t kind = 0; kind < READ_KINDS; kind++)
        task_discard((Task *)watch->pending[kind]);
    container_record_release(watch->container);
    footprint_free(&watch->footprint);
    free(watch->raw_name);
    free(watch->name);
    free(watch->command);
    free(watch);
}

static ProcessWatch *watch_of(ProcessEntry *entry)
{
    if (!entry->watch)
        entry->watch = alloc_zeroed(1, sizeof *entry->watch);
    return entry->watch;
}

// One read of a kind at a time, so that callers never pile up behind a process that is stuck.
static bool submit(ProcessEntry *entry, ReadKind kind)
{
    ProcessWatch *watch = watch_of(entry);
    double now = clock_now();
    if (watch->pending[kind] || now < watch->not_before[kind] || !proc_has_memory(&entry->stat))
        return false;
    Read *read = alloc_zeroed(1, sizeof *read);
    *read = (Read){.task = {.run = run_read, .destroy = destroy_read},
                   .kind = kind,
                   .id = entry->stat.id,
                   .start_ticks = entry->stat.start_ticks,
                   .asked_at = now};
    if (kind == READ_MAPS) {
        read->footprint = footprint_copy(&watch->footprint);
        read->digest = watch->digest;
    }
    watch->pending[kind] = read;
    task_submit(&read->task);
    return true;
}

void process_watch_ask_identity(ProcessEntry *entry, ContainerCache *containers, bool refresh)
{
    ProcessWatch *watch = watch_of(entry);
    bool renamed = !text_equal(watch->raw_name, entry->stat.name);
    if (!renamed && !(refresh && entry->ran))
        return;
    if (renamed) {
        free(watch->raw_name);
        free(watch->name);
        free(watch->command);
        watch->raw_name = alloc_string(entry->stat.name);
        watch->name = text_cleaned(entry->stat.name, strlen(entry->stat.name));
        watch->command = NULL;
    }
    entry->ran = false;
    if (!proc_has_memory(&entry->stat) || process_entry_is_exiting(entry))
        return;
    // A read that is still under way may bring the command from before an exec.
    entry->ran = !submit(entry, READ_COMMAND);
    ContainerRecord *before = watch->container;
    watch->container = container_cache_acquire(containers, entry->stat.id, entry->uid);
    container_record_release(before);
    watch->virt_limit = proc_read_virt_limit(entry->stat.id.pid);
}

void process_watch_ask_maps(ProcessEntry *entry, bool follow, uint64_t gpu_bytes, uint64_t sample)
{
    if (!entry->maps_wanted && !follow)
        return;
    ProcessWatch *watch = watch_of(entry);
    watch->maps_due = entry->maps_wanted || !watch->maps_asked || watch->maps_virt != entry->virt.bytes ||
                      watch->maps_gpu_bytes != gpu_bytes;
    bool aged = follow && sample - watch->maps_sample >= SAMPLES_PER_REFRESH;
    if (!(watch->maps_due || aged) || !submit(entry, READ_MAPS))
        return;
    watch->maps_sample = sample;
    entry->maps_wanted = watch->maps_due = false;
    watch->maps_asked = true;
    watch->maps_virt = entry->virt.bytes;
    watch->maps_gpu_bytes = gpu_bytes;
}

void process_watch_ask_smaps(ProcessEntry *entry, const ProcessEntry *relative)
{
    ProcessWatch *watch = entry->watch;
    if (!watch || !footprint_needs_smaps(&watch->footprint))
        return;
    const ProcessWatch *known = relative ? relative->watch : NULL;
    if (known && known->footprint.signs.lineage == watch->footprint.signs.lineage) {
        footprint_learn(&watch->footprint, &known->footprint);
        // What is too dear to ask of the parent is not asked of each of its forks instead.
        if (footprint_needs_smaps(&known->footprint))
            return;
    }
    if (footprint_needs_smaps(&watch->footprint) && entry->rss.known && entry->rss.bytes <= SMAPS_RSS_LIMIT)
        submit(entry, READ_SMAPS);
}

void process_watch_ask_pss(ProcessEntry *entry)
{
    submit(entry, READ_PSS);
}

static void take_result(ProcessWatch *watch, Read *read)
{
    // An exit that has just begun leaves an empty command line.
    if (read->kind == READ_COMMAND && !read->error && read->command) {
        free(watch->command);
        watch->command = read->command;
        read->command = NULL;
    } else if (read->kind == READ_MAPS) {
        footprint_learn(&read->footprint, &watch->footprint);
        footprint_free(&watch->footprint);
        watch->digest = read->error ? (MapDigest){0} : read->digest;
        if (!read->error) {
            watch->footprint = read->footprint;
            read->footprint = (Footprint){0};
        }
    } else if (read->kind == READ_SMAPS && !read->error) {
        footprint_learn(&watch->footprint, &read->footprint);
    } else if (read->kind == READ_PSS) {
        watch->pss = read->error ? FIGURE_UNKNOWN : read->pss;
    }
}

void process_watch_collect(ProcessEntry *entry)
{
    ProcessWatch *watch = entry->watch;
    for (size_t kind = 0; watch && kind < READ_KINDS; kind++) {
        Read *read = watch->pending[kind];
        if (!read || !read->task.done)
            continue;
        take_result(watch, read);
        if (kind == READ_MAPS)
            entry->denied = read->error == EACCES || read->error == EPERM;
        watch->read_at[kind] = read->asked_at;
        watch->not_before[kind] =
            read->asked_at + fmax(PAUSES[kind].seconds, PAUSES[kind].times_cost * read->cost_seconds);
        watch->pending[kind] = NULL;
        task_discard(&read->task);
    }
}

// Its descriptors show that it has nothing to do with a GPU, and nothing casts doubt on that.
static bool is_ruled_out(const ProcessEntry *entry)
{
    const ProcessWatch *watch = entry->watch;
    return !proc_has_memory(&entry->stat) ||
           (entry->descriptors.inspected && !entry->descriptors.has_device &&
            !(watch && (watch->maps_asked || watch->maps_due)));
}

GpuSigns process_watch_signs(const ProcessEntry *entry)
{
    if (is_ruled_out(entry))
        return (GpuSigns){.inspected = true};
    GpuSigns signs = entry->watch ? entry->watch->footprint.signs : (GpuSigns){0};
    signs.has_device |= entry->descriptors.has_device;
    if (!signs.minors)
        signs.minors = entry->descriptors.minors;
    return signs;
}

void process_watch_fill_identity(const ProcessEntry *entry, Snapshot *snapshot, Process *process)
{
    const ProcessWatch *watch = entry->watch;
    process->name = arena_string(&snapshot->arena, watch->name);
    if (watch->command)
        process->command = arena_string(&snapshot->arena, watch->command);
    else if (!watch->pending[READ_COMMAND])
        process->command = arena_printf(&snapshot->arena, "[%s]", watch->name);
    process->virt_limit = watch->virt_limit;
    process->container = container_record_read(watch->container, snapshot);
}

void process_watch_fill_memory(const ProcessEntry *entry, bool with_pss, Process *process)
{
    const ProcessWatch *watch = entry->watch;
    double now = clock_now();
    if (is_ruled_out(entry)) {
        process->uva = process->pinned = figure_of(0);
    } else {
        process->uva = footprint_uva(&watch->footprint);
        process->pinned = footprint_pinned(&watch->footprint);
        bool classed = process->uva.bytes && !footprint_needs_smaps(&watch->footprint);
        if (process->uva.known)
            process->uva_source = classed ? UVA_FROM_SMAPS : UVA_FROM_MAPS;
    }
    if (process->uva.known) {
        bool late = process->uva_source != UVA_UNREAD && (watch->maps_due || watch->pending[READ_MAPS]);
        process->uva_age_seconds = late ? now - watch->read_at[READ_MAPS] : 0;
    }
    if (with_pss)
        process->pss = proc_has_memory(&entry->stat) ? watch->pss : figure_of(0);
    if (process->pss.known)
        process->pss_age_seconds = proc_has_memory(&entry->stat) ? now - watch->read_at[READ_PSS] : 0;
}
