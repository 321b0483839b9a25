// Finds the processes that have taken a slot, and copies their records.
#include "gpumemtop/sample/trace_slots.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/host/procfs.h"

#include <string.h>

static void identify(SeenNeighbor *neighbor)
{
    ProcStat stat = {0};
    if (proc_read_stat(neighbor->pid, &stat) != 0)
        return;
    memcpy(neighbor->name, stat.name, sizeof neighbor->name - 1);
    neighbor->uid = proc_read_uid(neighbor->pid);
}

static TracedProcess *find_process(const TraceSlots *slots, int32_t pid)
{
    for (size_t slot = 0; slot < TRACE_MOST_PROCESSES; slot++) {
        TracedProcess *process = slots->processes[slot];
        if (process && process->pid == pid && !process->is_replaced)
            return process;
    }
    return NULL;
}

static void add_process(TraceSlots *slots, size_t slot, int32_t pid)
{
    TracedProcess *earlier = find_process(slots, pid);
    if (earlier) {
        earlier->is_replaced = true;
        earlier->has_ended = true;
    }
    TracedProcess *process = traced_process_new(pid);
    ProcStat stat = {0};
    process->has_ended = proc_read_stat(pid, &stat) != 0;
    process->start_ticks = stat.start_ticks;
    slots->processes[slot] = process;
}

static void find_new_processes(TraceSlots *slots)
{
    int32_t pids[TRACE_MOST_PROCESSES];
    trace_file_read_pids(&slots->file, pids);
    for (size_t slot = 0; slot < TRACE_MOST_PROCESSES; slot++)
        if (pids[slot] > 0 && !slots->processes[slot])
            add_process(slots, slot, pids[slot]);
}

// A process gives up its address space first, and the driver then takes a while to free its GPU memory.
static bool is_exiting_or_gone(const TracedProcess *process)
{
    ProcStat stat = {0};
    if (proc_read_stat(process->pid, &stat) != 0 || stat.start_ticks != process->start_ticks || stat.zombie)
        return true;
    Figure virt = FIGURE_UNKNOWN;
    Figure rss = FIGURE_UNKNOWN;
    proc_read_statm(stat.id, &virt, &rss);
    return virt.bytes == 0;
}

static uint64_t bytes_in(const GpuReport *report, int32_t pid)
{
    uint64_t bytes = 0;
    FOR_EACH (usage, report->usages)
        if (usage->pid == pid)
            bytes += usage->bytes.bytes;
    return bytes;
}

void trace_slots_note_question(TraceSlots *slots)
{
    find_new_processes(slots);
    for (unsigned slot = 0; slot < TRACE_MOST_PROCESSES; slot++)
        if (slots->processes[slot])
            slots->processes[slot]->when_asked = trace_file_read_activity(&slots->file, slot);
}

static void give_answer(TraceSlots *slots, unsigned slot, const GpuReport *answer, PidList command)
{
    TracedProcess *process = slots->processes[slot];
    trace_file_refresh(&slots->file, slot, &process->copy);
    TraceActivity afterwards = trace_file_read_activity(&slots->file, slot);
    if (!process->has_ended && bytes_in(answer, process->pid) < bytes_in(&slots->last_answer, process->pid))
        process->has_ended = is_exiting_or_gone(process);
    traced_process_take_answer(process, &(TimelyAnswer){answer, afterwards, process->has_ended, clock_now()});
    traced_process_note_failures(process, answer, command, identify);
}

static void keep_answer(TraceSlots *slots, const GpuReport *answer)
{
    GpuReport *kept = &slots->last_answer;
    kept->devices.count = 0;
    kept->usages.count = 0;
    FOR_EACH (device, answer->devices)
        *ARRAY_PUSH(kept->devices) = *device;
    FOR_EACH (usage, answer->usages)
        *ARRAY_PUSH(kept->usages) = *usage;
}

// A process takes its slot in cuInit, well before the driver lists it.
static void find_processes_without_record(TraceSlots *slots, PidList command)
{
    FOR_EACH (pid, command) {
        bool is_new = !pid_array_has(&slots->listed, *pid) && !pid_array_has(&slots->without_record, *pid);
        if (is_new && !find_process(slots, *pid))
            *ARRAY_PUSH(slots->without_record) = *pid;
    }
    slots->listed.count = 0;
    FOR_EACH (pid, command)
        *ARRAY_PUSH(slots->listed) = *pid;
}

void trace_slots_take_answer(TraceSlots *slots, const GpuReport *answer, PidList command)
{
    find_new_processes(slots);
    for (unsigned slot = 0; slot < TRACE_MOST_PROCESSES; slot++)
        if (slots->processes[slot])
            give_answer(slots, slot, answer, command);
    find_processes_without_record(slots, command);
    keep_answer(slots, answer);
}

void trace_slots_refresh(TraceSlots *slots)
{
    find_new_processes(slots);
    for (unsigned slot = 0; slot < TRACE_MOST_PROCESSES; slot++) {
        TracedProcess *process = slots->processes[slot];
        if (!process)
            continue;
        // In this order, the copy of a process that has ended is its last.
        process->has_ended = process->has_ended || is_exiting_or_gone(process);
        trace_file_refresh(&slots->file, slot, &process->copy);
        traced_process_take_copy(process);
        traced_process_note_failures(process, &slots->last_answer, pid_array_list(&slots->listed), identify);
    }
}

void trace_slots_release(TraceSlots *slots, unsigned slot)
{
    traced_process_free(slots->processes[slot]);
    slots->processes[slot] = NULL;
    trace_file_free_slot(&slots->file, slot);
}

void trace_slots_free(TraceSlots *slots)
{
    for (size_t slot = 0; slot < TRACE_MOST_PROCESSES; slot++)
        traced_process_free(slots->processes[slot]);
    trace_file_close(&slots->file);
    gpu_report_free(&slots->last_answer);
    ARRAY_FREE(slots->listed);
    ARRAY_FREE(slots->without_record);
}
