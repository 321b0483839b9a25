// The helper process of `probe`, and the only code that makes a CUDA context.
//
// The helper first sends a CudaStart. Then, for each device, it sends a CudaDevice with only the identity,
// and waits for a byte from its parent. Unless that is CUDA_SKIP_DEVICE, it makes a context and sends the
// whole CudaDevice. It keeps the context until the next byte, so that the parent can ask NVML how large it
// is.
#pragma once

#include "gpumemtop/model/gpu_report.h"

#define CUDA_HELPER_ROLE "gpumemtop-probe"

enum { CUDA_GO_ON = 'g', CUDA_SKIP_DEVICE = 's' };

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
