// Launches of a single wave, which has nobody to gather with.
#include <hip/hip_runtime.h>

__global__ void count(int *total) {
  *total += 1;
}

int main() {
  int *total;
  hipMalloc(&total, sizeof *total);
  for (int round = 0; round < 4; round++) count<<<1, 1>>>(total);
  hipDeviceSynchronize();
}
