/* Arithmetic that is done a lane at a time. */
#define _GNU_SOURCE
#include "arithmetic.h"

#include <fenv.h>

#define SINGLE(name) name##f,
#define DOUBLE(name) name,
f32 (*const math1_f32_table[])(f32) = {EACH_MATH1(SINGLE)};
f64 (*const math1_f64_table[])(f64) = {EACH_MATH1(DOUBLE)};
f32 (*const math2_f32_table[])(f32, f32) = {EACH_MATH2(SINGLE)};
f64 (*const math2_f64_table[])(f64, f64) = {EACH_MATH2(DOUBLE)};

f64 fraction_of(f64 a) { return frexp(a, &(int){0}); }

i32 exponent_of(f64 a) {
  int exponent = 0;
  frexp(a, &exponent);
  return exponent;
}

/* The volatile copies keep the arithmetic between the two changes of mode. */
#define ROUND_AS(T, suffix) \
  T round_as_##T(i32 selector, T a, T b, T c) { \
    static const int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_UPWARD, FE_DOWNWARD}; \
    volatile T x = a, result; \
    fesetround(modes[selector % 4]); \
    switch (selector / 4) { \
      case 0: result = x + b; break; \
      case 1: result = x * b; break; \
      case 2: result = x / b; break; \
      case 3: result = sqrt##suffix(x); break; \
      default: result = fma##suffix(x, b, c); \
    } \
    fesetround(FE_TONEAREST); \
    return result; \
  }
ROUND_AS(f32, f)
ROUND_AS(f64, )

typedef unsigned __int128 u128;
typedef __int128 i128;

static u128 wide_result(i32 operation, u128 a, u128 b) {
  const u128 ones = ~(u128)0;
  f64 real = f64_of_bits((u64)a);
  switch (operation) {
    case WIDE_ADD: return a + b;
    case WIDE_SUB: return a - b;
    case WIDE_MUL: return a * b;
    case WIDE_UDIV: return b ? a / b : ones;
    case WIDE_SDIV: return !b ? ones : b == ones ? -a : (u128)((i128)a / (i128)b);
    case WIDE_UREM: return b ? a % b : ones;
    case WIDE_SREM: return !b ? ones : b == ones ? 0 : (u128)((i128)a % (i128)b);
    case WIDE_SHL: return a << (b & 127);
    case WIDE_LSHR: return a >> (b & 127);
    case WIDE_ASHR: return (i128)a >> (b & 127);
    case WIDE_ULT: return a < b;
    case WIDE_SLT: return (i128)a < (i128)b;
    case WIDE_UITOF32: return bits_of_f32((f32)a);
    case WIDE_SITOF32: return bits_of_f32((f32)(i128)a);
    case WIDE_UITOF64: return bits_of_f64((f64)a);
    case WIDE_SITOF64: return bits_of_f64((f64)(i128)a);
    case WIDE_FTOUI: return real >= 0x1p128 ? ones : real > 0 ? (u128)real : 0;
    default: return fabs(real) < 0x1p127 ? (u128)(i128)real : real != real ? 0 : ones / 2 + (real < 0);
  }
}

u64 wide_arithmetic(i32 selector, u64 a_low, u64 a_high, u64 b_low, u64 b_high) {
  return wide_result(selector / 2, (u128)a_high << 64 | a_low, (u128)b_high << 64 | b_low) >> selector % 2 * 64;
}
