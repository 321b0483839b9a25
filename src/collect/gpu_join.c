#include "gpumemtop/collect/gpu_join.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/collect/process_watch.h"

#include <string.h>
#include <unistd.h>

static void add_device(Snapshot *snapshot, const DeviceRecord *device)
{
    Gpu *gpu = SPAN_PUSH(&snapshot->arena, snapshot->gpus);
    *gpu = gpu_blank(device->index);
    gpu->minor = device->minor;
    gpu->uuid = arena_cleaned(&snapshot->arena, device->uuid);
    gpu->pci_bus_id = arena_cleaned(&snapshot->arena, device->pci_bus_id);
    gpu->name = arena_cleaned(&snapshot->arena, device->name);
    gpu->message = arena_cleaned(&snapshot->arena, device->message);
    gpu->state = device->state;
    gpu->shared_with_host = device->shared_with_host;
    gpu->mig_enabled = device->mig_enabled;
    gpu->processes_listed = device->processes_listed;
    gpu->total = device->total;
    gpu->reserved = device->reserved;
    gpu->used = device->used;
    gpu->free = device->free;
    gpu->utilization_percent = device->utilization_percent;
    gpu->temperature_celsius = device->temperature_celsius;
    gpu->power_watts = device->power_watts;
}

void gpu_join_devices(Snapshot *snapshot, Driver driver, const GpuReport *report)
{
    snapshot->driver = driver;
    snapshot->driver.version = arena_cleaned(&snapshot->arena, driver.version);
    snapshot->driver.message = arena_cleaned(&snapshot->arena, driver.message);
    FOR_EACH (device, report->devices)
        add_device(snapshot, device);
    FOR_EACH (record, report->instances) {
        Gpu *gpu = snapshot_gpu(snapshot, record->gpu_index);
        *SPAN_PUSH(&snapshot->arena, gpu->instances) =
            (MigInstance){record->id,
                          arena_cleaned(&snapshot->arena, record->uuid),
                          arena_cleaned(&snapshot->arena, record->name),
                          record->total,
                          record->used,
                          record->free};
    }
}

static int by_pid(const void *pid, const void *usage)
{
    return COMPARE(*(const int32_t *)pid, ((const UsageRecord *)usage)->pid);
}

UsageList gpu_join_usages_of(const GpuReport *report, int32_t pid)
{
    const UsageRecord *all = report->usages.items;
    size_t count = report->usages.count;
    UsageList list = {count ? bsearch(&pid, all, count, sizeof *all, by_pid) : NULL, 0};
    if (!list.items)
        return list;
    while (list.items > all && list.items[-1].pid == pid)
        list.items--;
    while (list.items + list.count < all + count && list.items[list.count].pid == pid)
        list.count++;
    return list;
}

Figure gpu_join_total(UsageList usages)
{
    Figure total = figure_of(0);
    FOR_EACH (usage, usages)
        total = figure_sum(total, usage->bytes);
    return total;
}

void gpu_join_fill(Snapshot *snapshot, Process *process, UsageList usages)
{
    unsigned lists = 0;
    FOR_EACH (usage, usages) {
        lists |= usage->lists;
        *SPAN_PUSH(&snapshot->arena, process->gpus) =
            (GpuShare){usage->gpu_index, usage->instance, usage->bytes};
    }
    process->gpu = gpu_join_total(usages);
    if (lists & LIST_MPS)
        process->kind = KIND_MPS;
    else if (lists & LIST_GRAPHICS)
        process->kind = lists & LIST_COMPUTE ? KIND_COMPUTE_GRAPHICS : KIND_GRAPHICS;
    else
        process->kind = KIND_COMPUTE;
}

bool gpu_join_pids_are_ours(const GpuReport *report, const ProcessTable *table, bool in_pid_namespace)
{
    return table->proc_is_ours && !(in_pid_namespace && report->driver.gives_host_pids);
}

ProcessState gpu_join_state(const Snapshot *snapshot, int32_t pid, const ProcessEntry *entry,
                            const Process *before)
{
    bool was_listed = before && process_is_listed(before);
    if (!entry)
        return proc_exists(pid) && !(was_listed && process_is_dead(before)) ? STATE_HIDDEN : STATE_GONE;
    GpuSigns signs = process_watch_signs(entry);
    bool reused =
        was_listed &&
        (before->state == STATE_GONE || before->state == STATE_ALIVE || before->state == STATE_ZOMBIE) &&
        before->start_ms != proc_start_ms(entry->stat.start_ticks);
    if (reused && !signs.has_device)
        return STATE_GONE;
    if (entry->stat.zombie)
        return STATE_ZOMBIE;
    // Nothing can use these GPUs without their device files. Sandboxes such as gVisor pass on outside PIDs.
    bool impostor = snapshot->in_pid_namespace && signs.inspected && !signs.has_device &&
                    entry->virt.bytes > 0 && access("/dev/nvidiactl", F_OK) == 0;
    return impostor ? STATE_FOREIGN : STATE_ALIVE;
}
