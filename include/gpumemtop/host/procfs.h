// Direct reads of one process's files. Functions that return int give 0 or an errno value.
#pragma once

#include "gpumemtop/host/maps_parser.h"
#include "gpumemtop/model/snapshot.h"

enum { MAX_COMMAND_BYTES = 131072 };

// A process whose first thread has exited keeps its memory under another thread's directory.
typedef struct {
    int32_t pid;
    int32_t live_thread; // 0 unless so
} ProcId;

typedef struct {
    ProcId id;
    int32_t ppid;
    bool zombie, kernel_thread;
    uint64_t start_ticks;
    uint64_t virt_bytes; // 0 once its first thread has exited
    double cpu_seconds;
    char name[64]; // not cleaned
} ProcStat;

static inline bool proc_has_memory(const ProcStat *stat)
{
    return !stat->kernel_thread && !stat->zombie;
}

typedef struct {
    char text[80];
} ProcPath;
ProcPath proc_path(ProcId id, const char *file);

// These never wait for the process's memory lock.
int proc_read_stat(int32_t pid, ProcStat *stat);
int proc_read_statm(ProcId id, Figure *virt, Figure *rss);
int64_t proc_read_uid(int32_t pid);
Figure proc_read_swap(ProcId id);
// VIRT without heap, stacks and other private, writable memory.
Figure proc_read_virt_less_data(ProcId id);
// Unknown when there is no limit.
Figure proc_read_virt_limit(int32_t pid);
// E2BIG: there are too many to go through.
int proc_scan_descriptors(ProcId id, GpuSigns *signs);
// The process is still the one that started then, and has not begun to exit.
bool proc_is_same(int32_t pid, uint64_t start_ticks);
// Tells a process that /proc hides from one that has ended.
bool proc_exists(int32_t pid);

// Shared with the thread that reads.
typedef struct {
    atomic_uint_least64_t bytes_covered;
    atomic_bool cancelled;
} ReadProgress;

// These can block for ever. `file` is maps or smaps; `progress` may be NULL. E2BIG: over MAX_MAPPINGS.
int proc_read_mappings(ProcId id, const char *file, MappingList *mappings, ReadProgress *progress);
int proc_read_open_mappings(int fd, MappingList *mappings, ReadProgress *progress);
int proc_read_pss(ProcId id, Figure *pss);
// Clean, or NULL if it is empty or unreadable. The caller frees these two.
char *proc_read_command(ProcId id);
char *proc_read_variable(ProcId id, const char *name);

double proc_ticks_to_seconds(uint64_t ticks);
// NO_ID where the kernel does not say.
int64_t proc_start_ms(uint64_t start_ticks);
// Whether /proc shows the PID namespace that we are in.
bool proc_is_ours(void);
