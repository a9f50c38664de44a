"""Integers of every width, and the small floats."""

import operator
import random

import numpy as np
import pytest

from tests.machine.rig import Rig

WIDTHS = [2, 7, 16, 24, 33, 63, 65, 100, 128]
LANES = 64


def towards_zero(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


# By C expression; `a` and `b` are unsigned, `x` and `y` the same bits signed, and N the width.
INTEGER_CASES = {
    "a + b": lambda a, b, **_: a + b,
    "a - b": lambda a, b, **_: a - b,
    "a * b": lambda a, b, **_: a * b,
    "a / b": lambda a, b, **_: a // b,
    "a % b": lambda a, b, **_: a % b,
    "y == -1 ? 0 : x / y": lambda x, y, **_: 0 if y == -1 else towards_zero(x, y),
    "y == -1 ? 0 : x % y": lambda x, y, **_: 0 if y == -1 else x - towards_zero(x, y) * y,
    "a << (unsigned)b % N": lambda a, b, n, **_: a << b % 2**32 % n,
    "a >> (unsigned)b % N": lambda a, b, n, **_: a >> b % 2**32 % n,
    "x >> (unsigned)b % N": lambda x, b, n, **_: x >> b % 2**32 % n,
    "(x < y) + 2 * (a <= b)": lambda a, b, x, y, **_: (x < y) + 2 * (a <= b),
    "x < y ? x : y": lambda x, y, **_: min(x, y),
    "__builtin_popcountg(a)": lambda a, **_: a.bit_count(),
    "__builtin_clzg(b)": lambda b, n, **_: n - b.bit_length(),
    "__builtin_ctzg(b)": lambda b, **_: (b & -b).bit_length() - 1,
    "__builtin_elementwise_bitreverse(a)": lambda a, n, **_: int(f"{a:0{n}b}"[::-1], 2),
    "__builtin_elementwise_add_sat(a, b)": lambda a, b, n, **_: min(a + b, 2**n - 1),
    "__builtin_elementwise_sub_sat(x, y)": lambda x, y, n, **_: max(
        min(x - y, 2 ** (n - 1) - 1), -(2 ** (n - 1))
    ),
    "(S)((double)x / 2)": lambda x, **_: int(float(x) / 2),
}
INTEGERS = f"""
typedef unsigned __int128 Bits;
template <int N> __device__ void compute(const Bits *in, Bits *out) {{
  typedef unsigned _BitInt(N) U; typedef _BitInt(N) S;
  U a = in[threadIdx.x], b = in[threadIdx.x + {LANES}]; S x = a, y = b;
  {"".join(f"out[{n * LANES} + threadIdx.x] = (U)({case}); " for n, case in enumerate(INTEGER_CASES))}
}}
#define WIDTH(n) extern "C" __global__ void w##n(Bits *in, Bits *out) {{ compute<n>(in, out); }}
{" ".join(f"WIDTH({n})" for n in WIDTHS)}
extern "C" __global__ void halves(const _Float16 *in, _Float16 *out) {{
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  _Float16 a = in[i], b = in[i * 40503u % 65536];
  out[i] = a + b, out[i + 65536] = a * b, out[i + 2 * 65536] = a / b;
  out[i + 3 * 65536] = (_Float16)((double)a * 1.0004883);
}}
"""


@pytest.fixture(scope="module", params=[True, False])
def rig(request, tmp_path_factory):
    source = tmp_path_factory.mktemp("types") / "types.cu"
    source.write_text(INTEGERS)
    return Rig(source, "mi300x", request.param)


@pytest.mark.parametrize("n", WIDTHS)
def test_integers_of_any_width(rig, n):
    source = random.Random(n)
    edges = [1, 2**n - 1, 2 ** (n - 1), 2 ** (n - 1) - 1]
    numbers = [
        source.choice([*edges, *(source.getrandbits(n) >> source.randrange(n) or 1 for _ in range(6))])
        for _ in range(2 * LANES)
    ]
    out = rig.put(np.zeros(16 * LANES * len(INTEGER_CASES), np.uint8))
    rig.run(
        f"w{n}",
        1,
        LANES,
        rig.put(np.frombuffer(b"".join(v.to_bytes(16, "little") for v in numbers), np.uint8)),
        out,
    )
    results = iter(rig.get(out, np.uint8).reshape(-1, 16))
    for case, expected in INTEGER_CASES.items():
        for a, b in zip(numbers[:LANES], numbers[LANES:], strict=True):
            x, y = (v - (v >> n - 1 << n) for v in (a, b))
            found = int.from_bytes(next(results), "little")
            assert found == expected(a=a, b=b, x=x, y=y, n=n) % 2**n, (case, a, b)


def test_every_half_rounds_as_numpy_does(rig):
    a = np.arange(65536).astype(np.uint16).view(np.float16)
    b = a[np.arange(65536) * 40503 % 2**32 % 65536]
    out = rig.put(np.zeros(4 * 65536, np.float16))
    rig.run("halves", 256, 256, rig.put(a), out)
    with np.errstate(all="ignore"):
        expected = [step(a, b) for step in (operator.add, operator.mul, operator.truediv)]
        expected.append((a.astype(np.float64) * 1.0004883).astype(np.float16))
    np.testing.assert_array_equal(rig.get(out, np.float16), np.concatenate(expected))
