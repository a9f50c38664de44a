#include "scale.h"

extern __device__ int factor;
__device__ int scale(int value);
__device__ int sum(int a, int b);

static __global__ void kernel(Result *result, int value) {
#ifdef __CUDA_ARCH__
  *result = {__CUDA_ARCH__, sum(value, scale(value))};
#endif
}

Result add_scaled(int value, int by) {
  Result *result;
  cudaMallocManaged(&result, sizeof *result);
  cudaMemcpyToSymbol(factor, &by, sizeof by);
  kernel<<<1, 1>>>(result, value);
  cudaDeviceSynchronize();
  return *result;
}
