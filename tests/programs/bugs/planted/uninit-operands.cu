// Unset values that steer an access without being its address or its data.
#include <cuda_runtime.h>

#include <cstring>

__global__ void unset_expectation(int *data) {
  int expected;
  atomicCAS(data, expected, 1);  // BUG
}

__global__ void unset_sizes(int *data) {
  size_t copied, cleared;
  memcpy(data, data + 2, copied);  // BUG
  memset(data, 0, cleared);        // BUG
}

int main() {
  int *data;
  cudaMalloc(&data, 4 * sizeof(int));
  cudaMemset(data, 0, 4 * sizeof(int));
  unset_expectation<<<1, 1>>>(data);
  unset_sizes<<<1, 1>>>(data);
  cudaFree(data);
}
