// Kernels with no main, for launching from Python.
#include <hip/hip_runtime.h>

__constant__ float weights[2] = {1, 2};
__device__ int calls;

struct Span { const int *data; int size; };
struct Body { float mass; short id; double charge; };
struct Nothing {};
enum class Mode { Copy, Negate };

__global__ void saxpy(float a, const float *x, float *y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) {
    float product = a * x[i];
    y[i] += product;  // ADD
  }
}

__global__ void coordinates(int (*out)[3]) {
  int block = blockIdx.y * gridDim.x + blockIdx.x;
  int *row = out[(block * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x];
  row[0] = block, row[1] = threadIdx.x, row[2] = threadIdx.y;
}

__global__ void mixed(Nothing, bool twice, Span span, Mode mode, float2 bias, unsigned char last, Body *out) {
  int total = 0;
  for (int i = 0; i < span.size; i++) total += span.data[i];
  *out = {total * (twice ? 2 : 1) + bias.x, last, mode == Mode::Negate ? -bias.y : bias.y};
}

__global__ void lengths(const float4 *vectors, float *out) { out[threadIdx.x] = vectors[threadIdx.x].w; }

__global__ void distance(const int *a, const int *b, long *out) { *out = b - a; }

__global__ void reverse(int *data) {
  extern __shared__ int staged[];
  staged[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x];
}

__global__ void racy(int *data) {
  __shared__ int staged[128];
  staged[threadIdx.x] = data[threadIdx.x];
  data[threadIdx.x] = staged[127 - threadIdx.x];  // RACE
}

__global__ void forever(unsigned *out) {
  for (unsigned char i = 0; i < *out + 300; i++) out[1] += i;
}

__global__ void greet(int times) { printf("héllo %d\n", times); }

__global__ void kind(int *out, int) { *out = 1; }
__global__ void kind(int *out, double) { *out = 2; }

template <class T> __global__ void store(double *out, T value) { *out = value; }

namespace linear {
template <class T, int Offset = 0>
__global__ void __launch_bounds__(64) scale(T factor, T *data) {
  data[threadIdx.x] = data[threadIdx.x] * factor * T(weights[1]) + Offset;
  atomicAdd(&calls, 1);
}
}  // namespace linear
