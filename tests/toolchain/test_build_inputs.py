"""Files as people really have them: any language, any name, and what cannot be built."""

import os

import pytest

from lanestep.toolchain.build import build, language_of
from lanestep.toolchain.source import Target
from tests.skips import needs_gdb

BILINGUAL = "#ifdef __NVCC__\n#include <cuda.h>\n#else\n#include <hip/hip_runtime.h>\n#endif\n"
KERNEL = "__global__ void kernel() {}\n"


@pytest.mark.parametrize(
    ("name", "text", "language"),
    [
        ("a.cu", KERNEL, "cuda"),
        ("a.cu", "#include <hip/hip_runtime.h>", "hip"),
        ("a.cu", '#include "hip/common.h"', "hip"),
        ("a.cu", '#include "hip/plain.h"', "cuda"),
        ("a.cu", "#ifdef USE_HIP\n#include <hip/hip_runtime.h>\n#endif", "cuda"),
        ("a.cu", "// #include <hip/hip_runtime.h>", "cuda"),
        ("a.cu", BILINGUAL, "hip"),
        ("a.cu", BILINGUAL + "int main() { cudaFree(0); }", "cuda"),
        ("a.cpp", f"#include <cuda_runtime.h>\n{KERNEL}", "cuda"),
    ],
)
def test_a_file_that_includes_a_hip_header_is_hip(tmp_path, monkeypatch, name, text, language):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "hip").mkdir()
    (tmp_path / "hip/common.h").write_text("#include <hip/hip_runtime.h>\n")
    (tmp_path / "hip/plain.h").write_text("\n")
    (tmp_path / name).write_text(text)
    assert language_of([name]) == language


def test_cuda_sees_its_own_macros_and_not_hips(tmp_path):
    (tmp_path / "a.cu").write_text(
        "#if !__CUDACC__ || __CUDA_ARCH__ != 800 || __HIPCC__ || __HIP_DEVICE_COMPILE__ || __gfx1250__\n"
        f"#error wrong macros\n#endif\n{KERNEL}"
    )
    assert build([tmp_path / "a.cu"], Target("sm_80", 32), host=False).language == "cuda"


def test_odd_names_and_encodings_build_cache_and_run(cli, tmp_path, monkeypatch):
    folder = tmp_path / os.fsdecode('it\'s [a] "café" #$ \\ \\x\n'.encode() + b"\xe9")
    folder.mkdir()
    monkeypatch.chdir(folder)
    (folder / "a b.h").write_bytes(
        b"\xef\xbb\xbf// \xe9t\xe9\r\n__device__ int line() { return __LINE__; }\r\n"
    )
    (folder / "-main.cu").write_bytes(
        b'\xef\xbb\xbf#include "a b.h"\r\n__global__ void k() {\tprintf("%d\\n", line()); }\r\n'
        b"int main() { k<<<1, 1>>>(); return cudaDeviceSynchronize(); }\r\n"
    )
    done = cli("run", "./-main.cu")
    assert (done.returncode, done.stdout, done.stderr) == (0, "2\n", "")
    told = []
    built = build(["-main.cu"], Target("sm_90", 32), progress=told.append)
    assert not told and built.sources == [folder / "-main.cu", folder / "a b.h"]
    assert {line.file for line in built.units[0].assembly("_Z1kv")} - {None} == {str(folder / "-main.cu")}
    assert "call i32 @_Z4linev" in built.units[0].ir(False)
    (folder / "a b.h").write_text("")
    assert built.changed_sources() == [folder / "a b.h"]


@needs_gdb
def test_odd_names_break_on_both_sides(batch, tmp_path):
    name = os.fsdecode(b'a\\b \\351 "\xe9" [\xc3\xa9]')
    (tmp_path / name).mkdir()
    (tmp_path / name / "a.h").write_text("__global__ void k(int *o) {\n  *o = 1;\n}\n")
    (tmp_path / name / f"{name}.cu").write_text(
        '#include "a.h"\nint main() {\n  int *d;\n  cudaMalloc(&d, 4);\n  k<<<1, 1>>>(d);\n}\n'
    )
    done = batch(["break 5", "break a.h:2", "run", "continue"], f"./{name}/{name}.cu", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "\n5\t  k<<<" in done.stdout and "\n2\t  *o = 1;" in done.stdout
    assert '"\\xe9" [é].cu:5' in done.stdout


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (None, "No such file"),
        (b"", "is empty"),
        (b"int helper;", "no main function"),
        (b"int main() { return \x1b[2J; }", "a.c:1:21: error"),
        ("int main() {}".encode("utf-16"), "UTF-16"),
        (b"\x7fELF\x02", "damaged"),
        (b"\x89PNG\0", "binary file"),
    ],
)
def test_what_cannot_be_built_is_explained(cli, tmp_path, contents, message):
    if contents is not None:
        (tmp_path / "a.c").write_bytes(contents)
    done = cli("run", "a.c", cwd=tmp_path)
    assert done.returncode == 125 and message in done.stderr
    assert "Traceback" not in done.stderr and "\x1b" not in done.stderr


def test_a_missing_compiler_is_named(cli, tmp_path):
    (tmp_path / "a.hip").write_text(KERNEL)
    done = cli("run", tmp_path / "a.hip", env={"PATH": str(tmp_path)})
    assert done.returncode == 125 and "g++ is not on the PATH" in done.stderr
