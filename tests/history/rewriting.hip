// A host that resets a buffer before each kernel, and at last all but its first word: `rewriting ROUNDS`.
#include <hip/hip_runtime.h>

#include <algorithm>
#include <cstdlib>

constexpr int WORDS = 1 << 17;

__global__ void raise_all(int *data) {
  data[blockIdx.x * blockDim.x + threadIdx.x] += 100;
}

__global__ void finish(int *data) {}

int main(int, char **argv) {
  int *data;
  hipMallocManaged(&data, 4 * WORDS);
  for (int round = 1; round <= std::atoi(argv[1]); round++) {
    std::fill(data, data + WORDS, 7);
    raise_all<<<WORDS / 256, 256>>>(data);
    hipDeviceSynchronize();
  }
  std::fill(data + 1, data + WORDS, -1);
  finish<<<1, 1>>>(data);
  hipDeviceSynchronize();
}
