// How much each thread of a process has run. Reading this needs no privilege, and never stalls the process.
#pragma once

#include "gpumemtop/host/procfs.h"
#include "gpumemtop/model/readings.h"

typedef struct {
    int32_t id;
    bool is_drivers; // the GPU's driver started it, and it wakes even when there is no work
    uint64_t run_nanoseconds, wakeups;
} ThreadTime;

// A zeroed one has not been read.
typedef struct {
    ARRAY(ThreadTime) threads; // in the order of their ids
    double read_at;            // a monotonic time
} ThreadTimes;

// Returns 0 or an errno value. Free the threads with ARRAY_FREE in either case.
int thread_times_read(ProcId id, ThreadTimes *times);
// What the threads did from one reading to a later one.
ThreadActivity thread_times_compare(int32_t pid, const ThreadTimes *earlier, const ThreadTimes *later);
