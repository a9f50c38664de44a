"""The device library, and what it refuses."""

from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.mark.parametrize(("command", "device"), [("run", "mi300x"), ("check", "mi300x"), ("run", "rx6900xt")])
def test_hip_library(cli, command, device):
    done = cli(command, "--device", device, HERE / "hip_library.hip")
    assert (done.returncode, done.stdout) == (0, "hipSuccess\n"), done.stderr


def test_a_programs_own_stand_ins_take_precedence(cli):
    done = cli("run", HERE / "stand_ins.hip")
    assert (done.returncode, done.stdout) == (0, "own -4 7 5\n"), done.stderr


@pytest.mark.parametrize(
    ("name", "code", "feature"),
    [
        ("a.cu", "#include <thrust/sort.h>", "Thrust"),
        ("a.hip", "#include <hipblas/hipblas.h>", "BLAS"),
        ("a.cu", "cudaTextureObject_t image;", "textures"),
        ("a.cu", "#include <cuda.h>\nint status = cuInit(0);", "driver API"),
        ("a.cu", '__global__ void k(float *p) { asm("mov.f32 %0, 0;" : "=f"(*p)); }', "inline assembly"),
        ("a.cu", "__global__ void a() {}\n__global__ void b() { a<<<1, 1>>>(); }", "kernel from a kernel"),
        ("a.hip", "__global__ void __cluster_dims__(2, 1, 1) k() {}", "clusters on this device"),
    ],
)
def test_unsupported_features_are_named(cli, tmp_path, name, code, feature):
    (tmp_path / name).write_text(f"{code}\nint main() {{}}\n")
    done = cli("run", tmp_path / name)
    assert done.returncode == 125
    assert feature in done.stderr.partition("lanestep does not support")[2]


def test_local_arrays_take_no_shared_memory_on_nvidia(cli):
    done = cli("run", HERE / "local_array.cu")
    assert (done.returncode, done.stdout, done.stderr) == (0, "3\n", "")


def test_inner_headers_and_volatile_atomics(cli):
    done = cli("check", HERE / "old_habits.cu")
    assert (done.returncode, done.stdout) == (0, "110\n"), done.stderr
