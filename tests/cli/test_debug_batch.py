import re
import signal
import subprocess

import pytest

from tests.debugger.driving import GRIDS, TOUR, at
from tests.support import LANESTEP, ex_options


@pytest.mark.parametrize(("device", "waves"), [("mi300x", 16), ("rx6900xt", 32)])
def test_multi_wave_stops_with_every_wave_at_the_breakpoint(batch, multi_wave, device, waves):
    commands = [
        "break multi-wave.hip:88",
        "run",
        "info threads",
        "taas lane apply all print thread_idx",
        "continue",
    ]
    result = batch(commands, multi_wave, "--device", device)
    assert (result.returncode, result.stderr) == (0, "")
    assert len(re.findall(r"AMDGPU Wave .* at multi-wave.hip:88$", result.stdout, re.M)) == waves
    assert f"{waves} waves resident, 0 queued, 0 finished" in result.stdout
    assert sorted(map(int, re.findall(r"^\$\d+ = (\d+)$", result.stdout, re.M))) == list(range(960))
    assert "Output matches expected values!" in result.stdout


def test_output_keeps_its_order_and_the_status_is_the_programs(batch, tmp_path):
    (tmp_path / "script").write_text("run\nprint n\n")
    result = batch(
        [f"break {at('guard')}"], "-x", tmp_path / "script", "-ex", "continue", TOUR, "--", "a", "b", "c"
    )
    assert re.search(
        r"Breakpoint 1 at.*\nbefore a\n(.*\n)+\$1 = 190\nafter 1\n.*exited with code 03", result.stdout
    )
    assert result.returncode == 3


def test_a_failed_command_is_status_1_and_the_rest_still_run(batch):
    result = batch(["bogus", "print 6 * 7"], TOUR)
    assert (result.returncode, result.stdout) == (1, "$1 = 42\n")
    assert result.stderr.startswith('Undefined command: "bogus".')


@pytest.mark.parametrize(("what", "kind"), [("overrun", "out-of-bounds"), ("forever", "timeout")])
def test_a_finding_is_status_66(batch, what, kind):
    timeout = ["--timeout", "0.3"] * (kind == "timeout")
    result = batch(["run", "backtrace"], GRIDS, "--device", "vega64", *timeout, "--", what)
    assert result.returncode == 66
    assert f"error[{kind}]" in result.stdout
    assert f"#0  {what} (" in result.stdout


def test_the_program_reads_our_input(batch):
    assert (
        "$1 = 12\n"
        in batch(["start", "print n"], GRIDS, "--device", "vega64", "--", "input", input="12\n").stdout
    )


def test_a_compile_error_is_status_125(batch, tmp_path):
    (tmp_path / "bad.hip").write_text("int main() { return missing; }\n")
    result = batch(["run"], tmp_path / "bad.hip")
    assert result.returncode == 125
    assert "missing" in result.stderr


def test_ctrl_c_pauses_and_the_later_commands_run():
    commands = ex_options(["start", rf'dprintf {at("forever")},"going\n"', "continue", "backtrace"])
    argv = [LANESTEP, "debug", "--batch", *commands, GRIDS, "--device", "vega64", "--", "forever"]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True) as process:
        assert "going\n" in iter(process.stdout.readline, "")
        process.send_signal(signal.SIGINT)
        rest = process.stdout.read()
    assert "received signal SIGINT" in rest
    assert "#0  forever (" in rest
    assert process.returncode == 128 + signal.SIGINT


def test_a_demo_takes_the_debuggers_options(cli):
    result = cli("demo", "resident", "--batch", "-ex", "start", "-ex", "info threads 2")
    assert "2048 waves resident, 452 queued, 0 finished" in result.stdout
    assert cli("demo", "nothing").returncode == 2
    assert "tree-stuck" in cli("demo", "--help").stdout
