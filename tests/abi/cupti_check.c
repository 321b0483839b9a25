// Compiles only if cupti_abi.h agrees with CUPTI's headers.
#include "gpumemtop/gpu/nvidia/cupti_abi.h"

#include "same.h"

// The parameters of the calls' oldest versions need it.
#define __CUDA_API_VERSION_INTERNAL // NOLINT(bugprone-reserved-identifier,cert-dcl*): cuda.h chose the name
#include <cupti_callbacks.h>
#include <cupti_driver_cbid.h>
#include <generated_cuda_meta.h>

SAME_VALUE(CUPTI_OK, CUPTI_SUCCESS);
SAME_VALUE(CUPTI_NO_RESOURCES, CUPTI_ERROR_OUT_OF_MEMORY);
SAME_VALUE(CUPTI_HAS_SUBSCRIBER, CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);
SAME_VALUE(CUPTI_DOMAIN_DRIVER, CUPTI_CB_DOMAIN_DRIVER_API);
SAME_VALUE(CUPTI_DOMAIN_RESOURCE, CUPTI_CB_DOMAIN_RESOURCE);
SAME_VALUE(CUPTI_CONTEXT_ENDING, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
SAME_VALUE(CUPTI_ON_ENTRY, CUPTI_API_ENTER);

// NOLINTBEGIN(bugprone-sizeof-expression): many of the members are pointers
SAME_TYPE(CuptiCallback, CUpti_CallbackFunc);
SAME_SIZE(CuptiSubscriber, CUpti_SubscriberHandle);

SAME_MEMBER(CuptiCall, site, CUpti_CallbackData, callbackSite);
SAME_MEMBER(CuptiCall, name, CUpti_CallbackData, functionName);
SAME_MEMBER(CuptiCall, parameters, CUpti_CallbackData, functionParams);
SAME_MEMBER(CuptiCall, result, CUpti_CallbackData, functionReturnValue);
SAME_MEMBER(CuptiCall, context, CUpti_CallbackData, context);
SAME_MEMBER(CuptiResource, context, CUpti_ResourceData, context);

// What each action reads of a call's parameters.
#define READS_ALLOCATE(Theirs)                                                                               \
    SAME_MEMBER(CuptiAllocate, address, Theirs, dptr);                                                       \
    SAME_MEMBER(CuptiAllocate, bytes, Theirs, bytesize);
#define READS_ALLOCATE_MANAGED READS_ALLOCATE
#define READS_ALLOCATE_POOLED READS_ALLOCATE
#define READS_ALLOCATE_PINNED(Theirs)                                                                        \
    SAME_MEMBER(CuptiAllocate, address, Theirs, pp);                                                         \
    SAME_MEMBER(CuptiAllocate, bytes, Theirs, bytesize);
#define READS_ALLOCATE_PITCH(Theirs)                                                                         \
    SAME_MEMBER(CuptiAllocatePitch, address, Theirs, dptr);                                                  \
    SAME_MEMBER(CuptiAllocatePitch, pitch, Theirs, pPitch);                                                  \
    SAME_MEMBER(CuptiAllocatePitch, width, Theirs, WidthInBytes);                                            \
    SAME_MEMBER(CuptiAllocatePitch, height, Theirs, Height);
#define READS_PIN(Theirs)                                                                                    \
    SAME_MEMBER(CuptiRange, address, Theirs, p);                                                             \
    SAME_MEMBER(CuptiRange, bytes, Theirs, bytesize);
#define READS_CREATE(Theirs)                                                                                 \
    SAME_MEMBER(CuptiCreate, handle, Theirs, handle);                                                        \
    SAME_MEMBER(CuptiCreate, bytes, Theirs, size);                                                           \
    SAME_MEMBER(CuptiCreate, properties, Theirs, prop);
#define READS_MAP(Theirs)                                                                                    \
    SAME_MEMBER(CuptiMap, address, Theirs, ptr);                                                             \
    SAME_MEMBER(CuptiMap, bytes, Theirs, size);                                                              \
    SAME_MEMBER(CuptiMap, handle, Theirs, handle);
#define READS_UNMAP(Theirs)                                                                                  \
    SAME_MEMBER(CuptiRange, address, Theirs, ptr);                                                           \
    SAME_MEMBER(CuptiRange, bytes, Theirs, size);
#define READS_RETAIN(Theirs) SAME_MEMBER(CuptiRetain, handle, Theirs, handle);
#define READS_RELEASE(Theirs) SAME_MEMBER(CuptiRelease, handle, Theirs, handle);
#define READS_DESTROY_POOL(Theirs) SAME_MEMBER(CuptiDestroyPool, pool, Theirs, pool);
#define READS_CONTEXT(Ours, Theirs)                                                                          \
    SAME_MEMBER(Ours, context, Theirs, pctx);                                                                \
    SAME_MEMBER(Ours, device, Theirs, dev);
#define READS_PRIMARY_CONTEXT(Theirs) READS_CONTEXT(CuptiPrimaryContext, Theirs)
#define READS_CONTEXT_2(Theirs) READS_CONTEXT(CuptiContext2, Theirs)
#define READS_CONTEXT_3(Theirs) READS_CONTEXT(CuptiContext3, Theirs)
#define READS_CONTEXT_4(Theirs) READS_CONTEXT(CuptiContext4, Theirs)
#define READS_FREE(Theirs) // its member has two names; see below
#define READS_CREATE_ARRAY(Theirs)
#define READS_IMPORT(Theirs)
#define READS_END_CONTEXT(Theirs)
#define READS_RESIZE(Theirs)
#define READS_REFRESH(Theirs)

#define SAME_WATCHED_CALL(symbol, id, action)                                                                \
    SAME_VALUE(id, CUPTI_DRIVER_TRACE_CBID_##symbol);                                                        \
    READS_##action(symbol##_params)
CUPTI_WATCHED_CALLS(SAME_WATCHED_CALL)

SAME_MEMBER(CuptiFree, address, cuMemFree_v2_params, dptr);
SAME_MEMBER(CuptiFree, address, cuMemFreeAsync_params, dptr);
SAME_MEMBER(CuptiFree, address, cuMemFreeAsync_ptsz_params, dptr);
SAME_MEMBER(CuptiFree, address, cuMemFreeHost_params, p);
SAME_MEMBER(CuptiFree, address, cuMemHostUnregister_params, p);
// NOLINTEND(bugprone-sizeof-expression)

#define CuptiSubscriber CUpti_SubscriberHandle
CUPTI_CALLS(SAME_CALL)
