#include "gpumemtop/collect/gpu_report.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

// Both ends are the same executable, so the records need no portable form.
typedef struct {
    DriverRecord driver;
    size_t devices, instances, usages;
} Header;

#define BYTES_OF(array) ((array).count * ITEM_SIZE(array))

void gpu_report_encode(const GpuReport *report, Buffer *bytes)
{
    Header header = {report->driver, report->devices.count, report->instances.count, report->usages.count};
    buffer_append(bytes, &header, sizeof header);
    buffer_append(bytes, report->devices.items, BYTES_OF(report->devices));
    buffer_append(bytes, report->instances.items, BYTES_OF(report->instances));
    buffer_append(bytes, report->usages.items, BYTES_OF(report->usages));
}

static const char *take(const char *bytes, void *record, size_t size)
{
    memcpy(record, bytes, size);
    return bytes + size;
}

// A library that starts afresh can't name a GPU that was lost before.
static void keep_identity(DeviceRecord *device, const DeviceRecord *before)
{
    if (device->state == GPU_OK || *device->uuid)
        return;
    device->minor = before->minor;
    memcpy(device->uuid, before->uuid, sizeof device->uuid);
    memcpy(device->name, before->name, sizeof device->name);
    memcpy(device->pci_bus_id, before->pci_bus_id, sizeof device->pci_bus_id);
}

bool gpu_report_decode(const Buffer *bytes, GpuReport *report)
{
    Header header;
    if (bytes->length < sizeof header)
        return false;
    const char *next = take(bytes->bytes, &header, sizeof header);
    if (bytes->length < sizeof header + header.devices * sizeof(DeviceRecord) +
                            header.instances * sizeof(InstanceRecord) + header.usages * sizeof(UsageRecord))
        return false;
    report->driver = header.driver;
    bool same_devices = report->devices.count == header.devices;
    report->devices.count = report->instances.count = report->usages.count = 0;
    while (report->devices.count < header.devices) {
        DeviceRecord device;
        next = take(next, &device, sizeof device);
        if (same_devices)
            keep_identity(&device, &report->devices.items[report->devices.count]);
        *ARRAY_PUSH(report->devices) = device;
    }
    while (report->instances.count < header.instances)
        next = take(next, ARRAY_PUSH(report->instances), sizeof(InstanceRecord));
    while (report->usages.count < header.usages)
        next = take(next, ARRAY_PUSH(report->usages), sizeof(UsageRecord));
    return true;
}

void gpu_report_free(GpuReport *report)
{
    ARRAY_FREE(report->devices);
    ARRAY_FREE(report->instances);
    ARRAY_FREE(report->usages);
}

void device_record_fail(DeviceRecord *device, GpuState state, const char *message)
{
    device->state = state;
    device->processes_listed = device->shared_with_host = false;
    device->total = device->reserved = device->used = device->free = FIGURE_UNKNOWN;
    device->utilization_percent = device->temperature_celsius = device->power_watts = NAN;
    snprintf(device->message, sizeof device->message, "%s", message);
}
