"""Random expressions must give what g++ gives, and what the kernel itself computes."""

import contextlib
import subprocess

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import lanestep
from tests.debugger.values.c_expressions import (
    integer_expressions,
    integer_literals,
    real_expressions,
    sample,
)

INTEGERS = """
  bool odd = t & 1; signed char tiny = -t; unsigned short narrow = 65000 + t;
  unsigned wrapped = 3u - t; long wide = -5000000000L * t; unsigned long hash = 0x9E3779B97F4A7C15 * t;
  struct { unsigned kind : 3; int charge : 5; } particle = {5, -t % 16};
  int counts[3] = {t, 2, 3};
"""
VARIABLES = [
    "t",
    "odd",
    "tiny",
    "narrow",
    "wrapped",
    "wide",
    "hash",
    "(+particle.kind)",
    "particle.charge",
    "counts[t % 3]",
]
REPORT = r"""
#include <cstdio>
template <class T> void report(T value) {
  std::printf("%zu %d %llu\n", sizeof value, T(-1) < T(0), (unsigned long long)value);
}
"""


def test_integer_expressions_agree_with_gcc(kernel, tmp_path):
    """The constant ones are folded, and the others run as probes."""
    expressions = sample(integer_expressions(integer_literals), 150)
    expressions += sample(integer_expressions(integer_literals | st.sampled_from(VARIABLES)), 250)
    body = "".join(f"report(0 + ({expression}));\n" for expression in expressions)
    source = tmp_path / "expressions.cpp"
    source.write_text(f"{REPORT} int main() {{ for (int t = 0; t < 64; t++) {{ {INTEGERS}{body} }} }}")
    subprocess.run(["g++", "-w", "-fwrapv", source, "-o", tmp_path / "expressions"], check=True)
    lines = subprocess.check_output(tmp_path / "expressions", text=True).splitlines()
    for index, expression in enumerate(expressions):
        lanes = kernel[f"0 + ({expression})"]
        ours = [f"{lanes.itemsize} {int(lanes.dtype.kind == 'i')} {each % 2**64}" for each in lanes.tolist()]
        assert ours == lines[index :: len(expressions)], expression


def test_real_expressions_have_the_kernels_own_bits(tmp_path):
    leaves = st.sampled_from(["a", "b", "c", "a", "b", "c", "(float)t", "0.1f", "3.", "1e30f", "0x1.8p-3"])
    expressions = sample(real_expressions(leaves), 150)
    stores = "".join(f"  out[{index} * 64 + t] = {each};\n" for index, each in enumerate(expressions))
    source = tmp_path / "reals.hip"
    source.write_text(
        "#include <hip/hip_runtime.h>\n__global__ void reals(const float *in, double *out) {\n"
        "  int t = threadIdx.x + 1; float a = in[t], b = in[t + 64]; double c = in[t + 128] / 3.;\n"
        f"{stores}}}\n"
    )
    inputs = np.random.default_rng(1).normal(size=200).astype(np.float32)
    results = np.zeros(len(expressions) * 64 + 1)
    with lanestep.load(source).reals[1, 64].debug(inputs, results) as debugger:
        debugger.next()
        ours = [debugger[f"(double)({each})"].filled(0) for each in expressions]
        debugger.resume()
    for expression, lanes, theirs in zip(expressions, ours, results[1:].reshape(-1, 64), strict=True):
        np.testing.assert_array_equal(lanes, theirs, expression)


PIECES = """
    ( ) ( ) [ ] { } * & - ! ~ + / % << >> < > == && || ? : , . -> :: @ # sizeof static_cast struct const
    unsigned long float void Particle real float4 local 0 1 -1 99999999999999999999 0x7fffffffffffffff 1e999
    1.5f 'a' "s" t mine tile particle diamond packed pair huge half_value shifted second phase physics table
    factorial x next threadIdx isnan( abs( sqrt( max( $_streq( $_dispatch_pos $ $$ $1 $v0 $s0 $p0 $pc $no
"""


@settings(max_examples=600)
@given(
    st.sampled_from(
        ["output", "output/x", "output/c", "ptype", "lanes", "lanes where", "x/2", 'printf "%s",']
    ),
    st.lists(st.sampled_from(PIECES.split()), min_size=1, max_size=6).map(" ".join) | st.text(max_size=12),
)
def test_any_text_gets_an_answer_or_a_clear_error(kernel, command, text):
    with contextlib.suppress(lanestep.LanestepError), kernel.session.focus.kept():
        assert kernel.execute(f"{command} {text.replace('=', '==').replace('++', '').replace('--', '')}")
