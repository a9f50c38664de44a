/* The arithmetic that is not one C operator. Where C leaves a result undefined, a GPU's is given. */
#pragma once
#include <math.h>

#include "core.h"

#define REINTERPRET(name, to, from) \
  INLINE to name(from value) { return (union { from in; to out; }){value}.out; }
REINTERPRET(bits_of_f32, u32, f32)
REINTERPRET(f32_of_bits, f32, u32)
REINTERPRET(bits_of_f64, u64, f64)
REINTERPRET(f64_of_bits, f64, u64)

/* One NaN for all single-precision results, as on NVIDIA's GPUs. A CPU's would depend on operand order. */
INLINE f32 tidy_f32(f32 a) { return a == a ? a : f32_of_bits(0x7fffffff); }
INLINE f64 tidy_f64(f64 a) { return a; }

/* A NaN loses to a number, and -0 is less than +0. */
#define ORDERING(T) \
  INLINE T min_##T(T a, T b) { \
    T tie = T##_of_bits(bits_of_##T(a) | bits_of_##T(b)); \
    return tidy_##T(a == b ? tie : (a < b) | (b != b) ? a : b); \
  } \
  INLINE T max_##T(T a, T b) { \
    T tie = T##_of_bits(bits_of_##T(a) & bits_of_##T(b)); \
    return tidy_##T(a == b ? tie : (a > b) | (b != b) ? a : b); \
  }
ORDERING(f32)
ORDERING(f64)

/* A double holds every 32-bit quotient exactly enough, and vector units divide doubles. */
INLINE u32 divide_u32(u32 a, u32 b) { return (u32)((f64)a / (b + !b)) | -(u32)!b; }
INLINE i32 divide_i32(i32 a, i32 b) {
  i32 quotient = (i32)((f64)a / ((u32)b + 1 <= 1 ? 1 : b));
  return (b == -1 ? -quotient : quotient) | -(i32)!b;
}
INLINE u32 modulo_u32(u32 a, u32 b) { return (a - divide_u32(a, b) * b) | -(u32)!b; }
INLINE i32 modulo_i32(i32 a, i32 b) { return (a - divide_i32(a, b) * b) | -(i32)!b; }
INLINE u64 divide_u64(u64 a, u64 b) { return b ? a / b : ~(u64)0; }
INLINE i64 divide_i64(i64 a, i64 b) { return b == 0 ? -1 : b == -1 ? -a : a / b; }
INLINE u64 modulo_u64(u64 a, u64 b) { return b ? a % b : ~(u64)0; }
INLINE i64 modulo_i64(i64 a, i64 b) { return b == 0 ? -1 : b == -1 ? 0 : a % b; }

#define BIT_COUNTS(T, bits, suffix) \
  INLINE T clz_##T(T a) { return a ? __builtin_clz##suffix(a) : bits; } \
  INLINE T ctz_##T(T a) { return a ? __builtin_ctz##suffix(a) : bits; } \
  INLINE T popcount_##T(T a) { return __builtin_popcount##suffix(a); } \
  INLINE T bswap_##T(T a) { return __builtin_bswap##bits(a); } \
  INLINE T bitreverse_##T(T a) { \
    const T nibbles = ~(T)0 / 17, pairs = ~(T)0 / 5, singles = ~(T)0 / 3; \
    a = (a >> 4 & nibbles) | (a & nibbles) << 4; \
    a = (a >> 2 & pairs) | (a & pairs) << 2; \
    return bswap_##T((a >> 1 & singles) | (a & singles) << 1); \
  }
BIT_COUNTS(u32, 32, )
BIT_COUNTS(u64, 64, ll)

#define SATURATE(F, T, least, beyond, most, of_nan) \
  INLINE T saturate_##F##_##T(F a) { \
    T inside = (T)((a > (F)least) & (a < (F)beyond) ? a : 0); \
    return a != a ? (T)of_nan : a <= (F)least ? (T)least : a >= (F)beyond ? most : inside; \
  }
SATURATE(f32, i32, INT32_MIN, 0x1p31, INT32_MAX, 0)
SATURATE(f32, u32, 0, 0x1p32, UINT32_MAX, 0)
SATURATE(f64, i32, INT32_MIN, 0x1p31, INT32_MAX, INT32_MIN)
SATURATE(f64, u32, 0, 0x1p32, UINT32_MAX, INT32_MIN)
SATURATE(f32, i64, INT64_MIN, 0x1p63, INT64_MAX, INT64_MIN)
SATURATE(f32, u64, 0, 0x1p64, UINT64_MAX, INT64_MIN)
SATURATE(f64, i64, INT64_MIN, 0x1p63, INT64_MAX, INT64_MIN)
SATURATE(f64, u64, 0, 0x1p64, UINT64_MAX, INT64_MIN)

INLINE f32 widen_half(u32 half) {
  u32 magnitude = half & 0x7fff;
  u32 normal = (magnitude << 13) + ((magnitude >= 0x7c00 ? 255 - 31 : 127 - 15) << 23);
  u32 tiny = bits_of_f32((f32)(i32)magnitude * 0x1p-24f);
  return f32_of_bits((half & 0x8000) << 16 | (magnitude < 0x400 ? tiny : normal));
}

INLINE u32 round_off(u32 bits, u32 places) {
  return (bits + (1u << (places - 1)) - 1 + (bits >> places & 1)) >> places;
}

INLINE u32 narrow_f32_half(f32 a) {
  u32 magnitude = bits_of_f32(a) & 0x7fffffff;
  u32 normal = MIN(round_off(magnitude - ((127 - 15) << 23), 13), 0x7c00u);
  /* The last place of 0.5 is that of the smallest half, so the addition does the rounding. */
  u32 tiny = bits_of_f32(f32_of_bits(magnitude) + 0.5f) - bits_of_f32(0.5f);
  u32 half = (bits_of_f32(a) >> 16 & 0x8000) | (magnitude < (127 - 14) << 23 ? tiny : normal);
  return a != a ? 0x7fff : half;
}

INLINE u32 narrow_f32_bfloat(f32 a) { return a != a ? 0x7fff : round_off(bits_of_f32(a), 16); }

/* Rounds to the neighbour with an odd last bit, after which rounding again is as good as rounding once. */
INLINE f32 round_to_odd(f64 a) {
  f32 nearest = (f32)a;
  return f32_of_bits((bits_of_f32(nearest) - (fabs((f64)nearest) > fabs(a))) | (nearest != a));
}
INLINE u32 narrow_f64_half(f64 a) { return narrow_f32_half(round_to_odd(a)); }
INLINE u32 narrow_f64_bfloat(f64 a) { return narrow_f32_bfloat(round_to_odd(a)); }

extern f32 (*const math1_f32_table[])(f32), (*const math2_f32_table[])(f32, f32);
extern f64 (*const math1_f64_table[])(f64), (*const math2_f64_table[])(f64, f64);
f64 fraction_of(f64 a);
i32 exponent_of(f64 a);
/* `selector` is four times the operation (add, multiply, divide, root, fma) plus the rounding mode. */
f32 round_as_f32(i32 selector, f32 a, f32 b, f32 c);
f64 round_as_f64(i32 selector, f64 a, f64 b, f64 c);
/* `selector` is twice the WIDE operation, plus one for the result's upper half. */
u64 wide_arithmetic(i32 selector, u64 a_low, u64 a_high, u64 b_low, u64 b_high);
