// Shuffles and votes that name or read lanes which take no part, one to a kernel.
#include <cuda_runtime.h>

constexpr int N = 64;

__global__ void full_mask_in_a_branch(int *out) {
  int v = threadIdx.x;
  if (threadIdx.x % 32 < 16) v += __shfl_xor_sync(~0u, v, 1);  // BUG
  out[threadIdx.x] = v;
}

__global__ void source_outside_the_mask(int *out) {
  if (threadIdx.x < 16) out[threadIdx.x] = __shfl_down_sync(0xffff, threadIdx.x, 8);  // BUG
}

__global__ void caller_outside_the_mask(int *out) {
  out[threadIdx.x] = __shfl_sync(0xffff, threadIdx.x, 0);  // BUG
}

__global__ void vote_in_an_uneven_loop(int *out) {
  int votes = 0;
  for (int i = threadIdx.x; i < N + 10; i += N) votes += __popcll(__ballot_sync(~0u, i % 3));  // BUG
  out[threadIdx.x] = votes;
}

__global__ void vote_after_lanes_returned(int *out) {
  if (threadIdx.x >= 50) return;
  out[threadIdx.x] = __all_sync(~0u, threadIdx.x < 60);  // BUG
}

__device__ int sum_of_16(int v) {
  for (int d = 8; d > 0; d /= 2) v += __shfl_down_sync(~0u, v, d);  // BUG
  return v;
}

__global__ void sum_over_returned_lanes(int *out) {
  if (threadIdx.x >= 10) return;
  int sum = sum_of_16(threadIdx.x);
  if (threadIdx.x == 0) *out = sum;
}

int main() {
  int *out;
  cudaMalloc(&out, N * sizeof(int));
  void (*kernels[])(int *) = {full_mask_in_a_branch,  source_outside_the_mask,   caller_outside_the_mask,
                              vote_in_an_uneven_loop, vote_after_lanes_returned, sum_over_returned_lanes};
  for (auto kernel : kernels) kernel<<<1, N>>>(out);
  cudaFree(out);
}
