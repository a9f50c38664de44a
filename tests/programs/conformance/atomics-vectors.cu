// atomicAdd of two and four floats at each scope.
#include <cstdio>

template <class Vector> __global__ void add(Vector *sums, Vector step) {
  atomicAdd(sums, step);
  atomicAdd_block(sums + 1, step);
  atomicAdd_system(sums + 2, step);
}

template <class Vector> void show(Vector step) {
  Vector *sums;
  float host[3 * sizeof step / sizeof(float)];
  cudaMalloc(&sums, sizeof host);
  cudaMemset(sums, 0, sizeof host);
  add<<<1, 96>>>(sums, step);
  cudaMemcpy(host, sums, sizeof host, cudaMemcpyDeviceToHost);
  for (float sum : host) printf(" %g", sum);
  printf("\n");
  cudaFree(sums);
}

int main() {
  show(make_float2(1, 0.5f));
  show(make_float4(1, 2, -3, 0.25f));
}
