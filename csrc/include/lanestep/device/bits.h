// Integer intrinsics: counting and moving bits, wide and narrow products, dot products.
#pragma once
#pragma GCC system_header

#include <lanestep/qualifiers.h>
#include <lanestep/vector_types.h>

// The counts are unsigned in HIP, apart from the leading zeros.
#ifdef __LANESTEP_HIP__
#define __LANESTEP_COUNT unsigned
#else
#define __LANESTEP_COUNT int
#endif
#define __LANESTEP_BIT_COUNTS(ll, U, width) \
  __LANESTEP_DEVICE __LANESTEP_COUNT __popc##ll(U x) { return __builtin_popcountg(x); } \
  __LANESTEP_DEVICE int __clz##ll(U x) { return __builtin_clzg(x, width); } \
  __LANESTEP_DEVICE __LANESTEP_COUNT __ffs##ll(U x) { return __builtin_ctzg(x, -1) + 1; } \
  __LANESTEP_DEVICE U __brev##ll(U x) { return __builtin_bitreverse##width(x); }
__LANESTEP_BIT_COUNTS(, unsigned, 32)
__LANESTEP_BIT_COUNTS(ll, unsigned long long, 64)
#undef __LANESTEP_BIT_COUNTS
#undef __LANESTEP_COUNT

namespace __lanestep {
__LANESTEP_DEVICE unsigned long long join(unsigned high, unsigned low) {
  return (unsigned long long)high << 32 | low;
}

// Element `index` of a word that packs several of type T.
template <class T> __LANESTEP_BOTH T packed(unsigned word, int index) {
  return T(word >> 8 * sizeof(T) * index);
}

template <class Left, class Right> __LANESTEP_DEVICE unsigned dot4(unsigned a, unsigned b) {
  return packed<Left>(a, 0) * packed<Right>(b, 0) + packed<Left>(a, 1) * packed<Right>(b, 1) +
         packed<Left>(a, 2) * packed<Right>(b, 2) + packed<Left>(a, 3) * packed<Right>(b, 3);
}
template <class Left, class Right> __LANESTEP_DEVICE long long dot2(unsigned a, unsigned b) {
  return (long long)packed<Left>(a, 0) * packed<Right>(b, 0) +
         (long long)packed<Left>(a, 1) * packed<Right>(b, 1);
}
} // namespace __lanestep

// The position of the offset-th set bit, counting up from `base`, or down for a negative offset.
__LANESTEP_DEVICE unsigned __fns(unsigned mask, unsigned base, int offset) {
  if (offset == 0) return mask >> base & 1 ? base : ~0u;
  int step = offset > 0 ? 1 : -1;
  for (unsigned bit = base; bit < 32; bit += step)
    if (mask >> bit & 1 && (offset -= step) == 0) return bit;
  return ~0u;
}

__LANESTEP_DEVICE unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  unsigned long long bytes = __lanestep::join(high, low);
#define __LANESTEP_BYTE(n) unsigned(bytes >> (selector >> 4 * n & 7) * 8 & 0xff) << 8 * n
  return __LANESTEP_BYTE(0) | __LANESTEP_BYTE(1) | __LANESTEP_BYTE(2) | __LANESTEP_BYTE(3);
#undef __LANESTEP_BYTE
}

#define __LANESTEP_FUNNEL(suffix, amount) \
  __LANESTEP_DEVICE unsigned __funnelshift_l##suffix(unsigned low, unsigned high, unsigned shift) { \
    return __lanestep::join(high, low) << (amount) >> 32; \
  } \
  __LANESTEP_DEVICE unsigned __funnelshift_r##suffix(unsigned low, unsigned high, unsigned shift) { \
    return __lanestep::join(high, low) >> (amount); \
  }
__LANESTEP_FUNNEL(, shift & 31)
__LANESTEP_FUNNEL(c, shift < 32 ? shift : 32)
#undef __LANESTEP_FUNNEL

#define __LANESTEP_PRODUCTS(u, sign) \
  __LANESTEP_DEVICE sign int __##u##mul24(sign int a, sign int b) { \
    return unsigned((sign int)(unsigned(a) << 8) >> 8) * unsigned((sign int)(unsigned(b) << 8) >> 8); \
  } \
  __LANESTEP_DEVICE sign int __##u##mulhi(sign int a, sign int b) { return (sign long long)a * b >> 32; } \
  __LANESTEP_DEVICE sign long long __##u##mul64hi(sign long long a, sign long long b) { \
    return (sign __int128)a * b >> 64; \
  } \
  __LANESTEP_DEVICE sign int __##u##hadd(sign int a, sign int b) { return ((sign long long)a + b) >> 1; } \
  __LANESTEP_DEVICE sign int __##u##rhadd(sign int a, sign int b) { \
    return ((sign long long)a + b + 1) >> 1; \
  } \
  __LANESTEP_DEVICE unsigned __##u##sad(sign int a, sign int b, unsigned sum) { \
    return sum + (a > b ? unsigned(a) - unsigned(b) : unsigned(b) - unsigned(a)); \
  }
__LANESTEP_PRODUCTS(, signed)
__LANESTEP_PRODUCTS(u, unsigned)
#undef __LANESTEP_PRODUCTS

#ifdef __LANESTEP_CUDA__

#define __LANESTEP_DOT(name, sign, Left, Right, sum) \
  __LANESTEP_DEVICE sign int name(sign int a, sign int b, sign int c) { return unsigned(c) + sum; } \
  __LANESTEP_DEVICE sign int name(Left a, Right b, sign int c) { \
    return name(__builtin_bit_cast(sign int, a), __builtin_bit_cast(sign int, b), c); \
  }
#define __LANESTEP_DOTS(u, sign) \
  __LANESTEP_DOT(__dp4a, sign, u##char4, u##char4, (__lanestep::dot4<sign char, sign char>(a, b))) \
  __LANESTEP_DOT(__dp2a_lo, sign, u##short2, u##char4, (__lanestep::dot2<sign short, sign char>(a, b))) \
  __LANESTEP_DOT(__dp2a_hi, sign, u##short2, u##char4, (__lanestep::dot2<sign short, sign char>(a, b >> 16)))
__LANESTEP_DOTS(, signed)
__LANESTEP_DOTS(u, unsigned)
#undef __LANESTEP_DOTS
#undef __LANESTEP_DOT

#else

#define __LANESTEP_BIT_FIELDS(width, U) \
  __LANESTEP_DEVICE U __bitextract_u##width(U x, unsigned offset, unsigned count) { \
    return x >> offset % width & (((U)1 << count % width) - 1); \
  } \
  __LANESTEP_DEVICE U __bitinsert_u##width(U x, U field, unsigned offset, unsigned count) { \
    U mask = (((U)1 << count % width) - 1) << offset % width; \
    return (x & ~mask) | (field << offset % width & mask); \
  }
__LANESTEP_BIT_FIELDS(32, unsigned)
__LANESTEP_BIT_FIELDS(64, unsigned long long)
#undef __LANESTEP_BIT_FIELDS

#endif
