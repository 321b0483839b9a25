// Compiles only if cuda_abi.h agrees with cuda.h.
#include "gpumemtop/gpu/nvidia/cuda_abi.h"

#include "same.h"

// Then a plain name is the oldest version of its call, as it is for dlsym.
#define __CUDA_API_VERSION_INTERNAL // NOLINT(bugprone-reserved-identifier,cert-dcl*): cuda.h chose the name
#include <cuda.h>

SAME_VALUE(CUDA_OK, CUDA_SUCCESS);
SAME_VALUE(CUDA_OUT_OF_MEMORY, CUDA_ERROR_OUT_OF_MEMORY);
SAME_VALUE(CUDA_ALLOCATION_PINNED, CU_MEM_ALLOCATION_TYPE_PINNED);
SAME_VALUE(CUDA_LOCATION_DEVICE, CU_MEM_LOCATION_TYPE_DEVICE);
SAME_VALUE(CUDA_GRANULARITY_MINIMUM, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
SAME_VALUE(CUDA_LIMIT_STACK_SIZE, CU_LIMIT_STACK_SIZE);
SAME_VALUE(CUDA_DEVICE_PROCESSORS, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
SAME_VALUE(CUDA_DEVICE_THREADS_PER_PROCESSOR, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
SAME_VALUE(CUDA_POINTER_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_MEMORY_TYPE);
SAME_VALUE(CUDA_POINTER_DEVICE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL);
SAME_VALUE(CUDA_POINTER_POOL, CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE);
SAME_VALUE(CUDA_MEMORY_TYPE_HOST, CU_MEMORYTYPE_HOST);
SAME_VALUE(CUDA_POOL_RESERVED_BYTES, CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT);
SAME_VALUE(CUDA_GRAPHS_RESERVED_BYTES, CU_GRAPH_MEM_ATTR_RESERVED_MEM_CURRENT);
SAME_VALUE(CUDA_CAPTURE_RELAXED, CU_STREAM_CAPTURE_MODE_RELAXED);

SAME_TYPE(CudaAddress, CUdeviceptr);
SAME_TYPE(CudaHandle, CUmemGenericAllocationHandle);
SAME_SIZE(CudaPool, CUmemoryPool); // NOLINT(bugprone-sizeof-expression): a handle is a pointer
SAME_TYPE(CudaResult, CUresult);
SAME_SIZE(CudaContext, CUcontext); // NOLINT(bugprone-sizeof-expression): a handle is a pointer

SAME_SIZE(CudaUuid, CUuuid);
SAME_MEMBER(CudaUuid, bytes, CUuuid, bytes);

SAME_SIZE(CudaAllocationProperties, CUmemAllocationProp);
SAME_MEMBER(CudaAllocationProperties, type, CUmemAllocationProp, type);
SAME_MEMBER(CudaAllocationProperties, handle_types, CUmemAllocationProp, requestedHandleTypes);
SAME_MEMBER(CudaAllocationProperties, location_type, CUmemAllocationProp, location.type);
SAME_MEMBER(CudaAllocationProperties, location_id, CUmemAllocationProp, location.id);
SAME_MEMBER(CudaAllocationProperties, windows_attributes, CUmemAllocationProp, win32HandleMetaData);
SAME_MEMBER(CudaAllocationProperties, flags, CUmemAllocationProp, allocFlags);

// The layouts agree, so in the signatures our names may stand for theirs.
#define CudaContext CUcontext
#define CudaPool CUmemoryPool
#define CudaUuid CUuuid
#define CudaAllocationProperties CUmemAllocationProp
CUDA_CALLS(SAME_CALL)
CUDA_TRACER_CALLS(SAME_CALL)
