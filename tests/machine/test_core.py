"""The machine's scheduling, faults and hang detection, on optimised and unoptimised code."""

from functools import cache
from math import prod
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lanestep.machine.events import EventKind, Fault, Steering, Watch
from lanestep.machine.occupancy import occupancy
from tests.machine.rig import Rig

SOURCE = Path(__file__).with_name("core.cu")
both_builds = pytest.mark.parametrize("optimised", [True, False])
devices = st.sampled_from(["mi300x", "h100"])
near_a_wrap = st.builds(
    lambda edge, by: (edge + by) % 2**32, st.sampled_from([0, 2**31, 500]), st.integers(-99, 99)
)


@cache
def shared_rig(device, optimised):
    return Rig(SOURCE, device, optimised)


def zeros(count):
    return np.zeros(count, np.uint32)


@given(devices, st.booleans(), st.tuples(st.integers(1, 20), st.integers(1, 9), st.integers(1, 7)))
@settings(max_examples=40)
def test_each_work_item_runs_once_with_its_workgroups_real_size(device, optimised, extent):
    rig, block = shared_rig(device, optimised), (8, 4, 3)
    out = rig.put(zeros(prod(extent)))
    grid = tuple(-(-items // size) for items, size in zip(extent, block, strict=True))
    rig.run("number_items", grid, block, out, *extent[:2], work_items=extent)
    widths = np.minimum(8, extent[0] - np.arange(extent[0]) // 8 * 8)
    assert (rig.get(out).reshape(-1, extent[0]) == 1 + 16 * widths).all()


@given(
    devices,
    st.sampled_from([(64, 2), (16, 8), (5, 7), (32, 3)]),
    near_a_wrap,
    near_a_wrap,
    st.integers(-40, 40),
)
def test_indices_and_tests_are_exact_where_they_wrap(device, block, shift, bound, pitch):
    rig = shared_rig(device, True)
    out = rig.put(zeros(3 * prod(block)))
    rig.run("shifted", 3, block, out, rig.put(np.arange(512, dtype=np.uint32)), shift, bound, pitch)
    group, y, x = np.indices((3, *block[::-1])).reshape(3, -1)
    index, limit = (group + shift + y * pitch + x).astype(np.uint32), np.uint32(bound)
    expected = np.where(index < 512, index, 0) + 1000 * (index < limit)
    expected += 2000 * ((index.view(np.int32) >= limit.view(np.int32)) & (x != 3))
    expected += 4000 * ((index == limit) | (index.view(np.int32) < 0))
    np.testing.assert_array_equal(rig.get(out), expected)


@given(st.sampled_from(["vega64", "rx6900xt", "h100"]), st.integers(1, 256), st.integers(0, 40_000))
@settings(max_examples=30)
def test_the_dispatcher_admits_what_the_occupancy_rule_says(device, threads, lds):
    rig = shared_rig(device, True)
    dispatch = rig.launch("prefix_sums", 2**31 - 1, threads, 0, 0, 0, dynamic_shared=lds)
    expected = occupancy(rig.machine.profile, dispatch.launch.kernel.usage, threads, lds).resident_waves
    assert len(rig.machine.wave_table()) == expected
    assert dispatch.queued + dispatch.resident == 2**31 - 1
    rig.machine.cancel()


@both_builds
@given(st.lists(st.integers(1, 400), min_size=1, max_size=8))
@settings(max_examples=10)
def test_stops_are_exact_and_leave_the_schedule_alone(optimised, budgets):
    def state_after(steps):
        rig = Rig(SOURCE, "rx6900xt", optimised, seed=5)
        rig.launch("prefix_sums", 9, 200, rig.put(zeros(1800)), 3, 99)
        for step in steps:
            assert rig.machine.run(Steering(budget=step)).kind is EventKind.BUDGET
        return rig.machine.clock, rig.machine.lane_pcs().tolist()

    assert state_after(budgets) == state_after([sum(budgets)])
    assert state_after(budgets)[0] == sum(budgets)


@pytest.mark.parametrize(("stray_from", "kind"), [(5000, EventKind.FINISHED), (3100, EventKind.FAULT)])
def test_threads_change_neither_the_result_nor_the_first_fault(stray_from, kind):
    def outcome(jobs):
        rig = Rig(SOURCE, jobs=jobs)
        out = rig.put(zeros(4000 * 256))
        rig.launch("prefix_sums", 4000, 256, out, 2, stray_from)
        event = rig.machine.run()
        assert event.kind is kind
        return event.wave and (event.wave.id, event.addresses), rig.get(out)[: 3100 * 256].tobytes()

    assert outcome(3) == outcome(1)


@given(
    st.booleans(),
    st.one_of(
        st.integers(-80, 80),
        st.integers(0, 2**64 - 1),
        st.builds(int.__lshift__, st.integers(1, 9), st.integers(30, 62)),
    ),
    st.one_of(st.integers(-20, 20), st.integers(-(2**63), 2**63 - 1)),
    st.builds(int.__add__, st.integers(0, 7), st.sampled_from([0, 8, 16, 32])),
)
@settings(max_examples=400)
def test_no_address_reaches_beyond_its_object(optimised, address, stride, how):
    rig = shared_rig("mi300x", optimised)
    rig.machine.keep_going = True
    before, out, after = (rig.put(zeros(8)) for _ in range(3))
    rig.launch("poke", 1, 64, address, stride, how, out)
    while (event := rig.machine.run()).kind is EventKind.FAULT:
        pass
    assert event.kind is EventKind.FINISHED
    memory = rig.machine.memory
    # The bytes around an object in the file belong to nobody, and stay zero.
    assert not any(memory.bytes[out.offset + out.size : out.offset + 256])
    for allocation in (before, out, after):
        memory.free(allocation)


@both_builds
def test_a_fault_names_its_lanes_and_comes_before_any_effect(optimised):
    rig = Rig(SOURCE, optimised=optimised)
    out = rig.put(zeros(15))
    rig.launch("poke", 1, 64, 0, 1, 32, out)
    event = rig.machine.run()
    assert (event.fault, event.lanes, event.address) == (Fault.BAD_ADDRESS, 0xF << 60, out.address + 60)
    assert not rig.get(out).any()


@both_builds
def test_a_watch_stops_after_the_write_of_one_lane(optimised):
    rig = Rig(SOURCE, optimised=optimised)
    out = rig.put(zeros(1024))
    rig.machine.set_watches([Watch(out.address + 4 * 700, 4)])
    rig.launch("prefix_sums", 4, 256, out, 0, 99)
    event = rig.machine.run()
    assert (event.kind, event.wave.block, event.wave.index, event.lanes) == (
        EventKind.WATCH,
        (2, 0, 0),
        2,
        1 << 60,
    )
    assert rig.get(out)[700] == 2 ^ 188


@both_builds
@pytest.mark.parametrize(
    ("device", "kind", "count"), [("rx6900xt", EventKind.STALLED, 0), ("h100", EventKind.FINISHED, 96)]
)
def test_a_lock_within_a_wave_hangs_only_in_lock_step(optimised, device, kind, count):
    rig = Rig(SOURCE, device, optimised)
    counter = rig.put(zeros(1))
    rig.launch("take_turns", 2, 48, rig.put(zeros(1)), counter)
    assert (rig.machine.run().kind, rig.get(counter)[0]) == (kind, count)


@both_builds
def test_a_wait_that_counts_its_tries_stalls_until_the_host_writes(optimised):
    rig = Rig(SOURCE, optimised=optimised)
    flag = rig.put(zeros(1))
    rig.launch("wait_counting", 3, 100, flag, rig.put(zeros(1)))
    assert rig.machine.run().kind is EventKind.STALLED
    assert {wave.polled.address for wave in rig.machine.waves()} == {flag.address}
    rig.machine.memory.write(flag.address, b"\1")
    assert rig.machine.run().kind is EventKind.FINISHED


@both_builds
def test_many_short_waits_are_no_hang(optimised):
    rig = Rig(SOURCE, optimised=optimised)
    flag = rig.put(zeros(1))
    rig.run("ping_pong", 2, 1, flag, 100_000)
    assert rig.get(flag)[0] == 0


@both_builds
def test_each_depth_of_recursion_has_its_own_locals_up_to_the_stack_limit(optimised):
    rig = Rig(SOURCE, optimised=optimised)
    out = rig.put(zeros(64))
    rig.run("recurse", 1, 64, out, 100)
    assert rig.get(out).tolist() == [n + 1 + (n + 1) // 2 for n in range(100, 164)]
    rig.launch("recurse", 1, 64, out, 100_000)
    assert rig.machine.run().fault is Fault.STACK_OVERFLOW


@pytest.mark.parametrize("room", [3000, 60_000])
def test_running_out_of_memory_is_not_blamed_on_the_kernel(room):
    rig = Rig(SOURCE, optimised=False)
    rig.launch("recurse", 1, 64, rig.put(zeros(64)), 400)
    core = rig.machine.core
    whole, core.arena_size = core.arena_size, core.state.arena_used + room
    fault = rig.machine.run().fault
    core.arena_size = whole
    assert fault is Fault.NO_MEMORY


@pytest.mark.parametrize("most_kept", [0, 1 << 30])
@pytest.mark.parametrize("size", [100, 1 << 20])
def test_a_reused_block_holds_zeros(size, most_kept):
    rig = Rig(SOURCE)
    rig.machine.memory.most_kept = most_kept
    first = rig.put(np.ones(size, np.uint32))
    rig.machine.memory.free(first)
    second = rig.machine.memory.allocate(first.size, first.kind)
    assert second.offset == first.offset
    assert not rig.get(second).any()
