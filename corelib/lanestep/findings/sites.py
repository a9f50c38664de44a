"""Tells the core's checks what each instruction of a kernel means to them."""

from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any

from lanestep.findings.code import MARKED, Code
from lanestep.lowering.isa import CONSTANTS, OPERATIONS
from lanestep.lowering.program import Instruction, Register, Symbol
from lanestep.machine._core import ffi, lib

_NO_OPERAND, _NO_RESULT = 0, 1
# A flag is tested soon after it is read; a value that travels further than this is data.
_MOST_FOLLOWED = 64
_IDLE = ("jump", "nop", "forget", "undefine_u32", "undefine_u64")

_RULES_BY_KIND = {
    "copy": "COPY", "plan": "COPY", "undefine": "UNDEFINE", "select": "SELECT", "bits": "RESHAPE",
    "branch": "DECIDE", "load": "ACCESS", "store": "ACCESS", "atomic": "ACCESS", "block": "ACCESS",
    "cross_lane": "MEET",
}  # fmt: skip
_RULES_BY_STEM = {
    "and": "AND", "shr_and": "AND", "or": "OR", "shl_or": "OR", "xor": "USE", "forget": "FORGET",
    "observe": "COPY", "barrier": "DECIDE", "service": "DECIDE",
}  # fmt: skip
_COMPUTING = ("copy", "select", "arithmetic", "bits", "plan", "nop", "thread_idx", "lane_id")
_TRAITS_BY_NAME = {"shuffle": "SHUFFLE", "ballot": "VOTE", "match": "VOTE", "fill": "FILL"}


@cache
def _meaning(name: str) -> tuple[int, int]:
    operation = OPERATIONS[name]
    stem = name.removesuffix("_u32").removesuffix("_u64")
    rule = _RULES_BY_STEM.get(stem) or _RULES_BY_KIND.get(operation.kind, "USE")
    traits = getattr(lib, f"SITE_{_TRAITS_BY_NAME[name]}") if name in _TRAITS_BY_NAME else 0
    traits |= lib.SITE_COMPUTES * (operation.kind in _COMPUTING or name in _COMPUTING)
    return getattr(lib, f"RULE_{rule}"), traits | lib.SITE_MASKED * operation.masked


class Tables:
    """A kernel's tables, which outlive its launches. `core` is what the checks are given."""

    def __init__(self, code: Code) -> None:
        self.code = code
        self.counters = ffi.new("Counters[]", len(code.instructions) + 1)
        self.sites = self._stamps = self._frames = None
        self.core = ffi.new("Tables *", {"counters": self.counters})

    def prepare_checks(self) -> None:
        """Must be called before each checker's first use of them."""
        self.core.stamps = self._stamps = ffi.new("CachedStamp[]", 2 * len(self.code.instructions))
        if self.sites is None:
            maker = _SiteMaker(self.code)
            self.core.sites = self.sites = maker.sites()
            self.core.frames = self._frames = maker.frames()
            self.core.register_count = maker.register_count

    def is_peek(self, pc: int) -> bool:
        return bool(self.core.sites[pc].traits & lib.SITE_PEEKS)


class _SiteMaker:
    def __init__(self, code: Code) -> None:
        self._code = code
        # A register goes by its offset, and a function's frame by its symbol.
        self._numbers: dict[int | Symbol, int] = {}

    @property
    def register_count(self) -> int:
        return len(self._numbers) + 2

    def sites(self) -> Any:
        return ffi.new("Site[]", [self._site(pc, each) for pc, each in enumerate(self._code.instructions)])

    def frames(self) -> Any:
        """Call after `sites`."""
        owners = (Symbol(local.unit, local.function) for local in self._code.program.objects)
        return ffi.new("uint32_t[]", [self._numbers.get(owner, _NO_OPERAND) for owner in owners])

    def _frame(self, pc: int, instruction: Instruction) -> int | None:
        """A register of the checks' own, which a call sets and a return unsets. It cannot count recursion."""
        if instruction.name not in ("call", "return"):
            return None
        function = self._code.program.function_at(instruction.imm if instruction.name == "call" else pc)
        if function.cycle is not None:
            return None
        return self._numbers.setdefault(Symbol(function.unit, function.symbol), self.register_count)

    def _number(self, register: Register) -> int:
        return self._numbers.setdefault(register.offset, self.register_count)

    def _site(self, pc: int, instruction: Instruction) -> tuple[int, list[int], int, int]:
        rule, traits = _meaning(instruction.name)
        if frame := self._frame(pc, instruction):
            rule = lib.RULE_UNDEFINE if instruction.name == "return" else rule
            return frame, [_NO_OPERAND], lib.SITE_MASKED, rule
        result = instruction.result
        if result and not result.is_vector and instruction.kind != "plan":
            traits = traits & ~lib.SITE_MASKED | lib.SITE_SCALAR
        if instruction.kind == "plan":
            traits &= ~lib.SITE_MASKED
        elif instruction.kind in ("load", "atomic"):
            traits |= self._read_traits(pc, instruction)
        elif self._code.adds_in_place(pc):
            traits |= lib.SITE_ADDS
        if self._exits(pc):
            traits |= lib.SITE_EXITS
        # Printing a value that is not set is a use, but only so many arguments are looked at.
        operands = [self._number(operand) for operand in instruction.operands[:4]] or [_NO_OPERAND]
        return self._number(result) if result else _NO_RESULT, operands, traits, rule

    def _read_traits(self, pc: int, instruction: Instruction) -> int:
        polls = instruction.flags & CONSTANTS["POLL"]
        if not (instruction.kind == "atomic" or instruction.flags & MARKED):
            if polls and self._is_plain_wait(pc):
                return int(lib.SITE_POLLS)
            return int(lib.SITE_MAY_PEEK) * (pc in self._before_atomics)
        traits: int = (
            lib.SITE_POLLS if polls and (instruction.kind == "atomic" or self._can_end_a_loop(pc)) else 0
        )
        if instruction.kind == "load":
            return traits | (lib.SITE_DECIDES if self._decides(pc) else 0)
        return traits | (lib.SITE_RESULT if self._is_kept(pc) else 0)

    def _can_end_a_loop(self, pc: int) -> bool:
        """Whether a read has a say in when some loop around it ends, by its value or by what it guards."""
        code, loops = self._code, self._code.loops_around(pc)
        for loop in loops:
            forks = [
                (at, max(code.successors(at))) for at in loop.pcs if code.instructions[at].kind == "branch"
            ]
            guarded = [at for fork, join in forks if join in loop.pcs for at in range(fork + 1, join)]
            exits = (at for at in loop.pcs if not all(to in loop.pcs for to in code.successors(at)))
            if not set(self._follow([pc, *guarded])).isdisjoint(exits):
                return True
        return not loops

    def _follow(self, sources: list[int]) -> Iterator[int]:
        """The instructions that their results can flow to, and themselves."""
        most = len(sources) + _MOST_FOLLOWED
        for source in sources:
            yield source
            if (result := self._code.instructions[source].result) and len(sources) < most:
                sources += set(self._code.readers(source, result)).difference(sources)

    def _is_plain_wait(self, pc: int) -> bool:
        """Whether a load is all that its wait loop has to go on."""
        loops = self._code.loops_around(pc)
        body = [self._code.instructions[at] for at in loops[0].pcs] if loops else []
        return not any(each.flags & MARKED or each.kind == "atomic" or each.name == "call" for each in body)

    @cached_property
    def _before_atomics(self) -> set[int]:
        """The pcs from which an atomic, or a call, can come before the next barrier."""
        instructions = self._code.instructions
        pending = [pc for pc, each in enumerate(instructions) if each.kind == "atomic" or each.name == "call"]
        if not any(each.kind == "atomic" for each in instructions):
            return set()
        sources: dict[int, list[int]] = {}
        for pc in range(len(instructions)):
            for target in self._code.successors(pc):
                sources.setdefault(target, []).append(pc)
        found: set[int] = set()
        pending += [pc for pc, each in enumerate(instructions) if each.name == "return"]
        while pending:
            pc = pending.pop()
            if pc not in found and instructions[pc].name != "barrier":
                found.add(pc)
                pending += sources.get(pc, ())
        return found

    def _escapes(self, pc: int) -> bool:
        """Whether an instruction may be handing a value to a callee or to its function's caller."""
        instructions, result = self._code.instructions, self._code.instructions[pc].result
        if result is None or instructions[pc].kind != "copy":
            return False
        while instructions[pc].kind == "copy" and pc + 1 < len(instructions):
            pc += 1
        function = self._code.program.function_at(pc)
        return instructions[pc].name == "call" or any(
            result.offset == each.offset for each in function.results
        )

    def _is_kept(self, pc: int) -> bool:
        result = self._code.instructions[pc].result
        if result is None:
            return False
        returned = (each.offset for each in self._code.program.function_at(pc).results)
        return result.offset in returned or next(self._code.readers(pc, result), None) is not None

    def _decides(self, pc: int) -> bool:
        """Whether a loaded value can reach a branch, as a flag's does."""
        reached = ((at, self._code.instructions[at]) for at in self._follow([pc]))
        return any(
            each.kind == "branch" or each.name in ("barrier", "ballot") or self._escapes(at)
            for at, each in reached
        )

    def _exits(self, pc: int) -> bool:
        instructions = self._code.instructions
        while instructions[pc].name in _IDLE and (following := self._code.successors(pc)[0]) > pc:
            pc = following
        return instructions[pc].name == "end"
