// The vendors' special functions and the irregular part of the C library, in double precision.
#include <cmath>
#include <cstdio>

#define EXPRESSIONS(X) \
  X(sinpi(x)) X(cospi(x)) X(rsqrt(x)) X(rcbrt(x)) X(erfinv(x)) X(erfcinv(x)) X(erfcx(x)) X(normcdf(x)) \
  X(normcdfinv(x)) X(cyl_bessel_i0(x)) X(cyl_bessel_i1(x)) X(jn(5, x + 1)) X(yn(3, x)) X(rhypot(x, 2.0)) \
  X(norm3d(x, 1, 2)) X(rnorm4d(x, 1, 2, 3)) X(fdim(x, 0.4)) X(scalbn(x, 5)) X(frexp(x, &whole)) X(whole) \
  X(remquo(x, 0.375, &whole)) X(whole % 8) X(modf(x, &part)) X(part) X(lround(x)) X(lgamma(x)) X(tgamma(x)) \
  X(pow(x, 3)) X(std::atan2(x, 2)) X(std::exp(int(x))) X(nextafter(x, 9.0) - x) X(logb(x)) \
  X(isnan(__powf(x, 2))) X(__fdividef(x, 1e38f) != 0)
constexpr int N = 12, ROWS = 34;

__global__ void evaluate(const double *in, double *out) {
  double x = in[threadIdx.x], part;
  int row = 0, whole;
#define STORE(expression) out[row++ * N + threadIdx.x] = expression;
  EXPRESSIONS(STORE)
}

int main() {
  double in[N] = {0, 1e-30, 0.01, 0.3, 0.5, 0.999, 1, 1.7, -0.6, -3, 7.25, 30}, out[ROWS * N], *d_in, *d_out;
#define NAME(expression) #expression,
  const char *names[ROWS] = {EXPRESSIONS(NAME)};
  cudaMalloc(&d_in, sizeof in);
  cudaMalloc(&d_out, sizeof out);
  cudaMemcpy(d_in, in, sizeof in, cudaMemcpyHostToDevice);
  evaluate<<<1, N>>>(d_in, d_out);
  cudaMemcpy(out, d_out, sizeof out, cudaMemcpyDeviceToHost);
  for (int row = 0; row < ROWS; row++) {
    printf("%s:", names[row]);
    for (int i = 0; i < N; i++)
      std::isnan(out[row * N + i]) ? printf(" nan") : printf(" %.10g", out[row * N + i]);
    printf("\n");
  }
  cudaFree(d_in);
  cudaFree(d_out);
  return cudaGetLastError() != cudaSuccess;
}
