"""The vectorised math functions against NumPy's double-precision ones, on all kinds of bits."""

import numpy as np
import pytest

from tests.machine.rig import Rig

NAMES = ["exp", "exp2", "log", "log2", "sin", "cos"]
COUNT = 1 << 16


@pytest.mark.parametrize("vector_unit", range(3))
def test_results_are_correctly_rounded_but_for_rare_last_bits(tmp_path_factory, monkeypatch, vector_unit):
    source = tmp_path_factory.getbasetemp() / "elementary.cu"
    item = "x[blockIdx.x * 256 + threadIdx.x]"
    source.write_text(
        "".join(f'extern "C" __global__ void k_{n}(float *x) {{ {item} = {n}f({item}); }}' for n in NAMES)
    )
    monkeypatch.setenv("LANESTEP_VECTOR_UNIT", str(vector_unit))
    rig, random = Rig(source, "h100"), np.random.default_rng(0)
    inputs = random.integers(0, 2**32, COUNT, np.uint32).view(np.float32)
    inputs[: COUNT // 2] = random.normal(0, 40, COUNT // 2)
    inputs[:8] = [0.0, -0.0, 1.0, np.inf, -np.inf, 1e-45, np.pi, np.pi / 2]
    for name in NAMES:
        values = rig.put(inputs)
        rig.run(f"k_{name}", COUNT // 256, 256, values)
        with np.errstate(all="ignore"):
            expected = getattr(np, name)(inputs.astype(np.float64)).astype(np.float32)
        found, numbers = rig.get(values, np.float32), ~np.isnan(expected)
        assert (np.isnan(found) != numbers).all()
        apart = found.view(np.int32)[numbers].astype(np.int64) - expected.view(np.int32)[numbers]
        assert abs(apart).max() <= 1 and np.count_nonzero(apart) < COUNT / 100, name
