// The global min and max. Each language has its own overloads, and mixed arguments resolve differently.
#pragma once
#pragma GCC system_header

#include <lanestep/device/math.h>

#include <math.h>

#define __LANESTEP_INTEGERS(qualifiers, prefix, Result, Left, Right) \
  qualifiers Result prefix##min(Left a, Right b) { return __builtin_elementwise_min((Result)a, (Result)b); } \
  qualifiers Result prefix##max(Left a, Right b) { return __builtin_elementwise_max((Result)a, (Result)b); }
#define __LANESTEP_FLOATS(qualifiers, Result, Left, Right) \
  qualifiers Result min(Left a, Right b) { return fmin((Result)a, (Result)b); } \
  qualifiers Result max(Left a, Right b) { return fmax((Result)a, (Result)b); }

#ifdef __LANESTEP_CUDA__

#define __LANESTEP_SIGNED_AND_UNSIGNED(T) \
  __LANESTEP_INTEGERS(static __LANESTEP_BOTH, , T, T, T) \
  __LANESTEP_INTEGERS(static __LANESTEP_BOTH, , unsigned T, unsigned T, unsigned T) \
  __LANESTEP_INTEGERS(static __LANESTEP_BOTH, , unsigned T, unsigned T, T) \
  __LANESTEP_INTEGERS(static __LANESTEP_BOTH, , unsigned T, T, unsigned T)
__LANESTEP_SIGNED_AND_UNSIGNED(int)
__LANESTEP_SIGNED_AND_UNSIGNED(long)
__LANESTEP_SIGNED_AND_UNSIGNED(long long)
#undef __LANESTEP_SIGNED_AND_UNSIGNED
__LANESTEP_INTEGERS(static __LANESTEP_BOTH, u, unsigned, unsigned, unsigned)
__LANESTEP_INTEGERS(static __LANESTEP_BOTH, ll, long long, long long, long long)
__LANESTEP_INTEGERS(static __LANESTEP_BOTH, ull, unsigned long long, unsigned long long, unsigned long long)
__LANESTEP_FLOATS(static __LANESTEP_BOTH, float, float, float)
__LANESTEP_FLOATS(static __LANESTEP_BOTH, double, double, double)
__LANESTEP_FLOATS(static __LANESTEP_BOTH, double, float, double)
__LANESTEP_FLOATS(static __LANESTEP_BOTH, double, double, float)

#else

template <class T> __LANESTEP_MATH T min(T a, T b) { return a < b ? a : b; }
template <class T> __LANESTEP_MATH T max(T a, T b) { return a > b ? a : b; }
__LANESTEP_INTEGERS(__LANESTEP_MATH, , int, int, int)
__LANESTEP_INTEGERS(static __host__ inline, , int, int, int)
__LANESTEP_FLOATS(__LANESTEP_MATH, float, float, float)
__LANESTEP_FLOATS(__LANESTEP_MATH, double, double, double)

// Arguments that do not fit an int keep their value. Any other exact match is preferred to these:
// the empty pack makes them lose even to a program's own template of two types.
namespace __lanestep {
template <class Left, class Right, int More, class Common = decltype(Left() + Right())>
using wider_than_int =
    typename std::enable_if<!More && std::is_arithmetic<Left>::value && std::is_arithmetic<Right>::value &&
                                (sizeof(Common) > 4 || std::is_floating_point<Common>::value),
                            Common>::type;
}
template <class Left, class Right, class... None>
static __LANESTEP_BOTH __lanestep::wider_than_int<Left, Right, sizeof...(None)> min(Left a, Right b, None...) {
  return a < b ? a : b;
}
template <class Left, class Right, class... None>
static __LANESTEP_BOTH __lanestep::wider_than_int<Left, Right, sizeof...(None)> max(Left a, Right b, None...) {
  return a > b ? a : b;
}

#endif

#undef __LANESTEP_INTEGERS
#undef __LANESTEP_FLOATS
