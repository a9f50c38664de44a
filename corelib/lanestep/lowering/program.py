"""What the lowering produces: a kernel and its callees as one flat list of wave instructions."""

from bisect import bisect_right
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from lanestep.lowering.isa import CONSTANTS, ENUMS, OPERATIONS


class Space(IntEnum):
    GLOBAL = 0
    SHARED = 1
    PRIVATE = 2
    ARGUMENTS = 3


INSTANCE_SHIFT = CONSTANTS["INSTANCE_SHIFT"]
FIELD_MASK = CONSTANTS["FIELD_MASK"]
_OBJECT_SHIFT = CONSTANTS["OBJECT_SHIFT"]


def space_of(address: int) -> Space:
    return Space(address >> CONSTANTS["SPACE_SHIFT"])


def local_address(space: Space, index: int) -> int:
    """An object starts in the middle of its window, so that an index far off either end still names it."""
    return space << CONSTANTS["SPACE_SHIFT"] | index << _OBJECT_SHIFT | 1 << _OBJECT_SHIFT - 1


class Style(NamedTuple):
    lanes: int
    # NVIDIA's ways: lanes can overtake each other, and shifts run out of bits.
    nvidia: bool
    optimised: bool


class Symbol(NamedTuple):
    """A function or variable, in the unit that defines it."""

    unit: int
    name: str


class Register(NamedTuple):
    """`s3` is scalar, `v3` has 32 bits for each lane and `w3` 64, and `p3` is an access plan."""

    name: str
    offset: int
    bits: int
    is_vector: bool = False
    # A constant's value, or what it adds to the address of `symbol`.
    value: int | None = None
    symbol: Symbol | None = None


@dataclass(slots=True)
class LocalObject:
    """A shared array, a local in memory, or a kernel argument passed as a whole."""

    address: int
    size: int
    # The IR's name for a shared array.
    name: str = ""
    unit: int = 0
    # The symbol of the function that a local belongs to.
    function: str = ""
    # Its DIGlobalVariableExpression or DILocalVariable.
    metadata: int | None = None
    # `extern __shared__`: the launch gives the size.
    dynamic: bool = False
    # In a recursive function each depth has its own, at `address + (depth << INSTANCE_SHIFT)`.
    recursive: bool = False
    offset: int = 0

    @property
    def space(self) -> Space:
        return space_of(self.address)

    @property
    def shared(self) -> bool:
        return self.space is Space.SHARED


class Variable(NamedTuple):
    """A source variable: in `register`, or in `object`, or at the address that `pointer` holds."""

    metadata: int
    location: int | None
    # The DWARF operations that lead from that place to the value; nearly always none.
    expression: str
    register: Register | None
    object: LocalObject | None
    pointer: Register | None


class Instruction(NamedTuple):
    name: str
    form: str
    result: Register | None
    operands: tuple[Register, ...]
    imm: int
    aux: int
    # A DILocation in its function's unit.
    location: int | None
    flags: int
    alignment: int
    scope: int
    operation: int
    # A service's name, a callee, or what the form of a service's operands cannot say.
    note: str

    @property
    def kind(self) -> str:
        return OPERATIONS[self.name].kind

    @property
    def text(self) -> str:
        parts = [register.name for register in (self.result, *self.operands) if register]
        if self.kind == "branch":
            parts += [f"@{self.imm}", f"@{self.aux}"]
        elif self.name in ("jump", "call", "spin"):
            parts.append(f"@{self.imm}")
        elif self.name == "thread_idx":
            parts.append("xyz"[self.imm])
        elif self.name == "fault":
            parts.append(ENUMS["FAULT"][self.imm])
        elif self.imm:
            parts.append(f"#{self.imm}")
        if self.kind == "atomic":
            parts.append(ENUMS["RMW"][self.operation % CONSTANTS["BFLOAT"]])
        return f"{self.name:<15} {', '.join([*parts, self.note] if self.note else parts)}".rstrip()


@dataclass(slots=True)
class Function:
    symbol: str
    unit: int
    subprogram: int | None
    entry: int = 0
    end: int = 0
    variables: list[Variable] = field(default_factory=list)
    return_address: Register | None = None
    # As the latest call passed them.
    parameters: tuple[Register, ...] = ()
    # The returned value's scalars, valid right after the return.
    results: tuple[Register, ...] = ()
    # Functions that call each other in a cycle share a number here.
    cycle: int | None = None
    # Where a register's value waits during a recursive call, by the register's offset.
    saved: dict[int, LocalObject] = field(default_factory=dict)


class Frame(NamedTuple):
    """One call on a lane's stack. An outer frame's pc is that of its call."""

    function: Function
    pc: int
    # The depth of recursion, and whether the frame's registers wait in memory for a recursive call.
    depth: int = 0
    saved: bool = False


@dataclass(eq=False)
class Program:
    instructions: list[Instruction]
    # By pc. Callees come first, so the kernel is the last.
    functions: list[Function]
    objects: list[LocalObject]
    # The working registers.
    registers: list[Register]
    constants: list[Register]
    lanes: int
    register_bytes: int
    window_count: int
    # Where a wave starts. The code from `prologue` up to there runs once for each register file.
    entry: int = 0
    prologue: int = 0
    shared_bytes: int = 0
    private_bytes: int = 0
    # Private bytes for each depth of recursion, and the least that a GPU's stack would spend on one.
    frame_bytes: int = 0
    least_stack_frame: int = 0
    # Each lane's depth of recursion, shifted as in an address.
    depth_register: Register | None = None
    # The kernel's arguments as launched, for a wave that has yet to copy them into its variables.
    arguments: list[LocalObject] = field(default_factory=list)
    parks: bool = False
    polls: bool = False
    independent: bool = False
    # No lane reads a register that it has not written, or calls on Python.
    ignores_leftovers: bool = False

    @cached_property
    def _entries(self) -> list[int]:
        return [function.entry for function in self.functions]

    def function_at(self, pc: int) -> Function:
        return self.functions[bisect_right(self._entries, pc) - 1]

    @cached_property
    def around_recursion(self) -> dict[int, bool]:
        """The pcs from a recursive call until its caller has its registers back, each with whether the
        depth is the callee's there."""
        found = {}
        for pc, instruction in enumerate(self.instructions):
            function = self.function_at(pc) if instruction.name == "call" else None
            if (
                function
                and function.cycle is not None
                and self.function_at(instruction.imm).cycle == function.cycle
            ):
                found[pc] = deeper = True
                while instruction.kind != "control" or instruction.name in ("call", "jump"):
                    pc = instruction.imm if instruction.name == "jump" else pc + 1
                    found[pc], instruction = deeper, self.instructions[pc]
                    deeper &= instruction.result != self.depth_register
                    if instruction.result == function.return_address:
                        break
        return found

    def object_at(self, address: int) -> LocalObject | None:
        """The object whose window holds `address`, in bounds or not."""
        index = address >> _OBJECT_SHIFT & FIELD_MASK
        found = index < len(self.objects) and self.objects[index].space is space_of(address)
        return self.objects[index] if found else None
