// Two kernels of one workgroup each, resident together.
#include <hip/hip_runtime.h>

__global__ void first(int *out) { out[0] = 1; }
__global__ void second(int *out) { out[1] = 2; }

int main() {
  int *out;
  hipMalloc(&out, 2 * sizeof *out);
  hipStream_t one, other;
  hipStreamCreate(&one);
  hipStreamCreate(&other);
  first<<<1, 1, 0, one>>>(out);
  second<<<1, 1, 0, other>>>(out);
  hipDeviceSynchronize();
}
