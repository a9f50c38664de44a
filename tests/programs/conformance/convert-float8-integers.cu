// Every 8-bit float cast to each integer type, in a kernel and on the host.
#include <cuda_fp8.h>

#include <cstdio>

template <class Integer, class Float8> __host__ __device__ long long cast(int bits) {
  Float8 value;
  value.__x = bits;
  return Integer(value);
}

template <class Integer, class Float8> __global__ void cast_all(long long *results) {
  results[threadIdx.x] = cast<Integer, Float8>(threadIdx.x);
}

template <class Integer, class Float8> void show(const char *name, long long *results) {
  cast_all<Integer, Float8><<<1, 256>>>(results);
  cudaDeviceSynchronize();
  unsigned long long digest = 0;
  int differences = 0;
  for (int bits = 0; bits < 256; bits++) {
    digest = digest * 1000003 + results[bits];
    differences += results[bits] != cast<Integer, Float8>(bits);
  }
  printf("%-18s %016llx, %d differ on the host:", name, digest, differences);
  for (int bits : {0x3f, 0x7b, 0x7c, 0x7f, 0xbf, 0xfb, 0xfc}) printf(" %lld", results[bits]);
  printf("\n");
}

template <class Float8> void show_all(long long *results) {
#define SHOW(Integer) show<Integer, Float8>(#Integer, results)
  SHOW(bool), SHOW(signed char), SHOW(unsigned char), SHOW(short), SHOW(unsigned short);
  SHOW(int), SHOW(unsigned), SHOW(long long), SHOW(unsigned long long);
}

int main() {
  long long *results;
  cudaMallocHost(&results, 256 * sizeof *results);
  show_all<__nv_fp8_e4m3>(results);
  show_all<__nv_fp8_e5m2>(results);
  cudaFreeHost(results);
}
