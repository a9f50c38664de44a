// threadIdx, blockIdx, blockDim and gridDim.
#pragma once
#pragma GCC system_header

#include <lanestep/primitives.h>
#include <lanestep/vector_types.h>

// Each axis is a property with a static getter: reading it calls a primitive and never touches the object.
#define __LANESTEP_AXIS(name, axis) \
  static __LANESTEP_DEVICE unsigned read_##axis() { return __lanestep_##name##_##axis(); } \
  __declspec(property(get = read_##axis)) unsigned axis;
#define __LANESTEP_COORDINATES(variable, name) \
  namespace __lanestep { \
  struct name { \
    __LANESTEP_AXIS(name, x) __LANESTEP_AXIS(name, y) __LANESTEP_AXIS(name, z) \
    __LANESTEP_DEVICE operator uint3() const { return uint3{read_x(), read_y(), read_z()}; } \
    __LANESTEP_DEVICE operator dim3() const { return dim3(read_x(), read_y(), read_z()); } \
  }; \
  } \
  __attribute__((nodebug)) static constexpr __lanestep::name variable{};
__LANESTEP_COORDINATES(threadIdx, thread_idx)
__LANESTEP_COORDINATES(blockIdx, block_idx)
__LANESTEP_COORDINATES(blockDim, block_dim)
__LANESTEP_COORDINATES(gridDim, grid_dim)
#undef __LANESTEP_COORDINATES
#undef __LANESTEP_AXIS

#ifdef __LANESTEP_HIP__
#define hipThreadIdx_x (__lanestep_thread_idx_x())
#define hipThreadIdx_y (__lanestep_thread_idx_y())
#define hipThreadIdx_z (__lanestep_thread_idx_z())
#define hipBlockIdx_x (__lanestep_block_idx_x())
#define hipBlockIdx_y (__lanestep_block_idx_y())
#define hipBlockIdx_z (__lanestep_block_idx_z())
#define hipBlockDim_x (__lanestep_block_dim_x())
#define hipBlockDim_y (__lanestep_block_dim_y())
#define hipBlockDim_z (__lanestep_block_dim_z())
#define hipGridDim_x (__lanestep_grid_dim_x())
#define hipGridDim_y (__lanestep_grid_dim_y())
#define hipGridDim_z (__lanestep_grid_dim_z())

__LANESTEP_DEVICE unsigned __lane_id() { return __lanestep_lane_id(); }
__LANESTEP_DEVICE unsigned __smid() { return __lanestep_unit_id(); }
#endif
