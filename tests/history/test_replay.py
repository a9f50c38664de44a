"""The machine's history by itself: any walk through it meets the states of the run that was recorded."""

import mmap
import random
from pathlib import Path

import numpy as np
import pytest

from lanestep.machine.events import EventKind, Steering, Watch
from lanestep.machine.history.checkpoints import Checkpoints
from lanestep.machine.history.recorder import History
from lanestep.machine.memory import Kind
from tests.history.states import memory_of, state_of
from tests.machine.rig import Rig

KERNELS = Path(__file__).parent / "kernels.hip"
MEBIBYTE = 1 << 20


class Driver:
    """Does at random whatever a host and a debugger can do to a machine."""

    def __init__(self, device, seed):
        self.rig = Rig(KERNELS, device, optimised=False, seed=seed % 3)
        self.machine, self.random = self.rig.machine, random.Random(seed)
        self.printed = []
        self.machine.on_output = self.printed.append
        self.data = self.machine.memory.allocate(20000, self.random.choice([Kind.DEVICE, Kind.MANAGED]))
        self.ticket = self.rig.put(np.zeros(2, np.uint32))
        self.spare = []

    def act(self):
        actions = [self.run if self.machine.dispatches else self.launch]
        if self.machine.waves():
            actions = [self.run] * 4 + [self.step] * 3 + [self.gather] * 2
            actions += [self.launch, self.host, self.edit, self.watch, self.pause]
        self.random.choice(actions)()

    def launch(self):
        kernel = self.random.choice(["race", "race", "lock", "services"])
        self.rig.launch(kernel, self.random.randint(1, 7), 96, self.data, self.ticket)

    def budget(self):
        return self.random.choice([0, 1, 7, 60, 400, 3000])

    def wave(self):
        return self.random.choice(self.machine.waves())

    def pcs(self, wave):
        return self.random.sample(range(len(wave.program.instructions)), 3)

    def run(self):
        self.machine.run(Steering(budget=self.budget()))

    def pause(self):
        self.machine.pause()
        while self.machine.run(Steering(budget=0)).kind is EventKind.FINISHED:
            pass

    def step(self):
        wave, alone = self.wave(), self.random.random() < 0.2
        self.machine.run(Steering(budget=self.budget(), focus=wave.id, stop_at=self.pcs(wave), alone=alone))

    def gather(self):
        wave = self.wave()
        program = wave.program
        self.machine.set_traps(program, dict.fromkeys(self.pcs(wave)))
        if self.machine.run(Steering(budget=2000)).kind is EventKind.TRAP:
            for _ in range(self.random.randint(1, 2)):
                self.machine.run(Steering(budget=self.budget(), gather=True, admit=False))
        self.machine.set_traps(program, {})

    def watch(self):
        self.machine.set_watches([Watch(self.ticket.address, 8)])
        self.run()
        self.machine.set_watches([])

    def host(self):
        memory, offset = self.machine.memory, 4 * self.random.randrange(3000)
        data = self.random.choice([self.random.randbytes(5000), b"\x07" * 8000])
        if self.data.kind is Kind.MANAGED:
            self.machine.history.mirrors.learn_device_writes()
            memory.view(self.data)[offset : offset + len(data)] = data
            self.machine.history.host_has_run()
            self.run()
        memory.write(self.data.address + offset // 2, data[:4500])
        if self.spare and self.random.random() < 0.5:
            memory.free(self.spare.pop())
        else:
            self.spare.append(self.rig.put(np.frombuffer(data[: self.random.choice([8, 5000])], np.uint8)))

    def edit(self):
        wave = self.wave()
        for shared in (each for each in wave.program.objects if each.shared):
            wave.write_memory(shared.address, self.random.randbytes(16))
        wave.held = True
        self.run()
        wave.held = False


@pytest.mark.parametrize("seed", range(8))
def test_any_walk_meets_the_states_of_a_straight_run(small_device, seed, monkeypatch):
    chance = random.Random(seed)
    monkeypatch.setattr(Checkpoints, "is_due", lambda *_: chance.random() < 0.1)
    straight, walker = Driver(small_device, seed), Driver(small_device, seed)
    History(straight.machine, 64 * MEBIBYTE)
    history = History(walker.machine, 64 * MEBIBYTE)
    playback, seen = history.playback, []
    for _ in range(120):
        straight.act()
        walker.act()
        if not history.checkpoints.all:
            continue
        if chance.random() < 0.5:
            history.host_has_run()  # so that the next run is logged apart
            seen.append((playback.moment, state_of(walker.machine)))
        if seen and chance.random() < 0.1:
            for moment, state in chance.choices(seen, k=4):
                playback.seek(moment)
                assert state_of(walker.machine) == state
            playback.seek(history.present)
    assert state_of(walker.machine) == state_of(straight.machine)
    assert walker.printed == straight.printed


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE


def test_history_keeps_to_its_budget_and_says_so():
    rig = Rig(KERNELS, optimised=False)
    history = History(rig.machine, 8 * MEBIBYTE)
    data = rig.machine.memory.allocate(MEBIBYTE // 2, Kind.DEVICE)
    noise, moments = random.Random(1), []
    for value in range(40):
        rig.machine.memory.write(data.address, noise.randbytes(data.size))
        rig.run("fill", 64, 256, data, value)
        moments.append(history.playback.moment)
        assert history.size <= history.budget
    assert history.has_dropped
    assert moments[0] < history.start <= moments[-2]
    history.playback.seek(moments[-2])
    assert rig.get(data)[0] == 38


def test_a_lower_budget_gives_memory_back_and_keeps_what_fits():
    rig = Rig(KERNELS, optimised=False)
    history, memory = History(rig.machine, 256 * MEBIBYTE), rig.machine.memory
    data, noise = memory.allocate(2 * MEBIBYTE, Kind.DEVICE), random.Random(1)
    for value in range(40):
        memory.write(data.address, noise.randbytes(data.size))
        rig.run("fill", 4, 256, data, value)
        history.mark_present()
    before, moment, held = resident_bytes(), history.present, memory_of(rig.machine)
    history.set_budget(32 * MEBIBYTE)
    assert resident_bytes() < before - 32 * MEBIBYTE or mmap.PAGESIZE > 4096
    memory.write(data.address, noise.randbytes(data.size))
    history.playback.seek(moment)
    assert memory_of(rig.machine) == held


def test_freed_memory_is_given_back_as_history_is_dropped():
    rig = Rig(KERNELS, optimised=False)
    History(rig.machine, 8 * MEBIBYTE)
    offsets = set()
    for value in range(40):
        data = rig.machine.memory.allocate(MEBIBYTE, Kind.DEVICE)
        assert not rig.get(data).any()
        rig.run("fill", 4, 256, data, value + 1)
        rig.machine.memory.free(data)
        offsets.add(data.offset)
    assert len(offsets) <= 8
