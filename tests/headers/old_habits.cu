// Programs name the headers inside cuda_runtime.h, and mark their atomics volatile.
#include <common_functions.h>
#include <cuda/atomic>
#include <cuda_device_runtime_api.h>
#include <device_types.h>
#include <sm_20_atomic_functions.h>
#include <sm_20_intrinsics.h>
#include <sm_30_intrinsics.h>
#include <sm_35_intrinsics.h>
#include <sm_60_atomic_functions.h>

__device__ cuda::atomic<int> total;

__global__ void count() {
  volatile cuda::atomic<int> &shared = total;
  if (threadIdx.x == 0) shared = 100;
  __syncthreads();
  shared++;
  shared.fetch_add(threadIdx.x);
  __syncthreads();
  if (threadIdx.x == 0) printf("%d\n", shared.load());
}

int main() {
  count<<<1, 4>>>();
  return cudaDeviceSynchronize();
}
