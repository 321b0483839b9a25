#include "gpumemtop/host/process_table.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/file.h"
#include "gpumemtop/base/text.h"

#include <errno.h>
#include <libproc2/pids.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    ROUNDS_PER_ROTATION = 4,
    // A census also finds what the PID counter can't show, such as a restored checkpoint.
    ROUNDS_PER_CENSUS = 600,
    // Probing one PID costs about a hundredth of what a census spends on one process.
    MAX_PROBED_PIDS = 20000,
};

// cuInit adds gigabytes; smaller moves of VIRT are not worth a look at the descriptors.
#define NOTABLE_VIRT_CHANGE (16 * MIB)
// A fork that has closed its descriptors still holds GPU memory through its mappings.
#define VIRT_OF_CUDA_AT_LEAST (4 * GIB)

enum { ITEM_PID, ITEM_UID, ITEM_COUNT };
static enum pids_item census_items[ITEM_COUNT] = {PIDS_ID_PID, PIDS_ID_EUID};

// PIDS_VAL changed its arguments in libproc2 4.0.5; the layout did not.
#define CENSUS_VALUE(stack, item, type) ((stack)->head[item].result.type)

void process_table_init(ProcessTable *table, void (*release_watch)(ProcessWatch *watch))
{
    *table = (ProcessTable){.proc_is_ours = proc_is_ours(), .release_watch = release_watch};
    procps_pids_new(&table->census, census_items, ITEM_COUNT);
}

static void release_watch(const ProcessTable *table, ProcessEntry *entry)
{
    if (entry->watch)
        table->release_watch(entry->watch);
    entry->watch = NULL;
}

static void drop_ended(ProcessTable *table)
{
    size_t kept = 0;
    FOR_EACH (entry, table->entries) {
        if ((*entry)->ended) {
            release_watch(table, *entry);
            free(*entry);
        } else {
            table->entries.items[kept++] = *entry;
        }
    }
    table->entries.count = kept;
}

void process_table_free(ProcessTable *table)
{
    FOR_EACH (entry, table->entries)
        (*entry)->ended = true;
    drop_ended(table);
    ARRAY_FREE(table->entries);
    procps_pids_unref(&table->census);
}

static size_t position_of(const ProcessTable *table, int32_t pid)
{
    size_t low = 0;
    for (size_t high = table->entries.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (table->entries.items[middle]->stat.id.pid < pid)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static ProcessEntry *entry_at(const ProcessTable *table, size_t position, int32_t pid)
{
    bool present = position < table->entries.count && table->entries.items[position]->stat.id.pid == pid;
    return present ? table->entries.items[position] : NULL;
}

ProcessEntry *process_table_find(const ProcessTable *table, int32_t pid)
{
    ProcessEntry *entry = entry_at(table, position_of(table, pid), pid);
    return entry && !entry->ended ? entry : NULL;
}

ProcessEntry *process_table_parent(const ProcessTable *table, const ProcessEntry *entry)
{
    ProcessEntry *parent = process_table_find(table, entry->stat.ppid);
    bool fits = parent && !parent->stat.zombie && parent->stat.start_ticks <= entry->stat.start_ticks;
    return fits ? parent : NULL;
}

// The entry of this very process: made if there is none, and started afresh if the PID was another's.
static ProcessEntry *claim(ProcessTable *table, const ProcStat *stat)
{
    size_t position = position_of(table, stat->id.pid);
    ProcessEntry *entry = entry_at(table, position, stat->id.pid);
    if (entry && entry->stat.start_ticks == stat->start_ticks) {
        entry->ended = false;
        return entry;
    }
    if (!entry) {
        entry = alloc_zeroed(1, sizeof *entry);
        ARRAY_PUSH(table->entries);
        ProcessEntry **place = &table->entries.items[position];
        memmove(place + 1, place, (table->entries.count - 1 - position) * ITEM_SIZE(table->entries));
        *place = entry;
    }
    release_watch(table, entry);
    *entry = (ProcessEntry){.stat = *stat, .uid = NO_ID, .ran = true, .census_round = table->round};
    entry->has_cpu_clock = table->proc_is_ours && clock_getcpuclockid(stat->id.pid, &entry->cpu_clock) == 0;
    return entry;
}

static void scan_descriptors(const ProcessTable *table, ProcessEntry *entry)
{
    uint64_t virt = entry->virt.bytes;
    if (!table->release_watch ||
        (entry->scanned &&
         MAX(virt, entry->scanned_virt) - MIN(virt, entry->scanned_virt) < NOTABLE_VIRT_CHANGE))
        return;
    entry->descriptors = (GpuSigns){0};
    int error =
        proc_has_memory(&entry->stat) ? proc_scan_descriptors(entry->stat.id, &entry->descriptors) : 0;
    entry->descriptors.inspected = !error;
    entry->denied = error == EACCES || error == EPERM;
    entry->maps_wanted = !entry->denied && (error || entry->descriptors.has_device ||
                                            (!entry->scanned && virt >= VIRT_OF_CUDA_AT_LEAST));
    entry->scanned = true;
    entry->scanned_virt = virt;
}

// It can be read without privilege, at a tenth of the cost of any file. 0 if it can't.
static double read_cpu_clock(const ProcessEntry *entry)
{
    return entry && entry->has_cpu_clock ? clock_seconds(entry->cpu_clock) : 0;
}

static void note_cpu_seconds(ProcessEntry *entry, double seconds)
{
    entry->ran |= seconds != entry->cpu_seconds;
    entry->cpu_seconds = seconds;
}

ProcessEntry *process_table_read(ProcessTable *table, int32_t pid)
{
    // stat comes last and vouches for the rest: had the PID changed hands meanwhile, it would show.
    ProcessEntry *entry = process_table_find(table, pid);
    ProcStat stat = entry ? entry->stat : (ProcStat){0};
    uint64_t known_start = stat.start_ticks;
    double clock_before = read_cpu_clock(entry);
    int error = entry ? 0 : proc_read_stat(pid, &stat);
    for (int attempt = 0; !error && attempt < 3; attempt++) {
        ProcStat before = stat;
        Figure virt;
        Figure rss;
        proc_read_statm(before.id, &virt, &rss);
        int64_t uid = proc_read_uid(pid);
        error = proc_read_stat(pid, &stat);
        if (error || stat.start_ticks != before.start_ticks || stat.id.live_thread != before.id.live_thread)
            continue;
        entry = claim(table, &stat);
        entry->cpu_clock_at_read = stat.start_ticks == known_start ? clock_before : 0;
        double clock = entry->cpu_clock_at_read > 0 ? entry->cpu_clock_at_read : read_cpu_clock(entry);
        note_cpu_seconds(entry, clock > 0 ? clock : stat.cpu_seconds);
        entry->scanned &= uid == entry->uid && stat.zombie == entry->stat.zombie;
        entry->stat = stat;
        entry->uid = uid;
        entry->virt = virt;
        entry->rss = rss;
        scan_descriptors(table, entry);
        return entry;
    }
    if (entry)
        entry->ended = true;
    return NULL;
}

// Of a process that nobody watches, only a move of VIRT can matter, or the end of its exit.
static void read_if_it_ran(ProcessTable *table, ProcessEntry *entry)
{
    double clock = process_entry_is_exiting(entry) ? 0 : read_cpu_clock(entry);
    if (clock > 0 && clock == entry->cpu_clock_at_read)
        return;
    Figure virt = FIGURE_UNKNOWN;
    if (clock > entry->cpu_clock_at_read && !entry->watch)
        proc_read_statm(entry->stat.id, &virt, &entry->rss);
    if (virt.known && virt.bytes == entry->virt.bytes)
        entry->cpu_clock_at_read = clock;
    else
        process_table_read(table, entry->stat.id.pid);
}

bool process_table_read_lightly(ProcessTable *table, ProcessEntry *entry)
{
    uint64_t virt_before = entry->virt.bytes;
    if (!entry->stat.kernel_thread)
        proc_read_statm(entry->stat.id, &entry->virt, &entry->rss);
    else
        entry->virt = entry->rss = figure_of(0);
    // An exec or an exit moves VIRT; a new parent shows only by the old one's absence.
    double clock = read_cpu_clock(entry);
    if (clock == 0 || clock < entry->cpu_seconds || entry->virt.bytes != virt_before ||
        process_entry_is_exiting(entry) || (entry->stat.ppid > 1 && !process_table_parent(table, entry)))
        process_table_read(table, entry->stat.id.pid);
    else
        note_cpu_seconds(entry, clock);
    return !entry->ended;
}

static void enrol(ProcessTable *table, int32_t pid, int64_t uid)
{
    ProcStat stat;
    if (proc_read_stat(pid, &stat) != 0)
        return;
    // For a process whose first thread has exited, stat gives no VIRT.
    bool needs_full_read = stat.zombie || stat.id.live_thread;
    ProcessEntry *entry = needs_full_read ? process_table_read(table, pid) : claim(table, &stat);
    if (!entry)
        return;
    entry->census_round = table->round;
    if (needs_full_read)
        return;
    entry->stat = stat;
    entry->uid = uid;
    entry->virt = figure_of(stat.virt_bytes);
    scan_descriptors(table, entry);
}

static void take_census(ProcessTable *table)
{
    const struct pids_fetch *fetched =
        table->census ? procps_pids_reap(table->census, PIDS_FETCH_TASKS_ONLY) : NULL;
    if (!fetched)
        return;
    for (int i = 0; i < fetched->counts->total; i++)
        enrol(table, CENSUS_VALUE(fetched->stacks[i], ITEM_PID, s_int),
              CENSUS_VALUE(fetched->stacks[i], ITEM_UID, u_int));
    FOR_EACH (entry, table->entries)
        (*entry)->ended |= (*entry)->census_round != table->round;
}

// The last PID handed out, or 0 if unknown. /proc/loadavg has it too, but container runtimes fake that file.
static int32_t read_last_pid(void)
{
    char text[16];
    uint64_t pid = 0;
    file_read_small("/proc/sys/kernel/ns_last_pid", text, sizeof text);
    return text_to_number(text_trim(text), MAX_PID, &pid) ? (int32_t)pid : 0;
}

// Threads take PIDs too, but only a process has a CPU clock of this kind.
static void probe_new_pids(ProcessTable *table, int32_t last_pid)
{
    // The previous round's range again: a PID is handed out before its process can be seen.
    for (int32_t pid = table->earlier_last_pid + 1; pid <= last_pid; pid++) {
        clockid_t clock = 0;
        if ((pid > table->last_pid || !process_table_find(table, pid)) &&
            clock_getcpuclockid(pid, &clock) == 0)
            process_table_read(table, pid);
    }
}

void process_table_refresh(ProcessTable *table)
{
    int32_t last_pid = table->proc_is_ours ? read_last_pid() : 0;
    bool counter_usable = table->last_pid && last_pid >= table->last_pid &&
                          last_pid - table->earlier_last_pid <= MAX_PROBED_PIDS;
    bool by_census = !counter_usable || table->round % ROUNDS_PER_CENSUS == 0;
    if (by_census)
        take_census(table);
    else
        probe_new_pids(table, last_pid);
    table->earlier_last_pid = by_census ? last_pid : table->last_pid;
    table->last_pid = last_pid;
    for (size_t i = 0; !by_census && i < table->entries.count; i++) {
        ProcessEntry *entry = table->entries.items[i];
        if ((uint64_t)entry->stat.id.pid % ROUNDS_PER_ROTATION == table->round % ROUNDS_PER_ROTATION &&
            !entry->stat.kernel_thread)
            read_if_it_ran(table, entry);
    }
    drop_ended(table);
    table->round++;
}

int64_t process_table_count_uninspected(const ProcessTable *table)
{
    int64_t count = 0;
    FOR_EACH (entry, table->entries) {
        // The kernel gives a dying process's files to root, so we are denied even those of our own.
        bool is_alive = !(*entry)->ended && !(*entry)->stat.zombie && !process_entry_is_exiting(*entry);
        if (is_alive && (*entry)->denied)
            count++;
    }
    return count;
}
