#include "gpumemtop/gpu/nvidia/cuda_helper.h"

#include "gpumemtop/base/file.h"
#include "gpumemtop/base/helper.h"
#include "gpumemtop/base/text.h"
#include "gpumemtop/gpu/nvidia/cuda_abi.h"
#include "gpumemtop/gpu/symbols.h"

#include <stdio.h>
#include <unistd.h>

enum { CUDA_NOT_FOUND = 500 };

static struct {
    CUDA_CALLS(SYMBOL_MEMBER)
} cuda;

#define CALL(member, ...) (cuda.member ? cuda.member(__VA_ARGS__) : CUDA_NOT_FOUND)

static void describe(char error[GPU_MESSAGE_BYTES], const char *what, CudaResult result)
{
    const char *words = NULL;
    if (cuda.error_string)
        cuda.error_string(result, &words);
    snprintf(error, GPU_MESSAGE_BYTES, "%s: %s (CUDA error %u)", what, text_or(words, "failed"), result);
}

static CudaStart start(void)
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
        describe(started.error, "cuInit failed", result);
    else if (started.device_count <= 0)
        snprintf(started.error, sizeof started.error, "CUDA sees no device");
    return started;
}

static void identify(int device, CudaDevice *record)
{
    if (CALL(name, record->name, (int)sizeof record->name - 1, device) != CUDA_OK)
        *record->name = '\0';
    CudaUuid uuid;
    if (CALL(mig_aware_uuid, &uuid, device) != CUDA_OK && CALL(uuid, &uuid, device) != CUDA_OK)
        return;
    for (size_t i = 0, length = 0; i < sizeof uuid.bytes; i++) {
        const char *dash = i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "";
        length += (size_t)snprintf(record->uuid + length, sizeof record->uuid - length, "%s%02x", dash,
                                   uuid.bytes[i]);
    }
}

// Returns whether there is a context to release.
static bool measure(int device, CudaDevice *record)
{
    CudaContext context = NULL;
    CudaResult result = CALL(retain_context, &context, device);
    if (result != CUDA_OK) {
        describe(record->error,
                 result == CUDA_OUT_OF_MEMORY ? "the GPU is too full for a context" : "cannot make a context",
                 result);
        return false;
    }
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    size_t granularity = 0;
    result = CALL(set_context, context);
    if (result == CUDA_OK)
        result = CALL(memory, &free_bytes, &total_bytes);
    if (result == CUDA_OK) {
        record->free = figure_of(free_bytes);
        record->total = figure_of(total_bytes);
    } else {
        describe(record->error, "cuMemGetInfo failed", result);
    }
    const CudaAllocationProperties properties = {
        .type = CUDA_ALLOCATION_PINNED, .location_type = CUDA_LOCATION_DEVICE, .location_id = device};
    if (CALL(granularity, &granularity, &properties, CUDA_GRANULARITY_MINIMUM) == CUDA_OK)
        record->granularity = figure_of(granularity);
    return true;
}

static bool wait_for_parent(void)
{
    char byte = 0;
    return read(HELPER_FD, &byte, 1) == 1;
}

int cuda_helper_main(void)
{
    CudaStart started = start();
    file_write_all(HELPER_FD, &started, sizeof started);
    for (int ordinal = 0; ordinal < started.device_count && wait_for_parent(); ordinal++) {
        CudaDevice record = {0};
        int device = 0;
        CudaResult result = CALL(device, &device, ordinal);
        if (result == CUDA_OK)
            identify(device, &record);
        else
            describe(record.error, "cuDeviceGet failed", result);
        bool has_context = result == CUDA_OK && measure(device, &record);
        file_write_all(HELPER_FD, &record, sizeof record);
        if (wait_for_parent() && has_context && cuda.release_context)
            cuda.release_context(device);
    }
    _exit(0);
}
