// The correct twins of planted/pointers.cu.
#include <cuda_runtime.h>

#include <cstdio>

__constant__ int weights[4];
__device__ char letters[4] = {'a', 'b', 'c', 'd'};

__global__ void fill(int *target) { target[threadIdx.x] = threadIdx.x; }

struct Pair {
  int cells[2];
};

__device__ void bump(int *cell) { ++*cell; }

__device__ Pair made(Pair from, int depth) {
  Pair copy = from;
  bump(copy.cells + depth % 2);
  if (depth) copy = made(copy, depth - 1);
  bump(copy.cells);
  return copy;
}

// Some lanes leave while others still use their locals.
__device__ int total(int rounds) {
  Pair pair = {{0, weights[1]}};
  if (rounds == 1) return 0;
  for (int round = 0; round < rounds; round++) bump(pair.cells + round % 2);
  return made(pair, rounds).cells[1];
}

__global__ void use_live_locals(int *data) {
  for (int round = 0; round < 3; round++)
    if (threadIdx.x % 3 != round) data[threadIdx.x] = total(threadIdx.x % 4);
}

__global__ void print_parts() {
  char digits[2] = {'1', '2'};
  printf("%.4s %.*s [%.0s]\n", letters, 2, digits, letters + 4);
}

int main() {
  int *data, *table;
  cudaMalloc(&data, 64 * sizeof(int));
  cudaGetSymbolAddress((void **)&table, weights);
  fill<<<1, 4>>>(table);
  use_live_locals<<<1, 64>>>(data);
  print_parts<<<1, 1>>>();
  cudaFree(data);
}
