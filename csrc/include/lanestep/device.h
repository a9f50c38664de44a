// The device library that both runtimes' main headers bring in. A plain host compiler sees only the types.
#pragma once
#pragma GCC system_header

#include <lanestep/vector_types.h>

#ifdef __LANESTEP_GPU_SOURCE__
#include <lanestep/device/atomics.h>
#include <lanestep/device/bits.h>
#include <lanestep/device/conversions.h>
#include <lanestep/device/coordinates.h>
#include <lanestep/device/memory.h>
#include <lanestep/device/sync.h>
#include <lanestep/device/warp.h>
#ifdef __LANESTEP_CUDA__
#include <lanestep/device/simd.h>
#else
#include <lanestep/device/amdgcn.h>
#endif
#endif
