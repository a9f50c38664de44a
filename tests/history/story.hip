#include <hip/hip_runtime.h>

#include <cstdio>

__device__ int twice(int value) {
  int doubled = value * 2;  // @twice
  return doubled;
}

__device__ int factorial(int n) {
  if (n <= 1) return 1;
  int rest = factorial(n - 1);  // @recurse
  return n * rest;
}

__global__ void first(const int *in, int *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;  // @first
  out[i] = in[i] + 1;  // @first-store
  if (i == 70) printf("first is at %d\n", i);
}

__global__ void second(const int *in, int *out, int *managed, int scale) {
  __shared__ int tile[128];
  int t = threadIdx.x;  // @second
  int sum = 0;  // @sum
  int pair[2] = {t, 0};
  tile[t] = out[blockIdx.x * 128 + t];  // @tile
  __syncthreads();
  for (int k = 0; k < 3; k++) {
    if (t % 2)
      sum += twice(tile[127 - t]);  // @odd
    else
      sum -= k;
    pair[k % 2] = sum;  // @pair
  }
  sum += factorial(t % 3 + 1) + twice(managed[1]);  // @calls
  for (int k = 0; k < 2000; k++) sum += k % 2 * scale;  // @one-line
  atomicMax(&managed[0], blockIdx.x || t > 40 ? 0 : t);  // @atomic
  out[blockIdx.x * 128 + t] = sum + pair[t % 2];  // @second-store
}

int main() {
  int values[256], *in, *out, *managed;
  for (int i = 0; i < 256; i++) values[i] = 10 * i;
  hipMalloc(&in, sizeof values);
  hipMalloc(&out, sizeof values + 4);
  hipMallocManaged(&managed, 8);
  hipMemcpy(in, values, sizeof values, hipMemcpyHostToDevice);  // @upload
  first<<<2, 128>>>(in, out);
  hipDeviceSynchronize();
  printf("between\n");
  hipMemset(out + 3, 0, sizeof(int));  // @memset
  managed[1] = 5;
  second<<<2, 128>>>(in, out, managed, 1);
  hipMemcpy(values, out, sizeof values, hipMemcpyDeviceToHost);
  printf("result %d\n", values[0]);  // @result
}
