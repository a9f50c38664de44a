import pytest

from lanestep.errors import BuildError, UnsupportedError
from tests.machine.rig import Rig

REFUSED = """\
__device__ int elsewhere(int);
extern "C" __global__ void assembly(int *out) { asm volatile("v_mov_b32 %0, 1" : "=v"(*out)); }
extern "C" __global__ void stack(int *out) { ((volatile int *)__builtin_alloca(*out))[out[1]] = 1; }
extern "C" __global__ void builtin(int *out) { *out = __builtin_amdgcn_s_getpc(); }
extern "C" __global__ void undefined(int *out) { *out = elsewhere(*out); }
extern "C" __global__ void vast(int *out) { __shared__ char all[1ull << 33]; *out = all[*out]; }
"""


@pytest.mark.parametrize("optimised", [True, False])
@pytest.mark.parametrize(
    ("kernel", "error", "message"),
    [
        ("assembly", UnsupportedError, "refused.hip:2: inline assembly"),
        ("stack", UnsupportedError, "refused.hip:3: alloca"),
        ("builtin", UnsupportedError, "refused.hip:4: __builtin_amdgcn_s_getpc"),
        ("vast", UnsupportedError, "no device has room for 8589934592 bytes"),
        ("undefined", BuildError, r"refused.hip:5: undefined device function elsewhere\(int\)"),
    ],
)
def test_what_cannot_be_simulated_is_refused_by_name_and_line(
    tmp_path_factory, optimised, kernel, error, message
):
    source = tmp_path_factory.getbasetemp() / "refused.hip"
    source.write_text("#include <hip/hip_runtime.h>\n#line 1\n" + REFUSED)
    with pytest.raises(error, match=message):
        Rig(source, "mi300x", optimised).launch(kernel, 1, 1, 0)
