// Loads the CUDA driver library, and measures what a CUDA program would see on each device.
#include "gpumemtop/gpu/nvidia/cuda_helper.h"

#include "gpumemtop/base/file.h"
#include "gpumemtop/base/helper.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/gpu/nvidia/cuda_abi.h"
#include "gpumemtop/gpu/symbols.h"

#include <stdio.h>
#include <unistd.h>

// CUDA_ERROR_NOT_FOUND, which stands for the result of a function that the library lacks.
enum { CUDA_NOT_FOUND = 500 };

static struct {
    CUDA_CALLS(SYMBOL_MEMBER)
} cuda;

#define CALL(member, ...) (cuda.member ? cuda.member(__VA_ARGS__) : CUDA_NOT_FOUND)

static void set_error(char error[GPU_MESSAGE_BYTES], const char *what, CudaResult result)
{
    const char *words = NULL;
    if (cuda.error_string)
        cuda.error_string(result, &words);
    snprintf(error, GPU_MESSAGE_BYTES, "%s: %s (CUDA error %u)", what, text_or(words, "failed"), result);
}

static CudaStart start_cuda(void)
{
    CudaStart started = {0};
    void *library = dlopen("libcuda.so.1", RTLD_LAZY);
    if (!library) {
        snprintf(started.error, sizeof started.error, "no CUDA driver library: %s", dlerror());
        return started;
    }
#define FIND_CALL(member, symbol, parameters) symbol_find(library, #symbol, &cuda.member);
    CUDA_CALLS(FIND_CALL)
    CudaResult result = CALL(init, 0);
    if (result == CUDA_OK)
        result = CALL(count, &started.device_count);
    if (result != CUDA_OK)
        set_error(started.error, "cuInit failed", result);
    else if (started.device_count <= 0)
        snprintf(started.error, sizeof started.error, "CUDA sees no device");
    return started;
}

static void read_identity(int device, CudaDevice *record)
{
    if (CALL(name, record->name, (int)sizeof record->name - 1, device) != CUDA_OK)
        *record->name = '\0';
    CudaUuid uuid;
    CudaResult result = CALL(mig_aware_uuid, &uuid, device);
    if (result != CUDA_OK)
        result = CALL(uuid, &uuid, device);
    if (result == CUDA_OK)
        snprintf(record->uuid, sizeof record->uuid, "%s", gpu_uuid_text(uuid.bytes).text);
}

static void read_memory(CudaContext context, CudaDevice *record)
{
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    CudaResult result = CALL(set_context, context);
    if (result == CUDA_OK)
        result = CALL(memory, &free_bytes, &total_bytes);
    if (result != CUDA_OK) {
        set_error(record->error, "cuMemGetInfo failed", result);
        return;
    }
    record->free = figure_of(free_bytes);
    record->total = figure_of(total_bytes);
}

static Figure read_granularity(int device)
{
    const CudaAllocationProperties properties = {
        .type = CUDA_ALLOCATION_PINNED, .location_type = CUDA_LOCATION_DEVICE, .location_id = device};
    size_t bytes = 0;
    CudaResult result = CALL(granularity, &bytes, &properties, CUDA_GRANULARITY_MINIMUM);
    return result == CUDA_OK ? figure_of(bytes) : FIGURE_UNKNOWN;
}

// Returns whether it made a context, which the caller must release.
static bool measure_device(int device, CudaDevice *record)
{
    CudaContext context = NULL;
    CudaResult result = CALL(retain_context, &context, device);
    if (result != CUDA_OK) {
        bool is_full = result == CUDA_OUT_OF_MEMORY;
        set_error(record->error, is_full ? "the GPU is too full for a context" : "cannot make a context",
                  result);
        return false;
    }
    read_memory(context, record);
    record->granularity = read_granularity(device);
    return true;
}

// Sends the record, and returns the parent's answer. Exits if the parent has gone.
static char exchange(const CudaDevice *record)
{
    file_write_all(HELPER_FD, record, sizeof *record);
    char answer = 0;
    if (read(HELPER_FD, &answer, 1) != 1)
        _exit(0);
    return answer;
}

static void offer_device(int ordinal)
{
    CudaDevice record = {0};
    int device = 0;
    CudaResult result = CALL(device, &device, ordinal);
    if (result == CUDA_OK)
        read_identity(device, &record);
    else
        set_error(record.error, "cuDeviceGet failed", result);
    if (exchange(&record) == CUDA_SKIP_DEVICE)
        return;

    bool has_context = result == CUDA_OK && measure_device(device, &record);
    exchange(&record);
    if (has_context && cuda.release_context)
        cuda.release_context(device);
}

int cuda_helper_main(void)
{
    CudaStart started = start_cuda();
    file_write_all(HELPER_FD, &started, sizeof started);
    for (int ordinal = 0; ordinal < started.device_count; ordinal++)
        offer_device(ordinal);

    _exit(0);
}
