"""A session on a machine with no host process."""

import struct
from itertools import product
from math import prod

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lanestep.debugger.session import Session
from lanestep.debugger.stops import State
from lanestep.debugger.targets import MachineTarget
from lanestep.findings.inspector import Inspector
from lanestep.machine.dispatch import Launch
from lanestep.machine.machine import Machine
from lanestep.machine.memory import Kind
from lanestep.machine.profiles import load_profile
from lanestep.toolchain.build import Purpose, build
from tests.debugger.driving import GRIDS, at


@pytest.fixture(scope="module")
def fill():
    """`fill(grid, block, work_items)` gives a session for that launch, and the buffer that it fills."""
    profile = load_profile("vega64")
    built = build([GRIDS], profile.build_target, host=False, purpose=Purpose.DEBUG)
    inspector = Inspector(machine := Machine(profile, built))
    kernel = next(kernel for kernel in machine.image.kernels() if kernel.name.startswith("fill"))
    out = machine.memory.allocate(32, Kind.DEVICE)

    def session_for(grid, block, work_items=None):
        launch = Launch(kernel, grid, block, struct.pack("QI", out.address, 8), work_items=work_items)
        return Session(MachineTarget(inspector, built.sources, lambda: machine.launch(launch))), out

    return session_for


def test_it_breaks_and_runs_to_the_end(fill):
    session, out = fill((2, 1, 1), (4, 1, 1))
    with session:
        session.execute(f"break {at('fill')} if i == 6")
        assert "with lane 2," in session.output_of("run")
        session.execute("continue")
        assert session.state is State.EXITED
        assert struct.unpack("8I", session.machine.memory.read(out.address, 32)) == tuple(range(8))


@settings(max_examples=15)
@given(
    work_items=st.tuples(st.integers(1, 300), st.integers(1, 100), st.integers(1, 40)),
    block=st.sampled_from([(16, 8, 4), (20, 7, 3), (33, 5, 2)]),
)
def test_waves_of_partial_workgroups_are_counted_exactly(fill, work_items, block):
    sizes = [
        [min(size, total - start) for start in range(0, total, size)]
        for total, size in zip(work_items, block, strict=True)
    ]
    waves = sum(-(-prod(shape) // 64) for shape in product(*sizes))
    session, _ = fill(tuple(map(len, sizes)), block, work_items)
    with session:
        session.execute("start")
        resident = len(session.machine.waves())
        assert session.views.dispatches()[0].waves == (resident, waves - resident, 0)
