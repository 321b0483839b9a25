#include "gpumemtop/gpu/nvidia/nvml_library.h"

#include "gpumemtop/base/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// Never the name without .1: that is often the toolkit's stub.
#define LIBRARY "libnvidia-ml.so.1"
#define WSL_LIBRARY "/usr/lib/wsl/lib/" LIBRARY

// _v3 comes second: its records changed size within R535, under the same name.
static NvmlList find_list(void *library, unsigned bit, const char *symbol)
{
    static const char *const SUFFIXES[NVML_LIST_VERSIONS] = {"_v2", "_v3", ""};
    NvmlList list = {.bit = bit};
    for (size_t i = 0; i < NVML_LIST_VERSIONS; i++) {
        char versioned[64];
        snprintf(versioned, sizeof versioned, "%s%s", symbol, SUFFIXES[i]);
        symbol_find(library, versioned, &list.versions[i].call);
        list.versions[i].record_bytes = *SUFFIXES[i] ? sizeof(NvmlProcess) : NV_PROCESS_V1_BYTES;
    }
    return list;
}

static void find_all(void *library, Nvml *nvml)
{
#define FIND_CALL(member, symbol, parameters) symbol_find(library, #symbol, &nvml->member);
    NVML_CALLS(FIND_CALL)
    symbol_find(library, "nvmlErrorString", &nvml->error_string);
    NvmlList *list = nvml->lists;
#define FIND_LIST(bit, symbol) *list++ = find_list(library, bit, #symbol);
    NVML_LISTS(FIND_LIST)
}

NvmlErrorText nvml_error_text(const Nvml *nvml, NvmlResult result)
{
    NvmlErrorText error;
    const char *words = nvml->error_string ? nvml->error_string(result) : NULL;
    snprintf(error.text, sizeof error.text, "%.80s (NVML error %u)", text_or(words, "failed"), result);
    return error;
}

static const char *diagnose_device_access(void)
{
    int fd = open("/dev/nvidiactl", O_RDWR | O_CLOEXEC);
    if (fd >= 0) {
        close(fd);
        return NULL;
    }
    if (errno == EPERM)
        return "access to the GPU devices is blocked; in a container, restarting the container restores it";
    return errno == EACCES ? "no permission to open /dev/nvidiactl; join the group that owns it" : NULL;
}

static const char *diagnose(NvmlResult result, const char *path)
{
    if (strstr(path, "/stubs/"))
        return "this is the CUDA Toolkit's stub library; take its folder off LD_LIBRARY_PATH";
    switch (result) {
    case NV_ERROR_LIB_RM_VERSION_MISMATCH:
        return "driver/library version mismatch; reload the NVIDIA kernel module or reboot";
    case NV_ERROR_DRIVER_NOT_LOADED:
        return "the NVIDIA driver is not loaded, or the library is a stub; load the kernel module or reboot";
    case NV_ERROR_FUNCTION_NOT_FOUND:
    case NV_ERROR_LIBRARY_NOT_FOUND:
        return "the library is a stub, incomplete or too old; reinstall the NVIDIA driver";
    case NV_ERROR_OPERATING_SYSTEM:
        return "access to the GPU devices is blocked by the system or a cgroup";
    default:
        return text_or(diagnose_device_access(), "the NVIDIA driver failed to start");
    }
}

bool nvml_gives_host_pids(const char *version)
{
    unsigned long parts[3] = {0};
    char *next = (char *)version;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        parts[i] = strtoul(next + (*next == '.'), &next, 10);
    if (parts[0] != 535)
        return parts[0] > 0 && parts[0] < 535;
    // The 535.43 side branch got the change later than its number suggests.
    return parts[1] == 43 ? parts[2] < 24 : parts[1] < 113;
}

void nvml_open(Nvml *nvml, DriverRecord *driver)
{
    *nvml = (Nvml){0};
    void *library = dlopen(LIBRARY, RTLD_LAZY);
    if (!library) {
        snprintf(driver->message, sizeof driver->message, "no NVIDIA driver: %s (also tried %s)", dlerror(),
                 WSL_LIBRARY);
        library = dlopen(WSL_LIBRARY, RTLD_LAZY);
    }
    if (!library) {
        driver->state = DRIVER_MISSING;
        return;
    }
    find_all(library, nvml);
    NvmlResult result = nvml->init ? nvml->init() : NV_ERROR_FUNCTION_NOT_FOUND;
    if (result != NV_SUCCESS) {
        struct link_map *loaded = NULL;
        const char *path = dlinfo(library, RTLD_DI_LINKMAP, &loaded) == 0 ? loaded->l_name : LIBRARY;
        driver->state = DRIVER_ERROR;
        snprintf(driver->message, sizeof driver->message, "%s: %s from %s", diagnose(result, path),
                 nvml_error_text(nvml, result).text, path);
        return;
    }
    *driver = (DriverRecord){.state = DRIVER_OK};
    if (NVML_CALL(nvml, driver_version, driver->version, sizeof driver->version - 1) != NV_SUCCESS)
        *driver->version = '\0';
    driver->gives_host_pids = nvml_gives_host_pids(driver->version);
}
