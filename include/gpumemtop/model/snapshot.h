// Everything known at one moment. Once handed over, a snapshot never changes and any thread may read it.
// Its text is clean; a NULL string and a NO_ID number are unknown or absent.
#pragma once

#include "gpumemtop/base/arena.h"
#include "gpumemtop/model/figure.h"
#include "gpumemtop/model/growth.h"

#include <stdatomic.h>

enum { NO_ID = -1, MAX_GPUS = 64, MAX_PID = 4194304 };

// How far ancestry is followed; reused PIDs can make it a loop.
enum { DEEPEST_ANCESTRY = 256 };

typedef SPAN(int32_t) PidList;

// STARTING is only seen in the live view, which does not wait for the driver.
typedef enum { DRIVER_OK, DRIVER_MISSING, DRIVER_ERROR, DRIVER_UNRESPONSIVE, DRIVER_STARTING } DriverState;
typedef enum { GPU_OK, GPU_LOST, GPU_NO_PERMISSION, GPU_ERROR } GpuState;
typedef enum { STATE_ALIVE, STATE_ZOMBIE, STATE_GONE, STATE_HIDDEN, STATE_FOREIGN } ProcessState;
typedef enum { UVA_UNREAD, UVA_FROM_SMAPS, UVA_FROM_MAPS } UvaSource;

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

// Why more of a GPU's memory is unattributed than is normal.
typedef enum {
    CAUSE_NONE,
    CAUSE_HOLDERS,
    CAUSE_MANAGED,
    CAUSE_UNREPORTED,
    CAUSE_OTHER_NAMESPACE,
    CAUSE_UNKNOWN,
} UnattributedCause;

// The names that every format uses, indexed by the enums above.
typedef struct {
    const char *const *items;
    size_t count;
} NameList;
extern const NameList DRIVER_STATES, GPU_STATES, PROCESS_STATES, UVA_SOURCES, PROCESS_KINDS,
    UNATTRIBUTED_CAUSES;

typedef struct {
    DriverState state;
    const char *version, *message;
    double age_seconds;
} Driver;

typedef struct {
    Figure total, available, free, swap_total, swap_free;
    Figure limit, limit_used; // of our own cgroup
} Host;

typedef struct {
    int32_t id;
    const char *uuid, *name;
    Figure total, used, free;
} MigInstance;

typedef struct {
    int32_t index;
    int32_t minor; // of /dev/nvidiaN; not logged
    const char *uuid, *pci_bus_id, *name, *message;
    GpuState state;
    bool shared_with_host, mig_enabled;
    bool processes_listed; // false: the list is unavailable, which is not the same as empty
    Figure total, reserved, used, free;
    Figure unattributed; // the part of `used` that the driver lists under no process
    Figure orphaned;     // the part that it lists under dead ones
    Figure other_host;   // where memory is shared: what the rest of the host has taken
    UnattributedCause cause;
    PidList suspects;
    Figure peak_used, interval_peak_used;
    GrowthRate growth;
    double seconds_to_full, utilization_percent, temperature_celsius, power_watts;
    SPAN(MigInstance) instances;
} Gpu;

typedef struct {
    int32_t index, instance;
    Figure bytes;
} GpuShare;
typedef SPAN(GpuShare) ShareList;

typedef struct {
    const char *kind, *id, *name, *pod, *pod_namespace, *pod_uid;
    Figure limit, used;
} Container;

// What a process's descriptors and mappings give away.
typedef struct {
    bool inspected;         // false: they could not be read, and the rest says nothing
    bool has_device;        // any NVIDIA file is open or mapped
    bool cuda;              // cuInit has run, here or before a fork
    bool context;           // has the buffers of a context, its own or inherited
    uint64_t managed_bytes; // mappings of nvidia-uvm; fork drops them, so only an owner has any
    uint64_t minors;        // a bit for each /dev/nvidiaN in use
    uint64_t lineage;       // where libcuda is loaded, which forks share
} GpuSigns;

// What the rules for holders and jobs work from. It is not logged.
typedef struct {
    GpuSigns signs;
    int32_t listed_ancestor; // the nearest live one that the driver lists, or 0
    int32_t owner;           // the listed process that it was last seen to descend from, or 0
    int64_t parent_uid;
    const char *parent_name;
} Evidence;

typedef struct {
    int32_t pid, ppid;
    int64_t start_ms, uid;
    const char *user, *name, *command, *job;
    ProcessState state;
    ProcessKind kind;
    double age_seconds, uva_age_seconds, pss_age_seconds;
    ShareList gpus;
    Figure gpu, rss, pss, swap, virt, virt_limit, uva, pinned;
    UvaSource uva_source;
    double cpu_percent, cpu_seconds;
    PidList holds_for;
    bool holder_certain;
    Figure gpu_peak, gpu_interval_peak, rss_peak;
    GrowthRate gpu_growth, rss_growth;
    const Container *container;
    size_t log_position; // its place in a replayed sample
    Evidence evidence;
} Process;

// Of a process that has ended, where polling saw more than its last row says.
typedef struct {
    int32_t pid;
    Figure gpu_peak;
} EndedPeak;

typedef struct Snapshot {
    atomic_int references;
    Arena arena;
    const struct Snapshot *lender; // owns what this one points to outside its arena
    int64_t time_ms;
    const char *hostname;
    double delay_seconds;
    int64_t uninspected_processes;
    bool proc_restricted; // hidepid: there may be processes that we can't even count
    bool in_pid_namespace;
    Driver driver;
    Host host;
    SPAN(Gpu) gpus;
    SPAN(Process) processes; // in the order of process_compare
    PidList ended;           // GPU processes that ended since the previous sample
    SPAN(EndedPeak) ended_peaks;
} Snapshot;

Snapshot *snapshot_new(void);
// A shallow copy with an arena of its own, which keeps the original alive.
Snapshot *snapshot_borrow(const Snapshot *lender);
const Snapshot *snapshot_retain(const Snapshot *snapshot);
// Accepts NULL.
void snapshot_release(const Snapshot *snapshot);
// Retains `snapshot` in place of what `slot` held, which may be NULL or the same.
void snapshot_hold(const Snapshot **slot, const Snapshot *snapshot);

// With every figure unknown.
Gpu gpu_blank(int32_t index);
Process process_blank(int32_t pid);

// A process is its PID and start time; of two with one PID, the older comes first.
typedef struct {
    int32_t pid;
    int64_t start_ms;
} ProcessKey;

static inline ProcessKey process_key(const Process *process)
{
    return (ProcessKey){process->pid, process->start_ms};
}

static inline int process_key_compare(ProcessKey a, ProcessKey b)
{
    return a.pid != b.pid ? COMPARE(a.pid, b.pid) : COMPARE(a.start_ms, b.start_ms);
}

int process_compare(const void *a, const void *b);
// The oldest with this PID, or NULL. Like the next, it accepts no snapshot.
Process *snapshot_process(const Snapshot *snapshot, int32_t pid);
Process *snapshot_same_process(const Snapshot *snapshot, int32_t pid, int64_t start_ms);
Gpu *snapshot_gpu(const Snapshot *snapshot, int32_t index);
// Unknown for most processes: see EndedPeak.
Figure snapshot_ended_peak(const Snapshot *snapshot, int32_t pid);

// The driver has stopped answering, so its figures are old.
bool snapshot_is_stale(const Snapshot *snapshot);
// The driver has had its say, and there is no GPU to show.
bool snapshot_has_no_gpu(const Snapshot *snapshot);

// There are GPUs, and the driver listed the processes of each.
bool snapshot_has_all_lists(const Snapshot *snapshot);

static inline Figure host_used(const Host *host)
{
    return figure_difference(host->total, host->available);
}

bool process_is_listed(const Process *process);
bool process_is_dead(const Process *process);
// Its command line, or its name where that is unknown or not wanted.
const char *process_command(const Process *process, bool short_command);
// Has a share, perhaps an empty one, of that GPU.
bool process_is_on(const Process *process, int32_t gpu_index);
// What it is known to hold of a GPU; of one MIG instance unless that is NO_ID.
uint64_t process_bytes_on(const Process *process, int32_t gpu_index, int32_t instance);

bool pid_list_has(PidList list, int32_t pid);
// Adds to the share of the same GPU and instance, or appends one.
void share_list_add(Arena *arena, ShareList *list, GpuShare share);
void share_list_sort(ShareList list);
// A deep copy; NULL stays NULL.
const Container *container_copy(Arena *arena, const Container *container);
// Its name, or else its short id; NULL for no container.
const char *container_label(const Container *container);
