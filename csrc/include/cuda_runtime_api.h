// The runtime API under CUDA's names, for GPU sources and for plain C and C++.
#pragma once
#pragma GCC system_header

#include <lanestep/api/launch_support.h>

// Programs test these guards to learn that the runtime's declarations are in scope.
#define __CUDA_RUNTIME_API_H__
#define __DRIVER_TYPES_H__
#ifndef CUDART_VERSION
#define CUDART_VERSION 13000
#endif
#define CUDART_CB
#define CUDARTAPI

typedef struct CUstream_st *cudaStream_t;
typedef struct CUevent_st *cudaEvent_t;
typedef struct CUgraph_st *cudaGraph_t;
typedef struct CUgraphNode_st *cudaGraphNode_t;
typedef struct CUgraphExec_st *cudaGraphExec_t;
typedef struct CUmemPoolHandle_st *cudaMemPool_t;

typedef enum cudaError {
  cudaSuccess = 0,
#define LANESTEP_ERROR(code, name, text) cudaError##name = code,
#include <lanestep/api/cuda_errors.h>
#undef LANESTEP_ERROR
} cudaError,
    cudaError_t;

typedef enum cudaDeviceAttr {
#define LANESTEP_ATTRIBUTE(number, cuda_name, hip_name, property) cudaDevAttr##cuda_name = number,
#include <lanestep/api/attributes.h>
#undef LANESTEP_ATTRIBUTE
} cudaDeviceAttr;

#define __LANESTEP_PREFIXED(name) cuda##name
#define __LANESTEP_DEVICE_PROP cudaDeviceProp
#define __LANESTEP_DEVICE_ATTRIBUTE cudaDeviceAttr
#define __LANESTEP_POINTER_ATTRIBUTES cudaPointerAttributes
#define __LANESTEP_LIMIT cudaLimit
#define __LANESTEP_FUNC_CACHE cudaFuncCache
#include <lanestep/runtime_api.h>

#define cudaDeviceBlockingSync cudaDeviceScheduleBlockingSync
#define cudaStreamLegacy ((cudaStream_t)1)
#define cudaStreamPerThread ((cudaStream_t)2)
