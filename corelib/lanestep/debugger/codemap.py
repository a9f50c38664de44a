"""Which source line each instruction of a lowered kernel belongs to."""

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

lazy import numpy as np

from lanestep.debugger.sources import SourceLine, Sources
from lanestep.toolchain.demangle import demangle

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from lanestep.debugger.locations import Site
    from lanestep.lowering.program import Function, Program, Register
    from lanestep.machine.image import Image, Kernel

#: The instructions with which a variable begins its life, before any value is stored in it.
_DECLARING = ("undefine", "forget", "spread")


def function_name(image: Image, function: Function | Kernel) -> str:
    """`ns::scale<float>`: with its scopes and template arguments, without its parameters."""
    if function.subprogram is None:
        return demangle(function.symbol)
    return image.debug_info(function.unit).subprogram(function.subprogram).qualified_name


def kernel_name(kernel: Kernel) -> str:
    return function_name(kernel.image, kernel)


class CodeMap:
    """The line table of one Program."""

    def __init__(self, program: Program, image: Image, sources: Sources) -> None:
        self.program = program
        self._image = image
        #: For each pc, the user's line that a lane standing there is said to be on.
        self.places: list[SourceLine | None] = [None] * len(program.instructions)
        #: The pcs that a step or a breakpoint may stop at, with their lines.
        self.statements: dict[int, SourceLine] = {}
        for function in program.functions:
            self._read(function, sources)
        firsts = [next(iter(self.statements_of(function)), None) for function in program.functions]
        #: Where a step into each function stops, unless the compiler wrote that function.
        self.first_statements = {pc for pc in firsts if pc is not None and not self._is_implicit(pc)}
        self.kernel_start = program.entry if firsts[-1] is None else firsts[-1]
        #: Where lanes end.
        self.ends = set(filter(self.leaves, self.pcs(program.functions[-1])))

    def _is_implicit(self, pc: int) -> bool:
        function = self.program.function_at(pc)
        debug_info = self._image.debug_info(function.unit)
        return function.subprogram is not None and debug_info.subprogram(function.subprogram).artificial

    def _read(self, function: Function, sources: Sources) -> None:
        debug_info, instructions = self._image.debug_info(function.unit), self.program.instructions
        unplaced = []
        births = {
            instructions[pc].location for pc in self.pcs(function) if instructions[pc].kind == "undefine"
        }
        for pc in self.pcs(function):
            instruction = instructions[pc]
            location = debug_info.user_location(instruction.location)
            if location and location.line:
                self.places[pc] = place = SourceLine(location.file, location.line)
                declares = instruction.location in births and instruction.name.startswith(_DECLARING)
                tidies_up = sources.is_closing_brace(place, location.column)
                if tidies_up and instruction.kind == "branch" and (test := sources.loop_test_after(place)):
                    place, tidies_up = test, False
                if self.leaves(pc) or not (declares or tidies_up):
                    self.places[pc] = self.statements[pc] = place
                    continue
            unplaced.append(pc)
        # A lane between statements is shown on the one that it will come to next.
        for pc in reversed(unplaced):
            instruction, following = instructions[pc], self._following(pc)
            if following < function.end and instruction.name not in ("call", "fault", "return", "end"):
                self.places[pc] = self.places[following] or self.places[pc]
        for pc in unplaced:
            if self.places[pc] is None and pc > function.entry:
                self.places[pc] = self.places[pc - 1]
        # A `while` line begins at its test, not at the jump there, so that a breakpoint sees every round.
        for pc, place in list(self.statements_of(function).items())[1:]:
            leads_on = instructions[pc].name in ("jump", "nop") and self._following(pc) != pc
            if leads_on and self.statements.get(self._following(pc)) == place:
                del self.statements[pc]

    def _following(self, pc: int) -> int:
        instruction = self.program.instructions[pc]
        return instruction.imm if instruction.name in ("jump", "spin") else pc + 1

    @cached_property
    def place_table(self) -> tuple[list[SourceLine | None], NDArray[np.int64]]:
        """The distinct places, and for each pc the index of its own."""
        index = {place: number for number, place in enumerate(dict.fromkeys(self.places))}
        return list(index), np.array([index[place] for place in self.places], np.int64)

    def pcs(self, function: Function) -> range:
        return range(function.entry, function.end)

    def leaves(self, pc: int) -> bool:
        """Whether the instruction returns from its function, or ends its lanes."""
        return self.program.instructions[pc].name in ("return", "end")

    def is_before_start(self, pc: int) -> bool:
        """Whether a wave here has yet to reach its kernel's first line."""
        return self.program.entry <= pc < self.kernel_start

    def statements_of(self, function: Function) -> dict[int, SourceLine]:
        return {pc: self.statements[pc] for pc in self.pcs(function) if pc in self.statements}

    def function_of(self, site: Site) -> Function | None:
        """An inline function is compiled in each unit that uses it, so its symbol alone tells."""
        functions = self.program.functions if site.unit is not None else ()
        return next((function for function in functions if function.symbol == site.symbol), None)

    def pcs_of(self, sites: Iterable[Site]) -> set[int]:
        """Where this kernel's code for each site begins."""
        pcs = set()
        for site in sites:
            function = self.function_of(site)
            statements = self.statements_of(function).items() if function else ()
            later = [
                (place.line, pc)
                for pc, place in statements
                if place.file == site.place.file and place >= site.place
            ]
            if later:
                pcs.add(min(later)[1])
        return pcs

    def registers(self, function: Function) -> list[Register]:
        """The working registers that a function's instructions name, in order of first use."""
        instructions = self.program.instructions[function.entry : function.end]
        working = {register.name for register in self.program.registers if register.bits <= 64}
        widest: dict[str, Register] = {}
        for register in (register for each in instructions for register in (each.result, *each.operands)):
            if (
                register
                and register.name in working
                and register.bits >= widest.get(register.name, register).bits
            ):
                widest[register.name] = register
        return list(widest.values())

    def function_name(self, function: Function) -> str:
        return function_name(self._image, function)
