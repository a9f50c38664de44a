// Barriers that part of a workgroup misses or meets elsewhere, one to a kernel.
#include <cuda_runtime.h>

constexpr int N = 128;

__global__ void lanes_return_early(int *out) {
  if (threadIdx.x >= 100) return;
  __syncthreads();  // BUG
  out[threadIdx.x] = 1;
}

__global__ void waves_return_early(int *out) {
  if (threadIdx.x >= 64) return;
  __syncthreads();  // BUG
  out[threadIdx.x] = 1;
}

__global__ void unequal_loops(int *out) {
  for (int i = threadIdx.x; i < N + 10; i += N) {
    out[threadIdx.x] += i;
    __syncthreads();  // BUG
  }
}

__global__ void one_in_each_branch(int *out) {
  if (threadIdx.x < 64) {
    out[threadIdx.x] = 1;
    __syncthreads();  // BUG
  } else {
    __syncthreads();  // BUG
    out[threadIdx.x] = 2;
  }
}

__global__ void branches_within_a_wave(int *out) {
  if (threadIdx.x % 2) {
    out[threadIdx.x] = 1;
    __syncthreads();  // BUG
  } else {
    __syncthreads();  // BUG
    out[threadIdx.x] = 2;
  }
}

__device__ int count_set(int flag) { return __syncthreads_count(flag); }  // BUG

__global__ void hidden_in_a_call(int *out) {
  if (threadIdx.x < 10) out[threadIdx.x] = count_set(1);
}

int main() {
  int *out;
  cudaMalloc(&out, N * sizeof(int));
  cudaMemset(out, 0, N * sizeof(int));
  void (*kernels[])(int *) = {lanes_return_early, waves_return_early,     unequal_loops,
                              one_in_each_branch, branches_within_a_wave, hidden_in_a_call};
  for (auto kernel : kernels) kernel<<<1, N>>>(out);
  cudaFree(out);
}
