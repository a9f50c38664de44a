// Divergence, calls, recursion, templates, barriers and shared memory. Tests find lines by their @marks.
#include <hip/hip_runtime.h>

#include <cstdio>

#include "tour_parts.h"

__device__ int launches_seen;

__device__ int factorial(int n) {
  if (n < 2)    // @factorial
    return 1;   // @base
  return n * factorial(n - 1); // @recurse
} // @factorial-end

__device__ int twice(int value) {
  int result = value * 2; // @twice
  return result;          // @twice-return
}

__global__ void branches(int *out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x; // @first
  int sum = 0;                                   // @second

  // @blank
  if (i % 2 == 0) { // @if
    sum = twice(i); // @even
  } else {
    sum = -i; // @odd
  }
  for (int k = 0; k < 3; k++) { // @for
    sum += k;                   // @body
  }
  sum += factorial(3);                                   // @call
  sum += parts::larger(i, 0) + (int)parts::larger(1.5f, 0.f); // @templates
  if (i < n)                                             // @guard
    out[i] = sum;                                        // @store
} // @end

__global__ void rotate(int *out) {
  __shared__ int tile[128];
  int t = threadIdx.x;             // @rotate
  tile[t] = t + 1000 * blockIdx.x; // @fill-tile
  __syncthreads();                 // @barrier
  int next = tile[(t + 1) % 128];  // @read
  int history[2];
  for (int k = 0; k < 2; k++) history[k] = next + k; // @history
  out[blockIdx.x * 128 + t] = history[t % 2];        // @rotated
  if (t == 77 && blockIdx.x == 1) launches_seen += 5; // @count
}

int main(int argc, char **argv) {
  int *out, host[256];
  hipMalloc(&out, sizeof host);
  printf("before %s\n", argc > 1 ? argv[1] : "");
  branches<<<2, 100>>>(out, 190);
  rotate<<<2, 128>>>(out); // @launch
  hipMemcpy(host, out, sizeof host, hipMemcpyDeviceToHost);
  printf("after %d\n", host[0]);
  return argc - 1;
}
