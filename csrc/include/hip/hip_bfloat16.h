// HIP's older bfloat16 type, which converts from float only when asked.
#pragma once
#pragma GCC system_header

#include <hip/hip_common.h>
#include <lanestep/narrow_float.h>

#include <ostream>

struct hip_bfloat16 {
  unsigned short data;
  enum truncate_t { truncate };

  hip_bfloat16() = default;
  __LANESTEP_BOTH explicit hip_bfloat16(float x) : data(__lanestep::bfloat16_format::narrow(x)) {}
  __LANESTEP_BOTH hip_bfloat16(float x, truncate_t)
      : data(__lanestep::bfloat16_format::narrow<__lanestep::round_rz>(x)) {}
  __LANESTEP_BOTH operator float() const { return __lanestep::bfloat16_format::widen(data); }
  __LANESTEP_BOTH hip_bfloat16 &operator=(float x) { return *this = hip_bfloat16(x); }
  static __LANESTEP_BOTH hip_bfloat16 round_to_bfloat16(float x) { return hip_bfloat16(x); }
  static __LANESTEP_BOTH hip_bfloat16 round_to_bfloat16(float x, truncate_t) {
    return hip_bfloat16(x, truncate);
  }
};

// Comparisons and the math library work through the conversion to float.
#define __LANESTEP_OPERATOR(op) \
  __LANESTEP_BOTH hip_bfloat16 operator op(hip_bfloat16 a, hip_bfloat16 b) { \
    return hip_bfloat16(float(a) op float(b)); \
  } \
  __LANESTEP_BOTH hip_bfloat16 &operator op##=(hip_bfloat16 &a, hip_bfloat16 b) { return a = a op b; }
__LANESTEP_OPERATOR(+) __LANESTEP_OPERATOR(-) __LANESTEP_OPERATOR(*) __LANESTEP_OPERATOR(/)
#undef __LANESTEP_OPERATOR

__LANESTEP_BOTH hip_bfloat16 operator-(hip_bfloat16 a) { return hip_bfloat16(-float(a)); }
