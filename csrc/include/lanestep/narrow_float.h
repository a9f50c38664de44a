// The two 16-bit float formats, as bits. Arithmetic is done in float and rounded once, which is exact.
#pragma once
#pragma GCC system_header

#include <lanestep/converts.h>
#include <lanestep/device.h>
#include <lanestep/rounding.h>

#include <math.h>

namespace __lanestep {
// The value of a finite number's exponent and fraction fields.
__LANESTEP_BOTH float decode(int fields, int fraction_bits, int bias) {
  int exponent = fields < 1 << fraction_bits ? 1 : fields >> fraction_bits;
  return __builtin_ldexpf(fields - ((exponent - 1) << fraction_bits), exponent - bias - fraction_bits);
}

// Those fields for the number nearest |x|, as a float, since the exponent may be too large for the format.
__LANESTEP_BOTH float encode(float x, int fraction_bits, int bias) {
  int exponent = int(bit_cast<unsigned>(x) >> 23 & 0xff) - 127 + bias;
  if (exponent < 1) exponent = 1;
  float units = __builtin_rintf(__builtin_ldexpf(__builtin_fabsf(x), fraction_bits + bias - exponent));
  return units + ((exponent - 1) << fraction_bits);
}

// A float that rounds to any narrower format as `value` itself would.
template <class From> __LANESTEP_BOTH float before_narrowing(From value) {
  using Source = typename std::conditional<sizeof(From) < 4, float, From>::type;
  return to_odd_float(+Source(value));
}

template <int FractionBits> struct narrow_format {
  static constexpr unsigned short sign = 0x8000, nan = 0x7fff, infinity = nan >> FractionBits << FractionBits;
  static constexpr int bias = infinity >> (FractionBits + 1);

#ifdef __LANESTEP_GPU_SOURCE__
  using native = typename std::conditional<FractionBits == 10, _Float16, __bf16>::type;
#endif

#ifdef __LANESTEP_DEVICE_PASS__
  static __LANESTEP_BOTH float widen(unsigned short bits) { return bit_cast<native>(bits); }
  static __LANESTEP_BOTH unsigned short nearest(float x) { return bit_cast<unsigned short>(native(x)); }
#else // The host's compiler and support library may lack these types.
  static __LANESTEP_BOTH float widen(unsigned short bits) {
    int magnitude = bits & nan;
    float x = magnitude < infinity    ? decode(magnitude, FractionBits, bias)
              : magnitude == infinity ? INFINITY
                                      : NAN;
    return bits & sign ? -x : x;
  }
  static __LANESTEP_BOTH unsigned short nearest(float x) {
    if (x != x) return nan;
    float magnitude = encode(x, FractionBits, bias);
    return (__builtin_signbit(x) ? sign : 0) | (magnitude < infinity ? int(magnitude) : infinity);
  }
#endif

  template <rounding_mode Mode = round_rn, class From>
  static __LANESTEP_BOTH unsigned short narrow(From value) {
    float x = before_narrowing(value);
#ifdef __LANESTEP_NVIDIA__
    if (x != x) return nan;
#endif
    unsigned short bits = nearest(x);
    return Mode == round_rn ? bits : redirect(bits, rounding_error(widen(bits), x), Mode);
  }
};
using half_format = narrow_format<10>;
using bfloat16_format = narrow_format<7>;

template <class T, class Result = int>
using if_number =
    typename std::enable_if<!std::is_class<T>::value && converts<T, double>::value, Result>::type;
template <class T>
using if_integer =
    typename std::enable_if<std::is_integral<T>::value && !std::is_same<T, bool>::value, int>::type;
template <class T, class Self>
using if_other_float =
    typename std::enable_if<std::is_class<T>::value && converts<T, float>::value &&
                                !std::is_same<T, Self>::value,
                            int>::type;

// A sum of a product and an addend that rounds to 16 bits as the exact sum does. The product is exact in a
// double; where the addition loses something, the last bit records it.
__LANESTEP_BOTH double odd_multiply_add(double a, double b, double c) {
  double product = a * b, sum = product + c, part = sum - product;
  double lost = (product - (sum - part)) + (c - part);
  int error = (lost < 0) - (lost > 0);
  return bit_cast<double>(redirect(bit_cast<unsigned long long>(sum), error, round_rz) | (error != 0));
}

// These ignore a NaN and put -0 below +0.
__LANESTEP_BOTH float ordered_max(float a, float b) {
  return a > b || b != b || (a == b && !__builtin_signbit(a)) ? a : b;
}
__LANESTEP_BOTH float ordered_min(float a, float b) { return -ordered_max(-a, -b); }
__LANESTEP_BOTH float unit_clamp(float x) { return x > 1 ? 1 : x > 0 ? x : 0; }
} // namespace __lanestep
