"""Host code writes mapped memory unannounced, and the past must hold all of it."""

import random
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from lanestep.debugger.running import control
from lanestep.host.api import streams
from lanestep.host.mappings import Mapping, Mappings
from lanestep.machine.history import mirrors
from lanestep.machine.history.checkpoints import Checkpoints
from lanestep.machine.history.recorder import History
from lanestep.machine.memory import Kind
from tests.debugger.driving import Debugger, marks_of
from tests.history.states import memory_of
from tests.machine.rig import Rig
from tests.skips import needs_gdb

MAPPED = Path(__file__).with_name("mapped.hip")
UNSEEN = Path(__file__).with_name("unseen.hip")


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("program", [MAPPED, MAPPED.with_name("copying.hip")], ids=["own-code", "copies"])
def test_each_launch_meets_the_memory_that_it_met_the_first_time(program, seed, monkeypatch):
    chance = random.Random(seed)
    monkeypatch.setattr(Checkpoints, "is_due", lambda *_: chance.random() < 0.05)
    monkeypatch.setattr(mirrors, "_MOST_PATIENCE", 2)
    debugger = Debugger(program, "--", str(seed))
    with debugger.session as session:
        debugger("break stir if blockIdx.x == 0 && threadIdx.x == 0", "run")
        seen = []
        for _ in range(39):
            seen.append(memory_of(session.machine))
            debugger("continue")
        for memory in reversed(seen):
            debugger("reverse-continue")
            assert memory_of(session.machine) == memory


@pytest.mark.parametrize("rounds", [2, 9, 17])
def test_who_wrote_tells_the_kernel_from_a_host_that_keeps_rewriting(rounds, monkeypatch):
    monkeypatch.setattr(Checkpoints, "is_due", lambda *_: False)
    debugger = Debugger(MAPPED.with_name("rewriting.hip"), "--", rounds)
    with debugger.session:
        debugger("break finish", "run")
        assert "by the host's own code" in debugger("who-wrote data[5000]")
        assert "It changed from 7 to 107" in debugger("who-wrote data[0]")
        assert "by the host's own code" in debugger("who-wrote data[0]")


@pytest.fixture
def unseen(monkeypatch):
    """Runs `unseen WAY` to its last kernel after some commands, and checks the replay of the one before."""
    monkeypatch.setattr(Checkpoints, "is_due", lambda *_: False)

    def check(way, *commands):
        debugger = Debugger(UNSEEN, "--jobs", 1, "--", way)
        with debugger.session:
            debugger("break finish", *commands)
            assert debugger.value("*seen") == 7
            assert "It changed from 0 to 7" in debugger("who-wrote *seen")

    return check


def test_what_another_thread_writes_during_a_kernel_is_not_taken_for_the_kernels(unseen):
    unseen("thread", "run")


def test_a_write_by_a_forked_process(unseen):
    unseen("fork", "run")


def test_a_write_just_before_a_free_stays_out_of_the_past(unseen):
    unseen("freed", "run")


def test_a_host_whose_poll_ends_with_a_beat(unseen, monkeypatch):
    monkeypatch.setattr(control, "_HEARTBEAT", streams._FIRST_POLL)
    unseen("polling", "run")


@needs_gdb
@pytest.mark.parametrize("index", [0, 1 << 16])
def test_a_write_by_gdb_while_the_host_waits(unseen, index):
    unseen("none", "tbreak look", "run", "thread 1", f"set var data[{index}] = 7", "continue")


@needs_gdb
def test_a_page_that_a_breakpoints_condition_has_mapped(unseen):
    _, line = marks_of(UNSEEN)["plain"]
    unseen("plain", f"break {line} if round == 3 && data[1 << 16]", "run")


@pytest.mark.parametrize(
    ("before", "meanwhile"),
    [
        ("info history", "info history"),
        pytest.param("thread 1", "info history", marks=needs_gdb),
        pytest.param("info history", "thread 1", marks=needs_gdb),
    ],
)
@pytest.mark.parametrize("arguments", [[], ["--", "fork"]])
def test_a_busy_host_neither_sees_the_past_nor_loses_writes_to_it(before, meanwhile, arguments):
    debugger = Debugger(MAPPED.with_name("busy.hip"), *arguments)
    with debugger.session:
        debugger("break put if value == 4", "run", before, "reverse-continue", meanwhile)
        time.sleep(0.02)
        assert "exited normally" in debugger("record goto end", "continue")


@needs_gdb
@pytest.mark.parametrize("change", ["set var data[0] = 77", "print data[0] = 77"])
def test_host_code_cannot_change_mapped_memory_in_the_past(change):
    debugger = Debugger(MAPPED, "--", "0")
    with debugger.session:
        debugger("break stir if blockIdx.x == 0 && threadIdx.x == 0", "run", "continue", "reverse-continue")
        debugger("thread 1")
        assert "Cannot change the past" in debugger.error(change)
        assert debugger("print seed").endswith("= 0\n")
        assert debugger("record goto end", "thread 1", change, "print data[0]").endswith("= 77\n")


def test_a_system_whose_pages_are_larger_than_the_journals(monkeypatch):
    monkeypatch.setattr(mirrors, "PAGESIZE", 16384)
    rig = Rig(MAPPED.with_name("threads.hip"), optimised=False)
    history, memory = History(rig.machine, 64 << 20), rig.machine.memory
    data = memory.allocate(1 << 16, Kind.MANAGED)
    rig.run("in_place", 1, 64, data, data, 1)
    before, moment = memory_of(rig.machine), history.present
    memory.view(data)[40_000] = 1
    history.mark_present()
    history.playback.seek(moment)
    assert memory_of(rig.machine) == before


class SlowThread:
    """A host thread that carries out a write only when it has a later order to answer."""

    def __init__(self, host):
        self.host, self.writes = host, []

    def write(self, address, data, wait=False):
        self.writes.append((address, data))
        if wait:
            self.read(address, 0)

    def read(self, address, size):
        while self.writes:
            at, data = self.writes.pop(0)
            self.host[at : at + len(data)] = data
        return bytes(self.host[address : address + size])


def test_a_registered_ranges_ends_keep_what_the_device_wrote_whichever_thread_carries_them():
    machine, host = Rig(MAPPED.with_name("threads.hip"), optimised=False).machine, bytearray(16)
    mappings = Mappings(SimpleNamespace(machine=machine))
    mappings.with_ends.append(Mapping(machine.memory.allocate(4, Kind.REGISTERED, address=8)))
    machine.memory.write(8, b"new!")
    mappings.push_ends(SlowThread(host))
    mappings.exchange_ends(SlowThread(host))
    assert machine.memory.read(8, 4) == host[8:12] == b"new!"
