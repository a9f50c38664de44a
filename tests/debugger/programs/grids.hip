// One launch shape or mishap for each first argument. Tests find lines by their @marks.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <string>

__global__ void fill(unsigned *out, unsigned n) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x; // @index
  if (i < n) out[i] = i;                              // @fill
}

__global__ void overrun(unsigned *out) {
  out[threadIdx.x * 100000] = 1; // @overrun
}

__global__ void handshake(volatile unsigned *flag) {
  if (blockIdx.x == 1) // @handshake
    *flag = 1;         // @signal
  while (*flag == 0) { // @poll
  }
  flag[1] = 7; // @done
}

__global__ void forever(volatile unsigned *out) {
  for (unsigned k = 0;; k++)
    out[threadIdx.x] = k; // @forever
}

int main(int argc, char **argv) {
  const std::string what = argc > 1 ? argv[1] : "generations";
  unsigned *out;
  hipMalloc(&out, 160000 * sizeof *out);
  hipMemset(out, 0, 8);
  if (what == "generations") fill<<<625, 256>>>(out, 160000);
  if (what == "huge") fill<<<2147483647, 1>>>(out, 160000);
  if (what == "overrun") overrun<<<1, 8>>>(out);
  if (what == "handshake") handshake<<<2, 1>>>(out);
  if (what == "deadlock") handshake<<<1, 1>>>(out);
  if (what == "forever") forever<<<1, 8>>>(out);
  if (what == "refused") fill<<<1, 1280>>>(out, 1);
  if (what == "input") {
    unsigned n = 0;
    printf("read %d\n", scanf("%u", &n));
    fill<<<1, 8>>>(out, n);
  }
  if (what == "clusters") {
    hipLaunchAttribute attribute = {};
    attribute.id = hipLaunchAttributeClusterDimension;
    attribute.val.clusterDim = {2, 2, 1};
    hipLaunchConfig_t config = {};
    config.gridDim = dim3(8, 2), config.blockDim = dim3(64), config.attrs = &attribute, config.numAttrs = 1;
    hipLaunchKernelEx(&config, fill, out, 512u);
  }
  hipDeviceSynchronize();
  printf("done\n");
}
