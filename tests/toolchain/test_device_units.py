"""What a build gives for device code: flat IR in two forms, resource counts and assembly."""

import re

import pytest

from lanestep.toolchain.build import build
from lanestep.toolchain.demangle import demangle
from lanestep.toolchain.source import Target

SOURCE = r"""
#include <hip/hip_runtime.h>
struct Counter { __device__ Counter(int); int n; };
__device__ Counter::Counter(int start) : n(start) {}
__device__ __forceinline__ int twice(int x) { return 2 * x; }
extern "C" {
__global__ void tiled(int *__restrict__ out) {
  __shared__ int tile[300];
  int unused;
  tile[threadIdx.x] = twice(std::max(out[0], Counter(3).n));
  __syncthreads();
  out[threadIdx.x] = tile[299 - threadIdx.x];
}
__global__ void speaks(float *out) { printf("ptr addrspace(3) \"comdat\" %f\n", sinf(*out)); }
__global__ void buggy() { *(int *)nullptr = 1; }
__global__ void endless(unsigned n) { for (unsigned i = n; i >= 0; i--) {} }
__global__ __launch_bounds__(64) void hungry(volatile float *data) {
  float live[100];
  for (int i = 0; i < 100; i++) live[i] = data[i];
  for (int i = 0; i < 100; i++) data[i] = live[99 - i];
}
__global__ void too_big(char *out) { __shared__ char all[70000]; all[*out] = 1; *out = all[out[1]]; }
}
"""


@pytest.fixture(scope="module")
def unit(tmp_path_factory):
    path = tmp_path_factory.mktemp("units") / "kernels.hip"
    path.write_text(SOURCE)
    return build([path], Target("gfx942", 64), host=False).units[0]


def body(text, name):
    return re.search(rf"^define [^\n]*@{name}\(.*?^}}", text, re.MULTILINE | re.DOTALL)[0]


@pytest.mark.parametrize("optimised", [True, False])
def test_the_ir_is_flat_and_its_strings_are_untouched(unit, optimised):
    text = unit.ir(optimised)
    assert r'c"ptr addrspace(3) \22comdat\22 %f\0A\00"' in text
    assert not re.search(r"addrspace\(|comdat|amdgpu_kernel| alias ", re.sub(r'"[^"]*"', "", text))
    assert re.search(r'^@\w*tile = .*section "shared"', text, re.MULTILINE)


def test_unoptimised_ir_keeps_the_users_code_and_inlines_the_librarys(unit):
    text = unit.ir(False)
    calls = set(re.findall(r"call .*?@(_Z\w+)", body(text, "tiled")))
    assert set(map(demangle, calls)) == {"twice(int)", "Counter::Counter(int)"}
    assert 'name: "unused"' in text


def test_optimising_inlines_calls_but_deletes_no_bug(unit):
    text = unit.ir(True)
    assert "@_Z" not in re.sub(r"@\w*tile", "", body(text, "tiled"))
    assert "store i32 1, ptr null" in body(text, "buggy")
    assert "ret void" not in body(text, "endless") and "br label" in body(text, "endless")


def test_restrict_cannot_move_an_access_across_a_barrier(unit):
    assert "noalias" not in body(unit.ir(True), "tiled").partition("\n")[0]


def test_counts_come_from_the_back_end(unit):
    tiled, hungry = unit.resources("tiled"), unit.resources("hungry")
    assert (tiled.lds_bytes, tiled.scratch_bytes, tiled.estimated) == (1200, 0, False)
    assert tiled.vgprs < 16 and 100 <= hungry.vgprs < 128
    assert unit.resources("speaks").estimated


def test_a_kernel_that_the_back_end_refuses_still_has_its_size(unit):
    assert unit.resources("too_big").lds_bytes == 70000


def test_assembly_carries_the_users_lines(unit):
    barrier = next(line for line in unit.assembly("tiled") if line.text == "s_barrier")
    assert [barrier.file] == list(unit.front_end.user_files)
    assert "__syncthreads" in SOURCE.split("\n")[barrier.line - 1]


def test_a_large_unit_gives_the_same_answers_kernel_by_kernel(unit, monkeypatch):
    monkeypatch.setattr("lanestep.toolchain.unit._LARGE_IR_BYTES", 0)
    large = build(list(unit.front_end.user_files), unit.target, host=False).units[0]
    for kernel in ("tiled", "speaks"):
        assert large.resources(kernel) == unit.resources(kernel)
        assert {each.line for each in large.assembly(kernel)} == {each.line for each in unit.assembly(kernel)}
