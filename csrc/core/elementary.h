/* The commonest single-precision functions without branches or tables, so that they vectorise. Each works in
   double to about 40 bits and rounds once, which is nearly always the correctly rounded result. */
#pragma once
#include "arithmetic.h"

#define LN2 0.6931471805599453
#define LOG2E 1.4426950408889634
/* Adding this leaves a number's nearest integer in the low bits of the sum. */
#define ROUNDER 0x1.8p52

INLINE f64 power_of_two(f64 x) {
  x = x < -200 ? -200 : x > 200 ? 200 : x;
  const f64 shifted = x + ROUNDER, r = (x - (shifted - ROUNDER)) * LN2;
  f64 series = 1.0 / 3628800;
  series = fma(fma(fma(series, r, 1.0 / 362880), r, 1.0 / 40320), r, 1.0 / 5040);
  series = fma(fma(fma(series, r, 1.0 / 720), r, 1.0 / 120), r, 1.0 / 24);
  series = fma(fma(fma(fma(series, r, 1.0 / 6), r, 0.5), r, 1), r, 1);
  return series * f64_of_bits((bits_of_f64(shifted) + 1023) << 52);
}

INLINE f64 binary_logarithm(f32 a) {
  /* a = m * 2^exponent with m near 1, and ln m = 2 atanh s. */
  const u64 bits = bits_of_f64(a), biased = (bits + bits_of_f64(1) - bits_of_f64(0.7071067811865476)) >> 52;
  const f64 m = f64_of_bits(bits - ((biased - 1023) << 52)), s = (m - 1) / (m + 1), t = s * s;
  const f64 exponent = f64_of_bits(bits_of_f64(0x1p52) | biased) - (0x1p52 + 1023);
  f64 series = fma(fma(fma(1.0 / 15, t, 1.0 / 13), t, 1.0 / 11), t, 1.0 / 9);
  series = fma(fma(fma(fma(series, t, 1.0 / 7), t, 1.0 / 5), t, 1.0 / 3), t, 1);
  const f64 finite = fma(series * s, 2 * LOG2E, exponent), wide = a;
  return wide == 0 ? -INFINITY : wide < 0 ? NAN : wide < INFINITY ? finite : wide;
}

/* Beyond this, two doubles of pi are too few, and the C library takes over. */
#define LARGEST_NEAR_ANGLE 0x1p24f

/* sin(a + quarters * pi / 2) */
INLINE f64 sine(f32 a, u32 quarters) {
  const f64 shifted = fma(a, 0.3183098861837907, quarters * 0.5) + ROUNDER, halves = shifted - ROUNDER - quarters * 0.5;
  const f64 r = fma(halves, -1.2246467991473532e-16, fma(halves, -3.141592653589793, a)), t = r * r;
  f64 series = fma(fma(1.0 / 355687428096000, t, -1.0 / 1307674368000), t, 1.0 / 6227020800);
  series = fma(fma(fma(series, t, -1.0 / 39916800), t, 1.0 / 362880), t, -1.0 / 5040);
  series = fma(fma(fma(series, t, 1.0 / 120), t, -1.0 / 6), t, 1);
  return f64_of_bits(bits_of_f64(series * r) ^ bits_of_f64(shifted) << 63);
}
