// Conversions between integers, floats and doubles, and double arithmetic, in each rounding mode.
#include "table.cuh"
#include <cmath>

template <class T> __device__ T plain(T x) { return x == x ? x : T(12345); } // a NaN's payload is unspecified

#define MODES(X, name, ...) \
  X(plain(name##_rn(__VA_ARGS__))) X(plain(name##_rz(__VA_ARGS__))) X(plain(name##_ru(__VA_ARGS__))) \
  X(plain(name##_rd(__VA_ARGS__)))
#define EXPRESSIONS(X) \
  MODES(X, __double2int, x) MODES(X, __double2uint, x) MODES(X, __double2ll, x) MODES(X, __double2ull, x) \
  MODES(X, __float2uint, f) MODES(X, __float2ull, f) MODES(X, __double2float, x) MODES(X, __int2float, i) \
  MODES(X, __uint2float, i) MODES(X, __ll2float, i) MODES(X, __ull2float, i) MODES(X, __ll2double, i) \
  MODES(X, __ull2double, i) MODES(X, __dsub, x, y) MODES(X, __dmul, x, y) MODES(X, __ddiv, x, y) \
  MODES(X, __dsqrt, x) MODES(X, __fma, x, y, x) MODES(X, __frcp, f) MODES(X, __fmaf, f, f, -f) \
  X(plain(__frsqrt_rn(f))) X(int(f)) X(unsigned(f)) X(llrint(x)) X(ilogb(x)) X(ilogbf(f)) \
  X(plain(__hiloint2double(__double2hiint(x), 7)))

__global__ void evaluate(const double *in, int n, Table *table) {
  double x = in[threadIdx.x], y = in[(threadIdx.x * 5 + 1) % n];
  float f = x;
  long long i =
      threadIdx.x % 2 ? 0x7fffffffffffffff - threadIdx.x / 2 : -0x123456789abcdef1 >> threadIdx.x * 2;
  int row = 0;
  EXPRESSIONS(TABLE_ROW)
}

int main(int argc, char **) {
  double in[] = {0.0,    -0.0,    0.5,   -0.5, 1.5,     -2.5,   0.1,   -0.7,  1e-40,    -1e-50,    1e-310,
                 3e9,    -3e9,    5e9,   1e19, -1e19,   2e19,   1e39,  -1e39, INFINITY, -INFINITY, NAN,
                 0x1p31, -0x1p31, 1e300, 3,    1 / 3.0, 0x1p63, 123456789.123, 2147483647.5, 4294967295.5};
  const char *names[] = {EXPRESSIONS(TABLE_NAME)};
  return tabulate(evaluate, in, names, argc > 1);
}
