import csv
import re
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lanestep.machine.occupancy import (
    Resource,
    Usage,
    available_dynamic_lds,
    best_block_size,
    compiler_occupancy,
    largest_workgroup,
    occupancy,
)
from lanestep.machine.occupancy_report import describe, gains, gauges
from lanestep.machine.profiles import all_profiles, load_profile

VEGA, H100 = load_profile("vega64"), load_profile("h100")
profiles = st.sampled_from(all_profiles())
usages = st.builds(Usage, st.integers(1, 255), st.integers(1, 106), st.just(0) | st.integers(0, 65536))
sizes = st.integers(1, 1024)


def table(name):
    with open(Path(__file__).parent / "tables" / name) as file:
        return list(csv.DictReader(file))


def test_every_row_that_the_compiler_printed(tmp_path):
    rows, devices, equal = table("occupancy-amdgpu.csv"), {}, 0
    for row in rows:
        key = row["target"], row["wave_size"]
        if key not in devices:
            (tmp_path / "device.toml").write_text(f'extends = "{key[0]}"\nwave_size = {key[1]}')
            devices[key] = load_profile(tmp_path / "device.toml")
        usage = Usage(int(row["vgprs"]), int(row["sgprs"]), int(row["lds_bytes"]))
        threads, printed = int(row["workgroup_size"]), int(row["waves_per_simd"])
        assert compiler_occupancy(devices[key], usage, threads) == printed, row
        resident = occupancy(devices[key], usage, threads).waves_per_simd
        assert resident <= printed, row
        equal += resident == printed
    assert (len(rows), equal) == (1560, 1281)


def test_every_row_that_an_h100_answered():
    rows = table("occupancy-h100.csv")
    assert len(rows) > 1000
    for row in rows:
        fit = occupancy(H100, Usage(int(row["registers"])), int(row["block_size"]), int(row["shared_bytes"]))
        assert fit.workgroups_per_unit == fit.active_workgroups_per_unit == int(row["blocks_per_sm"]), row


@pytest.mark.parametrize(
    ("usage", "threads", "limit"),
    [
        (Usage(32, 36), 256, Resource.VGPRS),
        (Usage(24, 36), 256, Resource.DEVICE_WAVES),
        (Usage(24, 90), 256, Resource.SGPRS),
        (Usage(24, 36, 8192), 256, Resource.LDS),
        (Usage(24, 36, scratch_bytes=24), 256, Resource.SCRATCH_WAVES),
        (Usage(24, 36), 128, Resource.BARRIERS),
        (Usage(24, 36), 1024, Resource.SLOTS),
    ],
)
def test_the_ways_to_2048_waves_on_vega(usage, threads, limit):
    fit = occupancy(VEGA, usage, threads)
    assert fit.resident_waves == 2048
    assert limit in fit.limited_by


def test_scratch_is_pooled_over_the_device():
    mi100 = load_profile("mi100")
    assert occupancy(mi100, Usage(8), 256).resident_waves == 4800
    assert occupancy(mi100, Usage(8, scratch_bytes=4), 256).resident_waves == 3840


def test_the_runtime_never_promises_more_than_is_resident():
    fit = occupancy(VEGA, Usage(24), 256)
    assert (fit.workgroups_per_unit, fit.active_workgroups_per_unit) == (10, 8)
    assert best_block_size(H100, Usage(32), 0, 1024) == (1024, 264)
    assert best_block_size(H100, Usage(32), 1 << 20, 1024) == (0, 0)


def test_registers_bound_the_workgroup():
    largest = [largest_workgroup(VEGA, Usage(vgprs)) for vgprs in (64, 84, 128, 256, 257)]
    assert largest == [1024, 768, 512, 256, 0]
    assert largest_workgroup(H100, Usage(255)) == 256


def test_clusters_are_resident_whole():
    assert occupancy(H100, Usage(32), 1024, cluster_size=16).resident_workgroups == 256


def test_a_tie_needs_both_resources_to_give():
    assert gains(VEGA, Usage(36), 256)[0].startswith("at 32 VGPRs: 8 waves per SIMD")
    assert gains(VEGA, Usage(64, 0, 16384), 256)[0].startswith("at 48 VGPRs and 12800 bytes of LDS: 5 waves")
    assert gains(load_profile("mi300x"), Usage(24), 256) == []


@given(profiles, st.integers(1, 2000), sizes)
def test_an_estimate_never_stops_a_launch(profile, vgprs, threads):
    assert occupancy(profile, Usage(vgprs, estimated=True), threads).workgroups_per_unit > 0


@given(profiles, usages, sizes)
def test_advice_is_true_and_gauges_never_overflow(profile, usage, threads):
    fit = occupancy(profile, usage, threads)
    assert describe(profile, usage, threads)
    assert all(gauge.used <= gauge.total for gauge in gauges(profile, fit))
    for gain in gains(profile, usage, threads):
        change, outcome = gain.split(":")
        new = {noun: int(number) for number, noun in re.findall(r"(\d+) (\w+)", change)}
        changed = replace(
            usage,
            vgprs=new.get("VGPRs", new.get("registers", usage.vgprs)),
            sgprs=new.get("SGPRs", usage.sgprs),
            lds_bytes=new.get("bytes", usage.lds_bytes),
        )
        better = occupancy(profile, changed, new.get("threads", threads))
        assert better.waves_per_unit > fit.waves_per_unit
        assert f"({better.waves_per_unit} per" in outcome


@given(profiles, st.integers(1, 16))
def test_available_lds_is_the_last_byte_that_fits(profile, workgroups):
    most = available_dynamic_lds(profile, Usage(lds_bytes=100), workgroups)
    assert occupancy(profile, Usage(lds_bytes=100), 1, most).workgroups_per_unit >= workgroups
    assert occupancy(profile, Usage(lds_bytes=100), 1, most + 1).workgroups_per_unit < workgroups
