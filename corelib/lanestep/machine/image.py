"""A program's device code: its kernels, lowered when first needed, and its variables."""

import pickle
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from lanestep.errors import BuildError
from lanestep.ir.reader import Module
from lanestep.lowering.linking import Linker, kernel_parameters
from lanestep.lowering.program import Program, Style, Symbol
from lanestep.machine.coordinates import Triple
from lanestep.machine.memory import HEAP_START, WIDEST_GAP, WINDOW_START, Allocation, Kind, Memory
from lanestep.machine.occupancy import Usage
from lanestep.toolchain import cache as build_cache
from lanestep.toolchain.demangle import demangle
lazy from lanestep.ir.debuginfo import DebugInfo
lazy from lanestep.lowering.kernels import lower_kernel

if TYPE_CHECKING:
    from lanestep.toolchain.build import Build

_MANAGED = ".managed"


@cache
def _lowering_version() -> str:
    package = Path(__file__).parents[1]
    sources = sorted(path for folder in ("ir", "lowering") for path in (package / folder).glob("*.py"))
    return build_cache.digest([build_cache.stamp(path) for path in sources])


class Kernel:
    def __init__(self, image: Image, unit: int, symbol: str) -> None:
        self.image = image
        self.unit = unit
        self.symbol = symbol
        module = image.modules[unit]
        signature = module.signatures[symbol]
        self.subprogram = signature.dbg
        self.parameters = kernel_parameters(signature)
        self.argument_bytes = sum(self.parameters[-1]) if self.parameters else 0
        attributes = module.attributes(signature)
        self.max_threads = int(attributes.get("amdgpu-flat-work-group-size", "1,1024").split(",")[1])
        x, y, z = map(int, attributes.get("amdgpu-cluster-dims", "0,0,0").split(","))
        # The compiler writes 1024 for a size that is left to the launch.
        self.cluster_dims: Triple | None = (x, y, z) if 0 < x < 1024 else None

    @cached_property
    def name(self) -> str:
        return demangle(self.symbol)

    @cached_property
    def usage(self) -> Usage:
        found = self.image.build.units[self.unit].resources(self.symbol)
        vgprs = self.image.vgprs or found.vgprs
        return Usage(
            vgprs, found.sgprs, found.lds_bytes, found.scratch_bytes, found.estimated and not self.image.vgprs
        )

    @cached_property
    def program(self) -> Program:
        image = self.image

        def lower() -> bytes:
            return pickle.dumps(lower_kernel(image.linker, Symbol(self.unit, self.symbol), image.style))

        entry = image.build.units[self.unit].front_end.entry
        program: Program = pickle.loads(entry.derived(image.cache_name(self.symbol), lower))
        return program


class Image:
    def __init__(self, build: Build, style: Style, memory: Memory, vgprs: int | None) -> None:
        self.build = build
        self.style = style
        self.memory = memory
        self.vgprs = vgprs
        self.modules = [Module(unit.ir(style.optimised)) for unit in build.units]
        self.linker = Linker(self.modules)
        self._kernels: dict[Symbol, Kernel] = {}
        self._debug_info: dict[int, DebugInfo] = {}
        self.variables = self._allocate_variables()
        self._initialise()

    def debug_info(self, unit: int) -> DebugInfo:
        if unit not in self._debug_info:
            self._debug_info[unit] = DebugInfo(self.modules[unit])
        return self._debug_info[unit]

    def kernel(self, unit: int, symbol: str) -> Kernel:
        found = self.linker.find_function(unit, symbol)
        if not found:
            raise BuildError(f"no device code was compiled for the kernel {demangle(symbol)}")
        if found not in self._kernels:
            self._kernels[found] = Kernel(self, *found)
        return self._kernels[found]

    def kernels(self) -> list[Kernel]:
        return [
            self.kernel(unit, name)
            for unit, module in enumerate(self.modules)
            for name in module.kernel_names()
        ]

    def cache_name(self, symbol: str) -> str:
        keys = [unit.key for unit in self.build.units]
        return f"{build_cache.digest(keys, symbol, tuple(self.style), _lowering_version())}.kernel"

    def lowered_kernels(self) -> Iterator[Kernel]:
        """Those that an earlier run has left in the cache."""
        for unit, module in zip(self.build.units, self.modules, strict=True):
            for symbol in module.kernel_names():
                if (unit.front_end.entry.path / self.cache_name(symbol)).exists():
                    yield self.kernel(unit.index, symbol)

    def kernels_using(self, unit: int, function: str) -> list[Kernel]:
        """The kernels that are, or may call, a function."""
        callees = cache(self.linker.callees)

        def reaches(kernel: Kernel) -> bool:
            reached = [Symbol(kernel.unit, kernel.symbol)]
            for symbol in reached:
                if symbol == (unit, function):
                    return True
                reached += [callee for callee in callees(symbol) if callee not in reached]
            return False

        if self.modules[unit].signatures[function].is_kernel:
            return [self.kernel(unit, function)]
        return list(filter(reaches, self.kernels()))

    def variable(self, unit: int, symbol: str) -> Allocation:
        """For a __managed__ variable this is its data, not the pointer that device code reaches it by."""
        name = symbol + _MANAGED if symbol + _MANAGED in self.modules[unit].globals else symbol
        return self.variables[self.linker.find_variable(unit, name)]

    def address_of(self, symbol: Symbol) -> int:
        return self.variables[symbol].address

    def _allocate_variables(self) -> dict[Symbol, Allocation]:
        everything = [
            (Symbol(u, name), v)
            for u, module in enumerate(self.modules)
            for name, v in module.globals.items()
        ]
        defined = [
            (symbol, variable)
            for symbol, variable in everything
            if variable.initializer
            and variable.section != "shared"
            and not symbol.name.startswith("__hip_cuid_")
        ]
        gap = min(WIDEST_GAP, 1 << ((HEAP_START - WINDOW_START) // (2 * len(defined) + 2)).bit_length() - 1)
        variables, address = {}, WINDOW_START
        for symbol, variable in defined:
            address += gap
            kind = Kind.MANAGED if symbol.name.endswith(_MANAGED) else Kind.VARIABLE
            name = symbol.name.removesuffix(_MANAGED)
            try:
                variables[symbol] = self.memory.allocate(variable.type.size, kind, name, address=address)
            except MemoryError:
                raise BuildError(
                    f"no memory for the {variable.type.size} bytes of {demangle(name)}"
                ) from None
            variables[symbol].read_only = "constant" in variable.words
            address += variable.type.size // gap * gap
        return variables

    def _initialise(self) -> None:
        for symbol, allocation in self.variables.items():
            view = self.memory.view(allocation)
            if data := self.variables.get(Symbol(symbol.unit, symbol.name + _MANAGED)):
                view[:] = data.address.to_bytes(8, "little")
            else:
                self.linker.write_initial_value(symbol, view, self.address_of)

    def reset_variables(self, origin: object) -> None:
        for allocation in self.variables.values():
            self.memory.will_write(allocation.address, allocation.size, origin)
            self.memory.clear(allocation)
        self._initialise()
        self.memory.has_written()
