// The part of the CUDA driver API that `probe` uses. A test checks it against the CUDA Toolkit's cuda.h.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef unsigned CudaResult;
typedef struct CudaContextTag *CudaContext;

enum {
    CUDA_OK = 0,
    CUDA_OUT_OF_MEMORY = 2,
    CUDA_ALLOCATION_PINNED = 1,
    CUDA_LOCATION_DEVICE = 1,
    CUDA_GRANULARITY_MINIMUM = 0,
};

typedef struct {
    unsigned char bytes[16];
} CudaUuid;

typedef struct {
    uint32_t type, handle_types;
    uint32_t location_type;
    int32_t location_id;
    void *windows_attributes;
    unsigned char flags[8];
} CudaAllocationProperties;

// The calls, as X(member, symbol, parameters). Each returns a CudaResult.
#define CUDA_CALLS(X)                                                                                        \
    X(init, cuInit, (unsigned))                                                                              \
    X(error_string, cuGetErrorString, (CudaResult, const char **))                                           \
    X(count, cuDeviceGetCount, (int *))                                                                      \
    X(device, cuDeviceGet, (int *, int))                                                                     \
    X(name, cuDeviceGetName, (char *, int, int))                                                             \
    X(uuid, cuDeviceGetUuid, (CudaUuid *, int))                                                              \
    X(mig_aware_uuid, cuDeviceGetUuid_v2, (CudaUuid *, int))                                                 \
    X(retain_context, cuDevicePrimaryCtxRetain, (CudaContext *, int))                                        \
    X(release_context, cuDevicePrimaryCtxRelease, (int))                                                     \
    X(set_context, cuCtxSetCurrent, (CudaContext))                                                           \
    X(memory, cuMemGetInfo_v2, (size_t *, size_t *))                                                         \
    X(granularity, cuMemGetAllocationGranularity, (size_t *, const CudaAllocationProperties *, unsigned))
