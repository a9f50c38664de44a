// Cross-lane building blocks, in the lane numbers and masks of the source language's warp.
// A HIP warp is the wave. A CUDA warp has 32 lanes on every device: on a wider wave, each half is a warp.
#pragma once
#pragma GCC system_header

#include <lanestep/primitives.h>

namespace __lanestep {
#ifdef __LANESTEP_CUDA__
using warp_mask = unsigned;
constexpr unsigned warp_size = 32;
#else
using warp_mask = unsigned long long;
constexpr unsigned warp_size = __LANESTEP_WAVE_SIZE__;
#endif
constexpr bool warp_is_wave = warp_size == __LANESTEP_WAVE_SIZE__;
constexpr warp_mask whole_warp = ~0ull >> (64 - warp_size);

__LANESTEP_DEVICE unsigned lane() {
  return warp_is_wave ? __lanestep_lane_id() : __lanestep_lane_id() % warp_size;
}
__LANESTEP_DEVICE unsigned warp_start() { return warp_is_wave ? 0 : __lanestep_lane_id() & -warp_size; }
__LANESTEP_DEVICE warp_mask lanes_below() { return (warp_mask(1) << lane()) - 1; }
__LANESTEP_DEVICE unsigned rank_among(warp_mask lanes) { return __builtin_popcountll(lanes & lanes_below()); }
__LANESTEP_DEVICE unsigned highest(warp_mask lanes) { return 63 - __builtin_clzll(lanes); }
__LANESTEP_DEVICE lane_mask in_wave(warp_mask lanes) { return lane_mask(lanes & whole_warp) << warp_start(); }

__LANESTEP_DEVICE void sync_lanes(warp_mask members) { __lanestep_wave_sync(in_wave(members)); }
__LANESTEP_DEVICE warp_mask ballot(warp_mask members, bool predicate) {
  return __lanestep_ballot(in_wave(members), predicate) >> warp_start();
}

// The members whose `value` has the same bits as the caller's.
template <class T> __LANESTEP_DEVICE warp_mask match(warp_mask members, T value) {
  static_assert(sizeof(T) <= 8, "a matched value has at most 64 bits");
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  return __lanestep_match(in_wave(members), bits) >> warp_start();
}

template <unsigned Count> struct words {
  unsigned first;
  words<Count - 1> rest;
  __LANESTEP_DEVICE void read_from(lane_mask members, unsigned source) {
    first = __lanestep_shuffle(members, first, source);
    rest.read_from(members, source);
  }
};
template <> struct words<0> {
  __LANESTEP_DEVICE void read_from(lane_mask, unsigned) {}
};

// The `value` that lane `source` holds, for any trivially copyable type.
template <class T> __LANESTEP_DEVICE T read_lane(warp_mask members, T value, unsigned source) {
  words<(sizeof(T) + 3) / 4> buffer{};
  __builtin_memcpy(&buffer, &value, sizeof value);
  buffer.read_from(in_wave(members), warp_start() + source);
  __builtin_memcpy(&value, &buffer, sizeof value);
  return value;
}

// The lane that each kind of shuffle reads, in segments of `width`. Past the segment's end it is the caller.
// NVIDIA's instruction sees only the low five bits of a distance.
__LANESTEP_DEVICE unsigned shuffle_distance(unsigned given) {
  return sizeof(warp_mask) == 4 ? given % 32 : given;
}
__LANESTEP_DEVICE unsigned shuffle_source(unsigned index, unsigned width) {
  return ((lane() & -width) | (index & (width - 1))) % warp_size;
}
__LANESTEP_DEVICE unsigned shuffle_source_up(unsigned delta, unsigned width) {
  delta = shuffle_distance(delta);
  return (lane() & (width - 1)) >= delta ? lane() - delta : lane();
}
__LANESTEP_DEVICE unsigned shuffle_source_down(unsigned delta, unsigned width) {
  delta = shuffle_distance(delta);
  return (~lane() & (width - 1) % warp_size) >= delta ? lane() + delta : lane();
}
__LANESTEP_DEVICE unsigned shuffle_source_xor(unsigned flips, unsigned width) {
  unsigned source = lane() ^ shuffle_distance(flips);
  return source <= (lane() | (width - 1) % warp_size) ? source : lane();
}

// The nearest member below the caller, or the caller if there is none.
__LANESTEP_DEVICE unsigned previous_member(warp_mask members) {
  warp_mask below = members & lanes_below();
  return below ? highest(below) : lane();
}

// An inclusive scan over any set of lanes. Each round doubles how many members back `source` reaches.
template <class T, class Combine> __LANESTEP_DEVICE T scan(warp_mask members, T value, Combine combine) {
  unsigned rank = rank_among(members), source = previous_member(members);
  for (unsigned reach = 1; reach < warp_size; reach *= 2) {
    T earlier = read_lane(members, value, source);
    if (rank >= reach) value = combine(earlier, value);
    source = read_lane(members, source, source);
  }
  return value;
}

template <class T, class Combine> __LANESTEP_DEVICE T reduce(warp_mask members, T value, Combine combine) {
  members = ballot(members, true); // a mask may name lanes that the warp lacks
  return read_lane(members, scan(members, value, combine), highest(members));
}

#define __LANESTEP_COMBINER(name, value) \
  struct combine_##name { \
    template <class T> __LANESTEP_DEVICE T operator()(T a, T b) const { return value; } \
  };
__LANESTEP_COMBINER(add, a + b)
__LANESTEP_COMBINER(min, b < a ? b : a)
__LANESTEP_COMBINER(max, a < b ? b : a)
__LANESTEP_COMBINER(and, a & b)
__LANESTEP_COMBINER(or, a | b)
__LANESTEP_COMBINER(xor, a ^ b)
#undef __LANESTEP_COMBINER

// The mask argument of the *_sync functions.
struct members {
  warp_mask lanes;
#if defined(__LANESTEP_HIP__) && __LANESTEP_WAVE_SIZE__ == 64
  template <class Mask> __LANESTEP_DEVICE members(Mask mask) : lanes(mask) {
    static_assert(sizeof(Mask) == 8,
                  "in HIP the mask of a *_sync function is a 64-bit integer, such as ~0ull");
  }
#else
  __LANESTEP_DEVICE members(warp_mask mask) : lanes(mask) {}
#endif
};
} // namespace __lanestep

// Declares the four shuffles of a type, with and without a mask.
#define __LANESTEP_SHUFFLE(T, kind, Index) \
  template <class Value = T> \
  __LANESTEP_DEVICE T __shfl##kind(T value, Index index, int width = __lanestep::warp_size) { \
    return __lanestep::read_lane<Value>(__lanestep::active_lanes, value, \
                                        __lanestep::shuffle_source##kind(index, width)); \
  } \
  template <class Value = T> \
  __LANESTEP_DEVICE T __shfl##kind##_sync(__lanestep::members mask, T value, Index index, \
                                          int width = __lanestep::warp_size) { \
    return __lanestep::read_lane<Value>(mask.lanes, value, __lanestep::shuffle_source##kind(index, width)); \
  }
#define __LANESTEP_SHUFFLES(T) \
  __LANESTEP_SHUFFLE(T, , int) __LANESTEP_SHUFFLE(T, _up, unsigned) \
  __LANESTEP_SHUFFLE(T, _down, unsigned) __LANESTEP_SHUFFLE(T, _xor, int)
