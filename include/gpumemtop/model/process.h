// A process at one moment. Its text is clean, and a NULL string is unknown or absent.
#pragma once

#include "gpumemtop/base/figure.h"
#include "gpumemtop/model/growth.h"
#include "gpumemtop/model/ids.h"

// How far a chain of parents is followed. Reused PIDs can turn the chain into a loop.
enum { DEEPEST_ANCESTRY = 256 };

// The manual explains these states and kinds.
typedef enum { STATE_ALIVE, STATE_ZOMBIE, STATE_GONE, STATE_HIDDEN, STATE_FOREIGN } ProcessState;
typedef enum {
    KIND_NONE,
    KIND_COMPUTE,
    KIND_GRAPHICS,
    KIND_COMPUTE_GRAPHICS,
    KIND_MPS,
    KIND_WORKER,
    KIND_ATTACHED,
    KIND_HOLDER,
} ProcessKind;
typedef enum { UVA_UNREAD, UVA_FROM_SMAPS, UVA_FROM_MAPS } UvaSource;
extern const NameList PROCESS_STATES, PROCESS_KINDS, UVA_SOURCES;

// What a process holds of one GPU, or of one MIG instance.
typedef struct {
    int32_t index, instance;
    Figure bytes;
} GpuShare;
typedef SPAN(const GpuShare) ShareList;

typedef struct {
    const char *kind, *id, *name, *pod, *pod_namespace, *pod_uid;
    const char *outer_job; // the scheduler's job that it runs in, such as "slurm 42"; not logged
    Figure limit, used;
} Container;

// A process that another descends from. It need not have a row.
typedef struct {
    int32_t pid;
    int64_t start_ms;
    const char *name, *command;
} Ancestor;

// The parent comes first.
typedef SPAN(const Ancestor) Ancestors;

// What the rule for activity knows of a process's past. Its times are monotonic.
typedef struct {
    bool is_started;
    bool has_worked;    // since we started to watch it
    bool needs_threads; // it showed no work in this sample, so only its threads can tell if it is idle
    double sampled_at, quiet_since;
    double longest_pause; // in seconds, of those that ended with more work
} IdleWatch;

// What the rules carry from one sample to the next, because it can't be read once a process has died.
// It is not logged.
typedef struct {
    uint64_t cuda_address; // see GpuSigns
    int32_t owner_pid;     // the GPU process that it was last seen to descend from, or 0
    int32_t launcher_pid;  // of the process that started its job, if that is another one; or 0
    bool end_was_reported; // it has been in a snapshot's `ended`
    IdleWatch idle_watch;
} Remembered;

typedef struct {
    int32_t pid, ppid;
    int64_t start_ms, uid;
    const char *user, *name, *command, *job;
    const char *job_name, *job_command; // of the process that started its job, which may be this one
    Ancestors launchers;                // those of its living ancestors that are part of its job; not logged
    ProcessState state;
    ProcessKind kind;
    double age_seconds, uva_age_seconds;
    ShareList gpus;
    Figure gpu, rss, pss, swap, virt, virt_limit, uva, pinned;
    UvaSource uva_source;
    double cpu_percent, cpu_seconds;
    double gpu_percent;
    double idle_seconds; // 0 while it is using its GPU memory; NAN if we can't tell, or it has none
    PidList holds_for;
    bool holder_certain;
    Figure gpu_peak, gpu_interval_peak, rss_peak;
    GrowthRate gpu_growth, rss_growth;
    const Container *container;
    size_t log_position; // its place in a sample that was read from a log
    Remembered remembered;
} Process;

typedef SPAN(const Process *) ProcessRefs;

// A process with every figure unknown.
Process process_blank(int32_t pid);

// A process is identified by its PID and its start time, because PIDs are reused.
typedef struct {
    int32_t pid;
    int64_t start_ms;
} ProcessKey;

static inline ProcessKey process_key(const Process *process)
{
    return (ProcessKey){process->pid, process->start_ms};
}

// By PID. Of two processes with the same PID, the older comes first.
static inline int process_key_compare(ProcessKey a, ProcessKey b)
{
    return a.pid != b.pid ? COMPARE(a.pid, b.pid) : COMPARE(a.start_ms, b.start_ms);
}

// The same order, for qsort and bsearch.
int process_compare(const void *a, const void *b);
bool process_is_same(const Process *a, const Process *b);

// Whether the driver's process list names it.
bool process_is_listed(const Process *process);
// Whether it is listed, or is a worker, a holder or attached.
bool process_uses_gpu(const Process *process);
bool process_is_dead(const Process *process);
// Whether it is known to hold GPU memory without using it.
bool process_is_idle(const Process *process);
// The name of its user, or a word in parentheses if that is unknown.
const char *process_owner_name(const Process *process);
// Its command line, or its name where the command line is unknown or not wanted.
const char *process_command(const Process *process, bool short_command);

// Whether its own command line, such as a title, does not say what it runs, but its launcher's does.
bool process_is_known_by_launcher(const Process *process);
// What people would call it: its script or module, such as "train.py". NULL if that is unknown.
const char *process_script(Arena *arena, const Process *process, bool short_command);
// Whether it has a share of that GPU, even an empty one.
bool process_is_on(const Process *process, int32_t gpu_index);
// What it is known to hold of one MIG instance, or of the whole GPU if `instance` is NO_ID.
uint64_t process_bytes_on(const Process *process, int32_t gpu_index, int32_t instance);

// Adds to the share of the same GPU and instance, or inserts a new share in order.
// The list must have been built by this function alone.
void share_list_add(Arena *arena, ShareList *list, GpuShare share);

// A deep copy. NULL stays NULL.
const Container *container_copy(Arena *arena, const Container *container);
// Its name, its pod's name or its short id. NULL stays NULL.
const char *container_label(const Container *container);
