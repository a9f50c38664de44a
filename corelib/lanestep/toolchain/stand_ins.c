// Bodies for the device primitives, so that the real AMDGPU back end can compile a kernel and count what it
// needs. They are never run. Where the hardware has the operation, the body is that operation; elsewhere it is
// a comment in the assembly, by which the counts are known to be estimates.

typedef unsigned long u64;

#pragma clang attribute push(__attribute__((always_inline)), apply_to = function)

#define ESTIMATE(what, ...) __asm__ volatile("; not shown: " what : __VA_ARGS__)
// A kernel's implicit arguments begin with the number of workgroups along each axis.
#define GROUP_COUNTS ((const unsigned __attribute__((address_space(4))) *)__builtin_amdgcn_implicitarg_ptr())

#define AXIS(axis, index)                                                                            \
  unsigned __lanestep_thread_idx_##axis(void) { return __builtin_amdgcn_workitem_id_##axis(); }      \
  unsigned __lanestep_block_idx_##axis(void) { return __builtin_amdgcn_workgroup_id_##axis(); }      \
  unsigned __lanestep_block_dim_##axis(void) { return __builtin_amdgcn_workgroup_size_##axis(); }    \
  unsigned __lanestep_grid_dim_##axis(void) { return GROUP_COUNTS[index]; }                          \
  SCALAR(unsigned, cluster_dim_##axis)

#define SCALAR(type, name)        \
  type __lanestep_##name(void) {  \
    type value;                   \
    ESTIMATE(#name, "=s"(value)); \
    return value;                 \
  }

AXIS(x, 0)
AXIS(y, 1)
AXIS(z, 2)
SCALAR(unsigned, unit_id)
SCALAR(unsigned, launch_flags)

unsigned __lanestep_lane_id(void) { return __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0)); }

void __lanestep_barrier(int scope) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
  if (scope != 0) ESTIMATE("a barrier across workgroups", );
}

unsigned __lanestep_barrier_count(int predicate) {
  __lanestep_barrier(0);
  ESTIMATE("a count over the workgroup", "+v"(predicate));
  return predicate;
}

unsigned __lanestep_shuffle(u64 members, unsigned value, unsigned source_lane) {
  return __builtin_amdgcn_ds_bpermute(source_lane << 2, value);
}

u64 __lanestep_ballot(u64 members, int predicate) {
#if WAVE_SIZE == 64
  u64 lanes = __builtin_amdgcn_ballot_w64(predicate);
#else
  u64 lanes = __builtin_amdgcn_ballot_w32(predicate);
#endif
  return members ? lanes & members : lanes;
}

u64 __lanestep_match(u64 members, u64 value) {
  ESTIMATE("match", "+v"(value));
  return value;
}

void __lanestep_wave_sync(u64 members) { __builtin_amdgcn_wave_barrier(); }
u64 __lanestep_clock(void) { return __builtin_readcyclecounter(); }
void __lanestep_sleep(void) { __builtin_amdgcn_s_sleep(1); }

int __lanestep_space(const void *pointer) {
  const void __attribute__((address_space(0))) *flat = (const void __attribute__((address_space(0))) *)pointer;
  return __builtin_amdgcn_is_shared(flat) + 2 * __builtin_amdgcn_is_private(flat);
}

void *__lanestep_map_shared(void *pointer, unsigned rank) {
  ESTIMATE("a peer's shared memory", "+v"(pointer) : "v"(rank));
  return pointer;
}

int __lanestep_shared_rank(const void *pointer) {
  int rank;
  ESTIMATE("a peer's shared memory", "=v"(rank) : "v"(pointer));
  return rank;
}

int printf(const char *format, ...) {
  ESTIMATE("printf", : "v"(format));
  return 0;
}

void *__lanestep_malloc(u64 size) {
  ESTIMATE("malloc", "+v"(size));
  return (void *)size;
}

void __lanestep_free(void *pointer) { ESTIMATE("free", : "v"(pointer)); }

void __lanestep_assert_fail(const char *expression, const char *file, unsigned line, const char *function) {
  ESTIMATE("a failed assertion's message", );
  __builtin_trap();
}

// A function of the math library keeps a few temporaries of its own width.
#define MATH_BODY(type, name, ...)                                                              \
  {                                                                                             \
    type result, t1, t2, t3;                                                                    \
    ESTIMATE(#name, "=&v"(result), "=&v"(t1), "=&v"(t2), "=&v"(t3) : __VA_ARGS__);              \
    return result;                                                                              \
  }
#define UNARY(name)                                                  \
  double __lanestep_##name(double a) MATH_BODY(double, name, "v"(a)) \
  float __lanestep_##name##f(float a) MATH_BODY(float, name##f, "v"(a))
#define BINARY(name)                                                                   \
  double __lanestep_##name(double a, double b) MATH_BODY(double, name, "v"(a), "v"(b)) \
  float __lanestep_##name##f(float a, float b) MATH_BODY(float, name##f, "v"(a), "v"(b))
#define ROUNDED(type, name) \
  type __lanestep_##name(int operation, int mode, type a, type b, type c) MATH_BODY(type, name, "v"(a), "v"(b), "v"(c))

UNARY(sin) UNARY(cos) UNARY(tan) UNARY(asin) UNARY(acos) UNARY(atan)
UNARY(sinh) UNARY(cosh) UNARY(tanh) UNARY(asinh) UNARY(acosh) UNARY(atanh)
UNARY(exp) UNARY(exp2) UNARY(exp10) UNARY(expm1) UNARY(log) UNARY(log2) UNARY(log10) UNARY(log1p) UNARY(logb)
UNARY(cbrt) UNARY(erf) UNARY(erfc) UNARY(lgamma) UNARY(tgamma) UNARY(j0) UNARY(j1) UNARY(y0) UNARY(y1)
BINARY(pow) BINARY(atan2) BINARY(hypot) BINARY(fmod) BINARY(remainder) BINARY(nextafter)
ROUNDED(double, rounded) ROUNDED(float, roundedf)

#pragma clang attribute pop
