// Turns a report into bytes and back. Both ends run the same executable, so the records are sent just as
// they are in memory.
#include "gpumemtop/gpu/wire.h"

#include <string.h>

typedef struct {
    DriverRecord driver;
    size_t device_count, instance_count, usage_count;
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
static const char *copy_record(const char *bytes, void *record, size_t size)
{
    memcpy(record, bytes, size);
    return bytes + size;
}

bool wire_decode(const Buffer *bytes, GpuReport *report)
{
    Header header;
    if (bytes->length < sizeof header)
        return false;
    const char *next = copy_record(bytes->bytes, &header, sizeof header);
    size_t record_bytes = header.device_count * sizeof(DeviceRecord) +
                          header.instance_count * sizeof(InstanceRecord) +
                          header.usage_count * sizeof(UsageRecord);
    if (bytes->length < sizeof header + record_bytes)
        return false;
    report->driver = header.driver;
    report->devices.count = report->instances.count = report->usages.count = 0;
    while (report->devices.count < header.device_count)
        next = copy_record(next, ARRAY_PUSH(report->devices), sizeof(DeviceRecord));
    while (report->instances.count < header.instance_count)
        next = copy_record(next, ARRAY_PUSH(report->instances), sizeof(InstanceRecord));
    while (report->usages.count < header.usage_count)
        next = copy_record(next, ARRAY_PUSH(report->usages), sizeof(UsageRecord));
    return true;
}
