// Follows a list of reads, writes and barriers. Every write stores a value of its own.
#include <hip/hip_runtime.h>
template <class T> __device__ void follow(T *memory, const int *steps, int count, int *sink) {
  int t = threadIdx.x;
  for (int n = 0; n < count; n++, steps += 6) {
    int kind = steps[0], first = steps[1], last = steps[2], start = steps[3], stride = steps[4];
    int at = start + (t - first) * stride + blockIdx.x * steps[5];
    if (kind == 2) __syncthreads();
    else if (t < first || t > last) continue;
    else if (kind == 0) sink[blockIdx.x * blockDim.x + t] = memory[at];
    else memory[at] = (n + 1) * 1000 + blockIdx.x * blockDim.x + t;
  }
}
__global__ void in_global(int *memory, double *wide, const int *steps, int count, int *sink) {
  count & 1 ? follow(memory, steps, count, sink) : follow(wide, steps, count, sink);
}
__global__ void in_shared(int *, double *, const int *steps, int count, int *sink) {
  __shared__ int memory[1024];
  for (int i = threadIdx.x; i < 1024; i += blockDim.x) memory[i] = 0;
  __syncthreads();
  follow(memory, steps, count, sink);
}
