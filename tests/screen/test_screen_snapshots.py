"""A picture of each pane and state at both sizes, reached by keys in a real session."""

import re
import threading
import time
from dataclasses import replace

import pytest
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

from lanestep.debugger.stops import State
from lanestep.debugger.views.catalog import Views
from lanestep.demos.registry import FOLDER
from lanestep_tui import bars
from lanestep_tui.app import DebuggerApp
from lanestep_tui.cli.debug import open_session
from lanestep_tui.transcript import Transcript
from tests.screen.driving import DIVERGED, SMALL, TOUR, WIDE, User, asynchronous, demo_arguments
from tests.skips import needs_gdb

#: A demo's name or a command line, and the keys to press.
SCENES = {
    "opening": (TOUR, ""),
    "inactive_lane": (TOUR, f"{DIVERGED} right right right right right right"),
    "light_theme": (TOUR, f"{DIVERGED} T n"),
    "variables": (TOUR, '/ "25" enter b c 2 down down enter end up enter z'),
    "stack_and_breakpoints": (TOUR, f'{DIVERGED} down down B "y == 3" enter s n 9 x 8'),
    "threads_by_line": (TOUR, f"{DIVERGED} n n ] ] 3 v"),
    "memory_values": (TOUR, f"{DIVERGED} 7 enter down right"),
    "memory_heat_map": (TOUR, f"{DIVERGED} 7 enter enter"),
    "registers": (TOUR, f"{DIVERGED} 6 x z"),
    "console": (TOUR, f'{DIVERGED} : "print window" enter "prnt x" enter "info lan" tab'),
    "palette": (TOUR, 'ctrl+p "back"'),
    "help": (TOUR, "?"),
    "in_the_past": (TOUR, '/ "25" enter b c 2 end up w'),
    "host_stop": (TOUR, '/ "printf" enter b c'),
    "exited": (TOUR, "c"),
    "fault": (["trouble.hip", "--", "overrun"], "c"),
    "race": (["trouble.hip", "--", "race"], "K ctrl+r c"),
    "hang": ("tree-stuck", "c"),
    "build_error": (["broken.hip"], ""),
    "occupancy_and_queue": ("resident", ': "catch workgroup" enter escape c 5 4 right'),
    "clusters": ("clusters", "} } } } 3"),
    # Only these two show what the lowering made, and change with it.
    "lowered_assembly": (TOUR, f"{DIVERGED} a i"),
    "lowered_profile": (TOUR, 'H / "25" enter b c'),
}


def steady(monkeypatch):
    """Evens out process ids, and all that counts or numbers the simulator's instructions and registers."""
    write, registers, occupancy, status = Transcript.write, Views.registers, Views.occupancy, Views.status

    def without_ids(self, channel, text):
        write(self, channel, re.sub(r"(process|LWP) \d+|(Thread) 0x\w+", r"\1\2 N", text))

    def named_registers(self):
        view = registers(self)
        rows = [replace(row, name=row.name[0]) for row in view.rows if row.variable] if view else []
        return view and replace(view, pc=0, rows=rows)

    def level_history(self):
        view = occupancy(self)
        return replace(view, history=[(0, 0), (1, view.resident_waves), (8, view.resident_waves)])

    def just_behind(self):
        view = status(self)
        return replace(view, behind=min(view.behind, 1))

    monkeypatch.setattr(Transcript, "write", without_ids)
    monkeypatch.setattr(Views, "registers", named_registers)
    monkeypatch.setattr(Views, "occupancy", level_history)
    monkeypatch.setattr(Views, "status", just_behind)


class Svg(SingleFileSnapshotExtension):
    file_extension = "svg"
    _write_mode = WriteMode.TEXT


async def picture(app, size, prepare):
    async with app.run_test(size=size) as pilot:
        await prepare(pilot)
        await pilot.pause()
        # Rich puts a checksum in each class name, so that one change would alter every line.
        return re.sub(r"\bterminal-\d+-", "terminal-", app.export_screenshot(simplify=True))


at_both_sizes = pytest.mark.parametrize("size", [SMALL, WIDE], ids="{0[0]}x{0[1]}".format)


@at_both_sizes
@pytest.mark.parametrize(
    "scene", [pytest.param(name, marks=needs_gdb) if name == "host_stop" else name for name in SCENES]
)
@asynchronous
async def test_scene(scene, size, snapshot, monkeypatch):
    arguments, keys = SCENES[scene]
    if isinstance(arguments, str):
        monkeypatch.chdir(FOLDER)
        arguments = demo_arguments(arguments)
    steady(monkeypatch)
    with open_session(arguments) as session:
        app = DebuggerApp(session)
        assert await picture(app, size, lambda _: User(app).press(keys)) == snapshot(extension_class=Svg)


@at_both_sizes
@pytest.mark.parametrize("state", ["building", "running"])
@asynchronous
async def test_while_busy(state, size, snapshot, monkeypatch):
    """A build that is held at its first report, and a host that waits for input."""
    monkeypatch.setattr(bars, "SPINNER", "⠋")
    with open_session(["trouble.hip", "--", "input"]) as session:
        app, prepare, reported = DebuggerApp(session), session.target.prepare, threading.Event()

        def held_prepare(session):
            session.on_build("compiling trouble.hip")
            reported.set()
            while not app.bench.worker.pausing:
                time.sleep(0.01)
            return prepare(session)

        async def wait(pilot):
            await User(app).until(
                lambda: app.bench.running and (reported.is_set() or session.state is State.RUNNING)
            )
            await pilot.resize_terminal(*size)

        if state == "building":
            monkeypatch.setattr(session.target, "prepare", held_prepare)
        assert await picture(app, size, wait) == snapshot(extension_class=Svg)
