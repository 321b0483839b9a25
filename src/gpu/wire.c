// A report as bytes. Both ends are the same executable, so the records travel as they lie in memory.
#include "gpumemtop/gpu/wire.h"

#include <string.h>

typedef struct {
    DriverRecord driver;
    size_t devices, instances, usages;
} Header;

#define BYTES_OF(array) ((array).count * ITEM_SIZE(array))

void wire_encode(const GpuReport *report, Buffer *bytes)
{
    Header header = {report->driver, report->devices.count, report->instances.count, report->usages.count};
    buffer_append(bytes, &header, sizeof header);
    buffer_append(bytes, report->devices.items, BYTES_OF(report->devices));
    buffer_append(bytes, report->instances.items, BYTES_OF(report->instances));
    buffer_append(bytes, report->usages.items, BYTES_OF(report->usages));
}

// Copies one record, and returns where the next one starts.
static const char *take(const char *bytes, void *record, size_t size)
{
    memcpy(record, bytes, size);
    return bytes + size;
}

bool wire_decode(const Buffer *bytes, GpuReport *report)
{
    Header header;
    if (bytes->length < sizeof header)
        return false;
    const char *next = take(bytes->bytes, &header, sizeof header);
    size_t record_bytes = header.devices * sizeof(DeviceRecord) + header.instances * sizeof(InstanceRecord) +
                          header.usages * sizeof(UsageRecord);
    if (bytes->length < sizeof header + record_bytes)
        return false;
    report->driver = header.driver;
    report->devices.count = report->instances.count = report->usages.count = 0;
    while (report->devices.count < header.devices)
        next = take(next, ARRAY_PUSH(report->devices), sizeof(DeviceRecord));
    while (report->instances.count < header.instances)
        next = take(next, ARRAY_PUSH(report->instances), sizeof(InstanceRecord));
    while (report->usages.count < header.usages)
        next = take(next, ARRAY_PUSH(report->usages), sizeof(UsageRecord));
    return true;
}
