/* A stand-in libcuda.so.1, with what `gpumemtop probe` needs. */
#include "driver.h"
#include "footprint.h"

#include <stdio.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

enum {
    SUCCESS = 0,
    INVALID_VALUE = 1,
    OUT_OF_MEMORY = 2,
    NOT_INITIALIZED = 3,
    NO_DEVICE = 100,
    INVALID_DEVICE = 101,
    INVALID_CONTEXT = 201,
};
enum { ALLOCATION_PINNED = 1, LOCATION_DEVICE = 1 };

struct context {
    int ordinal;
    unsigned references;
};

/* The start of CUmemAllocationProp. */
struct allocation_properties {
    int type, handle_types, location_type, location_id;
};

static bool initialized;
static struct context contexts[MAX_GPUS];
static const struct context *current;

static struct answer system_call(const char *name, struct place place)
{
    struct answer answer = driver_call(name, place);
    if (!answer.code && !initialized)
        answer.code = NOT_INITIALIZED;
    return answer;
}

static struct answer device_call(const char *name, int ordinal)
{
    struct answer answer = system_call(name, driver_cuda_device(ordinal));
    if (!answer.code && (!answer.device_found || ordinal >= MAX_GPUS))
        answer.code = INVALID_DEVICE;
    return answer;
}

static int count_devices(void)
{
    int count = 0;
    while (driver_cuda_device(count).gpu != NONE)
        count++;
    return count;
}

int cuInit(unsigned flags)
{
    struct answer answer = driver_call(__func__, driver_cuda_device(0));
    if (answer.code || initialized)
        return answer.code;
    if (flags)
        return INVALID_VALUE;
    if (!answer.device_found)
        return NO_DEVICE;
    if (!footprint_reserve())
        return OUT_OF_MEMORY;
    /* The figures are right without the fake device files too. */
    (void)footprint_attach(answer.device.minor);
    initialized = true;
    return SUCCESS;
}

int cuDriverGetVersion(int *version)
{
    struct answer answer = driver_call(__func__, NOWHERE);
    if (!answer.code)
        *version = answer.settings.cuda_version;
    return answer.code;
}

int cuDeviceGetCount(int *count)
{
    int code = system_call(__func__, NOWHERE).code;
    if (!code)
        *count = count_devices();
    return code;
}

int cuDeviceGet(int *device, int ordinal)
{
    int code = device_call(__func__, ordinal).code;
    if (!code)
        *device = ordinal;
    return code;
}

int cuDeviceGetName(char *name, int size, int device)
{
    struct answer answer = device_call(__func__, device);
    if (!answer.code)
        (void)snprintf(name, (size_t)size, "%s", answer.device.name);
    return answer.code;
}

static int give_uuid(const char *name, unsigned char *bytes, int device)
{
    struct answer answer = device_call(name, device);
    if (answer.code)
        return answer.code;
    driver_parse_uuid(answer.device.uuid, bytes);
    return SUCCESS;
}

int cuDeviceGetUuid(unsigned char *bytes, int device)
{
    return give_uuid(__func__, bytes, device);
}

int cuDeviceGetUuid_v2(unsigned char *bytes, int device)
{
    return give_uuid(__func__, bytes, device);
}

int cuDevicePrimaryCtxRetain(struct context **context, int device)
{
    struct answer answer = device_call(__func__, device);
    if (answer.code)
        return answer.code;
    if (contexts[device].references == 0) {
        if (answer.device.free_bytes < answer.settings.context_bytes)
            return OUT_OF_MEMORY;
        (void)footprint_make_context(answer.device.minor);
        driver_set_context(answer.device.place.gpu, true);
    }
    contexts[device].ordinal = device;
    contexts[device].references++;
    *context = &contexts[device];
    return SUCCESS;
}

static int release_context(const char *name, int device)
{
    struct answer answer = device_call(name, device);
    if (answer.code)
        return answer.code;
    if (contexts[device].references == 0)
        return INVALID_CONTEXT;
    if (--contexts[device].references == 0) {
        (void)footprint_release_context();
        driver_set_context(answer.device.place.gpu, false);
    }
    return SUCCESS;
}

int cuDevicePrimaryCtxRelease(int device)
{
    return release_context(__func__, device);
}

int cuDevicePrimaryCtxRelease_v2(int device)
{
    return release_context(__func__, device);
}

int cuCtxSetCurrent(const struct context *context)
{
    int code = system_call(__func__, context ? driver_cuda_device(context->ordinal) : NOWHERE).code;
    if (!code)
        current = context;
    return code;
}

int cuMemGetInfo_v2(size_t *free_bytes, size_t *total_bytes)
{
    bool has_context = current && current->references > 0;
    struct answer answer = system_call(__func__, driver_cuda_device(has_context ? current->ordinal : NONE));
    if (answer.code)
        return answer.code;
    if (!has_context)
        return INVALID_CONTEXT;
    *free_bytes = answer.device.free_bytes;
    *total_bytes = answer.device.total_bytes - answer.device.reserved_bytes;
    return SUCCESS;
}

int cuMemGetAllocationGranularity(size_t *bytes, const struct allocation_properties *properties, int option)
{
    struct answer answer = device_call(__func__, properties->location_id);
    if (answer.code)
        return answer.code;
    if (properties->type != ALLOCATION_PINNED || properties->location_type != LOCATION_DEVICE || option > 1)
        return INVALID_VALUE;
    *bytes = answer.settings.granularity_bytes;
    return SUCCESS;
}

int cuGetErrorString(int code, const char **text)
{
    static const struct {
        int code;
        const char *text;
    } known[] = {
        {SUCCESS, "no error"},
        {INVALID_VALUE, "invalid argument"},
        {OUT_OF_MEMORY, "out of memory"},
        {NOT_INITIALIZED, "initialization error"},
        {46, "CUDA-capable device(s) is/are busy or unavailable"},
        {NO_DEVICE, "no CUDA-capable device is detected"},
        {INVALID_DEVICE, "invalid device ordinal"},
        {INVALID_CONTEXT, "invalid device context"},
        {801, "operation not supported"},
        {999, "unknown error"},
    };
    *text = NULL;
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (known[i].code == code)
            *text = known[i].text;
    return *text ? SUCCESS : INVALID_VALUE;
}
