// What the process table knows about one process.
#pragma once

#include "gpumemtop/host/procfs.h"

#include <time.h>

typedef struct ProcessWatch ProcessWatch;

typedef struct {
    ProcStat stat;
    int64_t uid;
    Figure virt, rss;
    double cpu_seconds;
    bool ended; // the next refresh of the table frees the entry

    GpuSigns descriptor_signs; // what its open files say about its use of GPUs
    bool access_denied;        // we may not read its descriptors and mappings

    // The results of the reads that can block. It is NULL until one of them is asked for.
    ProcessWatch *watch;
    // The table sets these two, and the watch clears them when it has acted on them.
    bool has_run;     // it has used the CPU, so it may have changed its command or its container
    bool maps_wanted; // its descriptors did not rule out that it uses a GPU

    // The process reader keeps these two.
    uint64_t followed_in_sample; // the last sample in which the rules asked for it
    Figure swap;

    // The rest is the table's own.
    bool has_cpu_clock;
    clockid_t cpu_clock;
    double cpu_clock_at_read; // while the clock still says this, the process has not run since we read it
    uint64_t virt_at_full_read;
    // Of the last time that a sample needed its figures.
    uint64_t sampled_in_round;
    double statm_read_at; // a monotonic time
    int statm_fd;         // -1 unless the file is kept open
    bool descriptors_scanned;
    uint64_t virt_at_descriptor_scan;
    uint64_t last_listed_round; // the last round in which a full scan of /proc listed it
} ProcessEntry;

// It has given up its memory, but is not a zombie yet. For a large process, that lasts a second or more.
static inline bool process_entry_is_exiting(const ProcessEntry *entry)
{
    return entry->virt.known && entry->virt.bytes == 0 && proc_has_memory(&entry->stat);
}

// The VIRT of a training job changes all the time, but by less than a hundredth.
static inline bool virt_has_jumped(uint64_t before, uint64_t now)
{
    return size_distance(before, now) > before / 100;
}

// Looks through its open files for signs of GPU use, unless its VIRT has hardly changed since the last time.
void process_entry_scan_descriptors(ProcessEntry *entry);

// The CPU time that it has used, in seconds, or 0 if that can't be read. This needs no privilege, and costs a
// tenth of what reading a file of /proc does.
double process_entry_read_cpu_clock(const ProcessEntry *entry);
void process_entry_set_cpu_seconds(ProcessEntry *entry, double seconds);
