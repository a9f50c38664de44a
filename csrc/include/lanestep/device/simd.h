// CUDA's intrinsics on two halfwords or four bytes packed in a word.
#pragma once
#pragma GCC system_header

#include <lanestep/device/bits.h>
#include <lanestep/device/min_max.h>

namespace __lanestep {
template <class T> __LANESTEP_BOTH int saturate(int x) {
  constexpr int values = 1 << 8 * sizeof(T), low = T(-1) < 0 ? -values / 2 : 0, high = low + values - 1;
  return x < low ? low : x > high ? high : x;
}
__LANESTEP_BOTH int larger(int a, int b) { return a > b ? a : b; }
__LANESTEP_BOTH int smaller(int a, int b) { return a < b ? a : b; }
__LANESTEP_BOTH int distance(int a, int b) { return larger(a, b) - smaller(a, b); }
} // namespace __lanestep

// `value` is an int computed from the elements a, b and c, each of type T. `place` puts it in the result.
// The functions are templates only so that a program pays for compiling just the ones it calls.
#define __LANESTEP_ELEMENTWISE(name, Element, parameters, x, y, z, place, value) \
  template <class T = Element> __LANESTEP_BOTH unsigned name parameters { \
    using namespace __lanestep; \
    unsigned result = 0; \
    for (int i = 0; i < int(4 / sizeof(T)); i++) { \
      int a = packed<T>(x, i), b = packed<T>(y, i), c = packed<T>(z, i); \
      result += (unsigned(value) & ~0u >> (32 - 8 * sizeof(T))) << 8 * sizeof(T) * (place); \
    } \
    return result; \
  }
#define __LANESTEP_ONE(name, T, value) __LANESTEP_ELEMENTWISE(name, T, (unsigned x), x, 0, 0, i, value)
#define __LANESTEP_TWO(name, T, value) \
  __LANESTEP_ELEMENTWISE(name, T, (unsigned x, unsigned y), x, y, 0, i, value)
#define __LANESTEP_COMPARE(name, T, op) \
  __LANESTEP_TWO(__vcmp##name, T, -(a op b)) __LANESTEP_TWO(__vset##name, T, a op b)

// Takes the letters for the sign, and for the sign when saturating.
#define __LANESTEP_BY_SIGN(sign, saturating, n, T) \
  __LANESTEP_TWO(__vabsdiff##sign##n, T, distance(a, b)) \
  __LANESTEP_TWO(__vmax##sign##n, T, larger(a, b)) \
  __LANESTEP_TWO(__vmin##sign##n, T, smaller(a, b)) \
  __LANESTEP_TWO(__vavg##sign##n, T, (a + b + (a + b >= 0)) >> 1) \
  __LANESTEP_TWO(__vadd##saturating##n, T, saturate<T>(a + b)) \
  __LANESTEP_TWO(__vsub##saturating##n, T, saturate<T>(a - b)) \
  __LANESTEP_COMPARE(lt##sign##n, T, <) __LANESTEP_COMPARE(le##sign##n, T, <=) \
  __LANESTEP_COMPARE(gt##sign##n, T, >) __LANESTEP_COMPARE(ge##sign##n, T, >=) \
  __LANESTEP_ELEMENTWISE(__vsad##sign##n, T, (unsigned x, unsigned y), x, y, 0, 0, distance(a, b))
#define __LANESTEP_BY_WIDTH(n, Width) \
  __LANESTEP_BY_SIGN(s, ss, n, signed Width) \
  __LANESTEP_BY_SIGN(u, us, n, unsigned Width) \
  __LANESTEP_ONE(__vabs##n, signed Width, distance(a, 0)) \
  __LANESTEP_ONE(__vabsss##n, signed Width, saturate<T>(distance(a, 0))) \
  __LANESTEP_ONE(__vneg##n, signed Width, -a) \
  __LANESTEP_ONE(__vnegss##n, signed Width, saturate<T>(-a)) \
  __LANESTEP_TWO(__vadd##n, unsigned Width, a + b) \
  __LANESTEP_TWO(__vsub##n, unsigned Width, a - b) \
  __LANESTEP_TWO(__vhaddu##n, unsigned Width, (a + b) >> 1) \
  __LANESTEP_COMPARE(eq##n, unsigned Width, ==) __LANESTEP_COMPARE(ne##n, unsigned Width, !=)
__LANESTEP_BY_WIDTH(2, short)
__LANESTEP_BY_WIDTH(4, char)
#undef __LANESTEP_BY_WIDTH
#undef __LANESTEP_BY_SIGN

// The dynamic-programming family: a minimum or maximum of three, or of a sum and a third, clamped or not.
#define __LANESTEP_THREE(name, T, value) \
  __LANESTEP_ELEMENTWISE(name, T, (unsigned x, unsigned y, unsigned z), x, y, z, i, value)
#define __LANESTEP_WORDS(name, T, value) __LANESTEP_BOTH T name(T a, T b, T c) { return value; }
#define __LANESTEP_EXTREMES(word, op, pick) \
  __LANESTEP_WORDS(__vi##word##3_s32, int, ::word(::word(a, b), c)) \
  __LANESTEP_WORDS(__vi##word##3_u32, unsigned, ::word(::word(a, b), c)) \
  __LANESTEP_WORDS(__vi##word##3_s32_relu, int, ::max(__vi##word##3_s32(a, b, c), 0)) \
  __LANESTEP_WORDS(__viadd##word##_s32, int, ::word(int(unsigned(a) + b), c)) \
  __LANESTEP_WORDS(__viadd##word##_u32, unsigned, ::word(a + b, c)) \
  __LANESTEP_WORDS(__viadd##word##_s32_relu, int, ::max(__viadd##word##_s32(a, b, c), 0)) \
  __LANESTEP_BOTH int __vi##word##_s32_relu(int a, int b) { return ::max(::word(a, b), 0); } \
  __LANESTEP_BOTH int __vib##word##_s32(int a, int b, bool *first) { return (*first = a op b) ? a : b; } \
  __LANESTEP_BOTH unsigned __vib##word##_u32(unsigned a, unsigned b, bool *first) { \
    return (*first = a op b) ? a : b; \
  } \
  __LANESTEP_THREE(__vi##word##3_s16x2, short, pick(pick(a, b), c)) \
  __LANESTEP_THREE(__vi##word##3_u16x2, unsigned short, pick(pick(a, b), c)) \
  __LANESTEP_THREE(__vi##word##3_s16x2_relu, short, larger(pick(pick(a, b), c), 0)) \
  __LANESTEP_THREE(__viadd##word##_s16x2, short, pick(T(a + b), c)) \
  __LANESTEP_THREE(__viadd##word##_u16x2, unsigned short, pick(T(a + b), c)) \
  __LANESTEP_THREE(__viadd##word##_s16x2_relu, short, larger(pick(T(a + b), c), 0)) \
  __LANESTEP_TWO(__vi##word##_s16x2_relu, short, larger(pick(a, b), 0))
__LANESTEP_EXTREMES(max, >=, larger)
__LANESTEP_EXTREMES(min, <=, smaller)
#undef __LANESTEP_EXTREMES
#undef __LANESTEP_WORDS
#undef __LANESTEP_THREE
#undef __LANESTEP_COMPARE
#undef __LANESTEP_TWO
#undef __LANESTEP_ONE
#undef __LANESTEP_ELEMENTWISE
