"""Host code in the debugger, through GDB and without it."""

import os
import re
import shutil
import signal

import pytest

from tests.debugger.driving import PROGRAMS, at, line_of
from tests.skips import needs_gdb
from tests.support import line_with


@pytest.fixture
def host_side(debug):
    return debug(PROGRAMS / "host_side.hip")


@needs_gdb
def test_multi_wave_stops_on_both_sides_in_one_run(batch, multi_wave):
    marks = ["CPU BREAKPOINT - BEFORE LAUNCH", "CPU BREAKPOINT - AFTER LAUNCH", "GPU BREAKPOINT"]
    lines = [line_with(multi_wave, mark) for mark in [*marks, "CPU BREAKPOINT - AFTER FINISH"]]
    commands = [f"break multi-wave.hip:{number}" for number in lines]
    commands += ["run", "continue", "continue", "continue", "print h_buf[959]", "continue"]
    done = batch(commands, multi_wave)
    shown = [int(number) for number in re.findall(r"^(\d+)\t", done.stdout, re.MULTILINE)]
    # The first mark is on a constant argument, which has no code, so its breakpoint moves on to the launch.
    assert (done.returncode, shown) == (0, [lines[0] + 1, *lines[1:]])
    assert "$1 = 959" in done.stdout and "Output matches expected values!" in done.stdout


@needs_gdb
def test_values_of_both_sides_from_a_host_frame(host_side):
    assert "hit Breakpoint 1, main (" in host_side("break @call-sum", "run")
    assert host_side("print values") == "$1 = std::vector of length 4, capacity 4 = {1, 4, 9, 16}\n"
    assert host_side("print *on_device@4") == "$2 = {1, 4, 9, 16}\n"
    assert host_side("print launches") == "$3 = 1\n"
    assert host_side("print first", "print $4 + values[1]") == "$5 = 20\n"
    values = next(node for node in host_side.session.host.variables() if node.name == "values")
    assert [(part.expression, part.text) for part in values.children(2)] == [
        ("values[2]", "9"),
        ("values[3]", "16"),
    ]
    assert "Cannot access memory" in host_side.error("print on_device[100000]")
    assert "first = 7" in host_side("set var first = 7", "info locals")


@needs_gdb
def test_stepping_through_host_functions(host_side):
    host_side("tbreak @launch-square", "run")
    assert host_side("step").startswith(f"{line_of('wait')}\t")
    assert "sum (values=" in host_side("step 2", "step")
    assert [frame.function for frame in host_side.session.host.frames(1)] == ["sum", "main"]
    assert "1: total = 0" in host_side("display total", "advance @add")
    assert "Value returned is $1 = 30" in host_side("finish")


@needs_gdb
def test_a_kernels_breakpoint_ends_a_host_step(host_side):
    host_side("break @wait", "break @square", "run")
    assert "hit Breakpoint 2" in host_side("next") and host_side.session.focus.wave
    assert at("wait") in host_side("thread 1", "backtrace")
    assert host_side("delete", "next").startswith(f"{line_of('after')}\t")


@needs_gdb
def test_conditions_and_dprintf(host_side):
    assert "16!\n" in host_side("break @add if value == 9", 'dprintf @total,"%d!\\n", values[3]', "run")
    assert "No symbol" in host_side.error("break @call-sum if missing")
    assert host_side("print total") == "$1 = 5\n"


@needs_gdb
def test_a_dprintf_neither_cuts_a_step_short_nor_fails_unseen(host_side):
    host_side("tbreak @call-sum", 'dprintf @add,"%d,", value', "run")
    assert host_side("next").startswith(f"1,4,9,16,{line_of('call-sum') + 1}\t")
    assert "failed: No symbol" in host_side('dprintf @thread,"%d", missing', "continue")


@needs_gdb
def test_watching_host_and_device_memory(host_side):
    host_side("tbreak @launch-square", "run", "watch first", "watch on_device[2]")
    assert "New value = 9" in host_side("continue") and host_side.session.focus.wave
    assert "Old value = 0\nNew value = 16" in host_side("continue") and not host_side.session.focus.wave


@needs_gdb
def test_another_thread_and_a_second_run(host_side):
    host_side("break @thread")
    for _ in range(2):
        assert f"{line_of('thread')}\t" in host_side("run")
        assert host_side.session.focus.thread != 1 and len(host_side.session.host.threads()) == 2
    assert "exited normally" in host_side("continue")


@pytest.mark.parametrize("with_gdb", [pytest.param(True, marks=needs_gdb), False])
def test_a_crash_shows_its_stack(host_side, monkeypatch, tmp_path, with_gdb):
    if not with_gdb:
        for tool in ("g++", "as", "ld", "env", "addr2line"):
            os.symlink(shutil.which(tool), tmp_path / tool)
        monkeypatch.setenv("PATH", str(tmp_path))
    assert "SIGSEGV" in host_side("run now")
    assert host_side.session.control.outcome == 128 + signal.SIGSEGV
    assert [frame.function for frame in host_side.session.host.frames(1)] == ["crash", "main"]
    assert at("crash") in host_side("backtrace")
    if with_gdb:
        assert host_side("up", "print total") == "$1 = 30\n"
    else:
        assert "needs gdb" in host_side.error("print pointer")
