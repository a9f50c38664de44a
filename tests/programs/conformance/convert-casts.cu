// Plain casts of floats that do not fit their integer type, and signed zeros and NaNs in min and max.
#include "table.cuh"
#include <cmath>

#define CASTS(X, x) \
  X((signed char)x) X((unsigned char)x) X((short)x) X((unsigned short)x) X((int)x) X((unsigned)x) \
  X((long long)x) X((unsigned long long)x)
#define EXPRESSIONS(X) \
  CASTS(X, f) CASTS(X, d) X(lroundf(f)) X(llround(d)) X(lrintf(f)) X(fminf(f, zero)) X(fminf(zero, f)) \
  X(fmaxf(f, -zero)) X(fmax(-double(zero), d)) X(__saturatef(f))

__global__ void evaluate(const double *in, int, Table *table) {
  double d = in[threadIdx.x];
  float f = d, zero = in[0];
  int row = 0;
  EXPRESSIONS(TABLE_ROW)
}

int main(int argc, char **) {
  double in[] = {0.0,   -0.0, -1.5, 200.5, 300,   -200,     40000, -40000,
                 70000, 3e9,  -3e9, 1e20,  -1e20, INFINITY, NAN};
  const char *names[] = {EXPRESSIONS(TABLE_NAME)};
  return tabulate(evaluate, in, names, argc > 1);
}
