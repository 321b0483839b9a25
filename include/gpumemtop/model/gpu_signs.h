// What the files that a process has open or mapped say about its use of GPUs.
#pragma once

#include "gpumemtop/model/ids.h"

// What a file has to do with a GPU. A vendor's code tells this from the file's path.
enum {
    GPU_FILE_DEVICE = 1,  // any device file of the driver
    GPU_FILE_CONTROL = 2, // the device file through which a context maps its host buffers
    GPU_FILE_MANAGED = 4, // the device file through which managed memory is mapped
    GPU_FILE_LIBRARY = 8, // the driver's library for CUDA
    GPU_FILE_UNMEASURED =
        16,                // a file of a platform, such as WSL or Jetson, whose mappings we have not measured
    GPU_FILE_ONE_GPU = 32, // the device file of the GPU with this `minor` number
};

// A zeroed GpuFile has nothing to do with a GPU.
typedef struct {
    uint8_t roles; // GPU_FILE_ bits
    uint8_t minor;
} GpuFile;

typedef struct {
    bool inspected;         // false if we could not read the process, and then the rest means nothing
    bool has_device;        // it has a GPU's device file open or mapped
    bool cuda;              // cuInit has run, in this process or before it was forked
    bool context;           // it has the buffers of a context, its own or an inherited one
    uint64_t managed_bytes; // every context maps some, and fork drops it, so only the context's owner has any
    uint64_t minors;        // a bit for the minor number of each GPU that it uses
    uint64_t cuda_address;  // where libcuda is loaded: the same in a process and its forks, else random
} GpuSigns;

static inline void gpu_signs_add_file(GpuSigns *signs, GpuFile file)
{
    if (file.roles & GPU_FILE_DEVICE)
        signs->has_device = true;
    if (file.roles & GPU_FILE_ONE_GPU)
        signs->minors |= UINT64_C(1) << file.minor;
}

static inline bool gpu_signs_own_context(const GpuSigns *signs)
{
    return signs->context && signs->managed_bytes > 0;
}

static inline bool gpu_signs_inherited_context(const GpuSigns *signs)
{
    return signs->context && signs->managed_bytes == 0;
}

// Whether we could read the process, and saw that it can't be using a GPU.
static inline bool gpu_signs_rule_out_gpu(const GpuSigns *signs)
{
    return signs->inspected && !signs->has_device;
}
