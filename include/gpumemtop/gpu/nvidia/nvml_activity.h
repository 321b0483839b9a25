// Finds each process's share of a GPU's time, with as few of NVML's costly calls as it can.
#pragma once

#include "gpumemtop/gpu/nvidia/nvml_library.h"

typedef struct {
    int32_t pid;
    GpuActivity activity;
} PidActivity;

// What the last call said about the processes that were on the GPU then. A zeroed one is empty.
typedef struct {
    ARRAY(PidActivity) processes;
    double asked_at;    // a monotonic time
    double gpu_percent; // the GPU's own utilization at that time
    bool is_settled;    // neither that nor the processes had changed since the call before
} ActivityCache;

// Sets the activity of the device's usages. The device's own utilization must have been read.
// Without `may_call`, it uses only what is known already.
void nvml_read_activity(const Nvml *nvml, NvmlDevice handle, const DeviceRecord *device, Usages usages,
                        bool may_call, ActivityCache *cache);
