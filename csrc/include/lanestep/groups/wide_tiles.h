// Tiles of several warps. No hardware barrier fits them, so the warps meet in shared memory.
#pragma once
#pragma GCC system_header

#include <lanestep/groups/blocks.h>

namespace __lanestep {
// Tells the constructor that divides a group from the one that copies a tile.
struct partition {};

template <unsigned Size> class wide_tile {
  static constexpr unsigned warps = Size / warp_size, largest_block = 1024;
  unsigned meta_rank, meta_size;

  static __LANESTEP_DEVICE unsigned tile_number() {
    return cooperative_groups::thread_block::thread_rank() / Size;
  }
  static __LANESTEP_DEVICE unsigned *arrivals() {
    __shared__ unsigned counts[largest_block / Size];
    return counts + tile_number();
  }

  // A slot for each warp of this tile, which holds the `value` of the warp's lane that `publishes`.
  // It may be read until the tile's next call.
  template <class T> static __LANESTEP_DEVICE const T *gather(T value, bool publishes) {
    __shared__ struct alignas(T) { char bytes[sizeof(T)]; } storage[largest_block / warp_size];
    T *slots = (T *)storage + tile_number() * warps;
    sync();
    if (publishes) slots[thread_rank() / warp_size] = value;
    sync();
    return slots;
  }

public:
  template <class Parent> __LANESTEP_DEVICE wide_tile(const Parent &parent, partition)
      : meta_rank(parent.thread_rank() / Size), meta_size(parent.size() / Size) {
    parent.sync();
    if (thread_rank() == 0) *arrivals() = 0;
    parent.sync();
  }
  static __LANESTEP_BOTH constexpr unsigned num_threads() { return Size; }
  static __LANESTEP_BOTH constexpr unsigned size() { return Size; }
  static __LANESTEP_DEVICE unsigned thread_rank() {
    return cooperative_groups::thread_block::thread_rank() % Size;
  }
  __LANESTEP_DEVICE unsigned meta_group_rank() const { return meta_rank; }
  __LANESTEP_DEVICE unsigned meta_group_size() const { return meta_size; }

  static __LANESTEP_DEVICE void sync() {
    sync_lanes(whole_warp);
    if (lane() == 0) {
      unsigned round =
          __hip_atomic_fetch_add(arrivals(), 1, __ATOMIC_ACQ_REL, __HIP_MEMORY_SCOPE_WORKGROUP) / warps;
      while (__hip_atomic_load(arrivals(), __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_WORKGROUP) / warps == round) {
      }
    }
    sync_lanes(whole_warp);
  }

  // Every thread must name the same rank.
  template <class T> static __LANESTEP_DEVICE T shfl(T value, unsigned rank) {
    return gather(value, thread_rank() == rank % Size)[rank % Size / warp_size];
  }
  static __LANESTEP_DEVICE int any(int vote) { return shfl(__scan(int(vote != 0), combine_or()), Size - 1); }
  static __LANESTEP_DEVICE int all(int vote) { return !any(!vote); }

  template <class T, class Combine> static __LANESTEP_DEVICE T __scan(T value, Combine combine) {
    value = scan(whole_warp, value, combine);
    const T *totals = gather(value, lane() == warp_size - 1);
    for (unsigned warp = thread_rank() / warp_size; warp--;) value = combine(totals[warp], value);
    return value;
  }

  // The `value` of the thread one rank below, or T() for the first.
  template <class T> static __LANESTEP_DEVICE T __previous(T value) {
    const T *lasts = gather(value, lane() == warp_size - 1);
    value = read_lane(whole_warp, value, shuffle_source_up(1, warp_size));
    return lane() ? value : thread_rank() ? lasts[thread_rank() / warp_size - 1] : T();
  }
};
} // namespace __lanestep
