// Loads and starts NVML, and puts its failures into words.
#pragma once

#include "gpumemtop/gpu/nvidia/nvml_abi.h"
#include "gpumemtop/gpu/symbols.h"
#include "gpumemtop/model/gpu_report.h"

enum { NVML_LIST_COUNT = 3, NVML_LIST_VERSIONS = 3 };

typedef struct {
    unsigned bit;
    struct {
        NvmlListCall call;
        size_t record_bytes;
    } versions[NVML_LIST_VERSIONS]; // best first
} NvmlList;

// Any pointer is NULL where the library lacks the symbol.
typedef struct {
    NVML_CALLS(SYMBOL_MEMBER)
    const char *(*error_string)(NvmlResult result);
    NvmlList lists[NVML_LIST_COUNT];
} Nvml;

#define NVML_CALL(nvml, member, ...)                                                                         \
    ((nvml)->member ? (nvml)->member(__VA_ARGS__) : NV_ERROR_FUNCTION_NOT_FOUND)

// Sets the driver's state, and its version or a message.
void nvml_open(Nvml *nvml, DriverRecord *driver);

typedef struct {
    char text[128];
} NvmlErrorText;
NvmlErrorText nvml_error_text(const Nvml *nvml, NvmlResult result);

// Whether a driver of this version gives host PIDs even to a caller in a container.
bool nvml_gives_host_pids(const char *version);
