// The common __builtin_amdgcn_* functions, redirected to the primitives. Any other is refused by name.
#pragma once
#pragma GCC system_header

#include <lanestep/device/bits.h>
#include <lanestep/device/math.h>
#include <lanestep/device/warp.h>

namespace __lanestep {
namespace amdgcn {
// Counts the bits of `mask` that belong to lanes below the caller, where bit 0 is lane `first`.
__LANESTEP_DEVICE unsigned count_below(unsigned first, unsigned mask, unsigned sum) {
  return sum + __builtin_popcount(mask & lanes_below() >> first);
}

template <class T> __LANESTEP_DEVICE T read_first_lane(T value) {
  return read_lane(active_lanes, value, __builtin_ctzll(__activemask()));
}

// Each lane sends its value; the highest sender wins, and a lane that nobody names gets zero.
__LANESTEP_DEVICE int push(int byte_address, int value) {
  int received = 0;
  for (warp_mask senders = __activemask(); senders; senders &= senders - 1) {
    unsigned sender = __builtin_ctzll(senders), target = read_lane(active_lanes, byte_address, sender) >> 2;
    int sent = read_lane(active_lanes, value, sender);
    if (target % warp_size == lane()) received = sent;
  }
  return received;
}

template <int Pattern> __LANESTEP_DEVICE int swizzle(int value) {
  static_assert(Pattern < 0xc000, "lanestep does not support the rotate and FFT modes of ds_swizzle");
  unsigned in_quad = (lane() & ~3) | (Pattern >> lane() % 4 * 2 & 3);
  unsigned by_masks = (lane() & 32) | ((((lane() & Pattern) | Pattern >> 5) ^ Pattern >> 10) & 31);
  return read_lane(active_lanes, value, Pattern & 0x8000 ? in_quad : by_masks);
}

// The lane that a data-parallel-primitive control reads, or -1 if it lies outside the row or wave.
template <int Control> __LANESTEP_DEVICE int dpp_source() {
  constexpr int kind = Control & ~15, n = Control & 15, size = warp_size;
  const int self = lane(), row = self & ~15, column = self & 15;
  static_assert(Control < 0x170, "lanestep does not support this DPP control");
  if (Control < 0x100) return (self & ~3) | (Control >> self % 4 * 2 & 3);
  if (kind == 0x100) return column + n < 16 ? self + n : -1;
  if (kind == 0x110) return column >= n ? self - n : -1;
  if (kind == 0x120) return row | ((column - n) & 15);
  if (kind == 0x150) return row | n;
  if (kind == 0x160) return self ^ n;
  switch (Control) {
  case 0x130: return self + 1 < size ? self + 1 : -1;
  case 0x134: return (self + 1) % size;
  case 0x138: return self - 1;
  case 0x13c: return (self + size - 1) % size;
  case 0x140: return self ^ 15;
  case 0x141: return self ^ 7;
  case 0x142: return row - 1;
  default: return self >= 32 ? 31 : -1;
  }
}

template <int Control, class T>
__LANESTEP_DEVICE T dpp(typename std::common_type<T>::type old, T value, int rows, int banks,
                        bool zero_if_missing) {
  int source = dpp_source<Control>();
  warp_mask active = __activemask();
  bool present = source >= 0 && active >> source & 1;
  T read = read_lane(active_lanes, value, present ? source : lane());
  if (!(rows >> lane() / 16 & banks >> lane() / 4 % 4 & 1)) return old;
  return present ? read : zero_if_missing ? T(0) : old;
}

// The 32-bit sum of a dot product and an accumulator, wrapping or saturating.
template <class T> __LANESTEP_DEVICE T accumulate(long long product, T sum, bool clamp) {
  constexpr long long low = T(-1) < 0 ? -(1ll << 31) : 0, high = low + (1ll << 32) - 1;
  long long total = product + sum;
  return T(clamp && total < low ? low : clamp && total > high ? high : total);
}

__LANESTEP_DEVICE int mixed_dot4(bool a_signed, int a, bool b_signed, int b, int sum, bool clamp) {
  using Signed = signed char;
  using Unsigned = unsigned char;
  int product = a_signed ? (b_signed ? dot4<Signed, Signed>(a, b) : dot4<Signed, Unsigned>(a, b))
                         : (b_signed ? dot4<Unsigned, Signed>(a, b) : dot4<Unsigned, Unsigned>(a, b));
  return accumulate(product, sum, clamp);
}

template <class T> __LANESTEP_DEVICE T bit_field(T x, unsigned offset, unsigned width) {
  unsigned spare = 32 - width % 32;
  return spare == 32 ? 0 : T(unsigned(x >> offset % 32) << spare) >> spare;
}

__LANESTEP_DEVICE unsigned permute_bytes(unsigned high, unsigned low, unsigned selectors) {
  unsigned long long bytes = join(high, low);
  unsigned result = 0;
  for (int i = 0; i < 4; i++) {
    unsigned pick = packed<unsigned char>(selectors, i);
    unsigned byte = pick < 8    ? bytes >> 8 * pick
                    : pick < 12 ? -(bytes >> (16 * (pick - 8) + 15) & 1)
                                : -(pick > 12);
    result |= (byte & 0xff) << 8 * i;
  }
  return result;
}

__LANESTEP_DEVICE float median(float a, float b, float c) {
  return fmaxf(fminf(a, b), fminf(fmaxf(a, b), c));
}
template <class FloatType> __LANESTEP_DEVICE FloatType fraction(FloatType x) {
  FloatType rest = x - floor(x);
  return rest == 1 ? nextafter(rest, FloatType(0)) : rest;
}
} // namespace amdgcn
} // namespace __lanestep

#define __builtin_amdgcn_workitem_id_x __lanestep_thread_idx_x
#define __builtin_amdgcn_workitem_id_y __lanestep_thread_idx_y
#define __builtin_amdgcn_workitem_id_z __lanestep_thread_idx_z
#define __builtin_amdgcn_workgroup_id_x __lanestep_block_idx_x
#define __builtin_amdgcn_workgroup_id_y __lanestep_block_idx_y
#define __builtin_amdgcn_workgroup_id_z __lanestep_block_idx_z
#define __builtin_amdgcn_workgroup_size_x __lanestep_block_dim_x
#define __builtin_amdgcn_workgroup_size_y __lanestep_block_dim_y
#define __builtin_amdgcn_workgroup_size_z __lanestep_block_dim_z
#define __builtin_amdgcn_wavefrontsize() unsigned(__LANESTEP_WAVE_SIZE__)

#define __builtin_amdgcn_s_barrier() __lanestep_barrier(__lanestep::workgroup_barrier)
#define __builtin_amdgcn_s_cluster_barrier() __lanestep_barrier(__lanestep::cluster_barrier)
#define __builtin_amdgcn_wave_barrier() __lanestep_wave_sync(__lanestep::active_lanes)
#define __builtin_amdgcn_s_sleep(duration) __lanestep_sleep()
#define __builtin_amdgcn_s_memtime __lanestep_clock
#define __builtin_amdgcn_s_memrealtime __lanestep_clock

// Hints to the hardware's scheduler change no result.
#define __builtin_amdgcn_s_waitcnt(counts) void()
#define __builtin_amdgcn_s_setprio(priority) void()
#define __builtin_amdgcn_sched_barrier(mask) void()
#define __builtin_amdgcn_sched_group_barrier(mask, size, group) void()
#define __builtin_amdgcn_iglp_opt(strategy) void()

#define __builtin_amdgcn_is_shared(address) (__lanestep_space(address) == __lanestep::shared_space)
#define __builtin_amdgcn_is_private(address) (__lanestep_space(address) == __lanestep::private_space)

#define __builtin_amdgcn_ballot_w32(vote) unsigned(__ballot(bool(vote)))
#define __builtin_amdgcn_ballot_w64(vote) __ballot(bool(vote))
#define __builtin_amdgcn_read_exec() __activemask()
#define __builtin_amdgcn_read_exec_lo() unsigned(__activemask())
#define __builtin_amdgcn_read_exec_hi() unsigned(__activemask() >> 32)
#define __builtin_amdgcn_mbcnt_lo(...) __lanestep::amdgcn::count_below(0, __VA_ARGS__)
#define __builtin_amdgcn_mbcnt_hi(...) __lanestep::amdgcn::count_below(32, __VA_ARGS__)
#define __builtin_amdgcn_readfirstlane __lanestep::amdgcn::read_first_lane<int>
#define __builtin_amdgcn_readlane(value, source) __shfl(int(value), source)
#define __builtin_amdgcn_ds_bpermute(byte_address, value) __shfl(int(value), int(byte_address) >> 2)
#define __builtin_amdgcn_ds_permute __lanestep::amdgcn::push
#define __builtin_amdgcn_ds_swizzle(value, pattern) __lanestep::amdgcn::swizzle<(pattern)>(value)
#define __builtin_amdgcn_update_dpp(old, value, control, ...) \
  __lanestep::amdgcn::dpp<(control)>(old, value, __VA_ARGS__)
#define __builtin_amdgcn_mov_dpp(value, control, ...) \
  __builtin_amdgcn_update_dpp(0, value, control, __VA_ARGS__)

#define __builtin_amdgcn_sudot4 __lanestep::amdgcn::mixed_dot4
#define __builtin_amdgcn_sdot4(a, b, ...) __lanestep::amdgcn::mixed_dot4(true, a, true, b, __VA_ARGS__)
#define __builtin_amdgcn_udot4(a, b, ...) \
  __lanestep::amdgcn::accumulate<unsigned>(__lanestep::dot4<unsigned char, unsigned char>(a, b), __VA_ARGS__)
#define __builtin_amdgcn_ubfe __lanestep::amdgcn::bit_field<unsigned>
#define __builtin_amdgcn_sbfe(...) unsigned(__lanestep::amdgcn::bit_field<int>(__VA_ARGS__))
#define __builtin_amdgcn_alignbit(high, low, shift) __funnelshift_r(low, high, shift)
#define __builtin_amdgcn_alignbyte(high, low, shift) __funnelshift_r(low, high, 8 * (shift))
#define __builtin_amdgcn_perm __lanestep::amdgcn::permute_bytes

#define __builtin_amdgcn_rcp(x) (1 / double(x))
#define __builtin_amdgcn_rcpf(x) (1 / float(x))
#define __builtin_amdgcn_sqrt __builtin_sqrt
#define __builtin_amdgcn_sqrtf __builtin_sqrtf
#define __builtin_amdgcn_rsq(x) rsqrt(double(x))
#define __builtin_amdgcn_rsqf rsqrtf
#define __builtin_amdgcn_exp2f __lanestep_exp2f
#define __builtin_amdgcn_logf __lanestep_log2f
#define __builtin_amdgcn_sinf(turns) sinpif(2 * (turns))
#define __builtin_amdgcn_cosf(turns) cospif(2 * (turns))
#define __builtin_amdgcn_ldexp __builtin_ldexp
#define __builtin_amdgcn_ldexpf __builtin_ldexpf
#define __builtin_amdgcn_fract __lanestep::amdgcn::fraction<double>
#define __builtin_amdgcn_fractf __lanestep::amdgcn::fraction<float>
#define __builtin_amdgcn_fmed3f __lanestep::amdgcn::median

// HIP's own names for some of them.
#define __hip_ds_bpermute __builtin_amdgcn_ds_bpermute
#define __hip_ds_permute __builtin_amdgcn_ds_permute
#define __hip_ds_swizzle __builtin_amdgcn_ds_swizzle
#define __hip_ds_bpermutef(address, value) __int_as_float(__hip_ds_bpermute(address, __float_as_int(value)))
#define __hip_ds_permutef(address, value) __int_as_float(__hip_ds_permute(address, __float_as_int(value)))
#define __hip_ds_swizzlef(value, pattern) __int_as_float(__hip_ds_swizzle(__float_as_int(value), pattern))
#define __hip_move_dpp __builtin_amdgcn_mov_dpp
__LANESTEP_DEVICE int amd_mixed_dot(char4 a, char4 b, int sum, bool clamp) {
  return __builtin_amdgcn_sdot4(__builtin_bit_cast(int, a), __builtin_bit_cast(int, b), sum, clamp);
}
__LANESTEP_DEVICE unsigned amd_mixed_dot(uchar4 a, uchar4 b, unsigned sum, bool clamp) {
  return __builtin_amdgcn_udot4(__builtin_bit_cast(unsigned, a), __builtin_bit_cast(unsigned, b), sum, clamp);
}
