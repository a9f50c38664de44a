"""Functions and variables are the same wherever they are reached from."""

import numpy as np
import pytest

from tests.machine.rig import Rig

MEMBERS = f"""
struct Box {{
  int held;
  {" ".join(f"__device__ int {'m' * n}() {{ return held * {n}; }}" for n in range(1, 7))}
}};
extern "C" __global__ void call(int *out) {{
  int (Box::*members[])() = {{{", ".join(f"&Box::{'m' * n}" for n in range(1, 7))}}};
  out[threadIdx.x] = (Box{{10}}.*members[threadIdx.x])();
}}
"""

COMMON = """#include <cstdio>
inline __device__ int counter = 5;
inline __device__ int next() { static int calls; return ++calls; }
"""
FIRST = """void other();
__global__ void show() { printf("%'d %d\\n", ++counter, next()); }
int main() { other(); show<<<1, 1>>>(); cudaDeviceSynchronize(); }
"""
SECOND = """__global__ void count() { counter++, next(); }
void other() { count<<<1, 1>>>(); }
"""


@pytest.mark.parametrize("optimised", [True, False])
def test_a_pointer_to_a_member_function_calls_it(optimised, tmp_path):
    source = tmp_path / "members.cu"
    source.write_text(MEMBERS)
    rig = Rig(source, optimised=optimised)
    out = rig.put(np.zeros(6, np.uint32))
    rig.run("call", 1, 6, out)
    assert rig.get(out).tolist() == [10, 20, 30, 40, 50, 60]


def test_units_share_their_inline_variables(cli, tmp_path):
    (tmp_path / "first.cu").write_text(COMMON + FIRST)
    (tmp_path / "second.cu").write_text(COMMON + SECOND)
    cli("cc", "-rdc=true", "first.cu", "second.cu", "-o", "both", cwd=tmp_path)
    assert cli("run", "both", cwd=tmp_path).stdout == "7 2\n"
