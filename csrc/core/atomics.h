/* What each atomic operation leaves in a cell that held `old`. */
#pragma once
#include "arithmetic.h"

INLINE f64 combine(u32 operation, f64 a, f64 b) {
  if (operation == RMW_FADD) return a + b;
  if (operation == RMW_FSUB) return a - b;
  return operation == RMW_FMAX ? max_f64(a, b) : min_f64(a, b);
}

INLINE u64 modified_float(u32 operation, u32 size, u64 old, u64 value) {
  bool bfloat = operation & ISA_BFLOAT;
  operation &= ~ISA_BFLOAT;
  if (size == 8) return bits_of_f64(combine(operation, f64_of_bits(old), f64_of_bits(value)));
  if (size == 4) return bits_of_f32(tidy_f32(combine(operation, f32_of_bits(old), f32_of_bits(value))));
  if (bfloat) return narrow_f64_bfloat(combine(operation, f32_of_bits(old << 16), f32_of_bits(value << 16)));
  return narrow_f64_half(combine(operation, widen_half(old), widen_half(value)));
}

INLINE u64 modified(u32 operation, u32 size, u64 old, u64 value, u64 expected) {
  const u64 sign = BIT(size * 8 - 1);
  switch (operation) {
    case RMW_XCHG: return value;
    case RMW_ADD: return old + value;
    case RMW_SUB: return old - value;
    case RMW_AND: return old & value;
    case RMW_NAND: return ~(old & value);
    case RMW_OR: return old | value;
    case RMW_XOR: return old ^ value;
    case RMW_MAX: return MAX(old ^ sign, value ^ sign) ^ sign;
    case RMW_MIN: return MIN(old ^ sign, value ^ sign) ^ sign;
    case RMW_UMAX: return MAX(old, value);
    case RMW_UMIN: return MIN(old, value);
    case RMW_UINC_WRAP: return old >= value ? 0 : old + 1;
    case RMW_UDEC_WRAP: return old == 0 || old > value ? value : old - 1;
    case RMW_CMPXCHG: return old == expected ? value : old;
    default: return modified_float(operation, size, old, value);
  }
}
