// dim3, float4 and their kin, for GPU sources and for plain C and C++.
// In HIP's C++ they are instances of one template with arithmetic; elsewhere they are bare structs.
#pragma once
#pragma GCC system_header

#include <lanestep/qualifiers.h>

#define __LANESTEP_VECTOR_ELEMENTS(X) \
  X(char, __LANESTEP_VECTOR_CHAR) X(uchar, unsigned char) X(short, short) X(ushort, unsigned short) \
  X(int, int) X(uint, unsigned) X(long, long) X(ulong, unsigned long) X(longlong, long long) \
  X(ulonglong, unsigned long long) X(float, float) X(double, double)

#if defined(__cplusplus) && !defined(__LANESTEP_CUDA__) && \
    (defined(__LANESTEP_HIP__) || defined(__HIP_PLATFORM_AMD__))

#include <lanestep/vector_template.h>

#define __LANESTEP_VECTOR_CHAR char
#define __LANESTEP_VECTORS(name, T) \
  using name##1 = HIP_vector_type<T, 1>; \
  using name##2 = HIP_vector_type<T, 2>; \
  using name##3 = HIP_vector_type<T, 3>; \
  using name##4 = HIP_vector_type<T, 4>;

#else

#define __LANESTEP_VECTOR_CHAR signed char
#define __LANESTEP_VECTORS(name, T) \
  typedef struct name##1 { T x; } name##1; \
  typedef struct __align__(2 * sizeof(T)) name##2 { T x, y; } name##2; \
  typedef struct name##3 { T x, y, z; } name##3; \
  typedef struct __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; } name##4;

#endif

__LANESTEP_VECTOR_ELEMENTS(__LANESTEP_VECTORS)
#undef __LANESTEP_VECTORS

#define __LANESTEP_MAKE_4(type, T) \
  __LANESTEP_BOTH type make_##type(T x, T y, T z, T w) { type v = {x, y, z, w}; return v; }
#define __LANESTEP_MAKERS(name, T) \
  __LANESTEP_BOTH name##1 make_##name##1(T x) { name##1 v; v.x = x; return v; } \
  __LANESTEP_BOTH name##2 make_##name##2(T x, T y) { name##2 v = {x, y}; return v; } \
  __LANESTEP_BOTH name##3 make_##name##3(T x, T y, T z) { name##3 v = {x, y, z}; return v; } \
  __LANESTEP_MAKE_4(name##4, T)
__LANESTEP_VECTOR_ELEMENTS(__LANESTEP_MAKERS)
#undef __LANESTEP_MAKERS

// CUDA 13 spells out the alignment of its widest vectors.
#ifndef __LANESTEP_HIP__
#define __LANESTEP_WIDE(name, T, bytes) \
  typedef struct __align__(bytes) name##4_##bytes##a { T x, y, z, w; } name##4_##bytes##a; \
  __LANESTEP_MAKE_4(name##4_##bytes##a, T)
#define __LANESTEP_WIDE_PAIR(name, T) __LANESTEP_WIDE(name, T, 16) __LANESTEP_WIDE(name, T, 32)
__LANESTEP_WIDE_PAIR(long, long)
__LANESTEP_WIDE_PAIR(ulong, unsigned long)
__LANESTEP_WIDE_PAIR(longlong, long long)
__LANESTEP_WIDE_PAIR(ulonglong, unsigned long long)
__LANESTEP_WIDE_PAIR(double, double)
#undef __LANESTEP_WIDE_PAIR
#undef __LANESTEP_WIDE
#endif
#undef __LANESTEP_MAKE_4

typedef struct dim3 {
  unsigned x, y, z;
#ifdef __cplusplus
  __LANESTEP_BOTH constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  __LANESTEP_BOTH constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  __LANESTEP_BOTH constexpr operator uint3() const { return uint3{x, y, z}; }
#endif
} dim3;
