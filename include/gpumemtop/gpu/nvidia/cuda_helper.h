// The helper process of `probe`, and the only code that makes a CUDA context.
//
// The helper first sends a CudaStart. Then, for each device, it waits for a byte from its parent, makes a
// context and sends a CudaDevice. It keeps the context until the next byte, so that the parent can ask NVML
// how large the context is.
#pragma once

#include "gpumemtop/model/gpu_report.h"

#define CUDA_HELPER_ROLE "gpumemtop-probe"

typedef struct {
    int device_count;
    char error[GPU_MESSAGE_BYTES];
} CudaStart;

typedef struct {
    char uuid[GPU_NAME_BYTES]; // without "GPU-" or "MIG-"
    char name[GPU_NAME_BYTES];
    Figure free, total, granularity;
    char error[GPU_MESSAGE_BYTES];
} CudaDevice;

int cuda_helper_main(void);
