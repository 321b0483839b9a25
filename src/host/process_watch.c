#include "gpumemtop/host/process_watch.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/host/map_query.h"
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

// One read of a kind at a time, so that threads never pile up behind a process that is stuck.
static bool may_read(const ProcessEntry *entry, ReadKind kind)
{
    const ProcessWatch *watch = entry->watch;
    return proc_has_memory(&entry->stat) && !watch->pending[kind] && clock_now() >= watch->not_before[kind];
}

// Returns false if the read may not be made now.
static bool submit(TaskPool *pool, ProcessEntry *entry, ReadKind kind)
{
    ProcessWatch *watch = watch_of(entry);
    if (!may_read(entry, kind))
        return false;
    Read *read = alloc_zeroed(1, sizeof *read);
    *read = (Read){.task = {.run = run_read, .destroy = destroy_read},
                   .kind = kind,
                   .id = entry->stat.id,
                   .start_ticks = entry->stat.start_ticks,
                   .asked_at = clock_now()};
    if (kind == READ_MAPS) {
        read->footprint = footprint_copy(&watch->footprint);
        read->digest = watch->digest;
    }
    watch->pending[kind] = read;
    task_pool_submit(pool, &read->task);
    return true;
}

void process_watch_ask_identity(TaskPool *pool, ProcessEntry *entry, ContainerCache *containers, bool refresh)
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
    entry->ran = !submit(pool, entry, READ_COMMAND);
    ContainerRecord *before = watch->container;
    watch->container = container_cache_acquire(containers, entry->stat.id, entry->uid);
    container_record_release(before);
    watch->virt_limit = proc_read_virt_limit(entry->stat.id.pid);
}

void process_watch_ask_maps(TaskPool *pool, ProcessEntry *entry, bool follow, uint64_t gpu_bytes,
                            uint64_t sample)
{
    if (!entry->maps_wanted && !follow)
        return;
    ProcessWatch *watch = watch_of(entry);
    watch->maps_due = entry->maps_wanted || !watch->maps_asked || watch->maps_virt != entry->virt.bytes ||
                      watch->maps_gpu_bytes != gpu_bytes;
    bool aged = follow && sample - watch->maps_sample >= SAMPLES_PER_REFRESH;
    if (!(watch->maps_due || aged) || !submit(pool, entry, READ_MAPS))
        return;
    watch->maps_sample = sample;
    entry->maps_wanted = watch->maps_due = false;
    watch->maps_asked = true;
    watch->maps_virt = entry->virt.bytes;
    watch->maps_gpu_bytes = gpu_bytes;
}

bool process_watch_needs_smaps(const ProcessEntry *entry)
{
    return entry->watch && footprint_needs_smaps(&entry->watch->footprint);
}

bool process_watch_learn_from(ProcessEntry *entry, const ProcessEntry *origin)
{
    if (!origin || !origin->watch)
        return false;
    return footprint_learn(&entry->watch->footprint, &origin->watch->footprint);
}

bool process_watch_smaps_is_due(const ProcessEntry *entry)
{
    bool is_small_enough = entry->rss.known && entry->rss.bytes <= SMAPS_RSS_LIMIT;
    return is_small_enough && process_watch_needs_smaps(entry) && may_read(entry, READ_SMAPS);
}

bool process_watch_pss_is_due(const ProcessEntry *entry)
{
    return may_read(entry, READ_PSS);
}

void process_watch_ask_smaps(TaskPool *pool, ProcessEntry *entry)
{
    submit(pool, entry, READ_SMAPS);
}

void process_watch_ask_pss(TaskPool *pool, ProcessEntry *entry)
{
    submit(pool, entry, READ_PSS);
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

static void describe_mappings(const ProcessEntry *entry, ProcessReading *reading)
{
    const ProcessWatch *watch = entry->watch;
    if (is_ruled_out(entry)) {
        reading->uva = reading->pinned = figure_of(0);
        reading->uva_age_seconds = 0;
        return;
    }
    reading->uva = footprint_uva(&watch->footprint);
    reading->pinned = footprint_pinned(&watch->footprint);
    if (!reading->uva.known)
        return;
    bool is_from_smaps = reading->uva.bytes > 0 && !footprint_needs_smaps(&watch->footprint);
    reading->uva_source = is_from_smaps ? UVA_FROM_SMAPS : UVA_FROM_MAPS;
    bool is_late = watch->maps_due || watch->pending[READ_MAPS];
    reading->uva_age_seconds = is_late ? clock_now() - watch->read_at[READ_MAPS] : 0;
}

static void describe_pss(const ProcessEntry *entry, ProcessReading *reading)
{
    const ProcessWatch *watch = entry->watch;
    if (!proc_has_memory(&entry->stat)) {
        reading->pss = figure_of(0);
    } else if (watch->pss.known) {
        reading->pss = watch->pss;
        reading->pss_age_seconds = clock_now() - watch->read_at[READ_PSS];
    }
}

void process_watch_describe(const ProcessEntry *entry, bool with_pss, Arena *arena, ProcessReading *reading)
{
    const ProcessWatch *watch = entry->watch;
    reading->name = watch->name;
    reading->command = watch->command;
    // Like ps, show the name of a process that has no command line.
    if (!watch->command && !watch->pending[READ_COMMAND])
        reading->command = arena_printf(arena, "[%s]", watch->name);
    reading->virt_limit = watch->virt_limit;
    reading->container = container_record_read(watch->container);
    reading->signs = process_watch_signs(entry);
    describe_mappings(entry, reading);
    if (with_pss)
        describe_pss(entry, reading);
}
