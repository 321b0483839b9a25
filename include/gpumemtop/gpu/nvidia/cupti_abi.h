// The part of CUPTI that the tracer uses. A test checks it against the CUDA Toolkit's headers.
#pragma once

#include "gpumemtop/gpu/nvidia/cuda_abi.h"

typedef struct CuptiSubscriberTag *CuptiSubscriber;
typedef void (*CuptiCallback)(void *user_data, unsigned domain, uint32_t id, const void *data);

enum {
    CUPTI_OK = 0,
    CUPTI_NO_RESOURCES = 8,
    CUPTI_HAS_SUBSCRIBER = 39,
    CUPTI_DOMAIN_DRIVER = 1,
    CUPTI_DOMAIN_RESOURCE = 3,
    CUPTI_CONTEXT_ENDING = 2,
    CUPTI_ON_ENTRY = 0,
};

// The calls, as X(member, symbol, parameters).
#define CUPTI_CALLS(X)                                                                                       \
    X(subscribe, cuptiSubscribe, (CuptiSubscriber *, CuptiCallback, void *))                                 \
    X(unsubscribe, cuptiUnsubscribe, (CuptiSubscriber))                                                      \
    X(enable, cuptiEnableCallback, (uint32_t, CuptiSubscriber, unsigned, uint32_t))

// What a callback gets in the domain of the driver.
typedef struct {
    unsigned site; // on entry, or on exit
    const char *name;
    const void *parameters;
    CudaResult *result;
    const char *kernel_name;
    CudaContext context;
} CuptiCall;

// The start of what it gets in the domain of resources.
typedef struct {
    CudaContext context;
} CuptiResource;

// The parameters of the watched calls, as far as we read them. Calls that start alike share a struct.

typedef struct {
    CudaAddress *address;
    size_t bytes;
} CuptiAllocate;

typedef struct {
    CudaAddress *address;
    size_t *pitch;
    size_t width, height;
} CuptiAllocatePitch;

typedef struct {
    CudaAddress address;
    size_t bytes;
} CuptiRange;

typedef struct {
    CudaAddress address;
} CuptiFree;

typedef struct {
    CudaHandle *handle;
    size_t bytes;
    const CudaAllocationProperties *properties;
} CuptiCreate;

typedef struct {
    CudaAddress address;
    size_t bytes, offset;
    CudaHandle handle;
} CuptiMap;

typedef struct {
    CudaHandle *handle;
} CuptiRetain;

typedef struct {
    CudaHandle handle;
} CuptiRelease;

typedef struct {
    CudaPool pool;
} CuptiDestroyPool;

typedef struct {
    CudaContext *context;
    int device;
} CuptiPrimaryContext;

typedef struct {
    CudaContext *context;
    unsigned flags;
    int device;
} CuptiContext2;

typedef struct {
    CudaContext *context;
    void *affinities;
    int affinity_count;
    unsigned flags;
    int device;
} CuptiContext3;

typedef struct {
    CudaContext *context;
    void *options;
    unsigned flags;
    int device;
} CuptiContext4;

// The driver's calls that we watch, as X(symbol, id, action). trace/actions.c says what each action does.
// Kernel launches are not among them, so that they cost the job next to nothing.
#define CUPTI_WATCHED_CALLS(X)                                                                               \
    X(cuMemAlloc_v2, 243, ALLOCATE)                                                                          \
    X(cuMemAllocPitch_v2, 244, ALLOCATE_PITCH)                                                               \
    X(cuMemAllocManaged, 371, ALLOCATE_MANAGED)                                                              \
    X(cuMemAllocHost_v2, 294, ALLOCATE_PINNED)                                                               \
    X(cuMemHostAlloc, 39, ALLOCATE_PINNED)                                                                   \
    X(cuMemHostRegister_v2, 379, PIN)                                                                        \
    X(cuMemAllocAsync, 598, ALLOCATE_POOLED)                                                                 \
    X(cuMemAllocAsync_ptsz, 599, ALLOCATE_POOLED)                                                            \
    X(cuMemAllocFromPoolAsync, 611, ALLOCATE_POOLED)                                                         \
    X(cuMemAllocFromPoolAsync_ptsz, 612, ALLOCATE_POOLED)                                                    \
    X(cuMemFree_v2, 245, FREE)                                                                               \
    X(cuMemFreeHost, 38, FREE)                                                                               \
    X(cuMemHostUnregister, 302, FREE)                                                                        \
    X(cuMemFreeAsync, 600, FREE)                                                                             \
    X(cuMemFreeAsync_ptsz, 601, FREE)                                                                        \
    X(cuMemCreate, 549, CREATE)                                                                              \
    X(cuMemMap, 551, MAP)                                                                                    \
    X(cuMemUnmap, 552, UNMAP)                                                                                \
    X(cuMemRetainAllocationHandle, 565, RETAIN)                                                              \
    X(cuMemRelease, 550, RELEASE)                                                                            \
    X(cuMemPoolDestroy, 608, DESTROY_POOL)                                                                   \
    X(cuArrayCreate_v2, 272, CREATE_ARRAY)                                                                   \
    X(cuArray3DCreate_v2, 274, CREATE_ARRAY)                                                                 \
    X(cuMipmappedArrayCreate, 347, CREATE_ARRAY)                                                             \
    X(cuIpcOpenMemHandle, 329, IMPORT)                                                                       \
    X(cuIpcOpenMemHandle_v2, 567, IMPORT)                                                                    \
    X(cuMemImportFromShareableHandle, 555, IMPORT)                                                           \
    X(cuMemPoolImportPointer, 616, IMPORT)                                                                   \
    X(cuImportExternalMemory, 485, IMPORT)                                                                   \
    X(cuDevicePrimaryCtxRetain, 386, PRIMARY_CONTEXT)                                                        \
    X(cuCtxCreate_v2, 235, CONTEXT_2)                                                                        \
    X(cuCtxCreate_v3, 645, CONTEXT_3)                                                                        \
    X(cuCtxCreate_v4, 757, CONTEXT_4)                                                                        \
    X(cuCtxDestroy_v2, 322, END_CONTEXT)                                                                     \
    X(cuDevicePrimaryCtxRelease, 387, END_CONTEXT)                                                           \
    X(cuDevicePrimaryCtxRelease_v2, 544, END_CONTEXT)                                                        \
    X(cuDevicePrimaryCtxReset, 389, END_CONTEXT)                                                             \
    X(cuDevicePrimaryCtxReset_v2, 545, END_CONTEXT)                                                          \
    X(cuCtxSetLimit, 136, RESIZE)                                                                            \
    X(cuMemPoolTrimTo, 602, RESIZE)                                                                          \
    X(cuDeviceGraphMemTrim, 640, RESIZE)                                                                     \
    X(cuGraphLaunch, 514, REFRESH)                                                                           \
    X(cuGraphLaunch_ptsz, 515, REFRESH)                                                                      \
    X(cuCtxSynchronize, 17, REFRESH)                                                                         \
    X(cuCtxSynchronize_v2, 800, REFRESH)                                                                     \
    X(cuStreamSynchronize, 126, REFRESH)                                                                     \
    X(cuStreamSynchronize_ptsz, 440, REFRESH)                                                                \
    X(cuEventSynchronize, 121, REFRESH)                                                                      \
    X(cuMemcpyDtoH_v2, 278, REFRESH)                                                                         \
    X(cuMemcpyDtoH_v2_ptds, 398, REFRESH)                                                                    \
    X(cuMemcpy, 305, REFRESH)                                                                                \
    X(cuMemcpy_ptds, 408, REFRESH)
