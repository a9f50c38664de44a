// Tiles, coalesced groups and partitions with their collectives, and shuffles at the edges of a segment.
#include "table.cuh"
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

namespace cg = cooperative_groups;

__device__ unsigned describe(const cg::thread_group &group) {
  group.sync();
  return group.size() * 100 + group.thread_rank();
}

#define GROUP(X, g) \
  X(describe(g)) X(g.shfl(v, 0)) X(g.shfl_up(v, 2)) X(g.ballot(v & 4)) X(g.match_any(v % 3)) X(g.all(v > 3)) \
  X(cg::reduce(g, v, cg::greater<int>())) X(cg::inclusive_scan(g, v)) \
  X(cg::exclusive_scan(g, v, cg::bit_xor<int>()))
#define META(X, g) X(g.meta_group_rank() * 100 + g.meta_group_size())
#define EXPRESSIONS(X) \
  GROUP(X, octet) GROUP(X, labeled) META(X, octet) META(X, warp) META(X, sides) META(X, labeled) \
  X(describe(sides)) X(describe(block)) X(describe(cg::tiled_partition(block, 16))) \
  X(describe(cg::tiled_partition(sides, 4))) X(describe(cg::this_thread())) X(sides.shfl_down(v, 3)) \
  X(octet.shfl_down(v * 0.5, 3)) X(cg::reduce(warp, v * 0.1f, cg::plus<float>())) \
  X(warp.shfl(make_short4(v, 1, 2, -v), 7)) X(__shfl_sync(~0u, v, -3, 8)) X(__shfl_sync(~0u, v, 37)) \
  X(__shfl_up_sync(~0u, v, 5, 4)) X(__shfl_down_sync(~0u, v, 33)) X(__shfl_xor_sync(~0u, v, 12, 8)) \
  X(__reduce_min_sync(~0u, v - 20)) X(__reduce_max_sync(~0u, unsigned(v - 20))) X(__uni_sync(~0u, v > 99))

__global__ void evaluate(const int *in, int, Table *table) {
  int v = in[threadIdx.x], row = 0;
  cg::thread_block block = cg::this_thread_block();
  auto warp = cg::tiled_partition<32>(block);
  cg::thread_block_tile<8> octet = cg::tiled_partition<8>(warp);
  cg::coalesced_group labeled = cg::labeled_partition(warp, v % 5), sides = cg::binary_partition(warp, v & 2);
  EXPRESSIONS(TABLE_ROW)
}

int main(int argc, char **) {
  int in[64];
  for (int i = 0; i < 64; i++) in[i] = i * i % 41;
  const char *names[] = {EXPRESSIONS(TABLE_NAME)};
  return tabulate(evaluate, in, names, argc > 1);
}
