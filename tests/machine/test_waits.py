"""Stuck is told from slow, and lanes that overtake each other still compute the right values."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest

from lanestep.machine.events import EventKind, Steering
from tests.machine.rig import Rig

pytestmark = pytest.mark.parametrize("optimised", [True, False])
WAITS = [
    "sleeps_ever_longer",
    "idles_in_a_loop",
    "watches_the_clock",
    "counts_in_memory",
    "counts_atomically",
    "shows_its_count",
    "tries_in_a_helper",
]
# More than it takes to call a device stalled.
ROUNDS = 70_000


@cache
def shared_rig(device, optimised):
    return Rig(Path(__file__).with_name("waits.cu"), device, optimised)


def outcome(optimised, name, grid, block, n=0, first=0, device="h100", **options):
    rig = shared_rig(device, optimised)
    cells = rig.put(np.array([first] + [0] * 127, np.uint32))
    rig.launch(name, grid, block, cells, n, **options)
    kind = rig.machine.run(Steering(budget=40_000_000)).kind
    rig.machine.cancel()
    return kind, rig.get(cells).tolist()


@pytest.mark.parametrize(
    "name",
    ["votes_at_a_barrier", "raises_its_own_flag", "advances_in_a_helper", "one_wave_counts_for_another"],
)
def test_a_slow_loop_is_no_hang(optimised, name):
    kind, cells = outcome(optimised, name, 1, 33, ROUNDS)
    assert (kind, cells[1]) == (EventKind.FINISHED, ROUNDS)


def test_many_grid_barriers_are_no_hang(optimised):
    kind, cells = outcome(optimised, "grid_barriers", 100, 32, 1000, cooperative=True)
    assert (kind, cells[1]) == (EventKind.FINISHED, 1000)


@pytest.mark.parametrize("name", [*WAITS, "relays_through_shared_memory"])
def test_a_wait_that_nobody_ends_stalls(optimised, name):
    assert outcome(optimised, name, 1, 2, first=1)[0] is EventKind.STALLED


@pytest.mark.parametrize("name", [*WAITS, "gives_up", "times_out", "keeps_busy"])
def test_waiting_lanes_let_the_holder_of_a_lock_go_on(optimised, name):
    kind, cells = outcome(optimised, name, 2, 40)
    assert (kind, cells[1]) == (EventKind.FINISHED, 80)


def test_a_grid_barrier_waits_for_blocks_that_have_ended(optimised):
    assert outcome(optimised, "unequal_grid_barriers", 2, 32, cooperative=True)[0] is EventKind.STALLED


@pytest.mark.parametrize("name", ["works_within_a_while", "works_within_a_do"])
def test_a_lock_that_is_freed_within_its_loop_works_in_lock_step(optimised, name):
    kind, cells = outcome(optimised, name, 2, 70, device="mi300x")
    assert (kind, cells[1]) == (EventKind.FINISHED, 140)


def long_sum(lane):
    terms = np.arange(200_000, dtype=np.uint32)[::-1] ^ np.uint32(lane)
    powers = np.full(200_000, 3, np.uint32)
    powers[0] = 1
    return int((terms * powers.cumprod(dtype=np.uint32)).sum(dtype=np.uint32))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("counts_down_around_a_lock", [10] * 32),
        ("loops_from_an_earlier_value", [10] * 32),
        ("works_long_after_a_lock", [long_sum(0), long_sum(1)] + [0] * 30),
        ("barrier_in_a_helper", [32 * 15] * 32),
        ("shuffles_a_uniform_value", [15] * 16 + [5] * 16),
        ("meets_in_a_chain", [2, 2, *range(2, 32)]),
        ("votes_in_recursion", [32, 2432, 162432, 8162432] * 8),
        ("meets_without_those_that_ended", [1] * 32),
    ],
)
def test_lanes_that_overtake_keep_their_values(optimised, name, expected):
    kind, cells = outcome(optimised, name, 1, 32, 5)
    assert (kind, cells[64:96]) == (EventKind.FINISHED, expected)
