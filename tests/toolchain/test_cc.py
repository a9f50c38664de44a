"""`lanestep cc` in the place of hipcc and nvcc."""

import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lanestep.errors import LanestepError, UnsupportedError
from lanestep.toolchain.cc.arguments import parse
from tests.skips import needs
from tests.support import LANESTEP, examples

PROJECT = Path(__file__).with_name("project")


def output_of(*command, cwd, **variables):
    """Runs a command with lanestep on the PATH."""
    environment = os.environ | {"PATH": f"{LANESTEP.parent}:{os.environ['PATH']}"} | variables
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """The project, built by its Makefile."""
    if not shutil.which("make"):
        pytest.skip("needs make")
    folder = shutil.copytree(PROJECT, tmp_path_factory.mktemp("make") / "project")
    output_of("make", "CC=lanestep cc", cwd=folder)
    return folder


def test_a_program_from_a_makefile_runs_by_itself(made):
    assert output_of("./app", "7", cwd=made) == "sm_90: 7 + 7 * 2 = 21, 45 by 3 threads\n"


def test_dependency_files_name_the_users_headers(made):
    assert (made / "main.d").read_text().split() == [
        *("main.o:", "\\", "main.cpp", "\\", "include/scale.h", "include/scale.h:")
    ]


def test_a_program_carries_its_sources_to_another_device(made, tmp_path):
    shutil.copy(made / "app", tmp_path)
    away = made.rename(made.with_name("away"))
    try:
        assert output_of("./app", "1", cwd=tmp_path, LANESTEP_DEVICE="a100").startswith(
            "sm_80: 1 + 1 * 2 = 3"
        )
    finally:
        away.rename(made)


def test_a_finding_in_a_source_that_has_changed_says_so(cli, tmp_path):
    source = (
        "__global__ void k(int *o) { *o = 1; }\nint main(int n, char **) { if (n > 1) k<<<1, 1>>>(0); }\n"
    )
    (tmp_path / "a.cu").write_text(source)
    assert cli("cc", "a.cu", cwd=tmp_path).returncode == 0
    (tmp_path / "a.cu").write_text(f"\n{source}")
    assert cli("run", "a.out", cwd=tmp_path).stderr == ""
    done = cli("check", "--keep-going", "a.out", "--", "fault", cwd=tmp_path)
    assert done.returncode == 66 and "a.cu has changed since it was built" in done.stderr
    assert "1 | __global__ void k(" in done.stderr


def test_the_documented_ci_loop(made):
    loop = next(block for block in examples("building.md", "sh") if block.startswith("for device"))
    output_of("sh", "-ec", loop, cwd=made)
    assert json.loads((made / "findings-rx6900xt.json").read_text())["findings"] == []


def test_sources_that_share_device_code_need_no_flag(cli):
    sources = ["launch.cu", "scale.cu", "sum.cu", "main.cpp", "number.c"]
    done = cli("run", "-Iinclude", "-fopenmp", *sources, "--", "2", cwd=PROJECT)
    assert (done.stdout, done.stderr) == ("sm_90: 2 + 2 * 2 = 6, 45 by 3 threads\n", "")


def test_a_program_opens_in_the_debugger(batch, made):
    done = batch(["break scale", "run", "print value"], "app", "--", "5", cwd=made)
    assert "scale.cu:" in done.stdout and "$1 = 5" in done.stdout


def test_only_what_cc_linked_is_opened(cli, made):
    for file, message in (("main.o", "not a linked program"), (shutil.which("g++"), "not built by")):
        done = cli("run", file, cwd=made)
        assert done.returncode == 125 and message in done.stderr


@needs("cmake")
def test_the_documented_cmake_recipe(tmp_path):
    recipe = next(block for block in examples("building.md", "sh") if block.startswith("cmake"))
    folder = shutil.copytree(PROJECT, tmp_path / "project")
    assert "100% tests passed" in output_of("bash", "-ec", recipe, cwd=folder)


@pytest.mark.parametrize(
    ("line", "flags", "inputs"),
    [
        (
            "-std=c++17 -Xcompiler -Wall,-fPIC -arch=sm_60 --use_fast_math a.cu",
            "-std=c++17 -Wall -fPIC",
            "a.cu",
        ),
        ("-gencode arch=compute_80,code=sm_80 -ccbin g++ -m64 --std c++14 a.cu", "-std=c++14", "a.cu"),
        (
            "--offload-arch=gfx90a -munsafe-fp-atomics -ffast-math -DN=3 a.o -lamdhip64 -lm",
            "-D N=3",
            "a.o -lm",
        ),
        (
            "-rdc true -I=inc --fmad=false -Werror all-warnings a.cu",
            "-fgpu-rdc -I inc -ffp-contract=off",
            "a.cu",
        ),
        (
            "-m 64 --use-fast-math -err-no --ftemplate-depth 900 --no-exceptions --compress-mode=size a.cu",
            "-ftemplate-depth=900 -fno-exceptions",
            "a.cu",
        ),
        ("--gpu-max-threads-per-block=1024 --offload-new-driver -mamdgpu-ieee a.hip", "", "a.hip"),
        ("-Xlinker -rpath,lib -L lib a.o -lcublas -lineinfo -G", "", "-Wl,-rpath,lib -Llib a.o"),
    ],
)
def test_vendor_flags_are_translated(line, flags, inputs):
    asked = parse(shlex.split(line))
    assert (asked.flags, [name for name, _ in asked.inputs]) == (flags.split(), inputs.split())


def test_real_gpu_code_is_refused_by_name():
    with pytest.raises(UnsupportedError, match="-ptx"):
        parse(["-ptx", "a.cu"])


@given(
    st.lists(
        st.sampled_from(["-c", "-o", "-x", "cu", "-Xcompiler", "-I", "-M", "-O", "a.cu"]) | st.text("-=lI,x")
    )
)
def test_any_command_line_is_read_or_refused(arguments):
    try:
        asked = parse(arguments)
    except LanestepError as error:
        assert str(error)
    else:
        assert all(isinstance(flag, str) for flag in asked.flags)
