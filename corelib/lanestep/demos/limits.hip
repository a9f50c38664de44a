// A Vega unit holds 2560 threads, but only as several workgroups:
// one workgroup stops at 1024. Registers can lower that further.
// Open this demo with --vgprs 256, and only 256 threads fit.
#include <hip/hip_runtime.h>

#include <cstdio>

__global__ void count(int *threads) {
  atomicAdd(threads, 1);
}

// The bound lets the compiler use more registers per thread.
__global__ void __launch_bounds__(256) bounded(int *threads) {
  atomicAdd(threads, 1);
}

// A refused launch runs nothing, and only sets the last error.
bool accepted(const char *what, int size) {
  hipError_t error = hipGetLastError();
  std::printf("%d %s: %s\n", size, what, hipGetErrorName(error));
  return error == hipSuccess;
}

int main() {
  hipDeviceProp_t device;
  hipGetDeviceProperties(&device, 0);
  int room = device.maxThreadsPerMultiProcessor;
  std::printf("one unit holds %d threads\n", room);

  int *threads;
  hipMalloc(&threads, sizeof(int));
  hipMemset(threads, 0, sizeof(int));

  bounded<<<1, 512>>>(threads);
  accepted("threads, with a bound of 256", 512);
  count<<<1, 256, 400 * 1024>>>(threads);
  accepted("KiB of shared memory", 400);

  // A unit's worth of threads, in ever smaller workgroups.
  for (int size : {1280, 512, 256}) {
    count<<<room / size, size>>>(threads);
    if (accepted("threads per workgroup", size))
      break;
  }

  int ran;
  hipMemcpy(&ran, threads, sizeof ran, hipMemcpyDeviceToHost);
  std::printf("%d threads ran\n", ran);
  hipFree(threads);
}
