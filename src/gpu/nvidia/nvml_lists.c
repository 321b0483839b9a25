#include "gpumemtop/gpu/nvidia/nvml_lists.h"

#include <string.h>
#include <sys/param.h>

enum {
    FIRST_CAPACITY = 64,
    MAX_CAPACITY = 65536, // the kernel driver gives at most 950
    MAX_ATTEMPTS = 8,
    SLOT_BYTES = 64,  // twice the largest known record, so that no driver writes past the buffer
    UNWRITTEN = 0xA5, // as a PID, a size or an instance id, this reads as none
};

typedef struct {
    unsigned char *bytes;
    unsigned count;
} Records;

// The list can grow between the call that gives its length and the next.
static NvmlResult fetch(NvmlListCall call, NvmlDevice handle, Records *records)
{
    NvmlResult result = NV_ERROR_INSUFFICIENT_SIZE;
    unsigned capacity = FIRST_CAPACITY;
    for (int attempt = 0; attempt < MAX_ATTEMPTS && result == NV_ERROR_INSUFFICIENT_SIZE; attempt++) {
        free(records->bytes);
        records->bytes = alloc_checked(malloc((size_t)capacity * SLOT_BYTES));
        memset(records->bytes, UNWRITTEN, (size_t)capacity * SLOT_BYTES);
        unsigned count = capacity;
        result = call(handle, &count, records->bytes);
        if (result == NV_SUCCESS && count > capacity)
            result = NV_ERROR_INSUFFICIENT_SIZE;
        records->count = result == NV_SUCCESS ? count : 0;
        capacity = 2 * MIN(MAX(count, capacity), MAX_CAPACITY / 2);
    }
    return result;
}

static NvmlProcess record_at(const Records *records, size_t stride, size_t position)
{
    NvmlProcess record = {.gpu_instance = NV_NO_INSTANCE};
    memcpy(&record, records->bytes + position * stride, MIN(stride, sizeof record));
    return record;
}

static bool is_valid(NvmlProcess record)
{
    return record.pid > 0 && record.pid <= MAX_PID;
}

static bool overran(const Records *records, size_t stride)
{
    for (size_t at = records->count * stride; at < (size_t)records->count * NV_PROCESS_R535_BYTES; at++)
        if (records->bytes[at] != UNWRITTEN)
            return true;
    return false;
}

// At a wrong stride, the second PID is read from padding, an instance id or a size. A small size can pass for
// a PID, so other strides are tried only if the driver wrote more than it should have.
static size_t find_stride(const Records *records, size_t documented)
{
    const size_t strides[] = {documented, NV_PROCESS_R535_BYTES, sizeof(NvmlProcess)};
    if (!overran(records, documented))
        return documented;
    size_t best = documented;
    size_t most_valid = 0;
    for (size_t i = 0; i < COUNT_OF(strides) && most_valid < records->count; i++) {
        size_t valid = 0;
        for (size_t position = 0; position < records->count; position++)
            valid += is_valid(record_at(records, strides[i], position));
        if (valid > most_valid) {
            most_valid = valid;
            best = strides[i];
        }
    }
    return best;
}

// Each list gives a process's whole use, so a repeat is not added.
static void note_usage(GpuReport *report, UsageRecord usage)
{
    FOR_EACH (known, report->usages) {
        if (known->pid == usage.pid && known->gpu_index == usage.gpu_index &&
            (known->instance == usage.instance || usage.instance == NO_ID)) {
            known->lists |= usage.lists;
            known->bytes = figure_max(known->bytes, usage.bytes);
            return;
        }
    }
    *ARRAY_PUSH(report->usages) = usage;
}

static NvmlResult read_list(const NvmlList *list, NvmlDevice handle, UsageRecord where, GpuReport *report)
{
    NvmlResult result = NV_ERROR_FUNCTION_NOT_FOUND;
    Records records = {0};
    size_t stride = 0;
    for (size_t i = 0; i < NVML_LIST_VERSIONS && result == NV_ERROR_FUNCTION_NOT_FOUND; i++) {
        if (list->versions[i].call)
            result = fetch(list->versions[i].call, handle, &records);
        stride = find_stride(&records, list->versions[i].record_bytes);
    }
    for (size_t position = 0; position < records.count; position++) {
        NvmlProcess record = record_at(&records, stride, position);
        if (!is_valid(record))
            continue;
        UsageRecord usage = where;
        usage.pid = (int32_t)record.pid;
        usage.lists = list->bit;
        usage.bytes = record.used_bytes < NV_IMPOSSIBLE_BYTES ? figure_of(record.used_bytes) : FIGURE_UNKNOWN;
        if (usage.instance == NO_ID && record.gpu_instance <= INT32_MAX)
            usage.instance = (int32_t)record.gpu_instance;
        note_usage(report, usage);
    }
    free(records.bytes);
    return result;
}

NvmlResult nvml_read_lists(const Nvml *nvml, NvmlDevice handle, int32_t gpu_index, int32_t instance,
                           GpuReport *report)
{
    NvmlResult failure = NV_SUCCESS;
    for (const NvmlList *list = nvml->lists; list < nvml->lists + NVML_LIST_COUNT; list++) {
        NvmlResult result =
            read_list(list, handle, (UsageRecord){.gpu_index = gpu_index, .instance = instance}, report);
        // A GPU that can't do graphics or MPS has no such list.
        bool absent = result == NV_ERROR_NOT_SUPPORTED || result == NV_ERROR_FUNCTION_NOT_FOUND;
        if (failure == NV_SUCCESS && !(absent && list->bit != LIST_COMPUTE))
            failure = result;
    }
    return failure;
}
