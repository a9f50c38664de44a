"""Edge values of the AMD builtins that the headers stand in for."""

FRACTIONS = r"""
#include <hip/hip_runtime.h>
__global__ void show(float x) {
  float narrow = __builtin_amdgcn_fractf(x);
  double wide = __builtin_amdgcn_fract(x);
  printf("%.8f %.8f\n", fabsf(narrow), fabs(wide));
}
int main() {
  for (float x : {-1.25f, -1e-30f, INFINITY, NAN}) show<<<1, 1>>>(x);
  return hipDeviceSynchronize();
}
"""


def test_a_fraction_is_below_one_or_not_a_number(cli, tmp_path):
    (tmp_path / "fractions.hip").write_text(FRACTIONS)
    done = cli("run", tmp_path / "fractions.hip")
    assert done.stdout == "0.75000000 0.75000000\n0.99999994 1.00000000\nnan nan\nnan nan\n", done.stderr
