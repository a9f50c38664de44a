"""Links host objects with the runtime's stub."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from lanestep.errors import BuildError
from lanestep.toolchain import cache
from lanestep.toolchain.compilation import Compilation, Product
from lanestep.toolchain.passes import plain_pass
from lanestep.toolchain.paths import RUNTIME
from lanestep.toolchain.source import SUFFIXES, Source
from lanestep.toolchain.system import system_compiler
from lanestep.toolchain.tools import Argument, run_tool

OPENMP_LIBRARY = "-Wl,--push-state,--as-needed,-lgomp,--pop-state"


def runtime_passes(openmp: bool) -> list[Compilation]:
    """The compilations of the stub, which are the same for every program and device."""
    files = sorted(path for path in RUNTIME.iterdir() if path.suffix in SUFFIXES)
    files += [RUNTIME / "openmp/over_libgomp.cpp"] if openmp else []
    sources = [Source(str(path), SUFFIXES[path.suffix], (), str(RUNTIME), "") for path in files]
    # It only forwards calls, so optimising it gains nothing. Without debug information, GDB steps over it.
    return [plain_pass(source, ["-O0", "-g0"]) for source in sources]


def link(inputs: Sequence[Argument], output: Argument) -> str:
    """Links objects, libraries and linker flags, in that order, and returns the linker's warnings."""
    outcome = run_tool([system_compiler().path, "-o", output, *inputs, "-pthread", "-ldl"])
    if re.search(r"undefined (?:reference to|symbol:) [`']?main\b", outcome.messages):
        raise BuildError(
            "the program has no main function. To run a kernel by itself, launch it from Python: "
            "lanestep.load(FILE).KERNEL[grid, block](...)"
        )
    return outcome.checked().messages


def link_in_cache(objects: Sequence[Product], extra: Sequence[str], name: str) -> cache.Entry:
    """An entry that holds the executable `name`. `extra` are the user's objects, libraries and -L folders."""
    stamps = [cache.stamp(path) for path in files_named_by(extra)]
    key = cache.digest([each.key for each in objects], extra, stamps, name, system_compiler().identity)
    return cache.obtain(key, lambda folder: link([*(each.path for each in objects), *extra], folder / name))


def files_named_by(arguments: Sequence[str]) -> list[Path]:
    """The files that a linker's arguments name, and all that their -l options could mean."""
    folders = [argument[2:] for argument in arguments if argument.startswith("-L")]
    folders += os.environ.get("LIBRARY_PATH", "").split(":")
    names = [argument[2:] for argument in arguments if argument.startswith("-l")]
    libraries = [
        Path(folder, f"lib{name}.{kind}") for folder in folders for name in names for kind in ("so", "a")
    ]
    return libraries + [Path(argument) for argument in arguments if not argument.startswith("-")]
