// Accesses that lie in bounds and are still wrong, and strings that never end. Each marker gives its kind.
#include <cuda_runtime.h>

#include <cstdio>
#include <cstring>

__constant__ int weights[4] = {1, 2, 3, 4};
__device__ const int primes[4] = {2, 3, 5, 7};
__device__ char letters[4] = {'a', 'b', 'c', 'd'};

__device__ void store(const int *target) { *const_cast<int *>(target) = 0; }  // BUG bad-pointer

__global__ void write_constants() {
  store(weights + 1);
  atomicAdd(const_cast<int *>(primes), 1);  // BUG bad-pointer
  int *table = weights;
  memset(table, 0, 12);  // BUG bad-pointer
  char *word = const_cast<char *>("immutable");
  word[0] = 'I';  // BUG bad-pointer
}

__device__ void leak(int **out) {
  int scratch[2] = {1, 2};
  *out = scratch;
}

__device__ int peek(const int *cell) { return *cell; }  // BUG use-after-free

__global__ void use_returned_locals(int *data) {
  int own = 0, *cell = &own;
  if (threadIdx.x % 2) leak(&cell);
  *cell = 3;  // BUG use-after-free
  data[threadIdx.x] = peek(cell);
}

__global__ void print_unterminated() {
  char digits[2] = {'1', '2'};
  printf("%s\n", letters);   // BUG out-of-bounds
  printf("%.3s\n", digits);  // BUG out-of-bounds
}

int main() {
  int *data;
  cudaMalloc(&data, 64 * sizeof(int));
  write_constants<<<1, 1>>>();
  use_returned_locals<<<1, 64>>>(data);
  print_unterminated<<<1, 1>>>();
  cudaFree(data);
}
