// Reads the files of /proc/PID that never wait for the process's memory lock, and so never block.
// Functions that return int give 0 or an errno value.
#pragma once

#include "gpumemtop/model/gpu_signs.h"
#include "gpumemtop/model/snapshot.h"

#include <errno.h>

// Where in /proc a process's files are. If its first thread has exited while others run, /proc/PID looks like
// a zombie's, and the real figures are under /proc/PID/task/THREAD.
typedef struct {
    int32_t pid;
    int32_t live_thread; // 0 unless the first thread has exited
} ProcId;

typedef struct {
    ProcId id;
    int32_t ppid;
    bool zombie, kernel_thread;
    bool is_fork;         // it has not called exec since it was forked
    uint64_t start_ticks; // since the machine booted
    uint64_t virt_bytes;  // 0 once its first thread has exited
    double cpu_seconds;
    char name[64]; // not cleaned
} ProcStat;

static inline bool proc_has_memory(const ProcStat *stat)
{
    return !stat->kernel_thread && !stat->zombie;
}

// The files of another user's process give EACCES, or EPERM if /proc is mounted with hidepid=1.
static inline bool proc_error_is_denial(int error)
{
    return error == EACCES || error == EPERM;
}

typedef struct {
    char text[80];
} ProcPath;
ProcPath proc_path(ProcId id, const char *file);

int proc_read_stat(int32_t pid, ProcStat *stat);
void proc_read_statm(ProcId id, Figure *virt, Figure *rss);
// The same from a descriptor of that file. Once the process is gone both are unknown, whoever gets its PID.
void proc_reread_statm(int fd, Figure *virt, Figure *rss);
// NO_ID if it can't be read.
int64_t proc_read_uid(int32_t pid);
// Reads the number that follows `key` in a file such as status. `unit` is the number's unit, in bytes.
// This blocks if the file does.
int proc_read_keyed_figure(ProcId id, const char *file, const char *key, uint64_t unit, Figure *figure);
Figure proc_read_swap(ProcId id);
// VIRT without heap, stacks and other private, writable memory.
Figure proc_read_virt_less_data(ProcId id);
// Unknown when there is no limit.
Figure proc_read_virt_limit(int32_t pid);
// Adds what its open files say about its use of GPUs to `signs`. E2BIG: it has too many to go through.
int proc_scan_descriptors(ProcId id, GpuSigns *signs);

// Whether the PID still belongs to the process that started at that time, and it has not become a zombie.
bool proc_is_same(int32_t pid, uint64_t start_ticks);
// True even for a process that /proc hides from us.
bool proc_exists(int32_t pid);

// A start time in milliseconds since the epoch. NO_ID where the kernel does not say.
int64_t proc_start_ms(uint64_t start_ticks);
// What /proc calls us; NO_ID if it does not show us.
int32_t proc_own_pid(void);
// Whether /proc shows the PID namespace that we are in.
bool proc_is_ours(void);
