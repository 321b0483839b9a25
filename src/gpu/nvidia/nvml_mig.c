// Goes through a GPU's MIG slots, and reads the memory and the processes of each instance.
#include "gpumemtop/gpu/nvidia/nvml_mig.h"

#include "gpumemtop/gpu/device_message.h"
#include "gpumemtop/gpu/nvidia/nvml_lists.h"
#include "gpumemtop/gpu/nvidia/nvml_memory.h"

enum { MAX_MIG_SLOTS = 64 };

bool nvml_mig_is_enabled(const Nvml *nvml, NvmlDevice handle)
{
    unsigned current_mode = 0;
    unsigned pending_mode = 0;
    NvmlResult result = NVML_CALL(nvml, mig_mode, handle, &current_mode, &pending_mode);
    return result == NV_SUCCESS && current_mode == NV_DEVICE_MIG_ENABLE;
}

// Returns the id of the GPU instance in this slot, or NO_ID if the slot is empty.
static int32_t open_slot(const Nvml *nvml, NvmlDevice parent, unsigned slot, NvmlDevice *handle)
{
    if (NVML_CALL(nvml, mig_handle, parent, slot, handle) != NV_SUCCESS)
        return NO_ID;
    unsigned id = 0;
    if (NVML_CALL(nvml, instance_id, *handle, &id) != NV_SUCCESS || id > INT32_MAX)
        return NO_ID;
    return (int32_t)id;
}

static bool has_instance(const GpuReport *report, int32_t gpu_index, int32_t id)
{
    FOR_EACH (instance, report->instances)
        if (instance->gpu_index == gpu_index && instance->id == id)
            return true;
    return false;
}

static void add_instance(const Nvml *nvml, NvmlDevice handle, int32_t id, DeviceRecord *device,
                         GpuReport *report)
{
    MemoryReading memory = nvml_read_memory(nvml, handle);
    InstanceRecord *instance = ARRAY_PUSH(report->instances);
    *instance = (InstanceRecord){.gpu_index = device->index,
                                 .id = id,
                                 .total = memory.total,
                                 .used = memory.used,
                                 .free = memory.free};
    nvml_read_text(nvml->uuid, handle, instance->uuid);
    nvml_read_text(nvml->name, handle, instance->name);
    if (memory.problem)
        device_message_add(device, memory.problem);
    if (memory.result != NV_SUCCESS)
        device_message_add(device, nvml_error_text(nvml, memory.result).text);
}

bool nvml_mig_read_instances(const Nvml *nvml, NvmlDevice parent, DeviceRecord *device, GpuReport *report)
{
    unsigned slot_count = 0;
    bool read_all_lists = NVML_CALL(nvml, mig_slots, parent, &slot_count) == NV_SUCCESS;
    for (unsigned slot = 0; slot < slot_count && slot < MAX_MIG_SLOTS; slot++) {
        // The handle is not kept: once its instance is destroyed, NVML may reuse it for another.
        NvmlDevice handle = NULL;
        int32_t id = open_slot(nvml, parent, slot, &handle);
        if (id == NO_ID)
            continue;
        if (nvml_read_lists(nvml, handle, LIST_COMPUTE | LIST_GRAPHICS | LIST_MPS, device->index, id,
                            report) != NV_SUCCESS)
            read_all_lists = false;
        // A slot holds a compute instance. Those of one GPU instance share its memory, which counts once.
        if (!has_instance(report, device->index, id))
            add_instance(nvml, handle, id, device, report);
    }
    return read_all_lists;
}
