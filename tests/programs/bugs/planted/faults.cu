// Faults that stop a plain run. The argument picks one; each marker gives its name and kind.
#include <cuda_runtime.h>

#include <cassert>
#include <string>
#include <vector>

constexpr int N = 64;
__device__ int table[N];

__global__ void before_the_start(int *data) { data[int(threadIdx.x) - 1] = 1; }  // BUG underrun out-of-bounds

__global__ void past_a_variable(int *data) {
  data[threadIdx.x] = table[threadIdx.x + 1];  // BUG variable out-of-bounds
}

__global__ void past_dynamic_shared(int *data) {
  extern __shared__ int s[];
  s[threadIdx.x] = 1;  // BUG dynamic out-of-bounds
  __syncthreads();
  data[threadIdx.x] = s[0];
}

__global__ void host_pointer(int *data) { data[threadIdx.x] = 1; }  // BUG host-pointer bad-pointer

__global__ void odd_address(int *data) { *(double *)(data + 1) = 1; }  // BUG misaligned misaligned

__global__ void heap_after_free(int *data) {
  int *cell = (int *)malloc(sizeof(int));
  free(cell);
  data[threadIdx.x] = *cell;  // BUG heap use-after-free
}

__device__ int descend(int *data, int depth) {
  return depth < 0 ? 0 : descend(data, depth + 1) * 3 + data[depth % N];  // BUG recursion stack-overflow
}

__global__ void endless_recursion(int *data) { data[threadIdx.x] = descend(data, 0); }

__global__ void failed_assert(int *) { assert(threadIdx.x != 40); }  // BUG assert assert

int main(int, char **argv) {
  std::string bug = argv[1];
  std::vector<int> host(2 * N);
  int *data;
  cudaMalloc(&data, N * sizeof(int));
  cudaMemset(data, 0, N * sizeof(int));
  if (bug == "underrun") before_the_start<<<1, N>>>(data);
  if (bug == "variable") past_a_variable<<<1, N>>>(data);
  if (bug == "dynamic") past_dynamic_shared<<<1, N, N>>>(data);
  if (bug == "host-pointer") host_pointer<<<1, N>>>(host.data());
  if (bug == "misaligned") odd_address<<<1, 1>>>(data);
  if (bug == "heap") heap_after_free<<<1, N>>>(data);
  if (bug == "recursion") endless_recursion<<<1, N>>>(data);
  if (bug == "assert") failed_assert<<<1, N>>>(data);
  if (bug == "device-pointer") host[0] = data[3];  // BUG device-pointer bad-pointer
  if (bug == "copy") cudaMemcpy(data, host.data(), 8 * N, cudaMemcpyHostToDevice);  // BUG copy out-of-bounds
  cudaFree(data);
  if (bug == "double-free") cudaFree(data);  // BUG double-free use-after-free
}
