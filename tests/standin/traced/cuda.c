/* The calls of the stand-in. Those that start with "standin_" stand for what a real job does with kernels. */
#include "cuda.h"

#include "../driver.h"
#include "../footprint.h"
#include "gpumemtop/gpu/symbols.h"
#include "memory.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum { INVALID_VALUE = 1, NOT_INITIALIZED = 3, INVALID_CONTEXT = 201, NOT_SUPPORTED = 801, ON_EXIT = 1 };
#define ID_OF_CALL(symbol, id, action) ID_##symbol = (id),
enum { CUPTI_WATCHED_CALLS(ID_OF_CALL) };

void (*standin_reporter)(unsigned domain, uint32_t id, const void *data);

static pid_t initialized_pid;
/* The addresses of their items are the handles. */
static char contexts[MOST_DEVICES], pools[MOST_DEVICES];
static _Thread_local char *current, *pushed_over;
static _Thread_local unsigned capture_mode;
static atomic_bool is_capturing, capture_is_broken;

static int device(void)
{
    return (int)(current - contexts);
}

static void report(uint32_t id, const char *name, const void *parameters, CudaResult *result)
{
    CuptiCall call = {
        result ? ON_EXIT : CUPTI_ON_ENTRY, name, parameters, result, NULL, (CudaContext)current};
    if (standin_reporter)
        standin_reporter(CUPTI_DOMAIN_DRIVER, id, &call);
}

/* As the real one, it refuses a forked child. */
#define REPORTED(symbol, parameters, work)                                                                   \
    report(ID_##symbol, #symbol, &(parameters), NULL);                                                       \
    CudaResult result = getpid() == initialized_pid ? (CudaResult)(work) : NOT_INITIALIZED;                  \
    report(ID_##symbol, #symbol, &(parameters), &result);                                                    \
    return result

CudaResult cuInit(unsigned flags)
{
    if (initialized_pid)
        return flags ? INVALID_VALUE : CUDA_OK;
    initialized_pid = getpid();
    /* By these, a viewer tells that the driver's PID is this process's. */
    (void)(footprint_reserve() && footprint_attach(0) && footprint_make_context(0));
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *library = path ? dlopen(path, RTLD_NOW) : NULL;
    int (*initialize)(void) = NULL;
    if (library)
        symbol_find(library, "InitializeInjection", &initialize);
    if (initialize)
        initialize();
    return CUDA_OK;
}

static CudaResult start_context(CudaContext *context, int ordinal)
{
    *context = (CudaContext)&contexts[ordinal];
    return memory_start_context(ordinal) ? CUDA_OK : CUDA_OUT_OF_MEMORY;
}

CudaResult cuDevicePrimaryCtxRetain(CudaContext *context, int ordinal)
{
    CuptiPrimaryContext parameters = {context, ordinal};
    REPORTED(cuDevicePrimaryCtxRetain, parameters, start_context(context, ordinal));
}

static CudaResult end_context(int ordinal)
{
    if (standin_reporter)
        standin_reporter(CUPTI_DOMAIN_RESOURCE, CUPTI_CONTEXT_ENDING,
                         &(CuptiResource){(CudaContext)&contexts[ordinal]});
    memory_end_context(ordinal);
    return CUDA_OK;
}

CudaResult cuDevicePrimaryCtxReset_v2(int ordinal)
{
    REPORTED(cuDevicePrimaryCtxReset_v2, ordinal, end_context(ordinal));
}

static CudaResult allocate(CudaAddress *address, enum kind kind, size_t bytes)
{
    if (!current)
        return INVALID_CONTEXT;
    *address = memory_allocate(device(), kind, bytes);
    return *address ? CUDA_OK : CUDA_OUT_OF_MEMORY;
}

static CudaResult release(CudaAddress address)
{
    return memory_free(address) ? CUDA_OK : INVALID_VALUE;
}

CudaResult cuMemAlloc_v2(CudaAddress *address, size_t bytes)
{
    CuptiAllocate parameters = {address, bytes};
    REPORTED(cuMemAlloc_v2, parameters, allocate(address, PLAIN, bytes));
}

CudaResult cuMemAllocPitch_v2(CudaAddress *address, size_t *pitch, size_t width, size_t height)
{
    CuptiAllocatePitch parameters = {address, pitch, width, height};
    *pitch = (width + 511) / 512 * 512;
    REPORTED(cuMemAllocPitch_v2, parameters, allocate(address, PLAIN, *pitch * height));
}

CudaResult cuMemAllocManaged(CudaAddress *address, size_t bytes)
{
    CuptiAllocate parameters = {address, bytes};
    REPORTED(cuMemAllocManaged, parameters, allocate(address, OUTSIDE, bytes));
}

CudaResult cuMemHostAlloc(CudaAddress *address, size_t bytes)
{
    CuptiAllocate parameters = {address, bytes};
    REPORTED(cuMemHostAlloc, parameters, allocate(address, OUTSIDE, bytes));
}

CudaResult cuMemFree_v2(CudaAddress address)
{
    REPORTED(cuMemFree_v2, address, release(address));
}

/* In a capture it only adds a node to the graph. */
CudaResult cuMemAllocAsync(CudaAddress *address, size_t bytes, void *stream)
{
    (void)stream;
    CuptiAllocate parameters = {address, bytes};
    *address = 1;
    REPORTED(cuMemAllocAsync, parameters, is_capturing ? CUDA_OK : allocate(address, POOLED, bytes));
}

CudaResult cuMemFreeAsync(CudaAddress address, void *stream)
{
    (void)stream;
    REPORTED(cuMemFreeAsync, address, release(address));
}

CudaResult cuMemCreate(CudaHandle *handle, size_t bytes)
{
    const CudaAllocationProperties properties = {.location_type = CUDA_LOCATION_DEVICE,
                                                 .location_id = device()};
    CuptiCreate parameters = {handle, bytes, &properties};
    REPORTED(cuMemCreate, parameters, allocate(handle, CREATED, bytes));
}

/* The stand-in maps a handle at the address that equals it, and expects the release before the unmapping. */
CudaResult cuMemMap(CudaHandle handle, size_t bytes)
{
    CuptiMap parameters = {handle, bytes, 0, handle};
    REPORTED(cuMemMap, parameters, CUDA_OK);
}

CudaResult cuMemRelease(CudaHandle handle)
{
    REPORTED(cuMemRelease, handle, CUDA_OK);
}

CudaResult cuMemUnmap(CudaAddress address, size_t bytes)
{
    CuptiRange parameters = {address, bytes};
    REPORTED(cuMemUnmap, parameters, release(address));
}

CudaResult cuArrayCreate_v2(size_t bytes)
{
    REPORTED(cuArrayCreate_v2, bytes, (memory_add_code(device(), bytes), CUDA_OK));
}

CudaResult cuIpcOpenMemHandle_v2(int is_supported)
{
    REPORTED(cuIpcOpenMemHandle_v2, is_supported, is_supported ? CUDA_OK : NOT_SUPPORTED);
}

CudaResult cuCtxSynchronize(void)
{
    REPORTED(cuCtxSynchronize, current, (memory_trim_pool(device()), CUDA_OK));
}

void standin_launch(size_t code_bytes, size_t stack_limit)
{
    memory_add_code(device(), code_bytes);
    if (stack_limit > memory_of(device()).stack_limit)
        memory_set_stack_limit(device(), stack_limit);
}

/* Returns whether a call has broken the capture. */
int standin_capture(int is_on)
{
    is_capturing = is_on;
    return capture_is_broken;
}

/* The calls below are not reported. */

CudaResult cuCtxSetCurrent(CudaContext context)
{
    current = (char *)context;
    return CUDA_OK;
}

CudaResult cuCtxPushCurrent_v2(CudaContext context)
{
    pushed_over = current;
    return cuCtxSetCurrent(context);
}

CudaResult cuCtxPopCurrent_v2(CudaContext *context)
{
    *context = (CudaContext)current;
    return cuCtxSetCurrent((CudaContext)pushed_over);
}

CudaResult cuDriverGetVersion(int *version)
{
    *version = driver_call(__func__, NOWHERE).settings.cuda_version;
    return CUDA_OK;
}

CudaResult cuDeviceGetUuid(CudaUuid *uuid, int ordinal)
{
    driver_parse_uuid(driver_call(__func__, driver_cuda_device(ordinal)).device.uuid, uuid->bytes);
    return CUDA_OK;
}

CudaResult cuDeviceGetAttribute(int *value, unsigned attribute, int ordinal)
{
    (void)ordinal;
    *value = attribute == CUDA_DEVICE_PROCESSORS ? PROCESSORS : THREADS_PER_PROCESSOR;
    return CUDA_OK;
}

CudaResult cuThreadExchangeStreamCaptureMode(unsigned *mode)
{
    unsigned earlier = capture_mode;
    capture_mode = *mode;
    *mode = earlier;
    return CUDA_OK;
}

static CudaResult answer_question(void)
{
    if (is_capturing && capture_mode != CUDA_CAPTURE_RELAXED)
        capture_is_broken = true;
    return current ? CUDA_OK : INVALID_CONTEXT;
}

CudaResult cuCtxGetDevice(int *ordinal)
{
    *ordinal = current ? device() : 0;
    return answer_question();
}

CudaResult cuCtxGetLimit(size_t *value, unsigned limit)
{
    *value = current && limit == CUDA_LIMIT_STACK_SIZE ? memory_of(device()).stack_limit : 0;
    return answer_question();
}

CudaResult cuMemGetInfo_v2(size_t *free_bytes, size_t *total_bytes)
{
    *free_bytes = current ? memory_free_bytes(device()) : 0;
    *total_bytes = 0;
    return answer_question();
}

/* It expects the pool first, and then the device. */
CudaResult cuPointerGetAttributes(unsigned count, const unsigned *attributes, void **answers,
                                  CudaAddress address)
{
    if (count < 2 || attributes[0] != CUDA_POINTER_POOL || attributes[1] != CUDA_POINTER_DEVICE)
        return INVALID_VALUE;
    int ordinal = memory_pool_of(address);
    *(void **)answers[0] = ordinal < 0 ? NULL : &pools[ordinal];
    *(int *)answers[1] = ordinal;
    return answer_question();
}

CudaResult cuMemPoolGetAttribute(CudaPool pool, unsigned attribute, void *value)
{
    *(uint64_t *)value =
        attribute == CUDA_POOL_RESERVED_BYTES ? memory_of((int)((char *)pool - pools)).pool_bytes : 0;
    answer_question();
    return CUDA_OK;
}

CudaResult cuDeviceGetGraphMemAttribute(void)
{
    return NOT_SUPPORTED;
}
