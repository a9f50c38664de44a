// The operations that the simulator itself implements. All of the device library is written over these.
#pragma once
#pragma GCC system_header

#include <lanestep/qualifiers.h>

namespace __lanestep {
// One bit for each lane of a wave.
using lane_mask = unsigned long long;

// As the `members` of a cross-lane primitive: whichever lanes are active at the call.
constexpr lane_mask active_lanes = 0;

enum barrier_scope { workgroup_barrier, cluster_barrier, grid_barrier };
enum launch_flag { cooperative_launch = 1 };
enum address_space { global_space, shared_space, private_space };
enum rounded_operation { add, multiply, divide, square_root, multiply_add };
} // namespace __lanestep

// Calling these rather than __builtin_sin and kin keeps the optimiser from folding or rewriting them, so
// optimised and unoptimised code give the same bits.
#define __LANESTEP_UNARY_MATH(X) \
  X(sin) X(cos) X(tan) X(asin) X(acos) X(atan) X(sinh) X(cosh) X(tanh) X(asinh) X(acosh) X(atanh) X(exp) \
  X(exp2) X(exp10) X(expm1) X(log) X(log2) X(log10) X(log1p) X(cbrt) X(erf) X(erfc) X(lgamma) X(tgamma) \
  X(j0) X(j1) X(y0) X(y1) X(logb)
#define __LANESTEP_BINARY_MATH(X) X(pow) X(atan2) X(hypot) X(fmod) X(remainder) X(nextafter)

#define __LANESTEP_PURE __device__ __attribute__((const, nothrow))
#define __LANESTEP_EFFECT __device__ __attribute__((nothrow))
#define __LANESTEP_COLLECTIVE __device__ __attribute__((convergent, nothrow))

extern "C" {

#define __LANESTEP_AXES(name) \
  __LANESTEP_PURE unsigned __lanestep_##name##_x(); \
  __LANESTEP_PURE unsigned __lanestep_##name##_y(); \
  __LANESTEP_PURE unsigned __lanestep_##name##_z();
__LANESTEP_AXES(thread_idx)
__LANESTEP_AXES(block_idx)
__LANESTEP_AXES(block_dim)
__LANESTEP_AXES(grid_dim)
__LANESTEP_AXES(cluster_dim)
#undef __LANESTEP_AXES

__LANESTEP_PURE unsigned __lanestep_lane_id();
__LANESTEP_PURE unsigned __lanestep_unit_id();
__LANESTEP_PURE unsigned __lanestep_launch_flags();

__LANESTEP_COLLECTIVE void __lanestep_barrier(int scope);
__LANESTEP_COLLECTIVE unsigned __lanestep_barrier_count(int predicate);
__LANESTEP_COLLECTIVE unsigned __lanestep_shuffle(__lanestep::lane_mask members, unsigned value,
                                                  unsigned source_lane);
__LANESTEP_COLLECTIVE __lanestep::lane_mask __lanestep_ballot(__lanestep::lane_mask members, int predicate);
__LANESTEP_COLLECTIVE __lanestep::lane_mask __lanestep_match(__lanestep::lane_mask members,
                                                             unsigned long long value);
__LANESTEP_COLLECTIVE void __lanestep_wave_sync(__lanestep::lane_mask members);

__LANESTEP_EFFECT unsigned long long __lanestep_clock();
__LANESTEP_EFFECT void __lanestep_sleep();
__LANESTEP_EFFECT void *__lanestep_map_shared(const void *address, unsigned rank);
__LANESTEP_EFFECT int __lanestep_shared_rank(const void *address); // -1 for the caller's own workgroup
__LANESTEP_EFFECT int __lanestep_space(const void *address);

__device__ int printf(const char *format, ...);
__LANESTEP_EFFECT void *__lanestep_malloc(__SIZE_TYPE__ size);
__LANESTEP_EFFECT void __lanestep_free(void *address);
__LANESTEP_EFFECT __attribute__((noreturn)) void __lanestep_assert_fail(const char *expression,
                                                                        const char *file, unsigned line,
                                                                        const char *function);

#define __LANESTEP_UNARY(name) \
  __LANESTEP_PURE double __lanestep_##name(double); \
  __LANESTEP_PURE float __lanestep_##name##f(float);
#define __LANESTEP_BINARY(name) \
  __LANESTEP_PURE double __lanestep_##name(double, double); \
  __LANESTEP_PURE float __lanestep_##name##f(float, float);
__LANESTEP_UNARY_MATH(__LANESTEP_UNARY)
__LANESTEP_BINARY_MATH(__LANESTEP_BINARY)
#undef __LANESTEP_UNARY
#undef __LANESTEP_BINARY

// `operation` and `mode` (a rounding_mode) must be constants.
__LANESTEP_PURE float __lanestep_roundedf(int operation, int mode, float a, float b, float c);
__LANESTEP_PURE double __lanestep_rounded(int operation, int mode, double a, double b, double c);
}

#undef __LANESTEP_PURE
#undef __LANESTEP_EFFECT
#undef __LANESTEP_COLLECTIVE
