// Shuffles, votes, matches and reductions. A form with no mask involves the lanes active at the call.
#pragma once
#pragma GCC system_header

#include <lanestep/device/lanes.h>

static constexpr int warpSize = __lanestep::warp_size;

__LANESTEP_SHUFFLES(int)
__LANESTEP_SHUFFLES(unsigned)
__LANESTEP_SHUFFLES(long)
__LANESTEP_SHUFFLES(unsigned long)
__LANESTEP_SHUFFLES(long long)
__LANESTEP_SHUFFLES(unsigned long long)
__LANESTEP_SHUFFLES(float)
__LANESTEP_SHUFFLES(double)

// Each row gives `name` and `name_sync`; its value is an expression in `lanes` and the parameters.
#define __LANESTEP_COLLECTIVE(Result, name, value, ...) \
  __LANESTEP_DEVICE Result name(__VA_ARGS__) { \
    constexpr __lanestep::warp_mask lanes = __lanestep::active_lanes; \
    return value; \
  } \
  __LANESTEP_DEVICE Result name##_sync(__lanestep::members mask, __VA_ARGS__) { \
    const __lanestep::warp_mask lanes = mask.lanes; \
    return value; \
  }
__LANESTEP_COLLECTIVE(int, __any, __lanestep::ballot(lanes, vote) != 0, int vote)
__LANESTEP_COLLECTIVE(int, __all, __lanestep::ballot(lanes, !vote) == 0, int vote)
__LANESTEP_COLLECTIVE(int, __uni, __lanestep::match(lanes, vote != 0) == __lanestep::ballot(lanes, true),
                      int vote)
#undef __LANESTEP_COLLECTIVE

__LANESTEP_DEVICE __lanestep::warp_mask __ballot(int vote) {
  return __lanestep::ballot(__lanestep::active_lanes, vote);
}
// To the primitive an empty mask means the active lanes, but here it names nobody.
__LANESTEP_DEVICE __lanestep::warp_mask __ballot_sync(__lanestep::members mask, int vote) {
  return __lanestep::ballot(mask.lanes, vote) & mask.lanes;
}
__LANESTEP_WEAK_DEVICE __lanestep::warp_mask __activemask() { return __ballot(1); }

template <class T>
__LANESTEP_DEVICE __lanestep::warp_mask __match_any_sync(__lanestep::members mask, T value) {
  return __lanestep::match(mask.lanes, value);
}
template <class T>
__LANESTEP_DEVICE __lanestep::warp_mask __match_all_sync(__lanestep::members mask, T value, int *same) {
  __lanestep::warp_mask present = __lanestep::ballot(mask.lanes, true);
  *same = __lanestep::match(mask.lanes, value) == present;
  return *same ? present : 0;
}

// The unary plus promotes a narrow argument, so that a sum of bools or chars is an int.
#define __LANESTEP_REDUCTION(name) \
  template <class T> \
  __LANESTEP_DEVICE auto __reduce_##name##_sync(__lanestep::members mask, T value) -> decltype(+value) { \
    return __lanestep::reduce(mask.lanes, +value, __lanestep::combine_##name()); \
  }
__LANESTEP_REDUCTION(add) __LANESTEP_REDUCTION(min) __LANESTEP_REDUCTION(max)
__LANESTEP_REDUCTION(and) __LANESTEP_REDUCTION(or) __LANESTEP_REDUCTION(xor)
#undef __LANESTEP_REDUCTION

#ifdef __LANESTEP_CUDA__

__LANESTEP_DEVICE void __syncwarp(unsigned mask = __lanestep::whole_warp) { __lanestep::sync_lanes(mask); }

#else

__LANESTEP_WEAK_DEVICE void __syncwarp() { __lanestep::sync_lanes(__lanestep::active_lanes); }
__LANESTEP_DEVICE void __syncwarp(__lanestep::members mask) { __lanestep::sync_lanes(mask.lanes); }
__LANESTEP_DEVICE unsigned long long __ballot64(int vote) { return __ballot(vote); }
template <class T> __LANESTEP_DEVICE unsigned long long __match_any(T value) {
  return __match_any_sync(__lanestep::active_lanes, value);
}
template <class T> __LANESTEP_DEVICE unsigned long long __match_all(T value, int *same) {
  return __match_all_sync(__lanestep::active_lanes, value, same);
}
__LANESTEP_WEAK_DEVICE unsigned long long __lanemask_lt() { return __lanestep::lanes_below(); }
__LANESTEP_WEAK_DEVICE unsigned long long __lanemask_eq() { return __lanemask_lt() + 1; }
__LANESTEP_WEAK_DEVICE unsigned long long __lanemask_gt() {
  return __lanestep::whole_warp & ~(__lanemask_lt() | __lanemask_eq());
}

#endif
