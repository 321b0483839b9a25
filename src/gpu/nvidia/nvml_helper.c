// The helper process that answers each request with a GpuReport. No other process loads NVML.
#include "gpumemtop/gpu/vendor.h"

#include "gpumemtop/base/clock.h"
#include "gpumemtop/base/file.h"
#include "gpumemtop/base/helper.h"
#include "gpumemtop/gpu/nvidia/nvml_device.h"
#include "gpumemtop/gpu/wire.h"

#include <stdio.h>
#include <unistd.h>

const char VENDOR_HELPER_ROLE[] = "gpumemtop-nvml";

static void read_devices(const Nvml *nvml, NvmlGpu gpus[MAX_GPUS], bool with_sensors, GpuReport *report)
{
    DriverRecord *driver = &report->driver;
    unsigned count = 0;
    NvmlResult result = NVML_CALL(nvml, count, &count);
    if (result != NV_SUCCESS) {
        driver->state = DRIVER_ERROR;
        snprintf(driver->message, sizeof driver->message, "the driver cannot count its GPUs: %s",
                 nvml_error_text(nvml, result).text);
        return;
    }
    *driver->message = '\0';
    if (count == 0)
        snprintf(driver->message, sizeof driver->message, "the NVIDIA driver is running but finds no GPU");
    if (count > MAX_GPUS)
        snprintf(driver->message, sizeof driver->message, "only the first %d of %u GPUs are read", MAX_GPUS,
                 count);
    for (unsigned index = 0; index < count && index < MAX_GPUS; index++)
        nvml_device_read(nvml, &gpus[index], (int32_t)index, with_sensors, report);
}

int vendor_helper_main(void)
{
    Nvml nvml;
    NvmlGpu *gpus = alloc_zeroed(MAX_GPUS, sizeof *gpus);
    GpuReport report = {0};
    Buffer bytes = {0};
    nvml_open(&nvml, &report.driver);
    char request = 0;
    while (read(HELPER_FD, &request, 1) == 1) {
        report.devices.count = report.instances.count = report.usages.count = 0;
        double started = clock_now();
        if (report.driver.state == DRIVER_OK)
            read_devices(&nvml, gpus, request == ASK_EVERYTHING, &report);
        report.driver.reading_seconds = clock_now() - started;
        buffer_truncate(&bytes, 0);
        wire_encode(&report, &bytes);
        if (file_write_all(HELPER_FD, bytes.bytes, bytes.length) != 0)
            break;
    }
    // Skip nvmlShutdown and the library's destructors, which can hang. The kernel releases everything.
    _exit(0);
}
