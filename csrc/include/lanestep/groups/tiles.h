// Cooperative groups smaller than a block: tiles, coalesced groups and the partitions that make them.
#pragma once
#pragma GCC system_header

#include <lanestep/groups/wide_tiles.h>

namespace __lanestep {
// The lane of the member that has this rank, by binary search.
__LANESTEP_DEVICE unsigned member_lane(warp_mask members, unsigned rank) {
  unsigned found = 0;
  for (unsigned step = warp_size / 2; step; step /= 2)
    if (unsigned(__builtin_popcountll(members & ((warp_mask(1) << (found + step)) - 1))) <= rank)
      found += step;
  return found;
}

// The aligned run of `size` lanes that holds the caller.
__LANESTEP_DEVICE warp_mask tile_lanes(unsigned size) {
  return size >= warp_size ? whole_warp : ((warp_mask(1) << size) - 1) << (lane() & -size);
}

// What both kinds share. Group::__ranks turns a mask of lanes into a mask of ranks.
template <class Group> class warp_group : public cooperative_groups::thread_group {
  unsigned meta_rank, meta_size;
  __LANESTEP_DEVICE warp_mask ranks(warp_mask lanes) const {
    return static_cast<const Group *>(this)->__ranks(lanes);
  }

public:
  __LANESTEP_DEVICE warp_group(warp_mask members, unsigned meta_rank, unsigned meta_size)
      : thread_group(kind::lanes, members), meta_rank(meta_rank), meta_size(meta_size) {}
  __LANESTEP_DEVICE unsigned meta_group_rank() const { return meta_rank; }
  __LANESTEP_DEVICE unsigned meta_group_size() const { return meta_size; }
  __LANESTEP_DEVICE void sync() const { sync_lanes(__members); }
  __LANESTEP_DEVICE int any(int vote) const { return __any_sync(__members, vote); }
  __LANESTEP_DEVICE int all(int vote) const { return __all_sync(__members, vote); }
  __LANESTEP_DEVICE warp_mask ballot(int vote) const { return ranks(__ballot_sync(__members, vote)); }
  template <class T> __LANESTEP_DEVICE warp_mask match_any(T value) const {
    return ranks(match(__members, value));
  }
  template <class T> __LANESTEP_DEVICE warp_mask match_all(T value, int &same) const {
    return ranks(__match_all_sync(__members, value, &same));
  }
};
} // namespace __lanestep

namespace cooperative_groups {

class coalesced_group : public __lanestep::warp_group<coalesced_group> {
public:
  __LANESTEP_DEVICE explicit coalesced_group(__lanestep::warp_mask members, unsigned meta_rank = 0,
                                             unsigned meta_size = 1)
      : warp_group(members, meta_rank, meta_size) {}
  __LANESTEP_DEVICE unsigned num_threads() const { return __builtin_popcountll(__members); }
  __LANESTEP_DEVICE unsigned size() const { return num_threads(); }
  __LANESTEP_DEVICE unsigned thread_rank() const { return __lanestep::rank_among(__members); }

  template <class T> __LANESTEP_DEVICE T shfl(T value, unsigned rank) const {
    return __lanestep::read_lane(__members, value, __lanestep::member_lane(__members, rank % size()));
  }
  template <class T> __LANESTEP_DEVICE T shfl_up(T value, unsigned delta) const {
    return shfl(value, thread_rank() - (delta <= thread_rank() ? delta : 0));
  }
  template <class T> __LANESTEP_DEVICE T shfl_down(T value, unsigned delta) const {
    return shfl(value, thread_rank() + (delta < size() - thread_rank() ? delta : 0));
  }

  __LANESTEP_DEVICE __lanestep::warp_mask __ranks(__lanestep::warp_mask lanes) const {
    __lanestep::warp_mask ranks = 0, bit = 1;
    for (__lanestep::warp_mask rest = __members; rest; rest &= rest - 1, bit *= 2)
      if (lanes & rest & -rest) ranks |= bit;
    return ranks;
  }
};

template <unsigned Size> class __warp_tile : public __lanestep::warp_group<__warp_tile<Size>> {
public:
  template <class Parent> __LANESTEP_DEVICE __warp_tile(const Parent &parent, __lanestep::partition)
      : __warp_tile::warp_group(__lanestep::tile_lanes(Size), parent.thread_rank() / Size,
                                (parent.size() + Size - 1) / Size) {}
  static __LANESTEP_BOTH constexpr unsigned num_threads() { return Size; }
  static __LANESTEP_BOTH constexpr unsigned size() { return Size; }
  static __LANESTEP_DEVICE unsigned thread_rank() { return __lanestep::lane() % Size; }

#define __LANESTEP_TILE_SHUFFLE(kind) \
  template <class T> __LANESTEP_DEVICE T shfl##kind(T value, unsigned index) const { \
    return __lanestep::read_lane(__lanestep::tile_lanes(Size), value, \
                                 __lanestep::shuffle_source##kind(index, Size)); \
  }
  __LANESTEP_TILE_SHUFFLE() __LANESTEP_TILE_SHUFFLE(_up)
  __LANESTEP_TILE_SHUFFLE(_down) __LANESTEP_TILE_SHUFFLE(_xor)
#undef __LANESTEP_TILE_SHUFFLE

  __LANESTEP_DEVICE __lanestep::warp_mask __ranks(__lanestep::warp_mask lanes) const {
    return lanes >> (__lanestep::lane() & -Size);
  }
};

template <unsigned Size>
using __tile = typename std::conditional<(Size > __lanestep::warp_size), __lanestep::wide_tile<Size>,
                                         __warp_tile<Size>>::type;

template <unsigned Size, class Parent = void> struct thread_block_tile;

template <unsigned Size> struct thread_block_tile<Size, void> : __tile<Size> {
  static_assert(Size && !(Size & (Size - 1)), "the size of a tile is a power of two");
  __LANESTEP_DEVICE explicit thread_block_tile(const __tile<Size> &tile) : __tile<Size>(tile) {}
};

template <unsigned Size, class Parent> struct thread_block_tile : thread_block_tile<Size, void> {
  __LANESTEP_DEVICE explicit thread_block_tile(const Parent &parent)
      : thread_block_tile<Size, void>(__tile<Size>(parent, __lanestep::partition())) {}
};

template <unsigned Size, class Parent>
__LANESTEP_DEVICE thread_block_tile<Size, Parent> tiled_partition(const Parent &parent) {
  return thread_block_tile<Size, Parent>(parent);
}

// Wide tiles keep their own scratch space, and have no use for this.
template <unsigned MaxBlockSize = 1024> struct block_tile_memory {};
template <unsigned MaxBlockSize>
__LANESTEP_DEVICE thread_block this_thread_block(block_tile_memory<MaxBlockSize> &) {
  return thread_block();
}

__LANESTEP_DEVICE thread_block_tile<1> this_thread() {
  return tiled_partition<1>(coalesced_group(__lanestep::tile_lanes(1)));
}
__LANESTEP_DEVICE coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }

__LANESTEP_DEVICE coalesced_group tiled_partition(const thread_group &parent, unsigned size,
                                                  const char *file = __builtin_FILE(),
                                                  unsigned line = __builtin_LINE(),
                                                  const char *function = __builtin_FUNCTION()) {
  using namespace __lanestep;
  if (size == 0 || size > warp_size || size & (size - 1))
    __lanestep_assert_fail("the size of a tile is a power of two, and at most a warp", file, line, function);
  warp_mask pool = parent.__members;
  if (parent.__kind != thread_group::kind::lanes) {
    unsigned from_this_warp_on = thread_block::size() - (thread_block::thread_rank() - lane());
    pool = from_this_warp_on < warp_size ? (warp_mask(1) << from_this_warp_on) - 1 : whole_warp;
  }
  unsigned first = rank_among(pool) & -size;
  warp_mask up_to_last = (warp_mask(2) << member_lane(pool, first + size - 1)) - 1;
  warp_mask members = pool & up_to_last & whole_warp << member_lane(pool, first);
  return coalesced_group(members, parent.thread_rank() / size, (parent.size() + size - 1) / size);
}

template <class Group, class Label>
__LANESTEP_DEVICE coalesced_group labeled_partition(const __lanestep::warp_group<Group> &parent,
                                                    Label label) {
  using namespace __lanestep;
  warp_mask members = match(parent.__members, label), leader = members & -members;
  warp_mask leaders = ballot(parent.__members, !(members & lanes_below()));
  return coalesced_group(members, __builtin_popcountll(leaders & (leader - 1)),
                         __builtin_popcountll(leaders));
}

template <class Group>
__LANESTEP_DEVICE coalesced_group binary_partition(const __lanestep::warp_group<Group> &parent, bool side) {
  __lanestep::warp_mask members = __lanestep::match(parent.__members, side);
  bool split = members != parent.__members;
  return coalesced_group(members, split && side, 1 + split);
}

} // namespace cooperative_groups
