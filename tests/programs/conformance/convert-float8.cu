// The 8-bit floats: ties, denormals, overflow with and without saturation, and packs.
#include "table.cuh"
#include <cmath>
#include <cuda_fp8.h>
#include <cuda_pipeline.h>

#define FORMAT(X, name, kind) \
  X(__nv_fp8_##name(x)) X(__nv_cvt_float_to_fp8(x, __NV_NOSAT, kind)) X(__nv_fp8_##name(nudged)) \
  X(__nv_fp8_##name(half(x))) X(half(__nv_fp8_##name(x))) X(__nv_fp8x2_##name(make_float2(x, 3))) \
  X(__nv_fp8x4_##name(make_float4(1, x, -2, x / 3))) X(fminf(float4(__nv_fp8x4_##name(pair, pair)).z, 1e9f)) \
  X(__nv_cvt_fp8_to_halfraw(threadIdx.x * 8 + 4, kind).x)
#define EXPRESSIONS(X) FORMAT(X, e4m3, __NV_E4M3) FORMAT(X, e5m2, __NV_E5M2)

__global__ void evaluate(const float *in, int, Table *table) {
  __shared__ float staged[32];
  __pipeline_memcpy_async(staged + threadIdx.x, in + threadIdx.x, sizeof(float));
  __pipeline_commit();
  __pipeline_wait_prior(0);
  float x = staged[threadIdx.x];
  double nudged = fmax(x * 1.0000000001, -1e9);
  half2 pair = __floats2half2_rn(x, 1);
  int row = 0;
  EXPRESSIONS(TABLE_ROW)
}

int main(int argc, char **) {
  float in[32] = {0.0f,     -0.0f,       1.0625f,  1.1875f,  1.125f, 1.375f,   -0.3f,     0x1p-9f,
                  0x1p-10f, -0x1.8p-10f, 0x1p-16f, 0x1p-17f, 1e-40f, 448,      464,       465,
                  -480,     57344,       61439,    61440,    -1e9f,  INFINITY, -INFINITY, NAN,
                  17,       19,          100,      0.014f,   240,    -5e-5f,   3.14159f,  1e38f};
  const char *names[] = {EXPRESSIONS(TABLE_NAME)};
  return tabulate(evaluate, in, names, argc > 1);
}
