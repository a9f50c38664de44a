"""Every lane of a random kernel computes what the same code does when g++ builds it."""

import ctypes
import os
import subprocess

import numpy as np
import pytest

from tests.lowering.random_kernels import SLOTS, program
from tests.machine.rig import Rig

BLOCKS, THREADS = 2, 88
ITEMS = BLOCKS * THREADS
TABLE = np.random.default_rng(1).integers(0, 2**32, 512, dtype=np.uint32)
# LANESTEP_SEEDS=100:200 searches further than the test suite has time for.
SEEDS = range(*map(int, os.environ.get("LANESTEP_SEEDS", "0:2").split(":")))


def native_results(source, count, uniform):
    library = source.with_suffix(".so")
    flags = ["-x", "c++", "-w", "-shared", "-fPIC", "-ffp-contract=off", "-fno-strict-aliasing"]
    subprocess.run(["g++", *flags, source, "-o", library], check=True)
    results = []
    for number in range(count):
        arrays = [TABLE, np.arange(ITEMS * SLOTS, dtype=np.uint32), np.zeros(ITEMS, np.uint32)]
        pointers = [ctypes.c_void_p(array.ctypes.data) for array in arrays]
        getattr(ctypes.CDLL(str(library)), f"k{number}")(*pointers, None, uniform + number, ITEMS)
        results.append(arrays[1:])
    return results


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("device", ["mi300x", "h100"])
def test_each_lane_matches_native_code(seed, device, tmp_path, monkeypatch):
    wrappers = ["plain", "overtaking", "locked", "meeting"] if device == "h100" else ["plain"] * 4
    source = tmp_path / "random.cu"
    source.write_text(program(f"{seed}{device}", wrappers))
    uniform = 0x9E3779B1 * (seed + 1) % 2**31
    expected = native_results(source, len(wrappers), uniform)
    for optimised in (True, False):
        for vector_unit in range(3):
            monkeypatch.setenv("LANESTEP_VECTOR_UNIT", str(vector_unit))
            rig = Rig(source, device, optimised, seed=vector_unit)
            for number, (cells, out) in enumerate(expected):
                arrays = (TABLE, np.arange(ITEMS * SLOTS, dtype=np.uint32), out * 0, np.zeros(1, np.int32))
                buffers = [rig.put(array) for array in arrays]
                rig.run(f"k{number}", BLOCKS, THREADS, *buffers, uniform + number, ITEMS)
                where = f"k{number}, optimised={optimised}, vector unit {vector_unit}"
                np.testing.assert_array_equal(rig.get(buffers[2]), out, where)
                np.testing.assert_array_equal(rig.get(buffers[1]), cells, where)
