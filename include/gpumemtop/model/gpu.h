// A GPU at one moment, and the identity by which it is followed from one moment to the next.
#pragma once

#include "gpumemtop/base/figure.h"
#include "gpumemtop/model/growth.h"
#include "gpumemtop/model/ids.h"

enum { MAX_GPUS = 64, GPU_NAME_BYTES = 96 };

typedef enum { GPU_OK, GPU_LOST, GPU_NO_PERMISSION, GPU_ERROR } GpuState;
extern const NameList GPU_STATES;

// How many processes may compute on a GPU. The manual explains these, and the next two.
typedef enum {
    COMPUTE_MODE_UNKNOWN,
    COMPUTE_MODE_DEFAULT,
    COMPUTE_MODE_EXCLUSIVE_THREAD,
    COMPUTE_MODE_PROHIBITED,
    COMPUTE_MODE_EXCLUSIVE_PROCESS,
} ComputeMode;
extern const NameList COMPUTE_MODES;

// What the driver says has to be done after a fault.
typedef enum {
    RECOVERY_UNKNOWN,
    RECOVERY_NONE,
    RECOVERY_RESET,
    RECOVERY_REBOOT,
    RECOVERY_DRAIN_P2P,
    RECOVERY_DRAIN_AND_RESET,
    RECOVERY_IMEX_DOMAIN,
    RECOVERY_BUS_RESET,
    RECOVERY_SYSTEM_REBOOT,
    RECOVERY_OTHER, // of a driver that is newer than we are
} RecoveryAction;
extern const NameList RECOVERY_ACTIONS;

static inline bool recovery_is_needed(RecoveryAction action)
{
    return action != RECOVERY_UNKNOWN && action != RECOVERY_NONE;
}

// What stands in the way of a new job, however much memory is free.
typedef enum {
    OBSTACLE_NONE,
    OBSTACLE_FAILED,
    OBSTACLE_NEEDS_RECOVERY,
    OBSTACLE_PROHIBITED,
    OBSTACLE_EXCLUSIVE,
    OBSTACLE_NO_INSTANCES,
} Obstacle;
extern const NameList OBSTACLES;

// Why more of a GPU's memory is unattributed than is normal.
typedef enum {
    CAUSE_NONE,
    CAUSE_HOLDERS,
    CAUSE_MANAGED,
    CAUSE_UNREPORTED,
    CAUSE_OTHER_NAMESPACE,
    CAUSE_UNKNOWN,
    CAUSE_FILE_CACHE,
} UnattributedCause;
extern const NameList UNATTRIBUTED_CAUSES;

// A job runs in one of these. Those of one MIG instance share its memory.
typedef struct {
    int32_t id;
    const char *uuid;
} ComputeInstance;

typedef struct {
    int32_t id;
    const char *uuid, *name; // of its first compute instance
    Figure total, used, free;
    SPAN(const ComputeInstance) compute_instances;
} MigInstance;

typedef struct {
    int32_t index;
    int32_t minor; // the number in the name of its device file; not logged
    const char *uuid, *pci_bus_id, *name, *message;
    GpuState state;
    ComputeMode compute_mode;
    RecoveryAction recovery_action;
    Fact usable;
    Obstacle obstacle; // set if, and only if, it is known not to be usable
    bool stale;        // the driver has stopped answering, and this is what it last said
    bool shared_with_host, mig_enabled;
    bool processes_listed; // false if the list could not be read, which is not the same as an empty list
    Fact instances_listed; // the same for its MIG instances
    Figure total, reserved, used, free;
    Figure unattributed; // the part of `used` that the driver lists under no process
    Figure file_cache;   // the part of `unattributed` in which the kernel caches files
    Figure orphaned;     // the part of `used` that it lists under dead processes
    Figure other_host;   // if memory is shared with the host: what the rest of the host uses
    UnattributedCause cause;
    PidList suspects;
    Figure peak_used, interval_peak_used;
    GrowthRate growth;
    double seconds_to_full, utilization_percent, temperature_celsius, power_watts;
    SPAN(const MigInstance) instances;
} Gpu;

// A GPU with every figure unknown.
Gpu gpu_blank(int32_t index);
// Whether it is lost or gives errors.
bool gpu_has_failed(const Gpu *gpu);
// Whether it is known to take a new job, or is as good as the first release could tell: that did not look at
// a GPU's health, and its own `fit` took any that answered.
bool gpu_counts_as_usable(const Gpu *gpu);
// Whether its compute mode allows only one process at a time.
bool gpu_is_exclusive(const Gpu *gpu);
// Whether its process list failed, or more of its memory is in use than anything that we see explains.
bool gpu_may_have_unseen_processes(const Gpu *gpu);

// A GPU is identified by its UUID. Its index won't do: a driver that restarts without one GPU gives that
// GPU's index to the next. Only a GPU that has never told its UUID goes by its index.
typedef struct {
    char text[GPU_NAME_BYTES];
} GpuId;

enum { GPU_UUID_BYTES = 16 };
// In the usual groups of digits, without "GPU-" before them.
ShortText gpu_uuid_text(const uint8_t uuid[GPU_UUID_BYTES]);

// `uuid` may be NULL or empty.
GpuId gpu_id_from(const char *uuid, int32_t index);
GpuId gpu_id(const Gpu *gpu);
bool gpu_id_equal(const GpuId *a, const GpuId *b);
