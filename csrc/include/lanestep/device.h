// The device library that both runtimes' main headers bring in. A plain host compiler sees only the types.
#pragma once
#pragma GCC system_header

#include <lanestep/vector_types.h>

#ifdef __LANESTEP_GPU_SOURCE__
#include <lanestep/device/atomics.h>
#include <lanestep/device/coordinates.h>
#include <lanestep/device/sync.h>
#endif
