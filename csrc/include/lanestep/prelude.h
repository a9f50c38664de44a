// Included before every GPU source: what hipcc or nvcc provides with no #include.
#pragma once
#pragma GCC system_header

#include <lanestep/device/libc.h>

#include <math.h>
#include <stdint.h>
#include <stdlib.h>

#ifdef __LANESTEP_CUDA__
#include <cuda_runtime.h>
#endif
