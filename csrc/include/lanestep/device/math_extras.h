// The vendors' additions to the math library, and their fast intrinsics.
// A fast intrinsic gives the accurate result here, which is within the error that the vendors allow it.
#pragma once
#pragma GCC system_header

#include <lanestep/device/math.h>

#include <math.h>

// CUDA offers most of these to host code as well.
#ifdef __LANESTEP_CUDA__
#define __LANESTEP_EXTRA static __LANESTEP_BOTH
#else
#define __LANESTEP_EXTRA __LANESTEP_MATH
#endif

namespace __lanestep {
constexpr double pi = 3.14159265358979323846, root_pi = 1.77245385090551602730;
constexpr double root_two = 1.41421356237309504880;

// sin(pi (x + quarter_turns / 2)). The reduction is exact, so multiples of a half give exact results.
__LANESTEP_BOTH double sin_half_turns(double x, int quarter_turns) {
  double turn = fmod(x, 2.0), nearest = rint(2 * turn), angle = pi * (turn - nearest / 2);
  int quadrant = int(nearest) + quarter_turns;
  double value = quadrant & 1 ? cos(angle) : sin(angle);
  if (value == 0) return quarter_turns ? 0.0 : copysign(0.0, x);
  return quadrant & 2 ? -value : value;
}

// exp(x^2) erfc(x)
__LANESTEP_BOTH double scaled_erfc(double x) {
  if (x < 25) {
    double square = x * x;
    return x < -27 ? __builtin_inf() : exp(square) * erfc(x) * (1 + fma(x, x, -square));
  }
  double sum = 1; // the asymptotic series, by Horner's rule
  for (int odd = 15; odd > 0; odd -= 2) sum = 1 - sum * odd / (2 * x * x);
  return sum / root_pi / x;
}

// The x >= 0 with erf(x) = y and erfc(x) = rest, by Newton's method on whichever is smaller.
__LANESTEP_BOTH double inverse_erf(double y, double rest) {
  if (!(rest > 0)) return rest == 0 ? __builtin_inf() : __builtin_nan("");
  bool in_tail = rest < 0.5;
  double x = in_tail ? sqrt(-log(rest)) : y * root_pi / 2;
  for (int step = 0; step < 6; step++) {
    double ratio = in_tail ? scaled_erfc(x) : exp(x * x);
    double error = in_tail ? log(ratio) - x * x - log(rest) : y - erf(x);
    x += error * ratio * root_pi / 2;
  }
  return x;
}

__LANESTEP_BOTH double inverse_erfc(double x) {
  return x > 1 ? -inverse_erf(x - 1, 2 - x) : inverse_erf(1 - x, x);
}

// The modified Bessel function of order 0 or 1. Its series has no negative term, so nothing cancels.
__LANESTEP_BOTH double bessel_i(int order, double x) {
  double term = order ? x / 2 : 1, sum = term;
  for (double k = 1; fabs(term) > fabs(sum) * 1e-17; k++) {
    term *= x * x / (4 * k * (k + order));
    sum += term;
  }
  return x == x ? sum : x;
}

// Climbs from orders 0 and 1 to `order`: stable for Y, and for J while the order is below x.
__LANESTEP_DEVICE double bessel_upward(int order, double x, double lower, double upper) {
  for (int k = 1; k < order && !__builtin_isinf(upper); k++) {
    double next = 2 * k / x * upper - lower;
    lower = upper;
    upper = next;
  }
  return order < 0 ? __builtin_nan("") : order ? upper : lower;
}

__LANESTEP_DEVICE double bessel_j(int order, double x) {
  if (order < 2 || !(fabs(x) < order)) return bessel_upward(order, x, j0(x), j1(x));
  // Above x, the ratios J(k) / J(k - 1) come from a continued fraction.
  int base = int(fabs(x));
  double ratio = 0, product = 1;
  for (int k = 2 * order + 30; k > base; k--) {
    ratio = x / (2 * k - x * ratio);
    if (k <= order) product *= ratio;
  }
  return product * bessel_upward(base, x, j0(x), j1(x));
}

template <class FloatType> __LANESTEP_DEVICE double length(int count, const FloatType *values) {
  double total = 0;
  for (int i = 0; i < count; i++) total = hypot(total, double(values[i]));
  return total;
}
} // namespace __lanestep

// Each row is computed in double and rounded once.
#define __LANESTEP_DERIVED(qualifiers, name, formula) \
  qualifiers double name(double x) { return formula; } \
  qualifiers float name##f(float x) { return name(double(x)); } \
  template <class FloatType, typename std::enable_if<std::is_same<FloatType, float>::value, int>::type = 0> \
  qualifiers float name(FloatType x) { return name##f(x); }
__LANESTEP_DERIVED(__LANESTEP_EXTRA, rsqrt, 1 / sqrt(x))
__LANESTEP_DERIVED(__LANESTEP_EXTRA, rcbrt, 1 / cbrt(x))
__LANESTEP_DERIVED(__LANESTEP_EXTRA, erfcx, __lanestep::scaled_erfc(x))
__LANESTEP_DERIVED(__LANESTEP_EXTRA, erfinv, copysign(__lanestep::inverse_erf(fabs(x), 1 - fabs(x)), x))
__LANESTEP_DERIVED(__LANESTEP_EXTRA, erfcinv, __lanestep::inverse_erfc(x))
__LANESTEP_DERIVED(__LANESTEP_EXTRA, normcdf, erfc(-x / __lanestep::root_two) / 2)
__LANESTEP_DERIVED(__LANESTEP_EXTRA, normcdfinv, 0 - __lanestep::root_two * __lanestep::inverse_erfc(2 * x))
__LANESTEP_DERIVED(__LANESTEP_MATH, cyl_bessel_i0, __lanestep::bessel_i(0, x))
__LANESTEP_DERIVED(__LANESTEP_MATH, cyl_bessel_i1, __lanestep::bessel_i(1, x))
__LANESTEP_DERIVED(__LANESTEP_MATH, sinpi, __lanestep::sin_half_turns(x, 0))
__LANESTEP_DERIVED(__LANESTEP_MATH, cospi, __lanestep::sin_half_turns(x, 1))
#if defined(__LANESTEP_CUDA__) && !(__GLIBC__ > 2 || __GLIBC_MINOR__ >= 41) // which added its own
__LANESTEP_DERIVED(static __host__ inline, sinpi, __lanestep::sin_half_turns(x, 0))
__LANESTEP_DERIVED(static __host__ inline, cospi, __lanestep::sin_half_turns(x, 1))
#endif
#undef __LANESTEP_DERIVED

#define __LANESTEP_SINE_AND_COSINE(F, f) \
  __LANESTEP_MATH void sincos##f(F x, F *sine, F *cosine) { *sine = sin(x), *cosine = cos(x); } \
  __LANESTEP_EXTRA void sincospi##f(F x, F *sine, F *cosine) { *sine = sinpi(x), *cosine = cospi(x); }
__LANESTEP_SINE_AND_COSINE(double, )
__LANESTEP_SINE_AND_COSINE(float, f)
__LANESTEP_SINE_AND_COSINE(float, )
#undef __LANESTEP_SINE_AND_COSINE
#undef __LANESTEP_EXTRA

#define __LANESTEP_MULTIVARIATE(F, f) \
  __LANESTEP_MATH F rhypot##f(F x, F y) { return 1 / hypot(double(x), double(y)); } \
  __LANESTEP_MATH F norm3d##f(F x, F y, F z) { return hypot(hypot(double(x), double(y)), double(z)); } \
  __LANESTEP_MATH F norm4d##f(F x, F y, F z, F w) { return hypot(norm3d(x, y, z), double(w)); } \
  __LANESTEP_MATH F rnorm3d##f(F x, F y, F z) { return 1 / norm3d(x, y, z); } \
  __LANESTEP_MATH F rnorm4d##f(F x, F y, F z, F w) { return 1 / norm4d(x, y, z, w); } \
  __LANESTEP_MATH F norm##f(int count, const F *values) { return __lanestep::length(count, values); } \
  __LANESTEP_MATH F rnorm##f(int count, const F *values) { return 1 / __lanestep::length(count, values); } \
  __LANESTEP_MATH F jn##f(int order, F x) { return __lanestep::bessel_j(order, x); } \
  __LANESTEP_MATH F yn##f(int order, F x) { \
    return __lanestep::bessel_upward(order, x, y0(double(x)), y1(double(x))); \
  } \
  __LANESTEP_MATH F fdivide##f(F x, F y) { return x / y; }
__LANESTEP_MULTIVARIATE(double, )
__LANESTEP_MULTIVARIATE(float, f)
#undef __LANESTEP_MULTIVARIATE

#define __LANESTEP_FAST(name) __LANESTEP_MATH float __##name(float x) { return name(x); }
__LANESTEP_FAST(sinf) __LANESTEP_FAST(cosf) __LANESTEP_FAST(tanf) __LANESTEP_FAST(tanhf)
__LANESTEP_FAST(expf) __LANESTEP_FAST(exp10f) __LANESTEP_FAST(logf) __LANESTEP_FAST(log2f)
__LANESTEP_FAST(log10f)
#undef __LANESTEP_FAST
__LANESTEP_MATH void __sincosf(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }
__LANESTEP_MATH float __saturatef(float x) { return x > 0 ? fminf(x, 1) : 0; }

#ifdef __LANESTEP_NVIDIA__
// NVIDIA documents these two as formulas, whose limits a program can observe.
__LANESTEP_MATH float __powf(float x, float y) { return exp2(y * log2(double(x))); }
__LANESTEP_MATH float __fdividef(float x, float y) { return x / (fabsf(y) > 0x1p126f ? y * y * y : y); }
#else
__LANESTEP_MATH float __powf(float x, float y) { return powf(x, y); }
__LANESTEP_MATH float __fdividef(float x, float y) { return x / y; }
#endif

#define __LANESTEP_CLASSIFY(name, F, test) __LANESTEP_MATH int name(F x) { return __builtin_##test(x); }
__LANESTEP_CLASSIFY(__isnan, double, isnan) __LANESTEP_CLASSIFY(__isnanf, float, isnan)
__LANESTEP_CLASSIFY(__isinf, double, isinf) __LANESTEP_CLASSIFY(__isinff, float, isinf)
__LANESTEP_CLASSIFY(__finite, double, isfinite) __LANESTEP_CLASSIFY(__finitef, float, isfinite)
__LANESTEP_CLASSIFY(__signbit, double, signbit) __LANESTEP_CLASSIFY(__signbitf, float, signbit)
#undef __LANESTEP_CLASSIFY
