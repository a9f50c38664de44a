// Macros that define a 16-bit float type, its pair type and their functions.
// The vendors name the half and bfloat16 families by one pattern, so one table serves both:
// `One` and `Two` are the types, and `name` is the word for the element in function names.
#pragma once
#pragma GCC system_header

#include <lanestep/narrow_float.h>

#define __LANESTEP_NARROW_TYPES(One, Two, Format) \
  struct One##_raw { unsigned short x; }; \
  struct alignas(4) Two##_raw { unsigned short x, y; }; \
  struct One { \
    unsigned short __x; \
    using __format = Format; \
    One() = default; \
    __LANESTEP_BOTH constexpr One(const One##_raw &raw) : __x(raw.x) {} \
    template <class T, __lanestep::if_number<T> = 0> \
    __LANESTEP_BOTH One(T value) : __x(Format::narrow(value)) {} \
    template <class T, __lanestep::if_other_float<T, One> = 0> \
    __LANESTEP_BOTH explicit One(const T &other) : One(float(other)) {} \
    __LANESTEP_BOTH operator float() const { return Format::widen(__x); } \
    __LANESTEP_BOTH operator float() const volatile { return Format::widen(__x); } \
    template <class T, __lanestep::if_integer<T> = 0> __LANESTEP_BOTH explicit operator T() const { \
      return __lanestep::to_integer<T, __lanestep::round_rz>(Format::widen(__x)); \
    } \
    __LANESTEP_BOTH operator One##_raw() const { return {__x}; } \
    template <class T> __LANESTEP_BOTH void operator=(const T &value) volatile { __x = One(value).__x; } \
    template <class T, __lanestep::if_number<T> = 0> __LANESTEP_BOTH One &operator=(T value) { \
      return *this = One(value); \
    } \
  }; \
  struct alignas(4) Two { \
    One x, y; \
    Two() = default; \
    __LANESTEP_BOTH constexpr Two(const One &x, const One &y) : x(x), y(y) {} \
    __LANESTEP_BOTH constexpr Two(const Two##_raw &raw) : x(One##_raw{raw.x}), y(One##_raw{raw.y}) {} \
    __LANESTEP_BOTH operator Two##_raw() const { return {x.__x, y.__x}; } \
  };

// ---- Conversions

#define __LANESTEP_NARROW_FROM(mode, One, function, From) \
  template <__lanestep::rounding_mode Mode = __lanestep::round_##mode> \
  __LANESTEP_BOTH One function##_##mode(From x) { return One##_raw{One::__format::narrow<Mode>(x)}; }
#define __LANESTEP_NARROW_TO(mode, One, function, To) \
  template <__lanestep::rounding_mode Mode = __lanestep::round_##mode> \
  __LANESTEP_BOTH To function##_##mode(One x) { return __lanestep::to_integer<To, Mode>(float(x)); }
#define __LANESTEP_NARROW_INTEGER(One, name, word, T) \
  __LANESTEP_ROUNDING_MODES(__LANESTEP_NARROW_FROM, One, __##word##2##name, T) \
  __LANESTEP_ROUNDING_MODES(__LANESTEP_NARROW_TO, One, __##name##2##word, T)

#define __LANESTEP_NARROW_CONVERSIONS(One, Two, name) \
  __LANESTEP_NARROW_INTEGER(One, name, short, short) \
  __LANESTEP_NARROW_INTEGER(One, name, ushort, unsigned short) \
  __LANESTEP_NARROW_INTEGER(One, name, int, int) \
  __LANESTEP_NARROW_INTEGER(One, name, uint, unsigned) \
  __LANESTEP_NARROW_INTEGER(One, name, ll, long long) \
  __LANESTEP_NARROW_INTEGER(One, name, ull, unsigned long long) \
  __LANESTEP_NARROW_TO(rz, One, __##name##2char, signed char) \
  __LANESTEP_NARROW_TO(rz, One, __##name##2uchar, unsigned char) \
  __LANESTEP_ROUNDING_MODES(__LANESTEP_NARROW_FROM, One, __float2##name, float) \
  __LANESTEP_WEAK_BOTH One __float2##name(float x) { return x; } \
  __LANESTEP_WEAK_BOTH One __double2##name(double x) { return x; } \
  __LANESTEP_WEAK_BOTH float __##name##2float(One x) { return x; } \
  __LANESTEP_WEAK_BOTH short __##name##_as_short(One x) { return x.__x; } \
  __LANESTEP_WEAK_BOTH unsigned short __##name##_as_ushort(One x) { return x.__x; } \
  __LANESTEP_WEAK_BOTH One __ushort_as_##name(unsigned short bits) { return One##_raw{bits}; } \
  __LANESTEP_WEAK_BOTH One __short_as_##name(short bits) { return __ushort_as_##name(bits); } \
  __LANESTEP_WEAK_BOTH Two make_##name##2(One x, One y) { return Two(x, y); } \
  __LANESTEP_WEAK_BOTH Two __halves2##name##2(One x, One y) { return Two(x, y); } \
  __LANESTEP_WEAK_BOTH Two __##name##2##name##2(One x) { return Two(x, x); } \
  __LANESTEP_WEAK_BOTH Two __float2##name##2_rn(float x) { return Two(x, x); } \
  __LANESTEP_WEAK_BOTH Two __floats2##name##2_rn(float x, float y) { return Two(x, y); } \
  __LANESTEP_WEAK_BOTH Two __float22##name##2_rn(float2 v) { return Two(v.x, v.y); } \
  __LANESTEP_WEAK_BOTH float2 __##name##22float2(Two v) { return make_float2(v.x, v.y); } \
  __LANESTEP_WEAK_BOTH Two __lowhigh2highlow(Two v) { return Two(v.y, v.x); } \
  __LANESTEP_NARROW_SIDE(One, Two, name, low, x) \
  __LANESTEP_NARROW_SIDE(One, Two, name, high, y)
#define __LANESTEP_NARROW_SIDE(One, Two, name, side, member) \
  __LANESTEP_WEAK_BOTH float __##side##2float(Two v) { return v.member; } \
  __LANESTEP_WEAK_BOTH One __##side##2##name(Two v) { return v.member; } \
  __LANESTEP_WEAK_BOTH Two __##side##2##name##2(Two v) { return Two(v.member, v.member); } \
  __LANESTEP_WEAK_BOTH Two __##side##s2##name##2(Two a, Two b) { return Two(a.member, b.member); }

// ---- Arithmetic. Each row is a formula in the floats a, b and c, and gives __hNAME and __hNAME2.

#define __LANESTEP_NARROW_2(One, Two, name, suffix, formula) \
  __LANESTEP_WEAK_BOTH One __h##name##suffix(One x, One y) { float a = x, b = y; return formula; } \
  __LANESTEP_WEAK_BOTH Two __h##name##2##suffix(Two u, Two v) { \
    return Two(__h##name##suffix(u.x, v.x), __h##name##suffix(u.y, v.y)); \
  }
#define __LANESTEP_NARROW_3(One, Two, suffix, finish) \
  __LANESTEP_WEAK_BOTH One __hfma##suffix(One x, One y, One z) { \
    One sum = __lanestep::odd_multiply_add(x, y, z); \
    return finish; \
  } \
  __LANESTEP_WEAK_BOTH Two __hfma2##suffix(Two u, Two v, Two w) { \
    return Two(__hfma##suffix(u.x, v.x, w.x), __hfma##suffix(u.y, v.y, w.y)); \
  }
#define __LANESTEP_NARROW_OPERATOR(T, op, function) \
  __LANESTEP_WEAK_BOTH T operator op(const T &a, const T &b) { return function(a, b); } \
  __LANESTEP_WEAK_BOTH T &operator op##=(T &a, const T &b) { return a = function(a, b); }
#define __LANESTEP_NARROW_BASIC(One, Two, name, op) \
  __LANESTEP_NARROW_2(One, Two, name, , a op b) \
  __LANESTEP_NARROW_2(One, Two, name, _rn, a op b) \
  __LANESTEP_NARROW_2(One, Two, name, _sat, __lanestep::unit_clamp(a op b)) \
  __LANESTEP_NARROW_OPERATOR(One, op, __h##name) \
  __LANESTEP_NARROW_OPERATOR(Two, op, __h##name##2)
#define __LANESTEP_NARROW_SIGNS_AND_STEPS(T, negate, ...) \
  __LANESTEP_WEAK_BOTH T operator+(const T &a) { return a; } \
  __LANESTEP_WEAK_BOTH T operator-(const T &a) { return negate(a); } \
  __LANESTEP_WEAK_BOTH T &operator++(T &a) { return a += T(__VA_ARGS__); } \
  __LANESTEP_WEAK_BOTH T &operator--(T &a) { return a -= T(__VA_ARGS__); } \
  __LANESTEP_WEAK_BOTH T operator++(T &a, int) { T old = a; ++a; return old; } \
  __LANESTEP_WEAK_BOTH T operator--(T &a, int) { T old = a; --a; return old; }

#define __LANESTEP_NARROW_ARITHMETIC(One, Two) \
  __LANESTEP_NARROW_BASIC(One, Two, add, +) \
  __LANESTEP_NARROW_BASIC(One, Two, sub, -) \
  __LANESTEP_NARROW_BASIC(One, Two, mul, *) \
  __LANESTEP_NARROW_BASIC(One, Two, div, /) \
  __LANESTEP_NARROW_2(One, Two, max, , __lanestep::ordered_max(a, b)) \
  __LANESTEP_NARROW_2(One, Two, min, , __lanestep::ordered_min(a, b)) \
  __LANESTEP_NARROW_2(One, Two, max, _nan, a != a || b != b ? NAN : __lanestep::ordered_max(a, b)) \
  __LANESTEP_NARROW_2(One, Two, min, _nan, a != a || b != b ? NAN : __lanestep::ordered_min(a, b)) \
  __LANESTEP_NARROW_3(One, Two, , sum) \
  __LANESTEP_NARROW_3(One, Two, _sat, __lanestep::unit_clamp(sum)) \
  __LANESTEP_NARROW_3(One, Two, _relu, float(sum) <= 0 ? One(0.f) : sum) \
  __LANESTEP_WEAK_BOTH One __hneg(One x) { return -float(x); } \
  __LANESTEP_WEAK_BOTH One __habs(One x) { return __builtin_fabsf(x); } \
  __LANESTEP_WEAK_BOTH Two __hneg2(Two v) { return Two(__hneg(v.x), __hneg(v.y)); } \
  __LANESTEP_WEAK_BOTH Two __habs2(Two v) { return Two(__habs(v.x), __habs(v.y)); } \
  __LANESTEP_WEAK_BOTH Two __h2div(Two u, Two v) { return u / v; } \
  __LANESTEP_WEAK_BOTH Two __hcmadd(Two u, Two v, Two w) { \
    return __hfma2(Two(__hneg(u.y), u.y), Two(v.y, v.x), __hfma2(Two(u.x, u.x), v, w)); \
  } \
  __LANESTEP_NARROW_SIGNS_AND_STEPS(One, __hneg, 1.f) \
  __LANESTEP_NARROW_SIGNS_AND_STEPS(Two, __hneg2, 1.f, 1.f)

// ---- Comparisons. A name that ends in u is also true where an operand is a NaN.

#define __LANESTEP_NARROW_TEST(One, Two, name, formula) \
  __LANESTEP_WEAK_BOTH bool __h##name(One x, One y) { float a = x, b = y; return formula; } \
  __LANESTEP_WEAK_BOTH bool __hb##name##2(Two u, Two v) { \
    return __h##name(u.x, v.x) && __h##name(u.y, v.y); \
  } \
  __LANESTEP_WEAK_BOTH Two __h##name##2(Two u, Two v) { \
    return Two(float(__h##name(u.x, v.x)), float(__h##name(u.y, v.y))); \
  } \
  __LANESTEP_WEAK_BOTH unsigned __h##name##2_mask(Two u, Two v) { \
    return (__h##name(u.x, v.x) ? 0xffffu : 0) | (__h##name(u.y, v.y) ? 0xffff0000u : 0); \
  }
#define __LANESTEP_NARROW_RELATION(One, Two, name, op, unordered) \
  __LANESTEP_NARROW_TEST(One, Two, name, a == a && b == b && a op b) \
  __LANESTEP_NARROW_TEST(One, Two, name##u, a != a || b != b || a op b) \
  __LANESTEP_WEAK_BOTH bool operator op(const One &a, const One &b) { return float(a) op float(b); } \
  __LANESTEP_WEAK_BOTH bool operator op(const Two &a, const Two &b) { return __hb##name##unordered##2(a, b); }

#define __LANESTEP_NARROW_COMPARISONS(One, Two) \
  __LANESTEP_NARROW_RELATION(One, Two, eq, ==, ) __LANESTEP_NARROW_RELATION(One, Two, ne, !=, u) \
  __LANESTEP_NARROW_RELATION(One, Two, lt, <, ) __LANESTEP_NARROW_RELATION(One, Two, le, <=, ) \
  __LANESTEP_NARROW_RELATION(One, Two, gt, >, ) __LANESTEP_NARROW_RELATION(One, Two, ge, >=, ) \
  __LANESTEP_WEAK_BOTH bool __hisnan(One x) { return x != x; } \
  __LANESTEP_WEAK_BOTH Two __hisnan2(Two v) { return __hneu2(v, v); } \
  __LANESTEP_WEAK_BOTH int __hisinf(One x) { return __builtin_isinf_sign(float(x)); }

// ---- What only kernels have: math, shuffles and atomics.

#ifdef __LANESTEP_GPU_SOURCE__
#define __LANESTEP_NARROW_MATH(One, Two, name, formula) \
  __LANESTEP_WEAK_DEVICE One h##name(One x) { float a = x; return formula; } \
  __LANESTEP_WEAK_DEVICE Two h2##name(Two v) { return Two(h##name(v.x), h##name(v.y)); }
#define __LANESTEP_NARROW_LIBM(One, Two, name) __LANESTEP_NARROW_MATH(One, Two, name, name##f(a))

// A pair is added element by element, which is all that the vendors promise.
#define __LANESTEP_NARROW_ATOMIC(One, Two, function) \
  __LANESTEP_WEAK_DEVICE One function(One *address, One value) { \
    using Native = One::__format::native; \
    Native old = __hip_atomic_fetch_add((Native *)address, __builtin_bit_cast(Native, value), \
                                        __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT); \
    return __builtin_bit_cast(One, old); \
  } \
  __LANESTEP_WEAK_DEVICE Two function(Two *address, Two value) { \
    return Two{function(&address->x, value.x), function(&address->y, value.y)}; \
  }

#define __LANESTEP_NARROW_DEVICE(One, Two) \
  __LANESTEP_NARROW_LIBM(One, Two, sqrt) __LANESTEP_NARROW_LIBM(One, Two, rsqrt) \
  __LANESTEP_NARROW_LIBM(One, Two, sin) __LANESTEP_NARROW_LIBM(One, Two, cos) \
  __LANESTEP_NARROW_LIBM(One, Two, exp) __LANESTEP_NARROW_LIBM(One, Two, exp2) \
  __LANESTEP_NARROW_LIBM(One, Two, exp10) __LANESTEP_NARROW_LIBM(One, Two, log) \
  __LANESTEP_NARROW_LIBM(One, Two, log2) __LANESTEP_NARROW_LIBM(One, Two, log10) \
  __LANESTEP_NARROW_LIBM(One, Two, floor) __LANESTEP_NARROW_LIBM(One, Two, ceil) \
  __LANESTEP_NARROW_LIBM(One, Two, trunc) __LANESTEP_NARROW_LIBM(One, Two, rint) \
  __LANESTEP_NARROW_LIBM(One, Two, tanh) __LANESTEP_NARROW_MATH(One, Two, tanh_approx, tanhf(a)) \
  __LANESTEP_NARROW_MATH(One, Two, rcp, 1 / a) \
  __LANESTEP_SHUFFLES(One) __LANESTEP_SHUFFLES(Two) \
  __LANESTEP_NARROW_ATOMIC(One, Two, atomicAdd) __LANESTEP_NARROW_ATOMIC(One, Two, unsafeAtomicAdd)
#else
#define __LANESTEP_NARROW_DEVICE(One, Two)
#endif

#define __LANESTEP_NARROW_FAMILY(One, Two, name) \
  __LANESTEP_NARROW_TYPES(One, Two, __lanestep::name##_format) \
  __LANESTEP_NARROW_CONVERSIONS(One, Two, name) \
  __LANESTEP_NARROW_ARITHMETIC(One, Two) \
  __LANESTEP_NARROW_COMPARISONS(One, Two) \
  __LANESTEP_NARROW_DEVICE(One, Two)
