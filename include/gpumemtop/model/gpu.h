// A GPU at one moment, and the identity by which it is followed from one moment to the next.
#pragma once

#include "gpumemtop/base/figure.h"
#include "gpumemtop/model/growth.h"
#include "gpumemtop/model/ids.h"

enum { MAX_GPUS = 64, GPU_NAME_BYTES = 96 };

typedef enum { GPU_OK, GPU_LOST, GPU_NO_PERMISSION, GPU_ERROR } GpuState;
extern const NameList GPU_STATES;

// Why more of a GPU's memory is unattributed than is normal.
typedef enum {
    CAUSE_NONE,
    CAUSE_HOLDERS,
    CAUSE_MANAGED,
    CAUSE_UNREPORTED,
    CAUSE_OTHER_NAMESPACE,
    CAUSE_UNKNOWN,
} UnattributedCause;
extern const NameList UNATTRIBUTED_CAUSES;

typedef struct {
    int32_t id;
    const char *uuid, *name;
    Figure total, used, free;
} MigInstance;

typedef struct {
    int32_t index;
    int32_t minor; // the number in the name of its device file; not logged
    const char *uuid, *pci_bus_id, *name, *message;
    GpuState state;
    bool stale; // the driver has stopped answering, and this is what it last said
    bool shared_with_host, mig_enabled;
    bool processes_listed; // false if the list could not be read, which is not the same as an empty list
    Figure total, reserved, used, free;
    Figure unattributed; // the part of `used` that the driver lists under no process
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

// A GPU is identified by its UUID. Its index won't do: a driver that restarts without one GPU gives that
// GPU's index to the next. Only a GPU that has never told its UUID goes by its index.
typedef struct {
    char text[GPU_NAME_BYTES];
} GpuId;

// `uuid` may be NULL or empty.
GpuId gpu_id_from(const char *uuid, int32_t index);
GpuId gpu_id(const Gpu *gpu);
bool gpu_id_equal(const GpuId *a, const GpuId *b);
