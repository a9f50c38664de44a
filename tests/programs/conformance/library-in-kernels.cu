// Complex numbers, the heap, cache hints and constexpr parts of the C++ library inside a kernel.
#include <algorithm>
#include <array>
#include <cstdio>
#include <cuComplex.h>
#include <cuda/std/complex>
#include <limits>
#include <math_constants.h>
#include <new>
#include <tuple>

struct Counter {
  int value;
  __device__ explicit Counter(int start) : value(start) {}
};

__global__ void mixture(const float4 *in) {
  __shared__ int shared;
  float4 v = __ldg(in), fresh = __ldcg(in + 1);
  cuFloatComplex q = cuCdivf(cuCmulf(make_cuComplex(v.x, v.y), cuConjf(make_cuComplex(v.z, v.w))), {3, 1});
  printf("%.5g %.5g %.5g %g\n", cuCrealf(q), cuCimagf(q), cuCabsf(q), fresh.w);

  cuda::std::complex<double> z(v.x, v.y), w = exp(z) / (z * z + 1.0) + sqrt(z) * pow(z, 1.5);
  printf("%.9g %.9g %.9g %.9g\n", w.real(), w.imag(), abs(w), arg(w));

  std::array<int, 4> values{5, int(v.w), -2, 9};
  auto [low, high] =
      std::make_tuple(*std::min_element(values.begin(), values.end()), std::max(values[0], values[1]));
  printf("%d %d %g %g %.7g\n", low, high, std::clamp(v.w, 0.f, 2.5f), std::numeric_limits<float>::max(),
         CUDART_PI_F);

  int *squares = new int[8];
  for (int i = 0; i < 8; i++) squares[i] = i * i;
  Counter *counter = new (malloc(sizeof(Counter))) Counter(squares[7]);
  printf("%d %d%d%d\n", counter->value, __isGlobal(in), __isShared(&shared), __isShared(in));
  free(counter);
  delete[] squares;
}

int main() {
  float4 in[2] = {{1, 2, 3, 4}, {5, 6, 7, 8}}, *d_in;
  cudaMalloc(&d_in, sizeof in);
  cudaMemcpy(d_in, in, sizeof in, cudaMemcpyHostToDevice);
  mixture<<<1, 1>>>(d_in);
  cudaDeviceSynchronize();
  printf("%zu %zu %zu %zu %g %d\n", alignof(char3), alignof(short4), alignof(float2), alignof(double2),
         rsqrtf(16), min(3, 4));
  cudaFree(d_in);
  return cudaGetLastError() != cudaSuccess;
}
