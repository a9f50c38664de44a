from math import prod

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lanestep.machine.limits import Request, caution, judge
from lanestep.machine.occupancy import Usage, occupancy
from lanestep.machine.profiles import all_profiles, load_profile


def verdict(device, grid=(1, 1, 1), block=(64, 1, 1), vgprs=24, **rest):
    return judge(load_profile(device), Usage(vgprs, 24), Request(grid, block, **rest))


@pytest.mark.parametrize(
    ("device", "launch", "error", "facts"),
    [
        ("vega64", {"block": (1280, 1, 1)}, "InvalidConfiguration", ["1280", "1024", "2560"]),
        ("vega64", {"block": (1280, 1, 1), "module_api": True}, "InvalidValue", ["1280"]),
        ("vega64", {"block": (1280, 1, 1), "vgprs": 128}, "InvalidConfiguration", ["has 512 threads"]),
        ("h100", {"block": (32, 40, 1)}, "InvalidValue", ["1280", "1024"]),
        ("h100", {"block": (1, 1, 65)}, "InvalidValue", ["65 threads along z", "64"]),
        ("h100", {"block": (0, 1, 1)}, "InvalidValue", ["empty"]),
        ("mi300x", {"grid": (4, 0, 1)}, "InvalidConfiguration", ["empty"]),
        ("h100", {"grid": (1, 65536, 1)}, "InvalidValue", ["65536", "along y", "65535"]),
        ("mi300x", {"grid": (1, 2**28, 1), "block": (1, 16, 1)}, "InvalidConfiguration", ["268435455"]),
        ("mi300x", {"block": (512, 1, 1), "launch_bound": 256}, "LaunchFailure", ["512", "256"]),
        ("h100", {"block": (512, 1, 1), "launch_bound": 256}, "InvalidValue", ["__launch_bounds__"]),
        ("mi300x", {"dynamic_lds": 65537}, "InvalidValue", ["65537", "65536"]),
        ("h100", {"dynamic_lds": 49153}, "InvalidValue", ["49152", "232448", "MaxDynamicSharedMemorySize"]),
        ("h100", {"dynamic_lds": 70001, "max_dynamic_lds": 70000}, "InvalidValue", ["70000", "opted in"]),
        ("vega64", {"block": (512, 1, 1), "vgprs": 256}, "LaunchOutOfResources", ["256 threads", "at 128"]),
        ("h100", {"block": (1024, 1, 1), "vgprs": 65}, "LaunchOutOfResources", ["896", "at 64 registers"]),
        ("mi300x", {"grid": (4, 1, 1), "cluster": (2, 1, 1)}, "NotSupported", ["no clusters", "gfx1250"]),
        ("h100", {"grid": (16, 1, 1), "cluster": (16, 1, 1)}, "InvalidClusterSize", ["8", "NonPortable"]),
        ("gfx1250", {"grid": (32, 1, 1), "cluster": (32, 1, 1)}, "InvalidClusterSize", ["32", "16"]),
        ("h100", {"grid": (9, 1, 1), "kernel_cluster": (4, 1, 1)}, "InvalidClusterSize", ["(8,1,1)"]),
        ("h100", {"cluster": (2, 1, 1), "kernel_cluster": (4, 1, 1)}, "InvalidClusterSize", ["contradicts"]),
        ("vega64", {"grid": (2049, 1, 1), "cooperative": True}, "CooperativeLaunchTooLarge", ["2048"]),
    ],
)
def test_a_refusal_has_the_vendors_error_and_the_numbers(device, launch, error, facts):
    refusal = verdict(device, **launch)
    assert refusal.error.name == error
    assert all(fact in str(refusal) for fact in facts), str(refusal)


@pytest.mark.parametrize(
    ("device", "launch"),
    [
        ("h100", {"block": (1024, 1, 1), "dynamic_lds": 49152}),
        ("h100", {"dynamic_lds": 232448, "max_dynamic_lds": 232448}),
        ("h100", {"grid": (2**31 - 1, 65535, 65535)}),
        ("h100", {"grid": (16, 1, 1), "cluster": (16, 1, 1), "large_clusters": True}),
        ("mi300x", {"block": (1, 1, 1024), "grid": (1, 100000, 1)}),
        ("mi300x", {"cluster": (1, 1, 1)}),
        ("vega64", {"block": (256, 1, 1), "vgprs": 256}),
        ("vega64", {"grid": (2048, 1, 1), "cooperative": True}),
    ],
)
def test_a_launch_at_the_limits_runs(device, launch):
    assert verdict(device, **launch) is None


def test_a_grid_that_amds_runtime_cannot_count_gets_a_note():
    huge = Request((2**31 - 1, 1, 1), (64, 1, 1))
    assert "67108863 workgroups" in caution(load_profile("mi300x"), huge)
    assert caution(load_profile("h100"), huge) is None


def shapes(*sizes):
    return st.tuples(st.sampled_from(sizes), st.sampled_from([1, 1, 1, 2, 0]), st.just(1))


@settings(max_examples=300)
@given(
    st.sampled_from(all_profiles()),
    st.builds(
        Usage, st.integers(0, 300), st.integers(0, 108), st.integers(0, 70000), estimated=st.booleans()
    ),
    st.builds(
        Request,
        grid=shapes(1, 16, 4096),
        block=shapes(1, 64, 200, 1024),
        dynamic_lds=st.sampled_from([0, 100, 60000]),
        cluster=st.none() | shapes(1, 2, 16),
        cooperative=st.booleans(),
    ),
)
def test_whatever_is_accepted_can_be_placed(profile, usage, launch):
    if judge(profile, usage, launch) is None:
        together = prod(launch.grid if launch.cooperative else launch.cluster or (1,))
        assert (
            occupancy(profile, usage, launch.threads, launch.dynamic_lds).resident_workgroups >= together > 0
        )
