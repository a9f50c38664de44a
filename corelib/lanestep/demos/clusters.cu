// Work-item, wave, workgroup, cluster, grid. The workgroups of a
// cluster start together, can meet at a barrier, and on an H100
// can reach each other's shared memory. Here four of them keep a
// quarter of one histogram each.
#include <cooperative_groups.h>

#include <cstdio>

namespace cg = cooperative_groups;

constexpr int CLUSTER = 4, BLOCKS = 16, THREADS = 64;
constexpr int SHARE = 4, BINS = CLUSTER * SHARE;

__global__ void __cluster_dims__(CLUSTER, 1, 1) histogram(int *counts) {
  __shared__ int bins[SHARE];
  cg::cluster_group cluster = cg::this_cluster();
  int t = threadIdx.x, rank = cluster.block_rank();
  if (t < SHARE)
    bins[t] = 0;
  cluster.sync();  // every peer has cleared its bins

  // Ten coin tosses per thread: count the heads.
  int heads = __popc(blockIdx.x * THREADS + t);
  int *owner = cluster.map_shared_rank(bins, heads / SHARE);
  atomicAdd(&owner[heads % SHARE], 1);
  cluster.sync();  // every peer has added its counts

  if (t < SHARE)
    atomicAdd(&counts[rank * SHARE + t], bins[t]);
}

int main() {
  int counts[BINS], *on_device;
  cudaMalloc(&on_device, sizeof counts);
  cudaMemset(on_device, 0, sizeof counts);
  histogram<<<BLOCKS, THREADS>>>(on_device);
  cudaMemcpy(counts, on_device, sizeof counts, cudaMemcpyDeviceToHost);
  for (int heads = 0; heads <= 10; heads++)
    std::printf("%2d heads: %d\n", heads, counts[heads]);
  cudaFree(on_device);
}
