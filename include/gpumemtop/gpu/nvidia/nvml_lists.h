// Reads a device's compute, graphics and MPS lists, whichever record size its driver writes.
#pragma once

#include "gpumemtop/gpu/nvidia/nvml_library.h"

// Adds to the report's usages. `instance` is that of a MIG handle, else NO_ID. Returns the first failure that
// leaves the list incomplete.
NvmlResult nvml_read_lists(const Nvml *nvml, NvmlDevice handle, int32_t gpu_index, int32_t instance,
                           GpuReport *report);
