// The runtime API under HIP's names, for GPU sources and for plain C and C++.
#pragma once
#pragma GCC system_header

#include <hip/hip_common.h>
#include <hip/hip_version.h>
#include <lanestep/api/launch_support.h>

#define HIP_INCLUDE_HIP_HIP_RUNTIME_API_H

typedef struct ihipStream_t *hipStream_t;
typedef struct ihipEvent_t *hipEvent_t;
typedef struct ihipGraph *hipGraph_t;
typedef struct hipGraphNode *hipGraphNode_t;
typedef struct hipGraphExec *hipGraphExec_t;
typedef struct ihipMemPoolHandle_t *hipMemPool_t;
typedef struct ihipModuleSymbol_t *hipFunction_t;
typedef void *hipDeviceptr_t;
typedef int hipDevice_t;

typedef enum hipError_t {
  hipSuccess = 0,
#define LANESTEP_ERROR(code, name, text) hipError##name = code,
#include <lanestep/api/hip_errors.h>
#undef LANESTEP_ERROR
  hipErrorMemoryAllocation = hipErrorOutOfMemory,
  hipErrorInitializationError = hipErrorNotInitialized,
  hipErrorInvalidResourceHandle = hipErrorInvalidHandle,
} hipError_t;

typedef enum hipDeviceAttribute_t {
#define LANESTEP_ATTRIBUTE(number, cuda_name, hip_name, property) hipDeviceAttribute##hip_name = number,
#include <lanestep/api/attributes.h>
#undef LANESTEP_ATTRIBUTE
  hipDeviceAttributeMaxSharedMemoryPerBlockOptin = hipDeviceAttributeSharedMemPerBlockOptin,
  hipDeviceAttributeSharedMemPerMultiprocessor = hipDeviceAttributeMaxSharedMemoryPerMultiprocessor,
  hipDeviceAttributePhysicalMultiProcessorCount = hipDeviceAttributeMultiprocessorCount,
} hipDeviceAttribute_t;

#define __LANESTEP_PREFIXED(name) hip##name
#define __LANESTEP_DEVICE_PROP hipDeviceProp_t
#define __LANESTEP_DEVICE_ATTRIBUTE hipDeviceAttribute_t
#define __LANESTEP_POINTER_ATTRIBUTES hipPointerAttribute_t
#define __LANESTEP_LIMIT hipLimit_t
#define __LANESTEP_FUNC_CACHE hipFuncCache_t
#define __LANESTEP_HIP_NAMES
#include <lanestep/runtime_api.h>
#undef __LANESTEP_HIP_NAMES

typedef struct hipUUID_t hipUUID;
enum {
  hipHostMallocDefault = 0,
  hipHostMallocPortable = 1,
  hipHostMallocMapped = 2,
  hipHostMallocWriteCombined = 4,
  hipHostMallocNumaUser = 0x20000000,
  hipHostMallocCoherent = 0x40000000,
  hipHostMallocNonCoherent = 0x80000000u,
  hipDeviceMallocDefault = 0,
  hipDeviceMallocFinegrained = 1,
  hipDeviceMallocUncached = 3,
  hipEventDisableSystemFence = 0x20000000,
  hipEventReleaseToDevice = 0x40000000,
  hipEventReleaseToSystem = 0x80000000u,
};
#define hipMemAdviseSetCoarseGrain ((hipMemoryAdvise)100)
#define hipMemAdviseUnsetCoarseGrain ((hipMemoryAdvise)101)
#define hipStreamLegacy ((hipStream_t)1)
#define hipStreamPerThread ((hipStream_t)2)

#define HIP_LAUNCH_PARAM_BUFFER_POINTER ((void *)1)
#define HIP_LAUNCH_PARAM_BUFFER_SIZE ((void *)2)
#define HIP_LAUNCH_PARAM_END ((void *)3)

#define HIP_SYMBOL(symbol) symbol
#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define hipLaunchKernelGGL(kernel, ...) __LANESTEP_LAUNCH((kernel), __VA_ARGS__)
#define __LANESTEP_LAUNCH(kernel, grid, block, shared, stream, ...)                                          \
  do {                                                                                                       \
    kernel<<<(grid), (block), (shared), (stream)>>>(__VA_ARGS__);                                            \
  } while (0)
