// Loads the NVML library, finds its functions and starts it. If that fails, it works out what to advise.
#include "gpumemtop/gpu/nvidia/nvml_library.h"

#include "gpumemtop/base/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// Not libnvidia-ml.so: that name often belongs to the CUDA Toolkit's stub, which is only for linking.
#define LIBRARY "libnvidia-ml.so.1"
#define WSL_LIBRARY "/usr/lib/wsl/lib/" LIBRARY

// _v2 is preferred to _v3, because some R535 drivers changed the size of _v3's records.
static NvmlList find_list(void *library, unsigned bit, const char *symbol)
{
    static const char *const SUFFIXES[NVML_LIST_VERSIONS] = {"_v2", "_v3", ""};
    NvmlList list = {.bit = bit};
    for (size_t i = 0; i < NVML_LIST_VERSIONS; i++) {
        char versioned[64];
        snprintf(versioned, sizeof versioned, "%s%s", symbol, SUFFIXES[i]);
        symbol_find(library, versioned, &list.versions[i].call);
        bool is_oldest = *SUFFIXES[i] == '\0';
        list.versions[i].record_bytes = is_oldest ? NV_PROCESS_V1_BYTES : sizeof(NvmlProcess);
    }
    return list;
}

static void find_functions(void *library, Nvml *nvml)
{
#define FIND_CALL(member, symbol, parameters) symbol_find(library, #symbol, &nvml->member);
    NVML_CALLS(FIND_CALL)
    symbol_find(library, "nvmlErrorString", &nvml->error_string);
    NvmlList *list = nvml->lists;
#define FIND_LIST(bit, symbol) *list++ = find_list(library, bit, #symbol);
    NVML_LISTS(FIND_LIST)
}

void nvml_read_text(NvmlResult (*call)(NvmlDevice, char *, unsigned), NvmlDevice handle,
                    char text[GPU_NAME_BYTES])
{
    if (!call || call(handle, text, GPU_NAME_BYTES) != NV_SUCCESS)
        *text = '\0';
    text[GPU_NAME_BYTES - 1] = '\0';
}

NvmlErrorText nvml_error_text(const Nvml *nvml, NvmlResult result)
{
    NvmlErrorText error;
    const char *words = nvml->error_string ? nvml->error_string(result) : NULL;
    snprintf(error.text, sizeof error.text, "%.80s (NVML error %u)", text_or(words, "failed"), result);
    return error;
}

// NULL unless we are refused access to the device files.
static const char *diagnose_device_access(void)
{
    int fd = open("/dev/nvidiactl", O_RDWR | O_CLOEXEC);
    if (fd >= 0) {
        close(fd);
        return NULL;
    }
    if (errno == EPERM)
        return "access to the GPU devices is blocked; inside a container, try restarting the container";
    if (errno == EACCES)
        return "no permission to open /dev/nvidiactl; add your user to the group that owns it";
    return NULL;
}

static const char *diagnose_failed_start(NvmlResult result, const char *library_path)
{
    if (strstr(library_path, "/stubs/"))
        return "this is the CUDA Toolkit's stub library; remove its folder from LD_LIBRARY_PATH";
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

// Reads one number of a version such as 535.113.01, and moves past it. A missing number is 0.
static unsigned long next_version_number(const char **version)
{
    if (**version == '.')
        (*version)++;
    char *end = NULL;
    unsigned long number = strtoul(*version, &end, 10);
    *version = end;
    return number;
}

// Drivers give PIDs in the caller's namespace from 535.113.01 on, and on the 535.43 branch from 535.43.24 on.
bool nvml_gives_host_pids(const char *version)
{
    unsigned long major = next_version_number(&version);
    unsigned long minor = next_version_number(&version);
    unsigned long patch = next_version_number(&version);
    bool is_unknown = major == 0;
    if (is_unknown)
        return false;
    if (major != 535)
        return major < 535;
    if (minor == 43)
        return patch < 24;
    return minor < 113;
}

static const char *path_of_library(void *library)
{
    struct link_map *loaded = NULL;
    return dlinfo(library, RTLD_DI_LINKMAP, &loaded) == 0 ? loaded->l_name : LIBRARY;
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
    find_functions(library, nvml);
    NvmlResult result = nvml->init ? nvml->init() : NV_ERROR_FUNCTION_NOT_FOUND;
    if (result != NV_SUCCESS) {
        const char *path = path_of_library(library);
        driver->state = DRIVER_ERROR;
        snprintf(driver->message, sizeof driver->message, "%s: %s from %s",
                 diagnose_failed_start(result, path), nvml_error_text(nvml, result).text, path);
        return;
    }
    *driver = (DriverRecord){.state = DRIVER_OK};
    if (NVML_CALL(nvml, driver_version, driver->version, sizeof driver->version - 1) != NV_SUCCESS)
        *driver->version = '\0';
    driver->gives_host_pids = nvml_gives_host_pids(driver->version);
}
