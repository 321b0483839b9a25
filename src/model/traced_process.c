// Finds the process and its GPUs in the driver's answers.
#include "gpumemtop/model/traced_process.h"

#include "gpumemtop/base/text.h"

#include <string.h>

TracedProcess *traced_process_new(int32_t pid)
{
    TracedProcess *process = alloc_zeroed(1, sizeof *process);
    process->pid = pid;
    // The question that is under way was asked before we knew of it.
    process->when_asked.has_call = true;
    for (size_t gpu = 0; gpu < TRACE_MOST_GPUS; gpu++)
        process->gpu_indices[gpu] = NO_ID;
    return process;
}

TracedProcess *traced_process_clone(const TracedProcess *process)
{
    TracedProcess *clone = alloc_zeroed(1, sizeof *clone);
    *clone = *process;
    memset(&clone->copy.sites, 0, sizeof clone->copy.sites);
    FOR_EACH (site, process->copy.sites)
        *ARRAY_PUSH(clone->copy.sites) = *site;
    for (size_t gpu = 0; gpu < TRACE_MOST_GPUS; gpu++) {
        GpuWatch *watch = &clone->watches[gpu];
        memset(&watch->peak_tallies, 0, sizeof watch->peak_tallies);
        FOR_EACH (tally, process->watches[gpu].peak_tallies)
            *ARRAY_PUSH(watch->peak_tallies) = *tally;
    }
    return clone;
}

void traced_process_free(TracedProcess *process)
{
    if (!process)
        return;
    ARRAY_FREE(process->copy.sites);
    for (size_t gpu = 0; gpu < TRACE_MOST_GPUS; gpu++)
        gpu_watch_free(&process->watches[gpu]);
    free(process);
}

static const DeviceRecord *find_device(const GpuReport *report, const TraceGpu *gpu)
{
    static const char PREFIX[] = "GPU-";
    ShortText uuid = gpu_uuid_text(gpu->uuid);
    FOR_EACH (device, report->devices)
        if (text_starts_with(device->uuid, PREFIX) && text_equal(device->uuid + strlen(PREFIX), uuid.text))
            return device;
    return NULL;
}

// Unknown if the driver does not list it there.
static Figure listed_bytes(const GpuReport *report, int32_t pid, int32_t gpu_index)
{
    Figure sum = figure_of(0);
    bool is_listed = false;
    FOR_EACH (usage, report->usages) {
        if (usage->pid != pid || usage->gpu_index != gpu_index)
            continue;
        sum = figure_sum(sum, usage->bytes);
        is_listed = true;
    }
    return is_listed ? sum : FIGURE_UNKNOWN;
}

void traced_process_take_answer(TracedProcess *process, const TimelyAnswer *answer)
{
    process->answered_at = answer->now;
    process->is_listed = false;
    FOR_EACH (usage, answer->report->usages)
        process->is_listed |= usage->pid == process->pid && !process->is_replaced;
    process->was_listed |= process->is_listed;

    bool is_usable = process->is_listed && trace_was_still(process->when_asked, answer->afterwards);
    bool may_be_shrinking =
        answer->is_exiting || process->when_asked.has_ending || answer->afterwards.has_ending;
    for (unsigned gpu = 0; gpu < TRACE_MOST_GPUS; gpu++) {
        if (!trace_gpu_is_used(&process->copy.head.gpus[gpu]))
            continue;
        const DeviceRecord *device = find_device(answer->report, &process->copy.head.gpus[gpu]);
        DriverReading reading = {.may_be_shrinking = may_be_shrinking};
        if (device)
            process->gpu_indices[gpu] = device->index;
        if (device && is_usable)
            reading.bytes = listed_bytes(answer->report, process->pid, device->index);
        gpu_watch_update(&process->watches[gpu], &process->copy, gpu, reading);
    }
}

void traced_process_take_copy(TracedProcess *process)
{
    for (unsigned gpu = 0; gpu < TRACE_MOST_GPUS; gpu++)
        gpu_watch_update(&process->watches[gpu], &process->copy, gpu, (DriverReading){0});
}

static int largest_first(const void *a, const void *b)
{
    return COMPARE(((const SeenNeighbor *)b)->bytes.bytes, ((const SeenNeighbor *)a)->bytes.bytes);
}

static void note_neighbors(GpuAtFailure *seen, const GpuReport *report, int32_t own_pid, int32_t gpu_index)
{
    ARRAY(SeenNeighbor) all = {0};
    FOR_EACH (usage, report->usages)
        if (usage->gpu_index == gpu_index && usage->pid != own_pid)
            *ARRAY_PUSH(all) = (SeenNeighbor){.pid = usage->pid, .bytes = usage->bytes, .uid = NO_ID};
    ARRAY_SORT(all, largest_first);
    FOR_EACH (neighbor, all)
        if (seen->neighbors.count < MOST_NEIGHBORS)
            seen->neighbors.items[seen->neighbors.count++] = *neighbor;
    ARRAY_FREE(all);
}

void traced_process_note_failures(TracedProcess *process, const GpuReport *report, PidList command,
                                  void (*identify)(SeenNeighbor *neighbor))
{
    // The first answer is on its way.
    if (report->devices.count == 0)
        return;
    const TraceHead *head = &process->copy.head;
    for (size_t i = 0; i < trace_failures_kept(head); i++) {
        const TraceFailure *failure = &head->failures[i];
        GpuAtFailure *seen = &process->failures[i];
        if (seen->time_ms == failure->time_ms || failure->site >= process->copy.sites.count)
            continue;
        unsigned gpu = process->copy.sites.items[failure->site].gpu;
        *seen = (GpuAtFailure){.time_ms = failure->time_ms,
                               .context = gpu_watch_now(&process->watches[gpu], &head->gpus[gpu]).context};
        const DeviceRecord *device = find_device(report, &head->gpus[gpu]);
        if (!device)
            continue;
        process->gpu_indices[gpu] = device->index;
        seen->is_listed = device->processes_listed;
        seen->total = device->total;
        seen->free = device->free;
        note_neighbors(seen, report, process->pid, device->index);
        FOR_EACH (neighbor, seen->neighbors) {
            neighbor->is_of_command = pid_list_has(command, neighbor->pid);
            identify(neighbor);
        }
    }
}
