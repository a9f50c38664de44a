// Half and bfloat16: arithmetic, comparisons, pairs and conversions, with the host's conversions beside them.
#include "table.cuh"
#include <cmath>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#define FAMILY(X, name) \
  X(a + b) X(a * b) X(__hsub_sat(a, b)) X(__hfma(a, b, c)) X(__hfma_relu(a, b, c)) X(__hneg(a)) X(__habs(a)) \
  X(__hmax(a, b)) X(__hmin_nan(a, b)) X(a != b) X(__hne(a, b)) X(__hgeu(a, b)) X(__hisinf(a)) X(hrint(a)) \
  X(__hfma2(u, v, u)) X(__hlt2(u, v)) X(__hle2_mask(u, v)) X(u == v) X(u != v) X(__lowhigh2highlow(u)) \
  X(__hcmadd(u, v, u)) X(__shfl_xor_sync(~0u, u, 3)) X(__float2##name##_rd(x)) X(__float2##name##_ru(x)) \
  X(__double2##name(fmax(x * 1.00000001, -1e9))) X(__int2##name##_rz(i)) X(__ll2##name##_rn(i * 4097ll)) \
  X(__##name##2int_rn(a)) X(__##name##2ushort_ru(a)) X(__##name##2short_rd(a)) X(__##name##2ll_rz(a))
#define HALF(X) FAMILY(X, half)
#define BFLOAT16(X) FAMILY(X, bfloat16)

#define KERNEL(name, One, Two, EXPRESSIONS) \
  __global__ void name(const float *in, int n, Table *table) { \
    float x = in[threadIdx.x]; \
    One a = x, b = in[(threadIdx.x * 5 + 1) % n], c = in[(threadIdx.x * 7 + 2) % n]; \
    Two u(a, b), v(c, b); \
    int i = int(0x91a2b3c5) >> threadIdx.x, row = 0; \
    EXPRESSIONS(TABLE_ROW) \
  }
KERNEL(halves, half, half2, HALF)
KERNEL(bfloats, nv_bfloat16, nv_bfloat162, BFLOAT16)

int main(int argc, char **) {
  float in[32] = {0.0f,  -0.0f,  0.5f,   -0.5f,  1.5f,    -2.5f, 0.1f,  -0.7f,  6e-8f,    -3e-8f,    1e-40f,
                  65504, 65520,  -7e4f,  2049,   2051,    257,   259,   1e-5f,  INFINITY, -INFINITY, NAN,
                  3e38f, 3.4e38f, 40000, -40000, 1 / 3.f, 1,     -1,    3.14159f, 1e10f,  0.999f};
  for (float x : in) {
    half h = x;
    nv_bfloat16 b = x;
    printf("%g: %04x %.9g %04x, %04x %.9g\n", x, __half_as_ushort(h), fabsf(__half2float(h)),
           __half_as_ushort(__float2half_ru(x)), __bfloat16_as_ushort(b), fabsf(__bfloat162float(b)));
  }
  const char *half_names[] = {HALF(TABLE_NAME)}, *bfloat_names[] = {BFLOAT16(TABLE_NAME)};
  return tabulate(halves, in, half_names, argc > 1) || tabulate(bfloats, in, bfloat_names, argc > 1);
}
