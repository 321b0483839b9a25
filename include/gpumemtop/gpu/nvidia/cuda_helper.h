// The helper process of `probe`, and the only code that makes a CUDA context.
// It sends a CudaStart. Then for each device it waits for a byte, makes a context, sends a CudaDevice, and
// keeps the context until the next byte.
#pragma once

#include "gpumemtop/model/gpu_report.h"

#define CUDA_HELPER_ROLE "gpumemtop-probe"

typedef struct {
    int device_count;
    char error[GPU_MESSAGE_BYTES];
} CudaStart;

typedef struct {
    char uuid[GPU_NAME_BYTES]; // without a prefix
    char name[GPU_NAME_BYTES];
    Figure free, total, granularity;
    char error[GPU_MESSAGE_BYTES];
} CudaDevice;

int cuda_helper_main(void);
