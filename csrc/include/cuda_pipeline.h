// The pipeline primitives. A copy is made at once, so there is nothing to commit or wait for.
#pragma once
#pragma GCC system_header

#include <lanestep/device.h>

#ifdef __LANESTEP_GPU_SOURCE__
__LANESTEP_DEVICE void __pipeline_memcpy_async(void *to, const void *from, __SIZE_TYPE__ bytes,
                                               __SIZE_TYPE__ zeros = 0) {
  memcpy(to, from, bytes - zeros);
  memset((char *)to + bytes - zeros, 0, zeros);
}
__LANESTEP_DEVICE void __pipeline_commit() {}
__LANESTEP_DEVICE void __pipeline_wait_prior(__SIZE_TYPE__) {}
#endif
