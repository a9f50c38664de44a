// Cooperative groups made of whole workgroups: the block, the cluster and the grid.
#pragma once
#pragma GCC system_header

#include <lanestep/device.h>

namespace __lanestep {
__LANESTEP_DEVICE unsigned volume(dim3 size) { return size.x * size.y * size.z; }
__LANESTEP_DEVICE unsigned long long wide_volume(dim3 size) { return 1ull * size.x * size.y * size.z; }
template <class Rank = unsigned> __LANESTEP_DEVICE Rank flatten(dim3 index, dim3 size) {
  return (Rank(index.z) * size.y + index.y) * size.x + index.x;
}
__LANESTEP_DEVICE dim3 times(dim3 a, dim3 b) { return dim3(a.x * b.x, a.y * b.y, a.z * b.z); }
__LANESTEP_DEVICE dim3 over(dim3 a, dim3 b) { return dim3(a.x / b.x, a.y / b.y, a.z / b.z); }
__LANESTEP_DEVICE dim3 modulo(dim3 a, dim3 b) { return dim3(a.x % b.x, a.y % b.y, a.z % b.z); }
__LANESTEP_DEVICE dim3 thread_among(dim3 block) {
  dim3 first = times(block, blockDim);
  return dim3(first.x + threadIdx.x, first.y + threadIdx.y, first.z + threadIdx.z);
}
__LANESTEP_DEVICE dim3 cluster_size() {
  return dim3(__lanestep_cluster_dim_x(), __lanestep_cluster_dim_y(), __lanestep_cluster_dim_z());
}
} // namespace __lanestep

namespace cooperative_groups {

// A group of any kind. The specific classes hide these members with ones that need no test of the kind.
class thread_group {
public:
  enum class kind { lanes, block, cluster, grid };
  kind __kind;
  __lanestep::warp_mask __members; // of a group within one warp

  __LANESTEP_DEVICE explicit thread_group(kind which, __lanestep::warp_mask members = 0)
      : __kind(which), __members(members) {}
  __LANESTEP_DEVICE void sync() const;
  __LANESTEP_DEVICE unsigned long long num_threads() const;
  __LANESTEP_DEVICE unsigned long long thread_rank() const;
  __LANESTEP_DEVICE unsigned long long size() const { return num_threads(); }
  __LANESTEP_DEVICE bool is_valid() const;
};

// The split barrier waits at its second half for everyone to reach that half.
#define __LANESTEP_SPLIT_BARRIER \
  struct arrival_token {}; \
  static __LANESTEP_DEVICE arrival_token barrier_arrive() { return {}; } \
  static __LANESTEP_DEVICE void barrier_wait(arrival_token = {}) { sync(); }

class thread_block : public thread_group {
public:
  __LANESTEP_DEVICE thread_block() : thread_group(kind::block) {}
  static __LANESTEP_DEVICE void sync() { __syncthreads(); }
  static __LANESTEP_DEVICE unsigned thread_rank() { return __lanestep::flatten(threadIdx, blockDim); }
  static __LANESTEP_DEVICE unsigned num_threads() { return __lanestep::volume(blockDim); }
  static __LANESTEP_DEVICE unsigned size() { return num_threads(); }
  static __LANESTEP_DEVICE dim3 group_index() { return blockIdx; }
  static __LANESTEP_DEVICE dim3 thread_index() { return threadIdx; }
  static __LANESTEP_DEVICE dim3 dim_threads() { return blockDim; }
  static __LANESTEP_DEVICE dim3 group_dim() { return blockDim; }
  __LANESTEP_SPLIT_BARRIER
};

class cluster_group : public thread_group {
public:
  __LANESTEP_DEVICE cluster_group() : thread_group(kind::cluster) {}
  static __LANESTEP_DEVICE void sync() { __lanestep_barrier(__lanestep::cluster_barrier); }
  static __LANESTEP_DEVICE dim3 dim_blocks() { return __lanestep::cluster_size(); }
  static __LANESTEP_DEVICE dim3 block_index() { return __lanestep::modulo(blockIdx, dim_blocks()); }
  static __LANESTEP_DEVICE unsigned num_blocks() { return __lanestep::volume(dim_blocks()); }
  static __LANESTEP_DEVICE unsigned block_rank() { return __lanestep::flatten(block_index(), dim_blocks()); }
  static __LANESTEP_DEVICE dim3 dim_threads() { return __lanestep::times(dim_blocks(), blockDim); }
  static __LANESTEP_DEVICE dim3 thread_index() { return __lanestep::thread_among(block_index()); }
  static __LANESTEP_DEVICE unsigned num_threads() { return num_blocks() * thread_block::num_threads(); }
  static __LANESTEP_DEVICE unsigned size() { return num_threads(); }
  static __LANESTEP_DEVICE unsigned thread_rank() {
    return block_rank() * thread_block::num_threads() + thread_block::thread_rank();
  }
  template <class T> static __LANESTEP_DEVICE T *map_shared_rank(T *address, int rank) {
    return (T *)__lanestep_map_shared((const void *)address, rank);
  }
  static __LANESTEP_DEVICE unsigned query_shared_rank(const void *address) {
    int rank = __lanestep_shared_rank(address);
    return rank < 0 ? block_rank() : rank;
  }
  __LANESTEP_SPLIT_BARRIER
};

class grid_group : public thread_group {
  using count = unsigned long long;

public:
  __LANESTEP_DEVICE grid_group() : thread_group(kind::grid) {}
  static __LANESTEP_DEVICE bool is_valid() {
    return __lanestep_launch_flags() & __lanestep::cooperative_launch;
  }
  static __LANESTEP_DEVICE void sync(const char *file = __builtin_FILE(), unsigned line = __builtin_LINE(),
                                     const char *function = __builtin_FUNCTION()) {
    if (!is_valid())
      __lanestep_assert_fail("a grid barrier needs a cooperative launch", file, line, function);
    __lanestep_barrier(__lanestep::grid_barrier);
  }
  static __LANESTEP_DEVICE dim3 dim_blocks() { return gridDim; }
  static __LANESTEP_DEVICE dim3 group_dim() { return gridDim; }
  static __LANESTEP_DEVICE dim3 block_index() { return blockIdx; }
  static __LANESTEP_DEVICE count num_blocks() { return __lanestep::wide_volume(gridDim); }
  static __LANESTEP_DEVICE count block_rank() { return __lanestep::flatten<count>(blockIdx, gridDim); }
  static __LANESTEP_DEVICE dim3 dim_threads() { return __lanestep::times(gridDim, blockDim); }
  static __LANESTEP_DEVICE dim3 thread_index() { return __lanestep::thread_among(blockIdx); }
  static __LANESTEP_DEVICE count num_threads() { return num_blocks() * thread_block::num_threads(); }
  static __LANESTEP_DEVICE count size() { return num_threads(); }
  static __LANESTEP_DEVICE count thread_rank() {
    return block_rank() * thread_block::num_threads() + thread_block::thread_rank();
  }
  static __LANESTEP_DEVICE dim3 dim_clusters() {
    return __lanestep::over(gridDim, cluster_group::dim_blocks());
  }
  static __LANESTEP_DEVICE dim3 cluster_index() {
    return __lanestep::over(blockIdx, cluster_group::dim_blocks());
  }
  static __LANESTEP_DEVICE count num_clusters() { return __lanestep::wide_volume(dim_clusters()); }
  static __LANESTEP_DEVICE count cluster_rank() {
    return __lanestep::flatten<count>(cluster_index(), dim_clusters());
  }
  __LANESTEP_SPLIT_BARRIER
};
#undef __LANESTEP_SPLIT_BARRIER

#define __LANESTEP_FOR_ANY_KIND(Result, member, within_warp) \
  __LANESTEP_DEVICE Result thread_group::member() const { \
    if (__kind == kind::lanes) return within_warp; \
    if (__kind == kind::block) return thread_block::member(); \
    return __kind == kind::cluster ? cluster_group::member() : grid_group::member(); \
  }
__LANESTEP_FOR_ANY_KIND(void, sync, __lanestep::sync_lanes(__members))
__LANESTEP_FOR_ANY_KIND(unsigned long long, num_threads, __builtin_popcountll(__members))
__LANESTEP_FOR_ANY_KIND(unsigned long long, thread_rank, __lanestep::rank_among(__members))
#undef __LANESTEP_FOR_ANY_KIND
__LANESTEP_DEVICE bool thread_group::is_valid() const {
  return __kind != kind::grid || grid_group::is_valid();
}

__LANESTEP_DEVICE thread_block this_thread_block() { return thread_block(); }
__LANESTEP_DEVICE grid_group this_grid() { return grid_group(); }
__LANESTEP_DEVICE cluster_group this_cluster() { return cluster_group(); }

template <class Group> __LANESTEP_DEVICE void sync(const Group &group) { group.sync(); }
template <class Group> __LANESTEP_DEVICE void synchronize(const Group &group) { group.sync(); }
template <class Group>
__LANESTEP_DEVICE auto thread_rank(const Group &group) -> decltype(group.thread_rank()) {
  return group.thread_rank();
}
template <class Group> __LANESTEP_DEVICE auto group_size(const Group &group) -> decltype(group.size()) {
  return group.size();
}

} // namespace cooperative_groups
