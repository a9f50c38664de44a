// atomicAdd and kin, at block, device and system scope. All are relaxed, as the vendors' are.
#pragma once
#pragma GCC system_header

#include <lanestep/primitives.h>
#include <lanestep/vector_types.h>

#define __LANESTEP_ATOMIC(T, name, builtin, scope) \
  __LANESTEP_WEAK_DEVICE T name(T *address, T value) { \
    return __hip_atomic_##builtin(address, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_##scope); \
  }

// Floating-point values compare by their bits.
#define __LANESTEP_ATOMIC_CAS(T, name, scope) \
  __LANESTEP_WEAK_DEVICE T name(T *address, T expected, T value) { \
    __hip_atomic_compare_exchange_strong(address, &expected, value, __ATOMIC_RELAXED, __ATOMIC_RELAXED, \
                                         __HIP_MEMORY_SCOPE_##scope); \
    return expected; \
  }

#define __LANESTEP_ATOMIC_SUM(T, suffix, scope) \
  __LANESTEP_ATOMIC(T, atomicAdd##suffix, fetch_add, scope) \
  __LANESTEP_ATOMIC(T, atomicSub##suffix, fetch_sub, scope) \
  __LANESTEP_ATOMIC(T, atomicExch##suffix, exchange, scope)

#define __LANESTEP_ATOMIC_COMPARING(T, suffix, scope) \
  __LANESTEP_ATOMIC(T, atomicMin##suffix, fetch_min, scope) \
  __LANESTEP_ATOMIC(T, atomicMax##suffix, fetch_max, scope) \
  __LANESTEP_ATOMIC_CAS(T, atomicCAS##suffix, scope)

#define __LANESTEP_ATOMIC_BITWISE(T, suffix, scope) \
  __LANESTEP_ATOMIC(T, atomicAnd##suffix, fetch_and, scope) \
  __LANESTEP_ATOMIC(T, atomicOr##suffix, fetch_or, scope) \
  __LANESTEP_ATOMIC(T, atomicXor##suffix, fetch_xor, scope)

#define __LANESTEP_ATOMIC_INTEGER(...) \
  __LANESTEP_ATOMIC_SUM(__VA_ARGS__) __LANESTEP_ATOMIC_COMPARING(__VA_ARGS__) \
  __LANESTEP_ATOMIC_BITWISE(__VA_ARGS__)

// The languages differ in which operations take floats and longs.
#ifdef __LANESTEP_HIP__
#define __LANESTEP_ATOMIC_DIALECT(...) \
  __LANESTEP_ATOMIC_INTEGER(unsigned long, __VA_ARGS__) \
  __LANESTEP_ATOMIC_SUM(float, __VA_ARGS__) __LANESTEP_ATOMIC_COMPARING(float, __VA_ARGS__) \
  __LANESTEP_ATOMIC_SUM(double, __VA_ARGS__) __LANESTEP_ATOMIC_COMPARING(double, __VA_ARGS__)
#else
#define __LANESTEP_ATOMIC_DIALECT(suffix, scope) \
  __LANESTEP_ATOMIC_BITWISE(long long, suffix, scope) \
  __LANESTEP_ATOMIC(float, atomicAdd##suffix, fetch_add, scope) \
  __LANESTEP_ATOMIC(float, atomicExch##suffix, exchange, scope) \
  __LANESTEP_ATOMIC(double, atomicAdd##suffix, fetch_add, scope)
#endif

#define __LANESTEP_ATOMICS(suffix, scope, scope_name) \
  __LANESTEP_ATOMIC_INTEGER(int, suffix, scope) \
  __LANESTEP_ATOMIC_INTEGER(unsigned, suffix, scope) \
  __LANESTEP_ATOMIC_INTEGER(unsigned long long, suffix, scope) \
  __LANESTEP_ATOMIC(long long, atomicMin##suffix, fetch_min, scope) \
  __LANESTEP_ATOMIC(long long, atomicMax##suffix, fetch_max, scope) \
  __LANESTEP_ATOMIC_CAS(unsigned short, atomicCAS##suffix, scope) \
  __LANESTEP_ATOMIC_DIALECT(suffix, scope) \
  __LANESTEP_WEAK_DEVICE unsigned atomicInc##suffix(unsigned *address, unsigned limit) { \
    return __scoped_atomic_fetch_uinc(address, limit, __ATOMIC_RELAXED, scope_name); \
  } \
  __LANESTEP_WEAK_DEVICE unsigned atomicDec##suffix(unsigned *address, unsigned limit) { \
    return __scoped_atomic_fetch_udec(address, limit, __ATOMIC_RELAXED, scope_name); \
  }
__LANESTEP_ATOMICS(, AGENT, __MEMORY_SCOPE_DEVICE)
__LANESTEP_ATOMICS(_block, WORKGROUP, __MEMORY_SCOPE_WRKGRP)
__LANESTEP_ATOMICS(_system, SYSTEM, __MEMORY_SCOPE_SYSTEM)

#ifdef __LANESTEP_HIP__
// On hardware these choose between an instruction and a loop; the result is the same.
#define __LANESTEP_ATOMIC_VARIANTS(T, prefix) \
  __LANESTEP_ATOMIC(T, prefix##AtomicAdd, fetch_add, AGENT) \
  __LANESTEP_ATOMIC(T, prefix##AtomicMin, fetch_min, AGENT) \
  __LANESTEP_ATOMIC(T, prefix##AtomicMax, fetch_max, AGENT)
__LANESTEP_ATOMIC_VARIANTS(float, safe)
__LANESTEP_ATOMIC_VARIANTS(float, unsafe)
__LANESTEP_ATOMIC_VARIANTS(double, safe)
__LANESTEP_ATOMIC_VARIANTS(double, unsafe)
#undef __LANESTEP_ATOMIC_VARIANTS
__LANESTEP_WEAK_DEVICE void atomicAddNoRet(float *address, float value) { atomicAdd(address, value); }
#elif !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
// Each element is added by itself, which is all that CUDA promises.
#define __LANESTEP_ATOMIC_VECTORS(add) \
  __LANESTEP_WEAK_DEVICE float2 add(float2 *address, float2 value) { \
    return {add(&address->x, value.x), add(&address->y, value.y)}; \
  } \
  __LANESTEP_WEAK_DEVICE float4 add(float4 *address, float4 value) { \
    return {add(&address->x, value.x), add(&address->y, value.y), add(&address->z, value.z), \
            add(&address->w, value.w)}; \
  }
__LANESTEP_ATOMIC_VECTORS(atomicAdd)
__LANESTEP_ATOMIC_VECTORS(atomicAdd_block)
__LANESTEP_ATOMIC_VECTORS(atomicAdd_system)
#undef __LANESTEP_ATOMIC_VECTORS
#endif

#undef __LANESTEP_ATOMICS
#undef __LANESTEP_ATOMIC_DIALECT
#undef __LANESTEP_ATOMIC_INTEGER
#undef __LANESTEP_ATOMIC_BITWISE
#undef __LANESTEP_ATOMIC_COMPARING
#undef __LANESTEP_ATOMIC_SUM
#undef __LANESTEP_ATOMIC_CAS
#undef __LANESTEP_ATOMIC
