"""The device code of one source file."""

import functools
import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from lanestep.toolchain import cache
from lanestep.toolchain.backend import (
    GUESS,
    AssemblyLine,
    Resources,
    compile_kernels,
    listing,
    with_line_tables_only,
)
from lanestep.toolchain.compilation import Product
from lanestep.toolchain.flatten import NAME
from lanestep.toolchain.flatten import optimised as optimised_ir
from lanestep.toolchain.flatten import unoptimised as unoptimised_ir
from lanestep.toolchain.slicing import Slicer
from lanestep.toolchain.source import Source, Target

# Beyond this, the back end would take seconds over kernels that may never be launched.
_LARGE_IR_BYTES = 1 << 21


@functools.cache
def _version() -> str:
    """Changes with the code that derives the other forms from the front end's IR."""
    names = ("flatten.py", "loop_ends.py", "backend.py", "slicing.py", "stand_ins.c")
    return cache.digest([Path(__file__).with_name(name).read_bytes() for name in names])[:8]


class DeviceUnit:
    """One GPU source, compiled for one target. Each form of it is made on first use, and cached."""

    def __init__(self, index: int, source: Source, target: Target, front_end: Product) -> None:
        self.index = index
        self.language = source.language
        self.tag = source.tag  # how the fat binary that the host registers begins
        self.relocatable = source.relocatable
        self.target = target
        self.key = f"{front_end.key}-{_version()}"
        self.front_end = front_end

    def ir(self, optimised: bool) -> str:
        """Its LLVM IR, with one flat address space."""

        def make() -> bytes:
            text = self._front_end_ir()
            return (optimised_ir(text, self.relocatable) if optimised else unoptimised_ir(text)).encode()

        return self.front_end.entry.derived(_ir_name(optimised), make).decode()

    def resources(self, kernel_symbol: str) -> Resources:
        """What the kernel needs on the real device, when optimised as usual."""
        needs = json.loads(self._back_end("resources.json", kernel_symbol))
        return Resources(*needs.get(kernel_symbol, GUESS))

    def assembly(self, kernel_symbol: str) -> list[AssemblyLine]:
        """The kernel's real AMDGPU assembly; empty if the back end cannot compile it."""
        return listing(self._back_end("assembly.s", kernel_symbol).decode(), kernel_symbol)

    def preparations(self, optimised: bool) -> list[Callable[[], object]]:
        """What a launch will ask for and the cache does not yet hold, as tasks that can run side by side."""
        tasks: dict[str, Callable[[], object]] = {_ir_name(optimised): lambda: self.ir(optimised)}
        if not self._is_large:
            tasks[f"{_version()}-resources.json"] = lambda: self.resources("")
        return [task for name, task in tasks.items() if not (self.front_end.entry.path / name).exists()]

    def _front_end_ir(self) -> str:
        return self.front_end.path.read_text(encoding="utf-8", errors="replace")

    @functools.cached_property
    def _is_large(self) -> bool:
        return self.front_end.path.stat().st_size > _LARGE_IR_BYTES

    @functools.cached_property
    def _slicer(self) -> Slicer:
        return Slicer(with_line_tables_only(self._front_end_ir()))

    def _back_end(self, wanted: str, kernel: str) -> bytes:
        """One of the two files that a run of the back end gives: for all kernels, or if large for one."""
        prefix = f"{_version()}-{cache.digest(kernel)}" if self._is_large else _version()

        def make() -> bytes:
            text = (
                self._slicer.around(kernel) if self._is_large else with_line_tables_only(self._front_end_ir())
            )
            assembly, needs = compile_kernels(text, self.target)
            files = {"assembly.s": assembly.encode(), "resources.json": json.dumps(needs).encode()}
            for name in files.keys() - {wanted}:
                cache.write_file(self.front_end.entry.path / f"{prefix}-{name}", files[name])
            return files[wanted]

        return self.front_end.entry.derived(f"{prefix}-{wanted}", make)


def share_symbols(front_ends: Sequence[Product]) -> bool:
    """Whether one source's device code uses a function or variable that only another defines."""
    tables = [
        json.loads(each.entry.derived("symbols.json", functools.partial(_symbols, each)))
        for each in front_ends
    ]
    defined = {name for table in tables for name in table["defined"]}
    return any(name in defined for table in tables for name in table["undefined"])


def _symbols(front_end: Product) -> bytes:
    text = front_end.path.read_text(encoding="utf-8", errors="replace")
    defined = re.findall(
        rf"\n(?:define (?!internal ).*?)?({NAME})(?:\(| = (?!external |internal |private ))", text
    )
    undefined = re.findall(rf"\n(?:declare .*?)?({NAME})(?:\(| = external )", text)
    return json.dumps({"defined": defined, "undefined": undefined}).encode()


def _ir_name(optimised: bool) -> str:
    return f"{_version()}-{'optimised' if optimised else 'unoptimised'}.ll"
