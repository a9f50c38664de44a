"""A kernel's instructions as the explanations need them: where each comes from, and where control can go."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from lanestep.findings.finding import Place
from lanestep.lowering.isa import CONSTANTS
from lanestep.toolchain.paths import is_user_file

if TYPE_CHECKING:
    from lanestep.ir.debuginfo import DebugInfo
    from lanestep.lowering.program import Register
    from lanestep.machine.dispatch import Dispatch
    from lanestep.machine.image import Kernel
    from lanestep.machine.waves import Wave

#: The flags of an access that is meant for other threads to see.
MARKED = CONSTANTS["VOLATILE"] | CONSTANTS["ATOMIC"]


class Loop(NamedTuple):
    """The instructions from `head` up to the jump back at `latch`."""

    head: int
    latch: int

    @property
    def pcs(self) -> range:
        return range(self.head, self.latch + 1)


class Code:
    def __init__(self, kernel: Kernel) -> None:
        self.image, self.program = kernel.image, kernel.program
        self.instructions = self.program.instructions

    def debug_info(self, pc: int) -> DebugInfo:
        return self.image.debug_info(self.program.function_at(pc).unit)

    def own_place(self, pc: int) -> Place | None:
        location = self.debug_info(pc).user_location(self.instructions[pc].location)
        return Place(location.file, location.line, location.column) if location and location.line else None

    def place(self, pc: int, label: str = "") -> Place:
        """An instruction's line in the user's source; failing that a neighbour's, or a caller's."""
        pending, seen = [pc], set()
        for start in pending:
            function = self.program.function_at(start)
            nearby = chain(range(start, function.entry - 1, -1), range(start + 1, function.end))
            if place := next(filter(None, map(self.own_place, nearby)), None):
                return replace(place, label=label)
            if function.entry not in seen:
                seen.add(function.entry)
                pending += self.calls_to(start)
        entry = self.program.entry
        scope = self.program.function_at(entry).subprogram
        kernel = None if scope is None else self.debug_info(entry).subprogram(scope)
        return Place(kernel.file, kernel.line, label=label) if kernel else Place("", 0, label=label)

    def callers(self, wave: Wave, lane: int) -> list[Place]:
        """The lines of the calls that a lane is in, inlined or not, innermost first."""
        places = []
        for frame in wave.frames(lane):
            number = self.instructions[frame.pc].location
            inlined = [] if number is None else self.debug_info(frame.pc).inline_chain(number)
            places += [
                Place(at.file, at.line, at.column) for at in inlined if at.line and is_user_file(at.file)
            ]
        return places[1:]

    def calls_to(self, pc: int) -> list[int]:
        """The calls of the function that holds `pc`."""
        entry = self.program.function_at(pc).entry
        return [at for at, each in enumerate(self.instructions) if each.name == "call" and each.imm == entry]

    def successors(self, pc: int) -> tuple[int, ...]:
        """Within its function: a call goes on after itself."""
        instruction = self.instructions[pc]
        if instruction.kind == "branch":
            return instruction.imm, instruction.aux
        if instruction.name in ("jump", "spin"):
            return (instruction.imm,)
        return () if instruction.name in ("return", "end", "fault") else (pc + 1,)

    def reachable(self, starts: Iterable[int], avoiding: Container[int] = ()) -> set[int]:
        found, pending = set(), list(starts)
        while pending:
            pc = pending.pop()
            if pc not in found and pc not in avoiding:
                found.add(pc)
                pending += self.successors(pc)
        return found

    def readers(self, pc: int, register: Register) -> Iterator[int]:
        """The instructions that may read what `pc` leaves in `register`."""
        seen, pending = set(), list(self.successors(pc))
        while pending:
            at = pending.pop()
            if at in seen:
                continue
            seen.add(at)
            instruction = self.instructions[at]
            if any(operand.offset == register.offset for operand in instruction.operands):
                yield at
            replaced = instruction.result and instruction.result.offset == register.offset
            if not replaced or instruction.name.startswith("blend"):
                pending += self.successors(at)

    def _source(self, pc: int, register: Register) -> int:
        """The nearest instruction before `pc` that writes a register; `pc` itself if there is none."""
        writers = self._writers.get(register.offset, [])
        at = bisect_left(writers, pc)
        return writers[at - 1] if at else pc

    def adds_in_place(self, pc: int) -> bool:
        """Whether an instruction is a store of what was just loaded from the same address, plus something."""
        store = self.instructions[pc]
        if store.kind != "store":
            return False
        adding = self._source(pc, store.operands[2])
        if self.instructions[adding].kind == "copy":  # a sum that is the same for all lanes
            adding = self._source(adding, self.instructions[adding].operands[0])
        if not self.instructions[adding].name.startswith(("add_", "sub_", "fma_")):
            return False
        loads = (self._source(adding, operand) for operand in self.instructions[adding].operands)
        return any(
            (load := self.instructions[at]).kind == "load"
            and (load.operands[:2], load.imm) == (store.operands[:2], store.imm)
            and not any(at <= self._source(pc, operand) < pc for operand in store.operands[:2])
            for at in loads
        )

    @cached_property
    def loops(self) -> list[Loop]:
        """Shortest first, so an inner loop comes before those around it."""
        latches = {
            target: pc
            for pc in range(len(self.instructions))
            for target in self.successors(pc)
            if target <= pc
        }
        return sorted(map(Loop._make, latches.items()), key=lambda loop: len(loop.pcs))

    def loops_around(self, pc: int) -> list[Loop]:
        return [loop for loop in self.loops if pc in loop.pcs]

    def forks_before(self, pc: int) -> Iterator[int]:
        """The branches that threads can take differently and of which one side misses `pc`, nearest first."""
        function = self.program.function_at(pc)
        for at in chain(range(pc - 1, function.entry - 1, -1), range(pc + 1, function.end)):
            if self.instructions[at].kind == "branch" and self._varies(at):
                sides = [self.reachable([side], avoiding=[at]) for side in self.successors(at)]
                misses = [side for side in sides if pc not in side]
                # A side that only comes round to the branch again is a loop on the way.
                if len(misses) == 1 and not all(map(self.successors, misses[0])):
                    yield at
        calls = self.calls_to(pc)
        if len(calls) == 1 and calls[0] >= function.end:
            yield from self.forks_before(calls[0])

    @cached_property
    def _writers(self) -> dict[int, list[int]]:
        writers = defaultdict(list)
        for pc, instruction in enumerate(self.instructions):
            if instruction.result:
                writers[instruction.result.offset].append(pc)
        return writers

    def _varies(self, pc: int) -> bool:
        """Whether an instruction's operands are computed from something that tells threads apart."""
        function = self.program.function_at(pc)
        variables = {each.register.offset for each in function.variables if each.register}
        seen, pending = {pc}, [pc]
        for at in pending:
            instruction = self.instructions[at]
            if instruction.name in ("thread_idx", "lane_id") or instruction.kind == "atomic":
                return True
            for operand in instruction.operands:
                writers = self._writers.get(operand.offset, [])
                own = [each for each in writers if function.entry <= each < function.end]
                if writers and not own and operand.is_vector:  # a parameter, or a call's result
                    return True
                sources = own if operand.offset in variables else [each for each in own if each < at][-1:]
                pending += set(sources) - seen
                seen.update(sources)
        return False


def code_of(dispatch: Dispatch) -> Code:
    return Code(dispatch.launch.kernel)
