// __device__, __shared__ and their kin. Under a plain host compiler they mean nothing.
#pragma once
#pragma GCC system_header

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

// HIP's second bound is waves per SIMD, which caps the back end's registers. CUDA's has no AMD counterpart.
#ifdef __LANESTEP_HIP__
#define __launch_bounds__(threads, ...) \
  __attribute__((amdgpu_flat_work_group_size(1, threads) __VA_OPT__(, amdgpu_waves_per_eu(__VA_ARGS__))))
#else
#define __launch_bounds__(threads, ...) __attribute__((amdgpu_flat_work_group_size(1, threads)))
#endif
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

// Programs define for themselves what some release or device lacked. These forms are templates, so such a
// definition takes precedence instead of clashing.
#define __LANESTEP_WEAK_DEVICE template <int = 0> __LANESTEP_DEVICE
#define __LANESTEP_WEAK_BOTH template <int = 0> __LANESTEP_BOTH
