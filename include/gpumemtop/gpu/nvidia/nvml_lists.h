// Reads a device's compute, graphics and MPS lists, whichever record size its driver writes.
#pragma once

#include "gpumemtop/gpu/nvidia/nvml_library.h"

// Adds the processes of these `lists` to the report's usages. `instance` is NO_ID unless the handle is that
// of a MIG instance. Returns NV_SUCCESS, or the first failure that may have left a process out.
NvmlResult nvml_read_lists(const Nvml *nvml, NvmlDevice handle, unsigned lists, int32_t gpu_index,
                           int32_t instance, GpuReport *report);
