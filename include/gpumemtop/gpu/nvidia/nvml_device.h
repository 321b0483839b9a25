// Reads all that a report says about one NVIDIA GPU.
#pragma once

#include "gpumemtop/gpu/nvidia/nvml_activity.h"
#include "gpumemtop/gpu/nvidia/nvml_sensors.h"

// What is kept about a GPU from one reading to the next. Start with a zeroed one.
typedef struct {
    NvmlDevice handle;      // NULL before the first reading, and after a failure
    DeviceRecord identity;  // its index, names and MIG mode, but no figures
    unsigned reading_count; // since it was opened; of the readings without sensors, only a first one counts
    bool has_processes;
    // Its used memory less that of its compute processes, when the other lists were last read and were empty.
    // It is unknown if they were not.
    Figure unlisted_when_only_computing;
    Sensors sensors; // as they were last read
    ActivityCache activity;
} NvmlGpu;

// Appends the device, its instances and its processes to the report.
void nvml_device_read(const Nvml *nvml, NvmlGpu *gpu, int32_t index, bool with_sensors, GpuReport *report);
