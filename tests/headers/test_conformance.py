"""Each program must print what a real H100 printed, optimised or not."""

import pytest

from tests.support import SHARED_PROGRAMS

FOLDER = SHARED_PROGRAMS / "conformance"
each_program = pytest.mark.parametrize("program", sorted(FOLDER.glob("*.cu")), ids=lambda path: path.stem)


def expected(program):
    return program.with_suffix(".out").read_text()


@each_program
def test_run_prints_the_gpus_output(cli, program):
    done = cli("run", program)
    assert (done.returncode, done.stdout) == (0, expected(program)), done.stderr


@each_program
def test_debugger_prints_the_gpus_output(batch, program):
    done = batch(["run"], program)
    assert done.returncode == 0, done.stderr
    assert expected(program) in done.stdout


@pytest.mark.parametrize("name", ["warp-shuffle-vote", "groups-partitions"])
def test_cuda_warps_keep_32_lanes_on_a_wider_wave(cli, name):
    program = FOLDER / f"{name}.cu"
    done = cli("run", "--device", "mi300x", program)
    assert (done.returncode, done.stdout) == (0, expected(program)), done.stderr
