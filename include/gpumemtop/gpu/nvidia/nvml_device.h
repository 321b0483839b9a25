// Reads one NVIDIA GPU, and refuses figures that can't be true.
#pragma once

#include "gpumemtop/gpu/nvidia/nvml_library.h"

// What is kept between readings. A zeroed one has not been opened.
typedef struct {
    NvmlDevice handle;
    DeviceRecord identity;
    unsigned readings;
    bool busy;
    double utilization_percent, temperature_celsius, power_watts; // for readings without sensors
} NvmlGpu;

// Appends the device, its instances and its processes to the report.
void nvml_device_read(const Nvml *nvml, NvmlGpu *gpu, int32_t index, bool with_sensors, GpuReport *report);
