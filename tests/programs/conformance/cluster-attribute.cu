// A two-dimensional cluster given as a launch attribute: ranks, coordinates and atomics on a peer's memory.
#include <cooperative_groups.h>
#include <cstdio>

namespace cg = cooperative_groups;
constexpr int BLOCKS = 16, THREADS = 40, FIELDS = 7;

__global__ void describe(int *out) {
  __shared__ int total;
  cg::cluster_group cluster = cg::this_cluster();
  cg::grid_group grid = cg::this_grid();
  if (threadIdx.x == 0) total = 0;
  cluster.sync();
  int *next = cluster.map_shared_rank(&total, (cluster.block_rank() + 1) % cluster.num_blocks());
  atomicAdd(next, int(grid.thread_rank()));
  cluster.barrier_wait(cluster.barrier_arrive());
  if (threadIdx.x != 5) return;
  int fields[FIELDS] = {int(cluster.block_rank()),
                        int(cluster.thread_rank()),
                        int(cluster.block_index().y),
                        int(cluster.dim_threads().x),
                        int(grid.cluster_rank()),
                        int(cluster.query_shared_rank(next)),
                        total};
  for (int f = 0; f < FIELDS; f++) out[grid.block_rank() * FIELDS + f] = fields[f];
}

int main() {
  int out[BLOCKS * FIELDS], *d_out;
  cudaMalloc(&d_out, sizeof out);
  cudaLaunchAttribute attribute;
  attribute.id = cudaLaunchAttributeClusterDimension;
  attribute.val.clusterDim = {2, 2, 1};
  cudaLaunchConfig_t config = {};
  config.gridDim = dim3(4, 4);
  config.blockDim = THREADS;
  config.attrs = &attribute;
  config.numAttrs = 1;
  cudaLaunchKernelEx(&config, describe, d_out);
  cudaMemcpy(out, d_out, sizeof out, cudaMemcpyDeviceToHost);
  for (int i = 0; i < BLOCKS * FIELDS; i++) printf("%d%c", out[i], (i + 1) % FIELDS ? ' ' : '\n');
  cudaFree(d_out);
  return cudaGetLastError() != cudaSuccess;
}
