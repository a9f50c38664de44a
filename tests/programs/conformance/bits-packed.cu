// Intrinsics on packed halfwords and bytes, narrow and wide products, and bit searches.
#include "table.cuh"

#define SIGNS(X, name, n) X(name##s##n(a, b)) X(name##u##n(a, b))
#define PACKED(X, n) \
  X(__vabs##n(a)) X(__vabsss##n(a)) X(__vneg##n(a)) X(__vnegss##n(a)) X(__vadd##n(a, b)) X(__vsub##n(a, b)) \
  X(__vaddss##n(a, b)) X(__vsubss##n(a, b)) X(__vsubus##n(a, b)) X(__vhaddu##n(a, b)) X(__vcmpeq##n(a, b)) \
  X(__vsetne##n(a, b)) SIGNS(X, __vabsdiff, n) SIGNS(X, __vavg, n) SIGNS(X, __vmax, n) SIGNS(X, __vsad, n) \
  X(__vcmplts##n(a, b)) X(__vsetgeu##n(a, b))
#define EXPRESSIONS(X) \
  PACKED(X, 2) PACKED(X, 4) X(__mul24(a, b)) X(__umul24(a, b)) X(__mulhi(a, b)) X(__umulhi(a, b)) \
  X(__mul64hi(wide, ~wide)) X(__umul64hi(wide, ~wide)) X(__hadd(int(a), int(b))) X(__rhadd(a, b)) \
  X(__uhadd(a, b)) X(__urhadd(a, b)) X(__sad(a, b, c)) X(__byte_perm(a, b, c)) X(__funnelshift_lc(a, b, c)) \
  X(__funnelshift_r(a, b, c)) X(__fns(a, b % 32, int(c % 9) - 4)) X(__dp4a(int(a), int(b), int(c))) \
  X(__dp2a_lo(a, b, c)) X(__dp2a_hi(int(a), int(b), int(c))) X(__vimax3_s16x2(a, b, c)) \
  X(__viaddmin_s16x2_relu(a, b, c)) X(__viaddmax_u16x2(a, b, c)) X(__viaddmax_s32(a, b, c)) \
  X(min(int(a), b)) X(max(int(a), int(b))) X(abs(int(a)))

__global__ void evaluate(const unsigned *in, int n, Table *table) {
  unsigned a = in[threadIdx.x], b = in[(threadIdx.x * 5 + 1) % n], c = in[(threadIdx.x * 7 + 2) % n];
  unsigned long long wide = (unsigned long long)a << 32 | b;
  int row = 0;
  EXPRESSIONS(TABLE_ROW)
}

int main(int argc, char **) {
  unsigned in[64] = {0,          1,          0x80000000, 0xffffffff, 0x7fff8000, 0x80007fff,
                     0x807f80ff, 0x7f80017f, 31,         32,         33};
  for (int i = 11; i < 64; i++) in[i] = (in[i - 1] ^ in[i - 1] >> 15) * 2654435761u + i;
  const char *names[] = {EXPRESSIONS(TABLE_NAME)};
  return tabulate(evaluate, in, names, argc > 1);
}
