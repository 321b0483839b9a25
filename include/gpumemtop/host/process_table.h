// Every process on the machine, kept current without reading /proc through at each sample.
#pragma once

#include "gpumemtop/host/procfs.h"

#include <time.h>

typedef struct ProcessWatch ProcessWatch;

typedef struct {
    ProcStat stat;
    int64_t uid;
    Figure virt, rss;
    double cpu_seconds;
    bool ended;
    bool ran;         // it has used the CPU since its watch last cleared this
    bool denied;      // we may not read its descriptors and mappings
    bool maps_wanted; // its descriptors did not rule out GPU use; its watch clears this
    GpuSigns descriptors;
    ProcessWatch *watch; // only for processes that get a row, or might
    // The process reader keeps these two.
    uint64_t followed_in_sample; // the last sample in which the rules asked for it
    Figure swap;
    // The table's own bookkeeping.
    clockid_t cpu_clock;
    bool has_cpu_clock, scanned;
    double cpu_clock_at_read;
    uint64_t scanned_virt, census_round;
} ProcessEntry;

typedef struct {
    ARRAY(ProcessEntry *) entries; // by PID
    bool proc_is_ours;             // false: /proc shows another PID namespace than the one we are in

    void (*release_watch)(ProcessWatch *watch);
    struct pids_info *census;
    uint64_t round;
    int32_t last_pid, earlier_last_pid;
} ProcessTable;

// It has given up its memory, but is no zombie yet; for a large process that lasts a second or more.
static inline bool process_entry_is_exiting(const ProcessEntry *entry)
{
    return entry->virt.known && entry->virt.bytes == 0 && proc_has_memory(&entry->stat);
}

// With `release_watch`, the table also looks at descriptors for signs of GPU use.
void process_table_init(ProcessTable *table, void (*release_watch)(ProcessWatch *watch));
void process_table_free(ProcessTable *table);

// Adds new processes, drops ended ones, and looks at a quarter of the rest. Entries stay valid until the next
// call.
void process_table_refresh(ProcessTable *table);
// NULL if there is none, or it has ended.
ProcessEntry *process_table_find(const ProcessTable *table, int32_t pid);
ProcessEntry *process_table_parent(const ProcessTable *table, const ProcessEntry *entry);
// Reads this PID now, whether or not it was known. NULL if /proc does not show it.
ProcessEntry *process_table_read(ProcessTable *table, int32_t pid);
// Reads RSS, VIRT and CPU time now, and the rest only on a sign of change. False if it has ended.
bool process_table_read_lightly(ProcessTable *table, ProcessEntry *entry);
// How many live processes have descriptors or mappings that we may not read.
int64_t process_table_count_uninspected(const ProcessTable *table);
