// Conversions under a chosen rounding mode, shared by the intrinsics and the 16-bit float types.
#pragma once
#pragma GCC system_header

#include <lanestep/qualifiers.h>
#include <type_traits>

// The vendors' suffixes: to nearest even, toward zero, up and down.
#define __LANESTEP_ROUNDING_MODES(X, ...) \
  X(rn, __VA_ARGS__) X(rz, __VA_ARGS__) X(ru, __VA_ARGS__) X(rd, __VA_ARGS__)

namespace __lanestep {
enum rounding_mode { round_rn, round_rz, round_ru, round_rd };

template <class To, class From> __LANESTEP_BOTH To bit_cast(From value) {
  return __builtin_bit_cast(To, value);
}

template <class T>
using bits_of = typename std::conditional<sizeof(T) == 8, unsigned long long, unsigned>::type;

template <class IntegerType, class FloatType> __LANESTEP_BOTH constexpr FloatType past_largest() {
  return FloatType(1ull << (8 * sizeof(IntegerType) - 2)) * (std::is_signed<IntegerType>::value ? 2 : 4);
}

// The sign of `rounded - exact`, computed without error.
template <class FloatType, class Exact> __LANESTEP_BOTH int rounding_error(FloatType rounded, Exact exact) {
  if (std::is_integral<Exact>::value && rounded >= past_largest<Exact, FloatType>()) return 1;
  return (Exact(rounded) > exact) - (Exact(rounded) < exact);
}

// Given the bits of a value rounded to nearest and the sign of its error, rounds under `mode` instead.
template <class Bits> __LANESTEP_BOTH Bits redirect(Bits nearest, int error, rounding_mode mode) {
  bool negative = nearest >> (8 * sizeof(Bits) - 1);
  int grew = negative ? -error : error;
  if (mode == round_rn) return nearest;
  return mode == (negative ? round_rd : round_ru) ? nearest + (grew < 0) : nearest - (grew > 0);
}

template <class FloatType, rounding_mode Mode, class From> __LANESTEP_BOTH FloatType to_float(From value) {
  FloatType nearest = FloatType(value);
  if (Mode == round_rn) return nearest;
  return bit_cast<FloatType>(
      redirect(bit_cast<bits_of<FloatType>>(nearest), rounding_error(nearest, value), Mode));
}

// Truncates, and sets the last bit if that lost anything. Rounding the result again to a narrower type, in
// any mode, gives what rounding `value` directly would.
template <class From> __LANESTEP_BOTH float to_odd_float(From value) {
  float truncated = to_float<float, round_rz>(value);
  return bit_cast<float>(bit_cast<unsigned>(truncated) | (rounding_error(truncated, value) != 0));
}
__LANESTEP_BOTH float to_odd_float(float value) { return value; }

// Saturates. A NaN gives zero, except that NVIDIA gives the sign bit alone where either type has 64 bits.
template <class IntegerType, rounding_mode Mode, class FloatType>
__LANESTEP_BOTH IntegerType to_integer(FloatType value) {
  constexpr IntegerType sign_bit = IntegerType(1ull << (8 * sizeof(IntegerType) - 1));
#ifdef __LANESTEP_NVIDIA__
  if ((sizeof(IntegerType) == 8 || sizeof(FloatType) == 8) && value != value) return sign_bit;
#endif
  FloatType whole = Mode == round_rn   ? __builtin_rint(value)
                    : Mode == round_ru ? __builtin_ceil(value)
                    : Mode == round_rd ? __builtin_floor(value)
                                       : value;
#ifdef __LANESTEP_DEVICE_PASS__
  if (sizeof(IntegerType) >= 4) return IntegerType(whole); // the device's own conversion saturates
#endif
  constexpr IntegerType smallest = std::is_signed<IntegerType>::value ? sign_bit : 0;
  if (whole >= past_largest<IntegerType, FloatType>()) return IntegerType(~smallest);
  return whole > smallest ? IntegerType(whole) : whole == whole ? smallest : 0;
}
} // namespace __lanestep
