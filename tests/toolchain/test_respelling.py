"""Forms that nvcc accepts and clang does not."""

HEADER = "#define LAUNCH(kernel) kernel << <1, {} >> > (2)\r\n"
SOURCE = """\
#include <cuda.h>
#include "launch.h"
template <class T> struct Box {};
template <class T> int operator<<(Box<T>, int n) { return n; }
template <class T> __global__ void say(T count) {
#pragma unroll count /* not a
                        constant */
  for (int i = 0; i < count; i++) printf("k << <%d>> >(", i);
#pragma unroll
  printf("%d\\n", __LINE__);
}
int main() {
  say<int> << <operator<< <int>(Box<int>(), 1), 1 >> > (CUDA_VERSION / 13000);
  LAUNCH(say);
  return cudaDeviceSynchronize();
}
"""


def test_spaced_launches_and_loose_unroll_hints_build_and_follow_edits(cli, tmp_path):
    (tmp_path / "a.cu").write_text(SOURCE)
    (tmp_path / "launch.h").write_text(HEADER.format(1))
    done = cli("run", tmp_path / "a.cu")
    assert (done.returncode, done.stdout) == (0, "k << <0>> >(10\nk << <0>> >(k << <1>> >(10\n"), done.stderr

    (tmp_path / "launch.h").write_text(HEADER.format("threads"))
    done = cli("run", tmp_path / "a.cu")
    assert done.returncode == 125
    assert "a.cu:14:3: error: use of undeclared identifier 'threads'" in done.stderr
    assert "unroll" not in done.stderr
