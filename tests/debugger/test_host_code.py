"""Host code in the debugger, through GDB and without it."""

import os
import re
import shutil
import signal
from pathlib import Path

import pytest

from lanestep.debugger.session import Session
from lanestep.debugger.targets import ProgramTarget
from lanestep.errors import LanestepError
from lanestep.machine.profiles import load_profile

PROGRAM = Path(__file__).with_name("programs") / "host_side.hip"
needs_gdb = pytest.mark.skipif(not shutil.which("gdb"), reason="needs gdb")


def line(mark, program=PROGRAM):
    return next(n for n, text in enumerate(program.read_text().split("\n"), 1) if text.endswith(f"// {mark}"))


@pytest.fixture
def session():
    with Session(ProgramTarget(load_profile("mi300x"), [PROGRAM])) as session:
        yield session


def say(session, *commands):
    """What the last command prints."""
    return [session.output_of(command) for command in commands][-1]


@needs_gdb
def test_multi_wave_stops_on_both_sides_in_one_run(cli, multi_wave):
    marks = ["CPU BREAKPOINT - BEFORE LAUNCH", "CPU BREAKPOINT - AFTER LAUNCH", "GPU BREAKPOINT"]
    lines = [line(mark, multi_wave) for mark in [*marks, "CPU BREAKPOINT - AFTER FINISH"]]
    commands = [f"break multi-wave.hip:{number}" for number in lines]
    commands += ["run", "continue", "continue", "continue", "print h_buf[959]", "continue"]
    done = cli("debug", "--batch", *(part for command in commands for part in ("-ex", command)), multi_wave)
    shown = [int(number) for number in re.findall(r"^(\d+)\t", done.stdout, re.MULTILINE)]
    # The first mark is on a constant argument, which has no code, so its breakpoint moves on to the launch.
    assert (done.returncode, shown) == (0, [lines[0] + 1, *lines[1:]])
    assert "$1 = 959" in done.stdout and "Output matches expected values!" in done.stdout


@needs_gdb
def test_values_of_both_sides_from_a_host_frame(session):
    assert "hit Breakpoint 1, main (" in say(session, f"break {line('CALL')}", "run")
    assert say(session, "print values") == "$1 = std::vector of length 4, capacity 4 = {1, 4, 9, 16}\n"
    assert say(session, "print *on_device@4") == "$2 = {1, 4, 9, 16}\n"
    assert say(session, "print launches") == "$3 = 1\n"
    assert say(session, "print first", "print $4 + values[1]") == "$5 = 20\n"
    values = next(node for node in session.host.variables() if node.name == "values")
    assert [(part.expression, part.text) for part in values.children(2)] == [
        ("values[2]", "9"),
        ("values[3]", "16"),
    ]
    with pytest.raises(LanestepError, match="Cannot access memory"):
        session.execute("print on_device[100000]")
    assert "first = 7" in say(session, "set var first = 7", "info locals")


@needs_gdb
def test_stepping_through_host_functions(session):
    say(session, f"tbreak {line('LAUNCH')}", "run")
    assert say(session, "step").startswith(f"{line('WAIT')}\t")
    assert "sum (values=" in say(session, "step 2", "step")
    assert [frame.function for frame in session.host.frames(1)] == ["sum", "main"]
    assert "1: total = 0" in say(session, "display total", f"advance {line('ADD')}")
    assert "Value returned is $1 = 30" in say(session, "finish")


@needs_gdb
def test_a_kernels_breakpoint_ends_a_host_step(session):
    say(session, f"break {line('WAIT')}", f"break {line('KERNEL')}", "run")
    assert "hit Breakpoint 2" in say(session, "next") and session.focus.wave
    assert f"host_side.hip:{line('WAIT')}" in say(session, "thread 1", "backtrace")
    assert say(session, "delete", "next").startswith(f"{line('AFTER')}\t")


@needs_gdb
def test_conditions_and_dprintf(session):
    heard = []
    session.console.listeners.append(lambda channel, text: heard.append(text))
    for command in (
        f"break {line('ADD')} if value == 9",
        f'dprintf {line("SUM")},"%d!\\n", values[3]',
        "run",
    ):
        session.execute(command)
    assert "16!\n" in "".join(heard)
    with pytest.raises(LanestepError, match="No symbol"):
        session.execute(f"break {line('CALL')} if missing")
    assert say(session, "print total") == "$1 = 5\n"


@needs_gdb
def test_a_dprintf_neither_cuts_a_step_short_nor_fails_unseen(session):
    say(session, f"tbreak {line('CALL')}", f'dprintf {line("ADD")},"%d,", value', "run")
    assert say(session, "next").startswith(f"1,4,9,16,{line('CALL') + 1}\t")
    assert "failed: No symbol" in say(session, f'dprintf {line("THREAD")},"%d", missing', "continue")


@needs_gdb
def test_watching_host_and_device_memory(session):
    say(session, f"tbreak {line('LAUNCH')}", "run", "watch first", "watch on_device[2]")
    assert "New value = 9" in say(session, "continue") and session.focus.wave
    assert "Old value = 0\nNew value = 16" in say(session, "continue") and not session.focus.wave


@needs_gdb
def test_another_thread_and_a_second_run(session):
    say(session, f"break {line('THREAD')}")
    for _ in range(2):
        assert f"{line('THREAD')}\t" in say(session, "run")
        assert session.focus.thread != 1 and len(session.host.threads()) == 2
    assert "exited normally" in say(session, "continue")


@pytest.mark.parametrize("with_gdb", [pytest.param(True, marks=needs_gdb), False])
def test_a_crash_shows_its_stack(session, monkeypatch, tmp_path, with_gdb):
    if not with_gdb:
        for tool in ("g++", "as", "ld", "env", "addr2line"):
            os.symlink(shutil.which(tool), tmp_path / tool)
        monkeypatch.setenv("PATH", str(tmp_path))
    assert "SIGSEGV" in say(session, "run now")
    assert session.control.outcome == 128 + signal.SIGSEGV
    assert [frame.function for frame in session.host.frames(1)] == ["crash", "main"]
    assert f"host_side.hip:{line('CRASH')}" in say(session, "backtrace")
    if with_gdb:
        assert say(session, "up", "print total") == "$1 = 30\n"
    else:
        with pytest.raises(LanestepError, match="needs gdb"):
            session.execute("print pointer")
