// The vendors' C-style complex numbers. `prefix` is cu or hip.
#pragma once
#pragma GCC system_header

#include <lanestep/vector_types.h>

#include <math.h>

// Division scales its operands first, so that the squares neither overflow nor vanish.
#define __LANESTEP_COMPLEX_OF(prefix, Complex, Real, f) \
  typedef Real##2 Complex; \
  __LANESTEP_BOTH Complex make_##Complex(Real x, Real y) { return make_##Real##2(x, y); } \
  __LANESTEP_BOTH Real prefix##Creal##f(Complex z) { return z.x; } \
  __LANESTEP_BOTH Real prefix##Cimag##f(Complex z) { return z.y; } \
  __LANESTEP_BOTH Real prefix##Cabs##f(Complex z) { return hypot##f(z.x, z.y); } \
  __LANESTEP_BOTH Real prefix##Csqabs##f(Complex z) { return z.x * z.x + z.y * z.y; } \
  __LANESTEP_BOTH Complex prefix##Conj##f(Complex z) { return make_##Complex(z.x, -z.y); } \
  __LANESTEP_BOTH Complex prefix##Cadd##f(Complex a, Complex b) { \
    return make_##Complex(a.x + b.x, a.y + b.y); \
  } \
  __LANESTEP_BOTH Complex prefix##Csub##f(Complex a, Complex b) { \
    return make_##Complex(a.x - b.x, a.y - b.y); \
  } \
  __LANESTEP_BOTH Complex prefix##Cmul##f(Complex a, Complex b) { \
    return make_##Complex(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); \
  } \
  __LANESTEP_BOTH Complex prefix##Cfma##f(Complex a, Complex b, Complex c) { \
    return make_##Complex(a.x * b.x + c.x - a.y * b.y, a.x * b.y + c.y + a.y * b.x); \
  } \
  __LANESTEP_BOTH Complex prefix##Cdiv##f(Complex a, Complex b) { \
    Real scale = fabs##f(b.x) + fabs##f(b.y), x = b.x / scale, y = b.y / scale, divisor = b.x * x + b.y * y; \
    return make_##Complex((a.x * x + a.y * y) / divisor, (a.y * x - a.x * y) / divisor); \
  }

#define __LANESTEP_COMPLEX(prefix) \
  __LANESTEP_COMPLEX_OF(prefix, prefix##FloatComplex, float, f) \
  __LANESTEP_COMPLEX_OF(prefix, prefix##DoubleComplex, double, ) \
  typedef float2 prefix##Complex; \
  __LANESTEP_BOTH float2 make_##prefix##Complex(float x, float y) { return make_float2(x, y); } \
  __LANESTEP_BOTH float2 prefix##ComplexDoubleToFloat(double2 z) { return make_float2(z.x, z.y); } \
  __LANESTEP_BOTH double2 prefix##ComplexFloatToDouble(float2 z) { return make_double2(z.x, z.y); }
