import json

import pytest


def test_numbers_give_the_limit_the_next_step_and_three_plots(answer):
    text = answer("occupancy", "--device", "vega64", "--block", 256, "--vgprs", 36)
    assert "Limited by: VGPRs" in text
    assert "at 32 VGPRs: 8 waves per SIMD" in text
    assert text.count("Waves per CU against") == 3
    bars, axis = text.splitlines()[-3:-1]
    assert len(bars) + 1 == len(axis)


def test_json_has_the_documented_fields(answer):
    fit = json.loads(answer("occupancy", "--device=vega64", "--block=256", "--vgprs=32", "--json"))
    assert (fit["workgroups_per_unit"], fit["waves_per_unit"], fit["resident_waves"]) == (8, 32, 2048)
    assert "VGPRs" in fit["limited_by"]


def test_a_resource_that_is_not_given_does_not_limit(answer):
    assert json.loads(answer("occupancy", "--block=256", "--json"))["limited_by"] == ["wave slots"]


def test_a_workgroup_that_cannot_launch(answer):
    numbers = ["occupancy", "--device=vega64", "--block=1280"]
    assert json.loads(answer(*numbers, "--json"))["workgroups_per_unit"] == 0
    assert "over the limit of 1024" in answer(*numbers)


@pytest.mark.parametrize(
    "argv", [[], ["--block=0"], ["--block=64", "--lds=-1"], ["--block=64", "--device=x"]]
)
def test_wrong_usage(answer, argv):
    assert answer("occupancy", *argv, status=2).startswith("lanestep: ")


def test_a_source_file_gives_every_kernel(answer, tmp_path):
    source = tmp_path / "kernels.hip"
    source.write_text("""
        #include <hip/hip_runtime.h>
        __global__ void light(int *p) { p[threadIdx.x] = 1; }
        __global__ void __launch_bounds__(128) tiled(float *p) {
          __shared__ float tile[5000];
          tile[threadIdx.x] = p[0];
          __syncthreads();
          p[threadIdx.x] = tile[int(p[1])];
        }""")
    light, tiled = json.loads(answer("occupancy", source, "--json"))["kernels"]
    assert (light["block"], light["waves_per_unit"], light["limited_by"]) == (256, 32, ["wave slots"])
    assert (tiled["block"], tiled["lds_bytes"], tiled["workgroups_per_unit"]) == (128, 20000, 3)
    assert tiled["limited_by"] == ["LDS"]
    text = answer("occupancy", source, "--kernel", "tiled", "--vgprs", 200)
    assert "200 VGPRs" in text
    assert "light" not in text
