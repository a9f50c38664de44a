// Included before every GPU source: what hipcc or nvcc provides with no #include.
#pragma once
#pragma GCC system_header

// These two must precede the host's C library.
#include <lanestep/device/libc.h>
#include <lanestep/device/math.h>

#include <lanestep/device/math_extras.h>
#include <lanestep/device/min_max.h>

#include <stdint.h>
#include <stdlib.h>

#ifdef __LANESTEP_CUDA__
#include <cuda_runtime.h>
#endif
