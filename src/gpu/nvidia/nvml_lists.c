// Fetches NVML's process lists and turns their records into usages. Some drivers write larger records than
// NVML documents, so the size of a record is worked out from what the driver wrote.
#include "gpumemtop/gpu/nvidia/nvml_lists.h"

#include <string.h>
#include <sys/param.h>

enum {
    FIRST_CAPACITY = 64,
    MAX_CAPACITY = 65536, // the kernel driver gives at most 950 records
    MAX_ATTEMPTS = 8,
    SLOT_BYTES = 64, // twice the largest known record, so that no driver writes past the buffer
    // The buffer is filled with this byte, to show how much of it the driver wrote. Repeated, it is too
    // large to pass for a PID, a size or an instance id.
    UNWRITTEN = 0xA5,
};

typedef struct {
    unsigned char *bytes;
    unsigned count;
} Records;

// Tries again with more room for as long as the list does not fit: it can grow from one call to the next.
static NvmlResult fetch_records(NvmlListCall call, NvmlDevice handle, Records *records)
{
    unsigned capacity = FIRST_CAPACITY;
    records->count = 0;
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        size_t buffer_bytes = (size_t)capacity * SLOT_BYTES;
        free(records->bytes);
        records->bytes = alloc_checked(malloc(buffer_bytes));
        memset(records->bytes, UNWRITTEN, buffer_bytes);
        unsigned count = capacity;
        NvmlResult result = call(handle, &count, records->bytes);
        if (result != NV_SUCCESS && result != NV_ERROR_INSUFFICIENT_SIZE)
            return result;
        if (result == NV_SUCCESS && count <= capacity) {
            records->count = count;
            return NV_SUCCESS;
        }
        unsigned needed = MAX(count, capacity);
        capacity = 2 * MIN(needed, MAX_CAPACITY / 2);
    }
    return NV_ERROR_INSUFFICIENT_SIZE;
}

static NvmlProcess record_at(const Records *records, size_t record_bytes, size_t position)
{
    NvmlProcess record = {.gpu_instance = NV_NO_INSTANCE};
    memcpy(&record, records->bytes + position * record_bytes, MIN(record_bytes, sizeof record));
    return record;
}

static bool has_valid_pid(NvmlProcess record)
{
    return record.pid > 0 && record.pid <= MAX_PID;
}

static size_t count_valid_pids(const Records *records, size_t record_bytes)
{
    size_t count = 0;
    for (size_t position = 0; position < records->count; position++)
        if (has_valid_pid(record_at(records, record_bytes, position)))
            count++;
    return count;
}

static bool driver_wrote_more_than(const Records *records, size_t record_bytes)
{
    size_t expected_end = records->count * record_bytes;
    size_t furthest_end = (size_t)records->count * NV_PROCESS_R535_BYTES;
    for (size_t at = expected_end; at < furthest_end; at++)
        if (records->bytes[at] != UNWRITTEN)
            return true;
    return false;
}

// With a wrong record size, the PIDs after the first are read from other members or from padding. So the
// right size is the one that gives the most valid PIDs. That test can be fooled, because a small memory
// figure looks like a PID, so it is used only if the driver wrote more than it should have.
static size_t find_record_bytes(const Records *records, size_t documented_bytes)
{
    if (!driver_wrote_more_than(records, documented_bytes))
        return documented_bytes;
    const size_t candidates[] = {documented_bytes, NV_PROCESS_R535_BYTES, sizeof(NvmlProcess)};
    size_t best = documented_bytes;
    size_t most_valid = 0;
    for (size_t i = 0; i < COUNT_OF(candidates) && most_valid < records->count; i++) {
        size_t valid = count_valid_pids(records, candidates[i]);
        if (valid > most_valid) {
            most_valid = valid;
            best = candidates[i];
        }
    }
    return best;
}

// With MIG, the whole GPU's lists repeat those of its instances, and may leave out the instance.
static bool is_repeat_of(const UsageRecord *usage, const UsageRecord *known)
{
    if (usage->pid != known->pid || usage->gpu_index != known->gpu_index)
        return false;
    return usage->instance == known->instance || usage->instance == NO_ID;
}

// A process can be in several lists. Each gives all of its memory, so the figures must not be added up.
static void add_usage(GpuReport *report, const UsageRecord *usage)
{
    FOR_EACH (known, report->usages) {
        if (is_repeat_of(usage, known)) {
            known->lists |= usage->lists;
            known->bytes = figure_max(known->bytes, usage->bytes);
            return;
        }
    }
    *ARRAY_PUSH(report->usages) = *usage;
}

// Uses the first version of the call that the driver has.
static NvmlResult fetch_list(const NvmlList *list, NvmlDevice handle, Records *records, size_t *record_bytes)
{
    for (size_t i = 0; i < NVML_LIST_VERSIONS; i++) {
        const NvmlListVersion *version = &list->versions[i];
        if (!version->call)
            continue;
        NvmlResult result = fetch_records(version->call, handle, records);
        if (result != NV_ERROR_FUNCTION_NOT_FOUND) {
            *record_bytes = find_record_bytes(records, version->record_bytes);
            return result;
        }
    }
    return NV_ERROR_FUNCTION_NOT_FOUND;
}

static NvmlResult read_list(const NvmlList *list, NvmlDevice handle, int32_t gpu_index, int32_t instance,
                            GpuReport *report)
{
    Records records = {0};
    size_t record_bytes = 0;
    NvmlResult result = fetch_list(list, handle, &records, &record_bytes);
    for (size_t position = 0; position < records.count; position++) {
        NvmlProcess record = record_at(&records, record_bytes, position);
        if (!has_valid_pid(record))
            continue;
        UsageRecord usage = {
            .pid = (int32_t)record.pid, .gpu_index = gpu_index, .instance = instance, .lists = list->bit};
        if (record.used_bytes < NV_IMPOSSIBLE_BYTES)
            usage.bytes = figure_of(record.used_bytes);
        bool record_has_instance = record.gpu_instance <= INT32_MAX;
        if (instance == NO_ID && record_has_instance)
            usage.instance = (int32_t)record.gpu_instance;
        add_usage(report, &usage);
    }
    free(records.bytes);
    return result;
}

NvmlResult nvml_read_lists(const Nvml *nvml, NvmlDevice handle, unsigned lists, int32_t gpu_index,
                           int32_t instance, GpuReport *report)
{
    NvmlResult first_failure = NV_SUCCESS;
    for (size_t i = 0; i < NVML_LIST_COUNT; i++) {
        const NvmlList *list = &nvml->lists[i];
        if (!(lists & list->bit))
            continue;
        NvmlResult result = read_list(list, handle, gpu_index, instance, report);
        // A GPU that can't do graphics or MPS has no such list, and no such processes either.
        bool is_absent = result == NV_ERROR_NOT_SUPPORTED || result == NV_ERROR_FUNCTION_NOT_FOUND;
        bool is_optional = list->bit != LIST_COMPUTE;
        if (is_absent && is_optional)
            continue;
        if (first_failure == NV_SUCCESS)
            first_failure = result;
    }
    return first_failure;
}
