// Everything that is known at one moment. Once it is published, a snapshot never changes, so any thread may
// read it. Its text is clean. A NULL string and a NO_ID number are unknown or absent.
#pragma once

#include "gpumemtop/model/gpu.h"
#include "gpumemtop/model/process.h"

#include <stdatomic.h>

// Only the live view sees DRIVER_STARTING, because it does not wait for the driver.
typedef enum { DRIVER_OK, DRIVER_MISSING, DRIVER_ERROR, DRIVER_UNRESPONSIVE, DRIVER_STARTING } DriverState;
extern const NameList DRIVER_STATES;

typedef struct {
    DriverState state;
    const char *version, *message;
    double age_seconds; // of its last answer; 0 if that came in time
} Driver;

static inline bool driver_has_failed(const Driver *driver)
{
    return driver->state == DRIVER_ERROR || driver->state == DRIVER_UNRESPONSIVE;
}

typedef struct {
    Figure total, available, free, swap_total, swap_free;
    Figure zfs_cache, huge_pages; // these count as used, though they are in no process's RSS
    Figure limit, limit_used;     // of our own cgroup
    Figure oom_kills;             // how many processes the kernel's OOM killer has ended since boot
} Host;

// The peak of a process that has ended, if polling saw a higher one than its last sample did.
typedef struct {
    int32_t pid;
    Figure gpu_peak;
} EndedPeak;

typedef struct Snapshot {
    atomic_int references;
    Arena arena;
    const struct Snapshot *lender; // see snapshot_borrow
    int64_t time_ms;
    const char *hostname;
    double delay_seconds;
    int64_t uninspected_processes; // live ones whose descriptors or mappings we may not read
    bool proc_restricted;          // hidepid: there may be processes that we can't even count
    Fact in_pid_namespace;
    Fact gpus_filtered; // it was logged with --gpu, so its processes may be on GPUs that it lacks
    Driver driver;
    Host host;
    SPAN(const Gpu) gpus;
    SPAN(const Process) processes; // in the order of process_compare
    PidList ended;                 // the GPU processes that have ended since the previous sample
    SPAN(const EndedPeak) ended_peaks;
} Snapshot;

// An empty snapshot, to fill in and then publish as const. See draft.h.
Snapshot *snapshot_new(void);
// A shallow copy with an arena of its own. It keeps the original alive.
Snapshot *snapshot_borrow(const Snapshot *lender);
const Snapshot *snapshot_retain(const Snapshot *snapshot);
// Accepts NULL.
void snapshot_release(const Snapshot *snapshot);
// Retains `snapshot`, stores it in `slot`, and releases what was there.
void snapshot_hold(const Snapshot **slot, const Snapshot *snapshot);

typedef SPAN(const Process) ProcessSpan;

// The lookups of processes accept a NULL snapshot, and return NULL or nothing if there is no match.
// A PID has two rows if the driver still lists a dead process and another process has taken its PID.
ProcessSpan snapshot_processes_with_pid(const Snapshot *snapshot, int32_t pid);
// The oldest process with this PID.
const Process *snapshot_process(const Snapshot *snapshot, int32_t pid);
// The oldest process with this PID that uses a GPU.
const Process *snapshot_gpu_process(const Snapshot *snapshot, int32_t pid);
// The row of this very process, which usually comes from another snapshot.
const Process *snapshot_same_process(const Snapshot *snapshot, const Process *process);
const Gpu *snapshot_gpu(const Snapshot *snapshot, int32_t index);
// Unknown for most processes: see EndedPeak.
Figure snapshot_ended_peak(const Snapshot *snapshot, int32_t pid);

// Whether the driver has answered or failed, and there is no GPU to show.
bool snapshot_has_no_gpu(const Snapshot *snapshot);
// The GPU memory of a process that the driver does not list: 0 if the list of every GPU was read, and
// otherwise unknown.
Figure snapshot_unlisted_gpu_memory(const Snapshot *snapshot);

// How long ago the process started; NAN if that is unknown.
double snapshot_elapsed_seconds(const Snapshot *snapshot, const Process *process);

static inline Figure host_used(const Host *host)
{
    return figure_difference(host->total, host->available);
}
