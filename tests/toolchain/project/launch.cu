#include "scale.h"

extern __device__ int factor;
__device__ int scale(int value);

static __global__ void kernel(Result *result, int value) { *result = {warpSize, value + scale(value)}; }

Result add_scaled(int value, int by) {
  Result *result;
  cudaMallocManaged(&result, sizeof *result);
  cudaMemcpyToSymbol(factor, &by, sizeof by);
  kernel<<<1, 1>>>(result, value);
  cudaDeviceSynchronize();
  return *result;
}
