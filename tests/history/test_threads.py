"""With a history, threads and uncleared registers must leave just what a plain run would, races and all."""

import random
from pathlib import Path

import numpy as np
import pytest

from lanestep.machine.events import EventKind, Steering
from lanestep.machine.history.checkpoints import Checkpoints
from lanestep.machine.history.recorder import History
from lanestep.machine.memory import Kind
from tests.history.states import memory_of, state_of
from tests.machine.rig import Rig

KERNELS = Path(__file__).with_name("threads.hip")
SOUND = ["in_place", "scattered", "writes_late", "raises_flags", "shares_words"]
UNSOUND = ["chained", "chained_late", "one_counter", "last_wins", "copies_blocks", "faults"]
MEETING = [*SOUND[-2:], "shares_bytes", "flags_differ", "flags_differ_in_size", "flag_is_read"]
GROUPS = 512


class Device:
    def __init__(self, profile, jobs, kind=Kind.DEVICE):
        self.rig = Rig(KERNELS, profile, optimised=False, jobs=jobs)
        self.machine = self.rig.machine
        self.machine.keep_going, self.printed = True, []
        self.machine.on_output = self.printed.append
        self.history = History(self.machine, 64 << 20)
        noise = np.random.default_rng(1).bytes(4 * 64 * (GROUPS + 1))
        self.buffers = [self.machine.memory.allocate(len(noise), kind) for _ in range(2)]
        for buffer in self.buffers:
            self.machine.memory.write(buffer.address, noise)

    def launch(self, kernel, rounds, groups=GROUPS):
        self.rig.launch(kernel, groups, 64, *self.buffers, rounds)


def follow(leader, follower, budget):
    """Runs the leader for about so long, and the follower to the same event."""
    event = leader.machine.run(Steering(budget=budget, roughly=True))
    until = leader.machine.clock + (event.kind is not EventKind.BUDGET)  # an exact end allows no shortcuts
    echo = follower.machine.run(Steering(until=until))
    assert (event.kind, event.addresses) == (echo.kind, echo.addresses)
    state = state_of(leader.machine)
    assert state == state_of(follower.machine)
    return state


@pytest.mark.parametrize("seed", range(4))
def test_threads_and_their_replay_meet_the_states_of_one_thread(small_device, seed, monkeypatch):
    chance = random.Random(seed)
    monkeypatch.setattr(Checkpoints, "is_due", lambda *_: chance.random() < 0.3)
    kind = [Kind.DEVICE, Kind.MANAGED][seed % 2]
    threaded, serial = Device(small_device, 2 + seed, kind), Device(small_device, 1, kind)
    seen = []
    for kernel in chance.sample(2 * SOUND + UNSOUND, 16):
        rounds = chance.choice([20, 100])
        for device in (threaded, serial):
            device.launch(kernel, rounds)
        while threaded.machine.dispatches:
            state = follow(threaded, serial, chance.choice([50_000, 200_000, 1_000_000]))
            threaded.history.host_has_run()  # so that the next run is logged apart
            seen.append((threaded.history.playback.moment, state))
    assert threaded.machine.core.stretch, "no threads were used"
    assert not threaded.history.has_dropped
    for moment, state in chance.choices(seen, k=12):
        threaded.history.playback.seek(moment)
        assert state_of(threaded.machine) == state


def test_workgroups_that_take_many_turns(small_device):
    threaded, serial = Device(small_device, 3), Device(small_device, 1)
    for device in (threaded, serial):
        device.launch("in_place", 40_000, groups=3)
    for _ in range(3):
        follow(threaded, serial, 1_000_000)
    # Its workgroups queue behind the others, which shows whether those stand in the same order.
    for device in (threaded, serial):
        device.launch("one_counter", 1, groups=1)
    while threaded.machine.dispatches:
        follow(threaded, serial, 300_000)
    assert threaded.machine.core.stretch > 2


@pytest.mark.parametrize("kernel", SOUND)
def test_sound_kernels_keep_their_threads(kernel):
    device = Device("mi300x", 2)
    for _ in range(3):
        stretches = device.machine.core.stretch
        device.launch(kernel, 500)
        assert device.machine.run().kind is EventKind.FINISHED
        assert device.machine.core.stretch > stretches


@pytest.mark.parametrize("kernel", MEETING)
def test_workgroups_that_write_the_same_words(small_device, kernel):
    threaded, serial = Device(small_device, 4), Device(small_device, 1)
    for rounds in range(100, 106):
        for device in (threaded, serial):
            device.launch(kernel, rounds)
        while threaded.machine.dispatches:
            follow(threaded, serial, 40_000)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_long_workgroup_among_short_ones_shows_none_of_their_registers(small_device, jobs):
    quick, plain = Device(small_device, jobs), Device(small_device, 1)
    for device in (quick, plain):
        device.launch("uneven", 300_000)
    while quick.machine.dispatches:
        follow(quick, plain, 400_000)
    assert bool(quick.machine.core.stretch) == (jobs > 1)


@pytest.mark.parametrize("kernel", ["counts_and_faults", "counts_and_prints"])
@pytest.mark.parametrize("budget", [90_000, 1_000_000])
def test_short_workgroups_on_one_thread_fault_and_print_once(small_device, kernel, budget):
    quick, plain = Device(small_device, 2), Device(small_device, 1)
    for device in (quick, plain):
        device.launch(kernel, 30)
    while quick.machine.dispatches:
        follow(quick, plain, budget)
    assert quick.printed == plain.printed


@pytest.mark.parametrize("profile", ["mi300x", "h100"])
@pytest.mark.parametrize("seed", range(10))
def test_any_layout_goes_back_and_keeps_its_threads_unless_it_races(profile, seed):
    chance, threaded, serial = random.Random(seed), Device(profile, 2), Device(profile, 1)
    width = chance.choice([8, 16, 32, 64])
    # In any order, the axes give each word to one lane at most. The last is padding.
    sizes, strides, words = [width, 64 // width, 8, GROUPS // 8, 3, chance.choice([1, 2])], [0] * 6, 1
    for axis in chance.sample(range(6), 6):
        strides[axis], words = words, words * sizes[axis]
    noise = np.frombuffer(chance.randbytes(8 * words), np.uint32)
    buffers = [(each.rig.put(noise), each.rig.put(np.int32(strides))) for each in (threaded, serial)]
    for slip in (0, 0, strides[3] - strides[4]):  # onto the middle word of the workgroup in the next line
        before, stretches = memory_of(threaded.machine), threaded.machine.core.stretch
        moment = threaded.history.present
        for device, arguments in zip((threaded, serial), buffers, strict=True):
            device.rig.run("laid_out", GROUPS, 64, *arguments, width, slip)
        assert threaded.machine.core.stretch > stretches
        assert state_of(threaded.machine) == state_of(serial.machine)
    threaded.history.playback.seek(moment)
    assert memory_of(threaded.machine) == before


@pytest.mark.parametrize("profile", ["mi300x", "h100"])
@pytest.mark.parametrize("seed", range(12))
def test_any_choice_of_cells_goes_back_and_keeps_its_threads_unless_it_races(profile, seed):
    chance, threaded, serial = np.random.default_rng(seed), Device(profile, 2), Device(profile, 1)
    size, reach = [1, 4, 4, 8][seed % 4], [32, 256, 64 * GROUPS][seed % 3]
    places = chance.permuted(np.arange(64 * GROUPS, dtype=np.int32).reshape(-1, reach), axis=1).ravel()
    places[chance.random(places.size) < chance.choice([0, 0.1, 0.8])] = -1
    racing = places.copy()
    racing[5::64] = np.roll(places[50::64], 40)
    noise = np.frombuffer(chance.bytes(size * places.size), np.uint8)
    buffers = [each.rig.put(noise) for each in (threaded, serial)]
    for table, is_straight in ((places, True), (places, False), (places, False), (racing, False)):
        tables = [each.rig.put(table) for each in (threaded, serial)]
        before, stretches = memory_of(threaded.machine), threaded.machine.core.stretch
        moment = threaded.history.present
        for device, *arguments in zip((threaded, serial), buffers, tables, strict=True):
            device.rig.run("placed", GROUPS, 64, *arguments, size, int(is_straight))
        assert threaded.machine.core.stretch > stretches
        assert state_of(threaded.machine) == state_of(serial.machine)
    threaded.history.playback.seek(moment)
    assert memory_of(threaded.machine) == before


def test_waves_that_a_gather_started_leave_the_history_room_once_they_have_ended(monkeypatch):
    monkeypatch.setattr(Checkpoints, "is_due", lambda *_: True)
    device = Device("mi300x", 2)
    machine, history = device.machine, device.history
    device.launch("roomy", 1, groups=40_000)
    program = machine.dispatches[0].launch.kernel.program
    machine.set_traps(program, {program.entry: None})
    machine.run(Steering(gather=True, admit=False))
    machine.set_traps(program, {})
    assert machine.core.state.arena_used > history.budget
    while machine.dispatches[0].finished < 15_000:
        machine.run(Steering(budget=2_000_000, roughly=True))
    history.host_has_run()  # so that the next run is logged apart
    moment, memory = history.present, memory_of(machine)
    machine.run(Steering(budget=1000))
    history.playback.seek(moment)
    assert memory_of(machine) == memory
    assert not history.has_dropped


def test_an_exact_budget_is_kept():
    device = Device("mi300x", 2)
    device.launch("in_place", 500)
    device.machine.run(Steering(budget=300_000))
    assert device.machine.clock == 300_000


def test_a_race_is_taken_back_though_the_run_has_nearly_filled_the_history(small_device):
    threaded, serial = Device(small_device, 4), Device(small_device, 1)
    for device in (threaded, serial):
        device.launch("chained", 2000)
    serial.machine.run()
    threaded.history.set_budget(serial.history.size * 5 // 4)
    threaded.machine.run()
    assert state_of(threaded.machine) == state_of(serial.machine)
