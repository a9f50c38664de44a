// The standard math library for kernels.
// It comes before <cmath>: a constexpr overload there stays host-only when a __device__ one already exists.
// Classification (isnan and kin) and mixed-type overloads are constexpr in <cmath> and serve both sides.
#pragma once
#pragma GCC system_header

#include <lanestep/primitives.h>
#include <lanestep/rounding.h>

#define __LANESTEP_MATH static __LANESTEP_DEVICE
#define __LANESTEP_IN_STD(name) namespace std { using ::name; using ::name##f; }

// Each row defines name(double), namef(float) and name(float).
#define __LANESTEP_UNARY(name, source) \
  __LANESTEP_MATH double name(double x) { return source##name(x); } \
  __LANESTEP_MATH float name##f(float x) { return source##name##f(x); } \
  __LANESTEP_MATH float name(float x) { return source##name##f(x); } \
  template <class T, typename std::enable_if<std::is_integral<T>::value, int>::type = 0> \
  __LANESTEP_MATH double name(T x) { return source##name(x); } \
  __LANESTEP_IN_STD(name)
#define __LANESTEP_BINARY(name, source) \
  __LANESTEP_MATH double name(double x, double y) { return source##name(x, y); } \
  __LANESTEP_MATH float name##f(float x, float y) { return source##name##f(x, y); } \
  __LANESTEP_MATH float name(float x, float y) { return source##name##f(x, y); } \
  __LANESTEP_IN_STD(name)

#define __LANESTEP_PRIMITIVE(name) __LANESTEP_UNARY(name, __lanestep_)
__LANESTEP_UNARY_MATH(__LANESTEP_PRIMITIVE)
#undef __LANESTEP_PRIMITIVE
#define __LANESTEP_PRIMITIVE(name) __LANESTEP_BINARY(name, __lanestep_)
__LANESTEP_BINARY_MATH(__LANESTEP_PRIMITIVE)
#undef __LANESTEP_PRIMITIVE

// These are exact, so the optimiser may know them.
__LANESTEP_UNARY(sqrt, __builtin_)
__LANESTEP_UNARY(fabs, __builtin_)
__LANESTEP_UNARY(floor, __builtin_)
__LANESTEP_UNARY(ceil, __builtin_)
__LANESTEP_UNARY(trunc, __builtin_)
__LANESTEP_UNARY(rint, __builtin_)
__LANESTEP_UNARY(nearbyint, __builtin_)
__LANESTEP_UNARY(round, __builtin_)
__LANESTEP_BINARY(copysign, __builtin_)
__LANESTEP_BINARY(fmin, __builtin_)
__LANESTEP_BINARY(fmax, __builtin_)
#undef __LANESTEP_UNARY
#undef __LANESTEP_BINARY

namespace __lanestep {
template <class T> __LANESTEP_DEVICE long long to_long(T whole) {
  return to_integer<long long, round_rz>(whole);
}
}

// The irregular functions, written once: F is the float type and f the suffix of its C name.
#define __LANESTEP_IRREGULAR(F, f, builtin) \
  __LANESTEP_MATH F fma##f(F x, F y, F z) { return __builtin_fma##builtin(x, y, z); } \
  __LANESTEP_MATH F fdim##f(F x, F y) { return x <= y ? 0 : x - y; } \
  __LANESTEP_MATH F ldexp##f(F x, int power) { return __builtin_ldexp##builtin(x, power); } \
  __LANESTEP_MATH F scalbn##f(F x, int power) { return ldexp##f(x, power); } \
  __LANESTEP_MATH F scalbln##f(F x, long power) { \
    return ldexp##f(x, power > 9999 ? 9999 : power < -9999 ? -9999 : int(power)); \
  } \
  __LANESTEP_MATH F frexp##f(F x, int *power) { return __builtin_frexp##builtin(x, power); } \
  __LANESTEP_MATH int ilogb##f(F x) { return x == 0 || x != x ? -__INT_MAX__ - 1 : int(logb(x)); } \
  __LANESTEP_MATH F modf##f(F x, F *whole) { \
    *whole = trunc(x); \
    return copysign(__builtin_isinf(x) ? F(0) : x - trunc(x), x); \
  } \
  __LANESTEP_MATH F remquo##f(F x, F y, int *quotient) { \
    double divisor = fabs(y), within_eight = fmod(double(fabs(x)), 8 * divisor); \
    int low_bits = int(rint((within_eight - remainder(within_eight, divisor)) / divisor)) & 7; \
    *quotient = __builtin_signbit(x) == __builtin_signbit(y) ? low_bits : -low_bits; \
    return remainder(x, y); \
  } \
  __LANESTEP_MATH long lrint##f(F x) { return __lanestep::to_long(rint(x)); } \
  __LANESTEP_MATH long long llrint##f(F x) { return __lanestep::to_long(rint(x)); } \
  __LANESTEP_MATH long lround##f(F x) { return __lanestep::to_long(round(x)); } \
  __LANESTEP_MATH long long llround##f(F x) { return __lanestep::to_long(round(x)); }
__LANESTEP_IRREGULAR(double, , )
__LANESTEP_IRREGULAR(float, f, f)
__LANESTEP_IRREGULAR(float, , f)
#undef __LANESTEP_IRREGULAR

__LANESTEP_MATH double nan(const char *) { return __builtin_nan(""); }
__LANESTEP_MATH float nanf(const char *) { return __builtin_nanf(""); }

__LANESTEP_IN_STD(fma) __LANESTEP_IN_STD(fdim) __LANESTEP_IN_STD(ldexp) __LANESTEP_IN_STD(scalbn)
__LANESTEP_IN_STD(scalbln) __LANESTEP_IN_STD(frexp) __LANESTEP_IN_STD(ilogb) __LANESTEP_IN_STD(modf)
__LANESTEP_IN_STD(remquo) __LANESTEP_IN_STD(lrint) __LANESTEP_IN_STD(llrint) __LANESTEP_IN_STD(lround)
__LANESTEP_IN_STD(llround)
#undef __LANESTEP_IN_STD

// The most negative value maps to itself, as on a GPU.
#define __LANESTEP_ABSOLUTE(T, name) __LANESTEP_MATH T name(T x) { return __builtin_elementwise_abs(x); }
__LANESTEP_ABSOLUTE(int, abs)
__LANESTEP_ABSOLUTE(long, abs)
__LANESTEP_ABSOLUTE(long long, abs)
__LANESTEP_ABSOLUTE(long, labs)
__LANESTEP_ABSOLUTE(long long, llabs)
#undef __LANESTEP_ABSOLUTE

#ifdef __LANESTEP_HIP__
__LANESTEP_MATH float powif(float x, int power) { return pow(double(x), double(power)); }
__LANESTEP_MATH double powi(double x, int power) { return pow(x, double(power)); }
__LANESTEP_MATH float pow(float x, int power) { return powif(x, power); }
namespace std { using ::pow; }
#endif
