// Applies the user's choices of GPUs, PIDs, user and text.
#include "gpumemtop/model/filter.h"

#include "gpumemtop/base/text.h"
#include "gpumemtop/model/ended.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

bool filter_is_set(const Filter *filter)
{
    return *filter->gpus || filter_narrows_processes(filter);
}

bool filter_narrows_processes(const Filter *filter)
{
    return *filter->text || *filter->user || filter->pids.count > 0;
}

bool filter_chooses_gpus(const Filter *filter, const Snapshot *snapshot)
{
    return *filter->gpus || snapshot->gpus_filtered == FACT_TRUE;
}

bool filter_shows_instance(const Filter *filter, const Gpu *gpu, int32_t instance_id)
{
    return !*filter->gpus || gpu_list_names(filter->gpus, gpu, instance_id);
}

bool filter_shows_gpu(const Filter *filter, const Gpu *gpu)
{
    return filter_shows_instance(filter, gpu, NO_ID);
}

bool filter_shows_gpu_named(const Filter *filter, int32_t index, const char *uuid)
{
    return filter_shows_gpu(filter, &(Gpu){.index = index, .uuid = uuid});
}

const char *filter_instance_uuid(const Filter *filter, const Gpu *gpu, const MigInstance *instance)
{
    return text_or(gpu_list_instance_uuid(filter->gpus, gpu, instance), instance->uuid);
}

bool filter_shows_share(const Filter *filter, const Snapshot *snapshot, const GpuShare *share)
{
    const Gpu *gpu = snapshot_gpu(snapshot, share->index);
    return gpu && filter_shows_instance(filter, gpu, share->instance);
}

bool filter_shows_gpu_of(const Filter *filter, const Snapshot *snapshot, const Process *process)
{
    FOR_EACH (share, process->gpus)
        if (filter_shows_share(filter, snapshot, share))
            return true;
    return false;
}

Figure filter_gpu_share(const Filter *filter, const Snapshot *snapshot, const Process *process)
{
    if (process->gpus.count == 0 || !filter_chooses_gpus(filter, snapshot))
        return process->gpu;
    Figure sum = figure_of(0);
    FOR_EACH (share, process->gpus)
        if (filter_shows_share(filter, snapshot, share))
            sum = figure_sum(sum, share->bytes);
    return sum;
}

bool filter_shows_user(const Filter *filter, int64_t uid, const char *user)
{
    if (!*filter->user)
        return true;
    char list[MAX_FILTER_BYTES];
    memcpy(list, filter->user, sizeof list);
    for (char *rest = list; rest;) {
        const char *item = text_trim(strsep(&rest, ","));
        uint64_t number = 0;
        bool is_its_number = text_to_number(item, UINT32_MAX, &number) && (int64_t)number == uid;
        if (is_its_number || text_equal(item, user))
            return true;
    }
    return false;
}

static bool has_text(const char *text, const Process *process)
{
    char pid[16];
    snprintf(pid, sizeof pid, "%" PRId32, process->pid);
    if (text_contains(process_command(process, false), text) || text_contains(process->user, text) ||
        text_contains(pid, text))
        return true;
    if (text_contains(process->job_command, text))
        return true;
    const Container *container = process->container;
    if (!container)
        return false;
    return text_contains(container->name, text) || text_contains(container->pod, text) ||
           text_contains(container->id, text);
}

// Whether the process meets each condition that is set.
static bool matches(const Filter *filter, const Snapshot *snapshot, const Process *process)
{
    if (filter->pids.count > 0 && !pid_list_has(filter->pids, process->pid))
        return false;
    // A list of GPUs does not rule out a process that is on no GPU, or on an unknown one: --all and --pid ask
    // for such processes.
    if (*filter->gpus && process->gpus.count > 0 && !filter_shows_gpu_of(filter, snapshot, process))
        return false;
    if (!filter_shows_user(filter, process->uid, process->user))
        return false;
    return !*filter->text || has_text(filter->text, process) ||
           filter_finds_hostname(filter, snapshot->hostname);
}

static bool shows_processes_without_gpu(const Filter *filter, const Snapshot *snapshot)
{
    if (filter->all || filter->pids.count > 0)
        return true;
    return snapshot_has_no_gpu(snapshot) && !*filter->gpus;
}

bool filter_shows_process(const Filter *filter, const Snapshot *snapshot, const Process *process)
{
    if (!process_uses_gpu(process) && !shows_processes_without_gpu(filter, snapshot))
        return false;
    return matches(filter, snapshot, process);
}

bool filter_shows_ended(const Filter *filter, const Snapshot *previous, const Snapshot *snapshot, int32_t pid)
{
    const Process *last_row = ended_last_row(previous, snapshot, pid);
    if (last_row)
        return matches(filter, previous, last_row);
    // Nothing but its PID is known, so we can't tell if it was on one of the chosen GPUs.
    if (*filter->gpus)
        return false;
    const Process only_pid_known = process_blank(pid);
    return matches(filter, snapshot, &only_pid_known);
}

const char *filter_why_no_figures(const Filter *filter, const Snapshot *snapshot)
{
    if (snapshot->driver.state != DRIVER_OK)
        return text_or(snapshot->driver.message, "the driver gave no answer");
    const char *reason = NULL;
    FOR_EACH (gpu, snapshot->gpus) {
        if (!filter_shows_gpu(filter, gpu))
            continue;
        if (gpu->free.known)
            return NULL;
        FOR_EACH (instance, gpu->instances)
            if (instance->free.known && filter_shows_instance(filter, gpu, instance->id))
                return NULL;
        reason = text_or(reason, gpu->message);
    }
    return text_or(reason, text_or(snapshot->driver.message, "the driver reports no GPU memory"));
}

bool filter_finds_pids(const Filter *filter, const Snapshot *snapshot)
{
    FOR_EACH (pid, filter->pids)
        if (snapshot_process(snapshot, *pid))
            return true;
    return filter->pids.count == 0;
}

bool filter_finds_user(const Filter *filter, const Snapshot *snapshot)
{
    if (!*filter->user)
        return true;
    FOR_EACH (process, snapshot->processes)
        if (filter_shows_user(filter, process->uid, process->user))
            return true;
    return false;
}

bool filter_finds_hostname(const Filter *filter, const char *hostname)
{
    return filter->text_finds_hosts && *filter->text && text_contains(hostname, filter->text);
}
