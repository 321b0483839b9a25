// What a GPU driver said at one moment. It names no vendor, and travels from the helper as plain bytes.
#pragma once

#include "gpumemtop/base/buffer.h"
#include "gpumemtop/model/snapshot.h"

enum { GPU_NAME_BYTES = 96, GPU_MESSAGE_BYTES = 512 };

// The driver's lists that a process is in.
enum { LIST_COMPUTE = 1, LIST_GRAPHICS = 2, LIST_MPS = 4 };

// Strings are empty when unknown, and not cleaned.
typedef struct {
    int32_t index, minor;
    GpuState state;
    bool shared_with_host, mig_enabled, processes_listed;
    Figure total, reserved, used, free;
    double utilization_percent, temperature_celsius, power_watts;
    char uuid[GPU_NAME_BYTES], name[GPU_NAME_BYTES], pci_bus_id[32], message[160];
} DeviceRecord;

typedef struct {
    int32_t gpu_index, id;
    Figure total, used, free;
    char uuid[GPU_NAME_BYTES], name[GPU_NAME_BYTES];
} InstanceRecord;

// One for each PID, GPU and instance.
typedef struct {
    int32_t pid, gpu_index, instance;
    unsigned lists;
    Figure bytes;
} UsageRecord;

typedef struct {
    DriverState state;
    bool gives_host_pids;   // whatever PID namespace asks
    double reading_seconds; // how long the driver took to answer
    char version[80], message[GPU_MESSAGE_BYTES];
} DriverRecord;

typedef struct {
    DriverRecord driver;
    ARRAY(DeviceRecord) devices;
    ARRAY(InstanceRecord) instances;
    ARRAY(UsageRecord) usages; // by PID
} GpuReport;

// What the parent asks the helper for, in one byte.
enum { ASK_MEMORY = 'm', ASK_EVERYTHING = 'e' };

void gpu_report_encode(const GpuReport *report, Buffer *bytes);
// False, with `report` untouched, until `bytes` holds a whole report.
bool gpu_report_decode(const Buffer *bytes, GpuReport *report);
void gpu_report_free(GpuReport *report);

// Takes away every figure of a device and keeps what identifies it.
void device_record_fail(DeviceRecord *device, GpuState state, const char *message);
