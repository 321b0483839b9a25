/* A stand-in libcuda that allocates, for the tracer. It packs blocks and keeps pools as an H100 was seen to,
 * tells the stand-in NVML what it holds, and reports its calls to the stand-in CUPTI. */
#ifndef STANDIN_TRACED_CUDA_H
#define STANDIN_TRACED_CUDA_H

#include "gpumemtop/gpu/nvidia/cupti_abi.h"

/* How the stand-in CUPTI gets the calls. */
extern void (*standin_reporter)(unsigned domain, uint32_t id, const void *data);

/* The calls that program.c makes. */
CudaResult cuInit(unsigned flags);
CudaResult cuDevicePrimaryCtxRetain(CudaContext *context, int ordinal);
CudaResult cuCtxSetCurrent(CudaContext context);
CudaResult cuMemAlloc_v2(CudaAddress *address, size_t bytes);
CudaResult cuMemFree_v2(CudaAddress address);
CudaResult cuMemAllocAsync(CudaAddress *address, size_t bytes, void *stream);
CudaResult cuMemFreeAsync(CudaAddress address, void *stream);

#endif
