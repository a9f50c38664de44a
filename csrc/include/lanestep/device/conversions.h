// Intrinsics that name a rounding mode, and those that reinterpret bits.
#pragma once
#pragma GCC system_header

#include <lanestep/primitives.h>
#include <lanestep/rounding.h>

// One row for each operation: its names, the primitive's operation, the parameters, the primitive's three
// operands, and the plain expression that rounds to nearest.
#define __LANESTEP_ROUNDED(mode, F, f, name, operation, parameters, a, b, c, nearest) \
  __LANESTEP_WEAK_DEVICE F name##_##mode parameters { \
    if (__lanestep::round_##mode == __lanestep::round_rn) return nearest; \
    return __lanestep_rounded##f(__lanestep::operation, __lanestep::round_##mode, a, b, c); \
  }
#define __LANESTEP_ARITHMETIC(mode, F, f, prefix) \
  __LANESTEP_ROUNDED(mode, F, f, prefix##add, add, (F x, F y), x, y, 0, x + y) \
  __LANESTEP_ROUNDED(mode, F, f, prefix##sub, add, (F x, F y), x, -y, 0, x - y) \
  __LANESTEP_ROUNDED(mode, F, f, prefix##mul, multiply, (F x, F y), x, y, 0, x * y) \
  __LANESTEP_ROUNDED(mode, F, f, prefix##div, divide, (F x, F y), x, y, 0, x / y) \
  __LANESTEP_ROUNDED(mode, F, f, prefix##rcp, divide, (F x), 1, x, 0, 1 / x) \
  __LANESTEP_ROUNDED(mode, F, f, prefix##sqrt, square_root, (F x), x, 0, 0, __builtin_sqrt##f(x)) \
  __LANESTEP_ROUNDED(mode, F, f, __fma##f, multiply_add, (F x, F y, F z), x, y, z, __builtin_fma##f(x, y, z))
__LANESTEP_ROUNDING_MODES(__LANESTEP_ARITHMETIC, float, f, __f)
__LANESTEP_ROUNDING_MODES(__LANESTEP_ARITHMETIC, double, , __d)
__LANESTEP_ROUNDING_MODES(__LANESTEP_ROUNDED, float, f, __fmaf_ieee, multiply_add,
                          (float x, float y, float z), x, y, z, __builtin_fmaf(x, y, z))
#undef __LANESTEP_ARITHMETIC
#undef __LANESTEP_ROUNDED

__LANESTEP_DEVICE float __frsqrt_rn(float x) { return 1 / __builtin_sqrt(x); }

// These are templates only so that a program pays for compiling just the ones it calls.
#define __LANESTEP_CONVERSION(mode, name, From, To, how) \
  template <__lanestep::rounding_mode Mode = __lanestep::round_##mode> \
  __LANESTEP_DEVICE To name##_##mode(From x) { return __lanestep::how<To, Mode>(x); }
#define __LANESTEP_BOTH_WAYS(name, I) \
  __LANESTEP_ROUNDING_MODES(__LANESTEP_CONVERSION, __float2##name, float, I, to_integer) \
  __LANESTEP_ROUNDING_MODES(__LANESTEP_CONVERSION, __double2##name, double, I, to_integer) \
  __LANESTEP_ROUNDING_MODES(__LANESTEP_CONVERSION, __##name##2float, I, float, to_float) \
  __LANESTEP_ROUNDING_MODES(__LANESTEP_CONVERSION, __##name##2double, I, double, to_float)
__LANESTEP_BOTH_WAYS(int, int)
__LANESTEP_BOTH_WAYS(uint, unsigned)
__LANESTEP_BOTH_WAYS(ll, long long)
__LANESTEP_BOTH_WAYS(ull, unsigned long long)
__LANESTEP_ROUNDING_MODES(__LANESTEP_CONVERSION, __double2float, double, float, to_float)
#undef __LANESTEP_BOTH_WAYS
#undef __LANESTEP_CONVERSION

#define __LANESTEP_REINTERPRET(a, A, b, B) \
  __LANESTEP_DEVICE B __##a##_as_##b(A x) { return __builtin_bit_cast(B, x); } \
  __LANESTEP_DEVICE A __##b##_as_##a(B x) { return __builtin_bit_cast(A, x); }
__LANESTEP_REINTERPRET(float, float, int, int)
__LANESTEP_REINTERPRET(float, float, uint, unsigned)
__LANESTEP_REINTERPRET(double, double, longlong, long long)
#undef __LANESTEP_REINTERPRET

__LANESTEP_DEVICE int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
__LANESTEP_DEVICE int __double2loint(double x) { return __double_as_longlong(x); }
__LANESTEP_DEVICE double __hiloint2double(int high, int low) {
  return __longlong_as_double((unsigned long long)high << 32 | unsigned(low));
}
