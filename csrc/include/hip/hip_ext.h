// AMD's launches that take events to record around the kernel.
#pragma once
#pragma GCC system_header

#include <hip/hip_runtime.h>

enum { hipExtAnyOrderLaunch = 1 };

#ifdef __cplusplus
template <class Kernel, class... Arguments>
inline void hipExtLaunchKernelGGL(Kernel kernel, const dim3 &grid, const dim3 &block, unsigned shared,
                                  hipStream_t stream, hipEvent_t start, hipEvent_t stop, unsigned flags,
                                  Arguments... arguments) {
  __lanestep::with_parameters(
      kernel,
      [&](void **parameters) {
        return hipExtLaunchKernel((const void *)kernel, grid, block, parameters, shared, stream, start, stop,
                                  flags);
      },
      arguments...);
}
#endif
