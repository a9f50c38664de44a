// The 8-bit floats, which only convert. `vendor` is __nv or __hip.
#pragma once
#pragma GCC system_header

#include <lanestep/half.h>

namespace __lanestep {
struct float8_format {
  int fraction_bits;
  bool unsigned_zero;      // AMD's FNUZ: no infinity, and what would be -0 is the one NaN
  bool saturates_infinity; // as NVIDIA does

  __LANESTEP_BOTH int bias() const { return (63 >> fraction_bits) + unsigned_zero; }
  __LANESTEP_BOTH int largest() const { return unsigned_zero ? 0x7f : fraction_bits == 3 ? 0x7e : 0x7b; }
  __LANESTEP_BOTH int nan() const { return unsigned_zero ? 0x80 : 0x7f; }

  __LANESTEP_BOTH float widen(unsigned char bits) const {
    int magnitude = bits & 0x7f;
    if (bits == nan() || magnitude > largest())
      return magnitude != 0x7c ? NAN : bits & 0x80 ? -INFINITY : INFINITY;
    float x = decode(magnitude, fraction_bits, bias());
    return bits & 0x80 ? -x : x;
  }

  template <class From> __LANESTEP_BOTH unsigned char narrow(From value, bool saturate = true) const {
    float x = before_narrowing(value);
    if (x != x) return nan();
    float magnitude = encode(x, fraction_bits, bias());
    if (magnitude > largest())
      magnitude = largest() + !(saturate && (saturates_infinity || !__builtin_isinf(x)));
    bool negative = __builtin_signbit(x) && (magnitude > 0 || !unsigned_zero);
    return int(magnitude) | (negative ? 0x80 : 0);
  }
};
} // namespace __lanestep

// The free functions. The header defines vendor_fp8_format(interpretation) first.
#define __LANESTEP_FLOAT8_FROM(vendor, one, two, One, Two, unpack) \
  __LANESTEP_BOTH unsigned char vendor##_cvt_##one##_to_fp8(One x, vendor##_saturation_t saturation, \
                                                            vendor##_fp8_interpretation_t kind) { \
    return vendor##_fp8_format(kind).narrow(unpack(x), saturation); \
  } \
  __LANESTEP_BOTH unsigned short vendor##_cvt_##two##_to_fp8x2(Two v, vendor##_saturation_t saturation, \
                                                               vendor##_fp8_interpretation_t kind) { \
    return vendor##_cvt_##one##_to_fp8({v.x}, saturation, kind) | \
           vendor##_cvt_##one##_to_fp8({v.y}, saturation, kind) << 8; \
  }
#define __LANESTEP_FLOAT8_FUNCTIONS(vendor) \
  typedef unsigned char vendor##_fp8_storage_t; \
  typedef unsigned short vendor##_fp8x2_storage_t; \
  typedef unsigned vendor##_fp8x4_storage_t; \
  __LANESTEP_FLOAT8_FROM(vendor, float, float2, float, float2, ) \
  __LANESTEP_FLOAT8_FROM(vendor, double, double2, double, double2, ) \
  __LANESTEP_FLOAT8_FROM(vendor, halfraw, halfraw2, __half_raw, __half2_raw, __half2float) \
  __LANESTEP_FLOAT8_FROM(vendor, bfloat16raw, bfloat16raw2, vendor##_bfloat16_raw, vendor##_bfloat162_raw, \
                         __bfloat162float) \
  __LANESTEP_BOTH __half_raw vendor##_cvt_fp8_to_halfraw(unsigned char x, \
                                                         vendor##_fp8_interpretation_t kind) { \
    return __half(vendor##_fp8_format(kind).widen(x)); \
  } \
  __LANESTEP_BOTH __half2_raw vendor##_cvt_fp8x2_to_halfraw2(unsigned short x, \
                                                             vendor##_fp8_interpretation_t kind) { \
    return __half2(vendor##_cvt_fp8_to_halfraw(x, kind), vendor##_cvt_fp8_to_halfraw(x >> 8, kind)); \
  }

// One format's type and its packs. HIP's convert to float by themselves; CUDA's only when `asked`.
#define __LANESTEP_FLOAT8_TYPES(vendor, name, kind, asked) \
  struct vendor##_fp8_##name { \
    unsigned char __x; \
    vendor##_fp8_##name() = default; \
    template <class T, typename std::enable_if<__lanestep::converts<T, float>::value, int>::type = 0> \
    __LANESTEP_BOTH asked vendor##_fp8_##name(T value) : __x(vendor##_fp8_format(kind).narrow(value)) {} \
    template <class T, __lanestep::if_integer<T> = 0> __LANESTEP_BOTH explicit operator T() const { \
      return __lanestep::to_integer<T, __lanestep::round_rz>(float(*this)); \
    } \
    __LANESTEP_BOTH explicit operator bool() const { return float(*this); } \
    __LANESTEP_BOTH explicit operator double() const { return float(*this); } \
    __LANESTEP_BOTH asked operator float() const { return vendor##_fp8_format(kind).widen(__x); } \
    __LANESTEP_BOTH explicit operator __half() const { return float(*this); } \
    __LANESTEP_BOTH explicit operator vendor##_bfloat16() const { return float(*this); } \
  }; \
  struct vendor##_fp8x2_##name { \
    unsigned short __x; \
    vendor##_fp8x2_##name() = default; \
    template <class Pair, class = decltype(Pair::y)> __LANESTEP_BOTH asked vendor##_fp8x2_##name(Pair v) \
        : __x(vendor##_fp8_format(kind).narrow(v.x) | vendor##_fp8_format(kind).narrow(v.y) << 8) {} \
    __LANESTEP_BOTH asked operator float2() const { \
      return make_float2(vendor##_fp8_format(kind).widen(__x), vendor##_fp8_format(kind).widen(__x >> 8)); \
    } \
    __LANESTEP_BOTH asked operator __half2() const { return vendor##_cvt_fp8x2_to_halfraw2(__x, kind); } \
  }; \
  struct vendor##_fp8x4_##name { \
    unsigned __x; \
    vendor##_fp8x4_##name() = default; \
    template <class Pair> __LANESTEP_BOTH vendor##_fp8x4_##name(Pair low, Pair high) \
        : __x(vendor##_fp8x2_##name(low).__x | unsigned(vendor##_fp8x2_##name(high).__x) << 16) {} \
    template <class Four, class = decltype(Four::w)> __LANESTEP_BOTH asked vendor##_fp8x4_##name(Four v) \
        : vendor##_fp8x4_##name(make_double2(v.x, v.y), make_double2(v.z, v.w)) {} \
    __LANESTEP_BOTH asked operator float4() const { \
      __lanestep::float8_format format = vendor##_fp8_format(kind); \
      return make_float4(format.widen(__x), format.widen(__x >> 8), format.widen(__x >> 16), \
                         format.widen(__x >> 24)); \
    } \
  };
