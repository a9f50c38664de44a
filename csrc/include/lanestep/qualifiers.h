// __device__, __shared__ and their kin. Under a plain host compiler they mean nothing.
#pragma once

#if defined(__clang__) && (defined(__LANESTEP_CUDA__) || defined(__LANESTEP_HIP__))
#define __LANESTEP_GPU_SOURCE__ 1

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((managed))
#define __grid_constant__
#define __maxnreg__(count)

// Only the first bound limits a launch. Clang checks the shape against the target's own cluster support.
#define __launch_bounds__(threads, ...) __attribute__((amdgpu_flat_work_group_size(1, threads)))
#define __cluster_dims__(...) __attribute__((cluster_dims(__VA_ARGS__)))

// The library's functions leave no frame and no line: a step or a finding stays in the caller's source.
#define __LANESTEP_INLINE inline __attribute__((always_inline, nodebug))

#else

#define __host__
#define __device__
#define __global__
#define __shared__
#define __constant__
#define __managed__
#define __launch_bounds__(...)

#ifdef __cplusplus
#define __LANESTEP_INLINE inline
#else
#define __LANESTEP_INLINE static __inline__
#endif

#endif

#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)

#define __LANESTEP_DEVICE __device__ __LANESTEP_INLINE
#define __LANESTEP_BOTH __host__ __device__ __LANESTEP_INLINE

// Any use of a declaration marked with this is a compile error that names the feature.
#define __LANESTEP_REFUSED(feature) __attribute__((unavailable("lanestep does not support " feature)))
