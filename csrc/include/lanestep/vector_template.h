// HIP's vector template and its element-wise operators.
// The operators are free templates, so one that a program defines for itself is preferred to them.
#pragma once
#pragma GCC system_header

#include <lanestep/converts.h>
#include <lanestep/qualifiers.h>

template <class T, unsigned Rank> struct HIP_vector_type;

namespace __lanestep {
template <class From, class To, class Result = int>
using if_converts = typename std::enable_if<converts<From, To>::value, Result>::type;

// Combines two vectors element by element, with no loop for a debugger to step through.
#define __LANESTEP_ZIP(Rank, ...) \
  template <class T, class Combine> \
  __LANESTEP_BOTH constexpr HIP_vector_type<T, Rank> zip(const HIP_vector_type<T, Rank> &a, \
                                                         const HIP_vector_type<T, Rank> &b, Combine f) { \
    return HIP_vector_type<T, Rank>(__VA_ARGS__); \
  }
__LANESTEP_ZIP(1, f(a.x, b.x))
__LANESTEP_ZIP(2, f(a.x, b.x), f(a.y, b.y))
__LANESTEP_ZIP(3, f(a.x, b.x), f(a.y, b.y), f(a.z, b.z))
__LANESTEP_ZIP(4, f(a.x, b.x), f(a.y, b.y), f(a.z, b.z), f(a.w, b.w))
#undef __LANESTEP_ZIP
} // namespace __lanestep

#define __LANESTEP_VECTOR_MEMBERS \
  using value_type = T; \
  HIP_vector_type() = default; \
  __LANESTEP_BOTH T &operator[](unsigned long index) { return (&x)[index]; } \
  __LANESTEP_BOTH const T &operator[](unsigned long index) const { return (&x)[index]; }
#define __LANESTEP_FROM_SCALAR \
  template <class U, __lanestep::if_converts<U, T> = 0> \
  __LANESTEP_BOTH explicit constexpr HIP_vector_type(U s)
#define __LANESTEP_FROM_VECTOR(Rank) \
  template <class U> __LANESTEP_BOTH explicit constexpr HIP_vector_type(const HIP_vector_type<U, Rank> &v)

template <class T> struct HIP_vector_type<T, 1> {
  T x;
  __LANESTEP_VECTOR_MEMBERS
  template <class U, __lanestep::if_converts<U, T> = 0>
  __LANESTEP_BOTH constexpr HIP_vector_type(U x) : x(x) {}
  __LANESTEP_FROM_VECTOR(1) : x(v.x) {}
};

template <class T> struct alignas(2 * sizeof(T)) HIP_vector_type<T, 2> {
  T x, y;
  __LANESTEP_VECTOR_MEMBERS
  __LANESTEP_FROM_SCALAR : x(s), y(s) {}
  __LANESTEP_FROM_VECTOR(2) : x(v.x), y(v.y) {}
  template <class TX, class TY, __lanestep::if_converts<TX, T> = 0>
  __LANESTEP_BOTH constexpr HIP_vector_type(TX x, TY y) : x(x), y(y) {}
};

template <class T> struct HIP_vector_type<T, 3> {
  T x, y, z;
  __LANESTEP_VECTOR_MEMBERS
  __LANESTEP_FROM_SCALAR : x(s), y(s), z(s) {}
  __LANESTEP_FROM_VECTOR(3) : x(v.x), y(v.y), z(v.z) {}
  template <class TX, class TY, class TZ, __lanestep::if_converts<TX, T> = 0>
  __LANESTEP_BOTH constexpr HIP_vector_type(TX x, TY y, TZ z) : x(x), y(y), z(z) {}
};

template <class T> struct alignas(4 * sizeof(T)) HIP_vector_type<T, 4> {
  T x, y, z, w;
  __LANESTEP_VECTOR_MEMBERS
  __LANESTEP_FROM_SCALAR : x(s), y(s), z(s), w(s) {}
  __LANESTEP_FROM_VECTOR(4) : x(v.x), y(v.y), z(v.z), w(v.w) {}
  template <class TX, class TY, class TZ, class TW, __lanestep::if_converts<TX, T> = 0>
  __LANESTEP_BOTH constexpr HIP_vector_type(TX x, TY y, TZ z, TW w) : x(x), y(y), z(z), w(w) {}
};

#undef __LANESTEP_VECTOR_MEMBERS
#undef __LANESTEP_FROM_SCALAR
#undef __LANESTEP_FROM_VECTOR

// The right operand, a scalar or a vector of another element type, converts to the left one's type first.
#define __LANESTEP_VECTOR HIP_vector_type<T, Rank>
#define __LANESTEP_IF_OPERAND(U) \
  typename std::enable_if<std::is_constructible<__LANESTEP_VECTOR, U>::value, int>::type = 0
#define __LANESTEP_OPERATOR(op, name) \
  namespace __lanestep { \
  struct name##_elements { \
    template <class T> __LANESTEP_BOTH constexpr T operator()(T a, T b) const { return a op b; } \
  }; \
  } \
  template <class T, unsigned Rank, class U, __LANESTEP_IF_OPERAND(U)> \
  __LANESTEP_BOTH constexpr __LANESTEP_VECTOR operator op(const __LANESTEP_VECTOR &a, U b) { \
    return __lanestep::zip(a, __LANESTEP_VECTOR(b), __lanestep::name##_elements()); \
  } \
  template <class T, unsigned Rank, class U, __lanestep::if_converts<U, T> = 0> \
  __LANESTEP_BOTH constexpr __LANESTEP_VECTOR operator op(U a, const __LANESTEP_VECTOR &b) { \
    return __lanestep::zip(__LANESTEP_VECTOR(a), b, __lanestep::name##_elements()); \
  } \
  template <class T, unsigned Rank, class U, __LANESTEP_IF_OPERAND(U)> \
  __LANESTEP_BOTH __LANESTEP_VECTOR &operator op##=(__LANESTEP_VECTOR &a, U b) { \
    return a = __lanestep::zip(a, __LANESTEP_VECTOR(b), __lanestep::name##_elements()); \
  }
__LANESTEP_OPERATOR(+, add)
__LANESTEP_OPERATOR(-, subtract)
__LANESTEP_OPERATOR(*, multiply)
__LANESTEP_OPERATOR(/, divide)
__LANESTEP_OPERATOR(%, remainder)
__LANESTEP_OPERATOR(&, and)
__LANESTEP_OPERATOR(|, or)
__LANESTEP_OPERATOR(^, xor)
__LANESTEP_OPERATOR(<<, shift_left)
__LANESTEP_OPERATOR(>>, shift_right)
#undef __LANESTEP_OPERATOR

#define __LANESTEP_FOR_VECTORS template <class T, unsigned Rank> __LANESTEP_BOTH
__LANESTEP_FOR_VECTORS constexpr __LANESTEP_VECTOR operator+(const __LANESTEP_VECTOR &a) { return a; }
__LANESTEP_FOR_VECTORS constexpr __LANESTEP_VECTOR operator-(const __LANESTEP_VECTOR &a) { return -T(0) - a; }
__LANESTEP_FOR_VECTORS constexpr __LANESTEP_VECTOR operator~(const __LANESTEP_VECTOR &a) { return a ^ ~T(0); }
__LANESTEP_FOR_VECTORS __LANESTEP_VECTOR &operator++(__LANESTEP_VECTOR &a) { return a += 1; }
__LANESTEP_FOR_VECTORS __LANESTEP_VECTOR &operator--(__LANESTEP_VECTOR &a) { return a -= 1; }
__LANESTEP_FOR_VECTORS __LANESTEP_VECTOR operator++(__LANESTEP_VECTOR &a, int) {
  __LANESTEP_VECTOR old = a;
  a += 1;
  return old;
}
__LANESTEP_FOR_VECTORS __LANESTEP_VECTOR operator--(__LANESTEP_VECTOR &a, int) {
  __LANESTEP_VECTOR old = a;
  a -= 1;
  return old;
}
#undef __LANESTEP_FOR_VECTORS

template <class T, unsigned Rank, class U, __LANESTEP_IF_OPERAND(U)>
__LANESTEP_BOTH bool operator==(const __LANESTEP_VECTOR &a, U other) {
  const __LANESTEP_VECTOR b(other);
  return a[0] == b[0] && (Rank < 2 || a[1] == b[1]) && (Rank < 3 || a[2] == b[2]) &&
         (Rank < 4 || a[3] == b[3]);
}
template <class T, unsigned Rank, class U, __LANESTEP_IF_OPERAND(U)>
__LANESTEP_BOTH bool operator!=(const __LANESTEP_VECTOR &a, U b) { return !(a == b); }

#undef __LANESTEP_IF_OPERAND
#undef __LANESTEP_VECTOR
