// Programs fill the gaps of older releases themselves, and define short macros before any header.
#define Real double
#define N 4
#include <hip/hip_bf16.h>
#include <hip/hip_runtime.h>

__device__ __hip_bfloat162 __float2bfloat162_rn(float x) { return __floats2bfloat162_rn(x, -x); }
__device__ void __syncwarp() { printf("own "); }
__device__ double atomicAdd(double *, double) { return 7; }
template <class T> __device__ T __ldcs(const T *address) { return *address + 1; }
template <class A, class B> __host__ __device__ double min(A, B) { return 4; }

__global__ void use(Real x) {
  x = min(x, 0);
  __syncwarp();
  printf("%g %g %g\n", __high2float(__float2bfloat162_rn(x)), atomicAdd(&x, 1), __ldcs(&x));
}

int main() {
  use<<<1, 1>>>(N);
  return hipDeviceSynchronize();
}
