#include "gpumemtop/model/snapshot.h"

#include "gpumemtop/base/text.h"

#include <math.h>
#include <stddef.h>
#include <string.h>

static const char *const DRIVER_NAMES[] = {"ok", "missing", "error", "unresponsive", "starting"};
static const char *const GPU_NAMES[] = {"ok", "lost", "no_permission", "error"};
static const char *const STATE_NAMES[] = {"alive", "zombie", "gone", "hidden", "foreign"};
static const char *const UVA_NAMES[] = {NULL, "smaps", "maps"};
static const char *const KIND_NAMES[] = {NULL,  "compute", "graphics", "compute+graphics",
                                         "mps", "worker",  "attached", "holder"};
static const char *const CAUSE_NAMES[] = {NULL,         "holders",         "managed",
                                          "unreported", "other_namespace", "unknown"};

const NameList DRIVER_STATES = {DRIVER_NAMES, COUNT_OF(DRIVER_NAMES)};
const NameList GPU_STATES = {GPU_NAMES, COUNT_OF(GPU_NAMES)};
const NameList PROCESS_STATES = {STATE_NAMES, COUNT_OF(STATE_NAMES)};
const NameList UVA_SOURCES = {UVA_NAMES, COUNT_OF(UVA_NAMES)};
const NameList PROCESS_KINDS = {KIND_NAMES, COUNT_OF(KIND_NAMES)};
const NameList UNATTRIBUTED_CAUSES = {CAUSE_NAMES, COUNT_OF(CAUSE_NAMES)};

Snapshot *snapshot_new(void)
{
    Snapshot *snapshot = alloc_zeroed(1, sizeof *snapshot);
    atomic_init(&snapshot->references, 1);
    return snapshot;
}

Snapshot *snapshot_borrow(const Snapshot *lender)
{
    Snapshot *snapshot = snapshot_new();
    // Not by assignment: another thread may be changing the count of references.
    size_t start = offsetof(Snapshot, time_ms);
    memcpy((char *)snapshot + start, (const char *)lender + start, sizeof *snapshot - start);
    snapshot->lender = snapshot_retain(lender);
    return snapshot;
}

const Snapshot *snapshot_retain(const Snapshot *snapshot)
{
    atomic_fetch_add(&((Snapshot *)snapshot)->references, 1);
    return snapshot;
}

void snapshot_release(const Snapshot *snapshot)
{
    Snapshot *owned = (Snapshot *)snapshot;
    while (owned && atomic_fetch_sub(&owned->references, 1) == 1) {
        Snapshot *lender = (Snapshot *)owned->lender;
        arena_free(&owned->arena);
        free(owned);
        owned = lender;
    }
}

void snapshot_hold(const Snapshot **slot, const Snapshot *snapshot)
{
    snapshot_retain(snapshot);
    snapshot_release(*slot);
    *slot = snapshot;
}

Gpu gpu_blank(int32_t index)
{
    return (Gpu){.index = index,
                 .minor = NO_ID,
                 .growth = {NAN, NAN},
                 .seconds_to_full = NAN,
                 .utilization_percent = NAN,
                 .temperature_celsius = NAN,
                 .power_watts = NAN};
}

Process process_blank(int32_t pid)
{
    return (Process){.pid = pid,
                     .ppid = NO_ID,
                     .start_ms = NO_ID,
                     .uid = NO_ID,
                     .uva_age_seconds = NAN,
                     .pss_age_seconds = NAN,
                     .cpu_percent = NAN,
                     .cpu_seconds = NAN,
                     .gpu_growth = {NAN, NAN},
                     .rss_growth = {NAN, NAN}};
}

int process_compare(const void *a, const void *b)
{
    return process_key_compare(process_key(a), process_key(b));
}

Process *snapshot_process(const Snapshot *snapshot, int32_t pid)
{
    size_t count = snapshot ? snapshot->processes.count : 0;
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (snapshot->processes.items[middle].pid < pid)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count && snapshot->processes.items[low].pid == pid ? &snapshot->processes.items[low] : NULL;
}

Process *snapshot_same_process(const Snapshot *snapshot, int32_t pid, int64_t start_ms)
{
    if (!snapshot || !snapshot->processes.count)
        return NULL;
    const Process key = {.pid = pid, .start_ms = start_ms};
    return bsearch(&key, snapshot->processes.items, snapshot->processes.count, sizeof key, process_compare);
}

Gpu *snapshot_gpu(const Snapshot *snapshot, int32_t index)
{
    FOR_EACH (gpu, snapshot->gpus)
        if (gpu->index == index)
            return gpu;
    return NULL;
}

Figure snapshot_ended_peak(const Snapshot *snapshot, int32_t pid)
{
    FOR_EACH (ended, snapshot->ended_peaks)
        if (ended->pid == pid)
            return ended->gpu_peak;
    return FIGURE_UNKNOWN;
}

bool snapshot_is_stale(const Snapshot *snapshot)
{
    return snapshot->driver.state == DRIVER_UNRESPONSIVE;
}

bool snapshot_has_no_gpu(const Snapshot *snapshot)
{
    return snapshot->gpus.count == 0 && snapshot->driver.state != DRIVER_STARTING;
}

bool snapshot_has_all_lists(const Snapshot *snapshot)
{
    FOR_EACH (gpu, snapshot->gpus)
        if (!gpu->processes_listed)
            return false;
    return snapshot->gpus.count > 0;
}

bool process_is_listed(const Process *process)
{
    return process->kind >= KIND_COMPUTE && process->kind <= KIND_MPS;
}

bool process_is_dead(const Process *process)
{
    return process->state == STATE_GONE || process->state == STATE_ZOMBIE;
}

const char *process_command(const Process *process, bool short_command)
{
    return short_command ? process->name : text_or(process->command, process->name);
}

bool process_is_on(const Process *process, int32_t gpu_index)
{
    FOR_EACH (share, process->gpus)
        if (share->index == gpu_index)
            return true;
    return false;
}

uint64_t process_bytes_on(const Process *process, int32_t gpu_index, int32_t instance)
{
    uint64_t bytes = 0;
    FOR_EACH (share, process->gpus)
        if (share->index == gpu_index && (instance == NO_ID || share->instance == instance))
            bytes += share->bytes.bytes;
    return bytes;
}

bool pid_list_has(PidList list, int32_t pid)
{
    FOR_EACH (member, list)
        if (*member == pid)
            return true;
    return false;
}

void share_list_add(Arena *arena, ShareList *list, GpuShare share)
{
    FOR_EACH (present, *list) {
        if (present->index == share.index && present->instance == share.instance) {
            present->bytes = figure_sum(present->bytes, share.bytes);
            return;
        }
    }
    *SPAN_PUSH(arena, *list) = share;
}

static int share_compare(const void *a, const void *b)
{
    const GpuShare *first = a;
    const GpuShare *second = b;
    return first->index != second->index ? COMPARE(first->index, second->index)
                                         : COMPARE(first->instance, second->instance);
}

void share_list_sort(ShareList list)
{
    ARRAY_SORT(list, share_compare);
}

const Container *container_copy(Arena *arena, const Container *container)
{
    if (!container)
        return NULL;
    Container *copy = arena_zeroed(arena, 1, sizeof *copy);
    *copy = (Container){.kind = arena_string(arena, container->kind),
                        .id = arena_string(arena, container->id),
                        .name = arena_string(arena, container->name),
                        .pod = arena_string(arena, container->pod),
                        .pod_namespace = arena_string(arena, container->pod_namespace),
                        .pod_uid = arena_string(arena, container->pod_uid),
                        .limit = container->limit,
                        .used = container->used};
    return copy;
}

const char *container_label(const Container *container)
{
    return container ? text_or(container->name, text_or(container->pod, container->id)) : NULL;
}
