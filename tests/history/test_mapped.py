"""Host code writes mapped memory unannounced, and the past must hold all of it."""

import random
from pathlib import Path

import pytest

from lanestep.machine.history import mirrors
from lanestep.machine.history.checkpoints import Checkpoints
from tests.debugger.driving import Debugger
from tests.history.states import memory_of

MAPPED = Path(__file__).with_name("mapped.hip")


@pytest.mark.parametrize("seed", range(6))
def test_each_launch_meets_the_memory_that_it_met_the_first_time(seed, monkeypatch):
    chance = random.Random(seed)
    monkeypatch.setattr(Checkpoints, "is_due", lambda *_: chance.random() < 0.05)
    monkeypatch.setattr(mirrors, "_MOST_PATIENCE", 2)
    debugger = Debugger(MAPPED, "--", str(seed))
    with debugger.session as session:
        debugger("break stir if blockIdx.x == 0 && threadIdx.x == 0", "run")
        seen = []
        for _ in range(39):
            seen.append(memory_of(session.machine))
            debugger("continue")
        for memory in reversed(seen):
            debugger("reverse-continue")
            assert memory_of(session.machine) == memory
