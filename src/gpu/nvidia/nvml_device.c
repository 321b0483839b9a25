#include "gpumemtop/gpu/nvidia/nvml_device.h"

#include "gpumemtop/base/size.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/gpu/nvidia/nvml_lists.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

// Asking for the MIG mode costs more than memory and all three lists together.
enum { READINGS_PER_MIG_CHECK = 10, MAX_MIG_SLOTS = 64 };
enum { HOTTEST_CELSIUS = 200, MOST_MILLIWATTS = 20000000 };

typedef struct {
    NvmlResult result;
    Figure total, reserved, used, free;
    const char *flaw;
} Memory;

static void read_text(NvmlResult (*call)(NvmlDevice, char *, unsigned), NvmlDevice handle,
                      char text[GPU_NAME_BYTES])
{
    if (!call || call(handle, text, GPU_NAME_BYTES) != NV_SUCCESS)
        *text = '\0';
    text[GPU_NAME_BYTES - 1] = '\0';
}

static NvmlResult open_device(const Nvml *nvml, NvmlGpu *gpu, int32_t index)
{
    DeviceRecord *identity = &gpu->identity;
    NvmlDevice handle = NULL;
    NvmlResult result = NVML_CALL(nvml, handle, (unsigned)index, &handle);
    identity->index = index;
    identity->minor = NO_ID;
    if (result != NV_SUCCESS)
        return result;
    gpu->handle = handle;
    gpu->readings = 0;
    gpu->utilization_percent = gpu->temperature_celsius = gpu->power_watts = NAN;
    read_text(nvml->name, handle, identity->name);
    read_text(nvml->uuid, handle, identity->uuid);
    unsigned minor = 0;
    if (NVML_CALL(nvml, minor, handle, &minor) == NV_SUCCESS && minor < MAX_GPUS)
        identity->minor = (int32_t)minor;
    NvmlPciInfo pci = {0};
    if (NVML_CALL(nvml, pci, handle, &pci) == NV_SUCCESS)
        memcpy(identity->pci_bus_id, pci.bus_id, sizeof identity->pci_bus_id - 1);
    return NV_SUCCESS;
}

static const char *find_flaw(const NvmlMemoryV2 *raw)
{
    if (raw->total >= NV_IMPOSSIBLE_BYTES)
        return "the driver gave an impossible total";
    if (raw->used > raw->total || raw->free > raw->total || raw->reserved > raw->total)
        return "the driver gave used or free memory above the total";
    if (raw->used + raw->free + raw->reserved > raw->total + raw->total / 100)
        return "the driver's used and free memory add up to more than the total";
    return NULL;
}

static Memory read_memory(const Nvml *nvml, NvmlDevice handle)
{
    NvmlMemoryV2 raw = {.version = NV_MEMORY_V2_VERSION};
    NvmlResult result = NVML_CALL(nvml, memory_v2, handle, &raw);
    bool has_reserved = result == NV_SUCCESS;
    if (!has_reserved && nvml->memory && result != NV_ERROR_GPU_IS_LOST &&
        result != NV_ERROR_RESET_REQUIRED) {
        NvmlMemory old = {0};
        result = nvml->memory(handle, &old);
        raw = (NvmlMemoryV2){.total = old.total, .free = old.free, .used = old.used};
    }
    Memory memory = {.result = result == NV_SUCCESS && raw.total == 0 ? NV_ERROR_NOT_SUPPORTED : result};
    if (memory.result != NV_SUCCESS)
        return memory;
    memory.flaw = find_flaw(&raw);
    memory.total = raw.total < NV_IMPOSSIBLE_BYTES ? figure_of(raw.total) : FIGURE_UNKNOWN;
    if (!memory.flaw) {
        memory.reserved = has_reserved ? figure_of(raw.reserved) : FIGURE_UNKNOWN;
        memory.used = figure_of(raw.used);
        memory.free = figure_of(raw.free);
    }
    return memory;
}

// Some drivers of these do answer for memory, but with the host's.
static bool is_integrated(const char *name)
{
    return text_ends_with(name, "GB10") || strstr(name, "GB10 ") || strstr(name, "(nvgpu)") ||
           strstr(name, "Thor");
}

static bool is_lost(NvmlResult result)
{
    return result == NV_ERROR_GPU_IS_LOST || result == NV_ERROR_RESET_REQUIRED;
}

static void fail(const Nvml *nvml, NvmlGpu *gpu, DeviceRecord *device, NvmlResult result)
{
    bool forbidden = result == NV_ERROR_NO_PERMISSION || result == NV_ERROR_OPERATING_SYSTEM;
    GpuState state = is_lost(result) ? GPU_LOST : (forbidden ? GPU_NO_PERMISSION : GPU_ERROR);
    // A GPU that fell off the bus before we started gives no handle, with no better word than "unknown".
    if (!gpu->handle && result == NV_ERROR_UNKNOWN)
        state = GPU_LOST;
    device_record_fail(device, state, nvml_error_text(nvml, result).text);
    gpu->handle = NULL;
}

static void add_remark(DeviceRecord *device, const char *remark)
{
    size_t length = strlen(device->message);
    if (!strstr(device->message, remark))
        snprintf(device->message + length, sizeof device->message - length, "%s%s", length ? "; " : "",
                 remark);
}

static bool has_instance(const GpuReport *report, int32_t gpu_index, int32_t id)
{
    FOR_EACH (instance, report->instances)
        if (instance->gpu_index == gpu_index && instance->id == id)
            return true;
    return false;
}

// Handles die with their instances, so they are taken anew each time. Returns whether every list was read.
static bool read_instances(const Nvml *nvml, NvmlDevice parent, DeviceRecord *device, GpuReport *report)
{
    unsigned slots = 0;
    bool listed = NVML_CALL(nvml, mig_slots, parent, &slots) == NV_SUCCESS;
    for (unsigned slot = 0; slot < slots && slot < MAX_MIG_SLOTS; slot++) {
        NvmlDevice handle = NULL;
        unsigned id = 0;
        if (NVML_CALL(nvml, mig_handle, parent, slot, &handle) != NV_SUCCESS ||
            NVML_CALL(nvml, instance_id, handle, &id) != NV_SUCCESS || id > INT32_MAX)
            continue;
        listed &= nvml_read_lists(nvml, handle, device->index, (int32_t)id, report) == NV_SUCCESS;
        // The compute instances of one GPU instance share its memory.
        if (has_instance(report, device->index, (int32_t)id))
            continue;
        Memory memory = read_memory(nvml, handle);
        InstanceRecord *instance = ARRAY_PUSH(report->instances);
        *instance = (InstanceRecord){.gpu_index = device->index,
                                     .id = (int32_t)id,
                                     .total = memory.total,
                                     .used = memory.used,
                                     .free = memory.free};
        read_text(nvml->uuid, handle, instance->uuid);
        read_text(nvml->name, handle, instance->name);
        if (memory.flaw)
            add_remark(device, memory.flaw);
        if (memory.result != NV_SUCCESS)
            add_remark(device, nvml_error_text(nvml, memory.result).text);
    }
    return listed;
}

static void read_sensors(const Nvml *nvml, NvmlGpu *gpu)
{
    NvmlUtilization utilization = {0};
    unsigned celsius = 0;
    unsigned milliwatts = 0;
    gpu->utilization_percent = gpu->temperature_celsius = gpu->power_watts = NAN;
    if (NVML_CALL(nvml, utilization, gpu->handle, &utilization) == NV_SUCCESS && utilization.gpu <= 100)
        gpu->utilization_percent = utilization.gpu;
    if (NVML_CALL(nvml, temperature, gpu->handle, NV_TEMPERATURE_GPU, &celsius) == NV_SUCCESS &&
        celsius <= HOTTEST_CELSIUS)
        gpu->temperature_celsius = celsius;
    if (NVML_CALL(nvml, power, gpu->handle, &milliwatts) == NV_SUCCESS && milliwatts <= MOST_MILLIWATTS)
        gpu->power_watts = milliwatts / 1000.0;
}

static void take_memory(DeviceRecord *device, Memory memory)
{
    device->shared_with_host =
        !device->mig_enabled && (memory.result == NV_ERROR_NOT_SUPPORTED || is_integrated(device->name));
    if (device->shared_with_host)
        return;
    device->total = memory.total;
    device->reserved = memory.reserved;
    device->used = memory.used;
    device->free = memory.free;
    if (memory.flaw) {
        device->state = GPU_ERROR;
        add_remark(device, memory.flaw);
    } else if (memory.used.known && !memory.reserved.known) {
        add_remark(device, "used includes the driver's reservation");
    }
}

// Returns the sum of the device's known usages.
static uint64_t vet_usages(DeviceRecord *device, GpuReport *report)
{
    uint64_t sum = 0;
    FOR_EACH (usage, report->usages) {
        if (usage->gpu_index != device->index)
            continue;
        if (!usage->bytes.known)
            add_remark(device, "the driver gives no figure for some processes");
        if (device->total.known && usage->bytes.bytes > device->total.bytes) {
            usage->bytes = FIGURE_UNKNOWN;
            add_remark(device, "the driver gave a process more than the total");
        }
        if (!device->mig_enabled)
            usage->instance = NO_ID;
        sum += usage->bytes.bytes;
    }
    return sum;
}

static NvmlResult read_figures(const Nvml *nvml, NvmlGpu *gpu, bool check_mig, DeviceRecord *device,
                               GpuReport *report)
{
    Memory memory = read_memory(nvml, gpu->handle);
    if (is_lost(memory.result))
        return memory.result;
    if (check_mig || memory.result != NV_SUCCESS) {
        unsigned current = 0;
        unsigned pending = 0;
        gpu->identity.mig_enabled =
            NVML_CALL(nvml, mig_mode, gpu->handle, &current, &pending) == NV_SUCCESS &&
            current == NV_DEVICE_MIG_ENABLE;
    }
    *device = gpu->identity;
    device_record_fail(device, GPU_OK, "");
    // Under MIG the whole GPU answers only to privilege, while its instances answer to anyone.
    if (memory.result != NV_SUCCESS && memory.result != NV_ERROR_NOT_SUPPORTED &&
        !(device->mig_enabled && memory.result == NV_ERROR_NO_PERMISSION))
        return memory.result;
    take_memory(device, memory);
    bool listed = device->mig_enabled && read_instances(nvml, gpu->handle, device, report);
    NvmlResult result = nvml_read_lists(nvml, gpu->handle, device->index, NO_ID, report);
    device->processes_listed = listed || result == NV_SUCCESS;
    if (!device->processes_listed)
        add_remark(device, "process list unavailable");
    return is_lost(result) ? result : NV_SUCCESS;
}

void nvml_device_read(const Nvml *nvml, NvmlGpu *gpu, int32_t index, bool with_sensors, GpuReport *report)
{
    NvmlResult result = gpu->handle ? NV_SUCCESS : open_device(nvml, gpu, index);
    DeviceRecord device = gpu->identity;
    // The mode can't be changed under a running process.
    bool check_mig =
        gpu->readings == 0 || (with_sensors && !gpu->busy && gpu->readings % READINGS_PER_MIG_CHECK == 0);
    gpu->readings += with_sensors || check_mig;
    size_t usages_before = report->usages.count;
    size_t instances_before = report->instances.count;
    // Memory and the lists are separate calls. When they disagree a process has just allocated, so ask again.
    for (int attempt = 0; result == NV_SUCCESS && attempt < 2; attempt++) {
        report->usages.count = usages_before;
        report->instances.count = instances_before;
        result = read_figures(nvml, gpu, check_mig, &device, report);
        if (vet_usages(&device, report) <= device.used.bytes || !device.used.known)
            break;
    }
    if (result != NV_SUCCESS) {
        report->usages.count = usages_before;
        report->instances.count = instances_before;
        fail(nvml, gpu, &device, result);
    } else {
        if (with_sensors)
            read_sensors(nvml, gpu);
        // The answer to a poll can end up as a sample's.
        device.utilization_percent = gpu->utilization_percent;
        device.temperature_celsius = gpu->temperature_celsius;
        device.power_watts = gpu->power_watts;
    }
    gpu->busy = report->usages.count > usages_before;
    *ARRAY_PUSH(report->devices) = device;
}
