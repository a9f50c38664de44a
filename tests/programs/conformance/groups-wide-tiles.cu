// Tiles of two and four warps, which synchronise apart from the rest of their block.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cstdio>

namespace cg = cooperative_groups;
constexpr int THREADS = 256, ROWS = 6;

__global__ void collect(int *out) {
  __shared__ int mirror[THREADS];
  auto half = cg::tiled_partition<128>(cg::this_thread_block());
  cg::thread_block_tile<64> quarter = cg::tiled_partition<64>(half);
  auto octet = cg::tiled_partition<8>(quarter);
  int t = threadIdx.x, v = t * t % 53;
  for (int round = 0; round <= half.meta_group_rank(); round++) {
    mirror[t] = v + round;
    half.sync();
    v = mirror[t ^ 127];
    half.sync();
  }
  out[t] = cg::reduce(half, v, cg::plus<int>());
  out[THREADS + t] = cg::inclusive_scan(quarter, v);
  out[2 * THREADS + t] = cg::exclusive_scan(half, v, cg::greater<int>());
  out[3 * THREADS + t] = half.shfl(v * 0.5, 77) * 2;
  out[4 * THREADS + t] = quarter.any(t == 70) * 2 + quarter.all(t < 200);
  out[5 * THREADS + t] =
      quarter.meta_group_rank() * 1000 + octet.meta_group_rank() * 100 + quarter.thread_rank();
}

int main() {
  int out[ROWS * THREADS], *d_out;
  cudaMalloc(&d_out, sizeof out);
  collect<<<1, THREADS>>>(d_out);
  cudaMemcpy(out, d_out, sizeof out, cudaMemcpyDeviceToHost);
  for (int *row = out; row < out + ROWS * THREADS; row += THREADS) {
    unsigned hash = 0;
    for (int t = 0; t < THREADS; t++) hash = hash * 31 + row[t];
    printf("%d %d %d %d hash %08x\n", row[0], row[64], row[160], row[255], hash);
  }
  cudaFree(d_out);
  return cudaGetLastError() != cudaSuccess;
}
