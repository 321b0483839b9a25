// The part of the CUDA driver API that we use. A test checks it against the CUDA Toolkit's cuda.h.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef unsigned CudaResult;
typedef struct CudaContextTag *CudaContext;
typedef struct CudaPoolTag *CudaPool;
typedef unsigned long long CudaAddress;
typedef unsigned long long CudaHandle; // of the memory that cuMemCreate gives

enum {
    CUDA_OK = 0,
    CUDA_OUT_OF_MEMORY = 2,
    CUDA_ALLOCATION_PINNED = 1,
    CUDA_LOCATION_DEVICE = 1,
    CUDA_GRANULARITY_MINIMUM = 0,
    CUDA_LIMIT_STACK_SIZE = 0,
    CUDA_DEVICE_PROCESSORS = 16,
    CUDA_DEVICE_THREADS_PER_PROCESSOR = 39,
    CUDA_POINTER_MEMORY_TYPE = 2,
    CUDA_POINTER_DEVICE = 9,
    CUDA_POINTER_POOL = 17,
    CUDA_MEMORY_TYPE_HOST = 1,
    CUDA_POOL_RESERVED_BYTES = 5,
    CUDA_GRAPHS_RESERVED_BYTES = 2,
    CUDA_CAPTURE_RELAXED = 2,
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

// The calls of `probe`, as X(member, symbol, parameters). Each returns a CudaResult.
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

// The calls of the tracer. The last came with CUDA 11.4.
#define CUDA_TRACER_CALLS(X)                                                                                 \
    X(version, cuDriverGetVersion, (int *))                                                                  \
    X(uuid, cuDeviceGetUuid, (CudaUuid *, int))                                                              \
    X(device_attribute, cuDeviceGetAttribute, (int *, unsigned, int))                                        \
    X(context_device, cuCtxGetDevice, (int *))                                                               \
    X(context_limit, cuCtxGetLimit, (size_t *, unsigned))                                                    \
    X(push_context, cuCtxPushCurrent_v2, (CudaContext))                                                      \
    X(pop_context, cuCtxPopCurrent_v2, (CudaContext *))                                                      \
    X(memory, cuMemGetInfo_v2, (size_t *, size_t *))                                                         \
    X(exchange_capture_mode, cuThreadExchangeStreamCaptureMode, (unsigned *))                                \
    X(pointer_attributes, cuPointerGetAttributes, (unsigned, unsigned *, void **, CudaAddress))              \
    X(pool_attribute, cuMemPoolGetAttribute, (CudaPool, unsigned, void *))                                   \
    X(graphs_attribute, cuDeviceGetGraphMemAttribute, (int, unsigned, void *))
