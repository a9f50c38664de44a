"""The program's process: its input, its ways of ending, and what is left afterwards."""

import os
import pty
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest

from lanestep.host.execution import Execution, Settings
from lanestep.host.outcomes import Exited, FailedCall, Launched, Paused
from lanestep.machine.profiles import load_profile
from lanestep.toolchain.build import Purpose, build
from tests.support import LANESTEP, SCENARIOS, read_until


def wait_until_gone(process):
    def alive():
        try:
            return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2][0] != "Z"
        except OSError:
            return False

    for _ in range(3000):
        if not alive():
            return True
        time.sleep(0.01)
    return False


def test_the_program_owns_stdin(scenario):
    assert scenario("stdin", input="1 20 300\n").stdout == "642\n"


def test_a_crash_shows_its_line_keeps_the_output_and_leaves_no_process(scenario, marked):
    done = scenario("crash")
    assert done.returncode == 128 + signal.SIGSEGV
    assert "SIGSEGV" in done.stderr and marked("crashes") in done.stderr
    program, forked, rest = done.stdout.split(maxsplit=2)
    assert rest == "buffered\n"
    assert wait_until_gone(program) and wait_until_gone(forked)


@pytest.mark.parametrize(("name", "number"), [("abort", signal.SIGABRT), ("bad-source", signal.SIGSEGV)])
def test_a_fatal_signal_gives_the_shells_status_even_inside_a_call(scenario, name, number):
    done = scenario(name)
    assert done.returncode == 128 + number
    assert number.name in done.stderr and "scenarios.hip:" in done.stderr


def test_an_exit_in_mid_kernel_keeps_its_status_and_says_so(scenario, marked):
    done = scenario("exit-in-kernel")
    assert done.returncode == 7
    assert f"{marked('abandoned')}: note: the program exited before answer(" in done.stderr


def test_a_forked_process_is_refused_the_device_and_the_parent_keeps_it(scenario):
    done = scenario("fork")
    assert done.stdout == "child 3, parent 3\n"
    assert "forked process" in done.stderr


def test_a_forked_process_shares_pinned_memory_and_has_its_own_copy_of_a_registered_range(scenario):
    assert scenario("fork-mapped").stdout == "child 2, pinned 2, registered 111\n"


def test_a_timeout_names_the_loop_and_leaves_no_process(scenario, marked):
    done = scenario("endless", "--timeout", "1")
    assert done.returncode == 66
    assert "error[timeout]" in done.stderr and marked("churns") in done.stderr
    program, forked = done.stdout.split()
    assert wait_until_gone(program) and wait_until_gone(forked)


def test_a_timeout_in_host_code_names_its_line_and_keeps_the_output(scenario, marked):
    done = scenario("busy-host", "--timeout", "1")
    assert (done.returncode, done.stdout) == (66, "buffered\n")
    assert f"{marked('busy')}: error[timeout]" in done.stderr


def start(name, **keywords):
    command = [LANESTEP, "run", SCENARIOS, "--", name]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **keywords)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_ending_lanestep_ends_the_program(number):
    with start("endless", stderr=subprocess.DEVNULL) as lanestep:
        program, forked = map(int, lanestep.stdout.readline().split())
        lanestep.send_signal(number)
        assert lanestep.wait(60) in (128 + number, -number)
    assert wait_until_gone(program)
    assert wait_until_gone(forked)


def test_a_forked_process_may_outlive_a_program_that_ends_by_itself():
    with start("orphan", stdin=subprocess.PIPE) as lanestep:
        assert lanestep.wait(60) == 0
        assert lanestep.communicate("x")[0] == "read x\n"


def test_files_that_the_shell_opened_reach_the_program():
    reader, writer = os.pipe()
    with start("third-file", pass_fds=[writer], env=os.environ | {"FILE": str(writer)}):
        os.close(writer)
        assert os.read(reader, 10) == b"passed"
    os.close(reader)


def test_endless_output_ends_quietly_when_its_reader_leaves():
    with start("endless-host", stderr=subprocess.PIPE) as lanestep:
        assert lanestep.stdout.readline() == "again\n"
        lanestep.stdout.close()
        assert (lanestep.stderr.read(), lanestep.wait(60)) == ("", 128 + signal.SIGPIPE)


def test_a_long_run_shows_its_progress_on_a_terminal():
    screen, terminal = pty.openpty()
    with start("endless", stderr=terminal, env=os.environ | {"TERM": "xterm"}) as lanestep:
        try:
            read_until(screen, b"churn (launch 1): 0 of 1 workgroups")
        finally:
            lanestep.terminate()
    os.close(screen)
    os.close(terminal)


@pytest.fixture
def captured():
    """Starts a scenario as the debugger does, and gives its Execution and its output so far."""
    profile = load_profile("mi300x")
    built = build([SCENARIOS], profile.build_target, purpose=Purpose.RUN)
    executions = []

    def execute(name):
        output = bytearray()
        settings = Settings(optimised=True, debugging=True)
        executions.append(
            Execution(built, profile, ["program", name], settings, lambda data, _: output.extend(data))
        )
        return executions[-1], output

    yield execute
    for execution in executions:
        execution.close()


def test_a_launch_is_reported_before_any_of_it_runs(captured):
    execution, output = captured("stdin")
    execution.report_launches = True
    execution.send_input(b"21\n")
    execution.close_input()
    launched = execution.advance()
    assert isinstance(launched, Launched)
    assert (launched.dispatch.launch.kernel.name, execution.machine.clock) == ("add(int*, int)", 0)
    assert execution.waiting_in.call == "hipMemcpy"
    assert (execution.advance(), output) == (Exited(0), b"42\n")


def test_a_failed_call_can_stop_the_run_before_it_returns(captured):
    execution, output = captured("refused")
    execution.report_failed_calls = True
    failed = execution.advance()
    assert isinstance(failed, FailedCall)
    assert (failed.error, output) == ("hipErrorInvalidConfiguration", b"")


@pytest.mark.parametrize("name", ["stdin", "endless", "endless-host"])
def test_pause_answers_whoever_is_busy(captured, name):
    execution, _ = captured(name)
    threading.Timer(0.2, execution.pause).start()
    assert isinstance(execution.advance(), Paused)
    execution.close()
    assert wait_until_gone(execution.pid)
