"""What is compiled, and for which device."""

import itertools
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from lanestep.errors import BuildError
from lanestep.toolchain import cache
from lanestep.toolchain.compilation import SEARCH_OPTIONS, Compilation, Report
from lanestep.toolchain.inputs import file_digest
from lanestep.toolchain.tools import clang, run_tool

Language = Literal["hip", "cuda", "c++", "c"]

SUFFIXES: dict[str, Language] = {".hip": "hip", ".cu": "cuda", ".cuh": "cuda", ".c": "c"}
SUFFIXES |= dict.fromkeys((".cpp", ".cc", ".cxx", ".c++", ".C"), "c++")
_TAKE_A_VALUE = (*SEARCH_OPTIONS, "-D", "-U", "-include")


class Target(NamedTuple):
    """A device, as the compiler sees it: `arch` is "gfx942" or "sm_90"."""

    arch: str
    wave_size: int

    @property
    def is_nvidia(self) -> bool:
        return self.arch.startswith("sm_")

    @property
    def processor(self) -> str:
        """The AMD processor that clang compiles for. gfx1250 has NVIDIA's 32 lanes and clusters."""
        return "gfx1250" if self.is_nvidia else self.arch

    @property
    def options(self) -> list[str]:
        """What the AMDGPU target needs beside the processor. Processors before gfx10 have only 64 lanes."""
        has_both_sizes = len(self.processor) > len("gfx942")
        return ["-mwavefrontsize64"] if self.wave_size == 64 and has_both_sizes else []


class Source(NamedTuple):
    """A file to compile. `name` is as the user wrote it; it and the flags are relative to `cwd`."""

    name: str
    language: Language
    flags: tuple[str, ...]
    cwd: str
    tag: str  # the same for every device; it pairs the host object with its device code

    @property
    def path(self) -> Path:
        return Path(os.path.normpath(os.path.join(self.cwd, self.name)))

    @property
    def has_device_code(self) -> bool:
        return self.language in ("hip", "cuda")

    @property
    def relocatable(self) -> bool:
        return "-fgpu-rdc" in self.flags


def open_source(
    file: str | os.PathLike[str],
    flags: Sequence[str] = (),
    presumed: Language | None = None,
    for_nvcc: bool = False,
) -> Source:
    """Checks that `file` can be compiled, and finds its language. `presumed` overrides its suffix.

    A file that picks its headers by the compiler is HIP, unless it calls CUDA or its build is `for_nvcc`.
    """
    name = os.fspath(file)
    _check_readable(name)
    if name.startswith(("-", "@")):
        name = f"./{name}"
    cwd, separated = _working_directory(), tuple(separate_values(flags))
    presumed = presumed or SUFFIXES.get(os.path.splitext(name)[1], "c++")
    language = _language_of(name, presumed, separated, cwd, for_nvcc or calls_cuda(name))
    tag = cache.digest(os.path.abspath(name), file_digest(name), separated, language)
    return Source(name, language, separated, cwd, f"lanestep:{tag}")


def _working_directory() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        raise BuildError("the working directory has been deleted: change to another") from None


def separate_values(flags: Sequence[str]) -> Iterator[str]:
    """The flags with `-Idir` as `-I dir`, and likewise for the preprocessor's other options."""
    remaining = iter(flags)
    for flag in remaining:
        option = next((option for option in _TAKE_A_VALUE if flag.startswith(option)), None)
        if option is None:
            yield flag
            continue
        value = flag[len(option) :].removeprefix("=") or next(remaining, "")
        yield from ("-idirafter" if option in SEARCH_OPTIONS and _is_toolkit(value) else option, value)


def anchored(flags: Sequence[str]) -> list[str]:
    """The flags with their paths made absolute, so that they mean the same after a change of directory."""
    return [
        os.path.join(_working_directory(), flag)
        if option in SEARCH_OPTIONS or (option == "-include" and os.path.exists(flag))
        else flag
        for option, flag in itertools.pairwise(("", *separate_values(flags)))
    ]


def _is_toolkit(folder: str) -> bool:
    """Whether the folder holds a vendor's runtime headers or ours: it must not come before our own."""
    marks = ("crt/host_defines.h", "hip/amd_detail", "lanestep/prelude.h")
    return any(os.path.exists(os.path.join(folder, mark)) for mark in marks)


def _check_readable(name: str) -> None:
    try:
        with open(name, "rb", opener=lambda path, mode: os.open(path, mode | os.O_NONBLOCK)) as file:
            start = file.read(4096) if os.path.isfile(name) else None
    except OSError as error:
        raise BuildError(f"{name}: {error.strerror}") from None
    if start is None:
        raise BuildError(f"{name} is not a regular file")
    if start.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise BuildError(f"{name} is saved as UTF-16, which clang does not read: save it as UTF-8")
    if b"\0" in start:
        raise BuildError(f"{name} is a binary file, not source code")


def calls_cuda(file: str | os.PathLike[str]) -> bool:
    """Whether the file's own text calls the runtime by its CUDA names, and never by its HIP ones."""
    text = Path(file).read_bytes()
    cuda, hip = (re.search(prefix + rb"[A-Z]\w+\s*\(", text) for prefix in (b"cuda", b"hip"))
    return bool(cuda and not hip)


def _language_of(name: str, presumed: Language, flags: Sequence[str], cwd: str, for_nvcc: bool) -> Language:
    if presumed in ("hip", "c"):
        return presumed
    nvcc = ["-D__CUDACC__", "-D__NVCC__"] if presumed == "cuda" else []
    hipcc = ["-D__HIPCC__", "-D__HIP__"]
    for macros in [nvcc] if for_nvcc else [hipcc, nvcc]:
        scanned = _HeaderScan(name, flags, cwd, macros).product().prerequisites
        headers = [header for header in scanned if not os.path.exists(header)]
        if any(header.startswith("hip/") for header in headers):
            return "hip"
    # To nvcc, a C++ file that only calls the runtime is host code.
    uses_cuda = presumed == "c++" and any(header.startswith("cuda") for header in headers)
    return "cuda" if uses_cuda and re.search(rb"__global__|<<<", Path(name).read_bytes()) else presumed


class _HeaderScan(Compilation):
    """Preprocesses the user's files alone. Every other header is missing, and is listed by its name."""

    def __init__(self, name: str, flags: Sequence[str], cwd: str, macros: Sequence[str]) -> None:
        options = ["-x", "c++", "-M", "-MG", "-MT", "output", "-nostdinc", *macros]
        for option, value in itertools.pairwise(flags):
            if option in _TAKE_A_VALUE and option != "-idirafter":
                options += [option, value]
        super().__init__([*options, name], cwd)

    def _run(self, folder: Path) -> Report:
        # Without the system's macros an #if may fail; the real compilation reports what is really wrong.
        return Report("", self._listed(run_tool(clang(*self.arguments), cwd=self.cwd).output))

    def _was_read(self, path: str) -> bool:
        return os.path.exists(path)
