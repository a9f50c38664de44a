"""What is compiled, and for which device."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from lanestep.errors import BuildError
from lanestep.toolchain import cache
from lanestep.toolchain.compilation import SEARCH_OPTIONS, Compilation
from lanestep.toolchain.inputs import file_digest
from lanestep.toolchain.paths import INCLUDE
from lanestep.toolchain.tools import clang, run_tool

Language = Literal["hip", "cuda", "c++", "c"]

_SUFFIXES: dict[str, Language] = {".hip": "hip", ".cu": "cuda", ".cuh": "cuda", ".c": "c"}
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
    file: str | os.PathLike[str], flags: Sequence[str] = (), language: Language | None = None
) -> Source:
    """Checks that `file` can be compiled, and finds its language unless that is given."""
    name = os.fspath(file)
    _check_readable(name)
    if name.startswith(("-", "@")):
        name = f"./{name}"
    cwd, separated = os.getcwd(), tuple(separate_values(flags))
    language = language or _language_of(name, separated, cwd)
    tag = cache.digest(os.path.abspath(name), file_digest(name), separated, language)
    return Source(name, language, separated, cwd, f"lanestep:{tag}")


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


def _language_of(name: str, flags: Sequence[str], cwd: str) -> Language:
    by_suffix = _SUFFIXES.get(os.path.splitext(name)[1], "c++")
    if by_suffix in ("hip", "c"):
        return by_suffix
    headers = _HeaderScan(name, flags, cwd, by_suffix == "cuda").product().prerequisites
    if any(header.startswith("hip/") for header in headers):
        return "hip"
    if any(
        header.startswith(("cuda", "cooperative_groups")) and (INCLUDE / header).exists()
        for header in headers
    ):
        return "cuda"
    return by_suffix


class _HeaderScan(Compilation):
    """Preprocesses the user's files alone. Every other header is missing, and is listed by its name."""

    def __init__(self, name: str, flags: Sequence[str], cwd: str, as_cuda: bool) -> None:
        pairs = zip(flags, flags[1:], strict=False)
        kept = [
            part for pair in pairs if pair[0] in _TAKE_A_VALUE and pair[0] != "-idirafter" for part in pair
        ]
        macros = ["-D__CUDACC__", "-D__NVCC__"] if as_cuda else []
        super().__init__(["-x", "c++", "-M", "-MG", "-MT", "output", "-nostdinc", *macros, *kept, name], cwd)

    def _run(self, folder: Path) -> str:
        # Without the system's macros an #if may fail; the real compilation reports what is really wrong.
        rule = run_tool(clang(*self.arguments), cwd=self.cwd).output
        (folder / "rule").write_bytes(rule)
        return ""
