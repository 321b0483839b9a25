// One read of a process's files that can block, made as a task of the task pool.
#pragma once

#include "gpumemtop/base/task_pool.h"
#include "gpumemtop/host/map_query.h"
#include "gpumemtop/host/thread_times.h"

typedef enum { READ_COMMAND, READ_MAPS, READ_SMAPS, READ_PSS, READ_THREADS, READ_KIND_COUNT } ReadKind;

typedef struct {
    Task task;
    ReadKind kind;
    ProcId id;
    uint64_t start_ticks;
    double asked_at; // a monotonic time

    // The results, which may be used once the task is done.
    int error;           // 0 or an errno value; ESRCH if the process ended during the read
    double cost_seconds; // the CPU time that the read took
    char *command;       // for READ_COMMAND
    Figure pss;          // for READ_PSS
    ThreadTimes threads; // for READ_THREADS
    Footprint footprint; // for READ_MAPS and READ_SMAPS
    // For READ_MAPS, set this and `footprint` to the results of the previous read before submitting the task.
    // If the fingerprint still matches, both are left as they are, and maps is not read.
    MapFingerprint fingerprint;
} BackgroundRead;

// Submit its task to a pool, and free it with task_discard.
BackgroundRead *background_read_new(ReadKind kind, const ProcStat *process);
