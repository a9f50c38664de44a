"""The code that the passes work on: wave instructions over unlimited registers, in basic blocks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from lanestep.lowering.isa import CONSTANTS, OPERATIONS
from lanestep.lowering.program import LocalObject, Symbol

VOLATILE, ATOMIC, POLL, WAITING = (CONSTANTS[name] for name in ("VOLATILE", "ATOMIC", "POLL", "WAITING"))
PLAN_BITS = 0
# How each widening instruction reads its operand.
EXTENSIONS = {"i64_from_i32": "i32", "u64_from_u32": "u32"}


@dataclass(slots=True, eq=False)
class Reg:
    bits: int
    vector: bool = False
    # A constant, or what it adds to the address of `symbol`.
    value: int | None = None
    symbol: Symbol | None = None
    # The place of a register that is set before the code starts.
    fixed: int | None = None
    name: str = ""
    # Written in one function and read in another.
    pinned: bool = False
    # Computed in the prologue, and kept for all the waves that use the register file.
    lasting: bool = False
    # A promoted local, unlike the rest, may change after a use that it reaches.
    mutable: bool = False
    # A source variable keeps its register and its dead stores, for the debugger.
    visible: bool = False
    # The block of the phi that it stands for.
    home: Block | None = None
    # The instruction that computes it, if there is just one.
    source: Op | None = None
    # Its bit in sets of live registers; 0 if it lives within one block.
    bit: int = 0

    @property
    def preset(self) -> bool:
        return self.value is not None or self.fixed is not None

    @property
    def number(self) -> int | None:
        """Its value, if that is known now."""
        return None if self.symbol else self.value


@dataclass(slots=True, eq=False)
class Op:
    """An ISA operation, or one that later passes replace: `branch` on a flag, `keep` (holds a variable
    alive), and memory accesses whose first argument is still a whole address."""

    name: str
    result: Reg | None
    args: list[Reg]
    block: Block
    dbg: int | None = None
    imm: int = 0
    targets: list[Block] = field(default_factory=list)
    callee: Routine | None = None
    # For an addition: which of "i32" and "u32" it is known not to overflow.
    exact: tuple[str, ...] = ()
    flags: int = 0
    alignment: int = 0
    scope: int = 0
    operation: int = 0
    note: str = ""

    @property
    def kind(self) -> str:
        return KINDS[self.name]

    @property
    def is_pure(self) -> bool:
        return self.name in _PURE


KINDS = {name: operation.kind for name, operation in OPERATIONS.items()} | {
    "branch": "branch",
    "keep": "other",
}
_PURE = {name for name, kind in KINDS.items() if kind in ("copy", "select", "bits", "arithmetic", "plan")}
_PURE |= {"thread_idx", "lane_id", "scalar_votes", "readable"}
_PURE |= {name for name in KINDS if name.startswith(("scalar_lanes", "scalar_shifted"))}


@dataclass(slots=True, eq=False)
class Loop:
    """Its blocks are consecutive, from `header` to `latch`, which alone jumps back."""

    header: Block
    latch: Block
    depth: int

    def __contains__(self, block: Block) -> bool:
        return self.header.index <= block.index <= self.latch.index


@dataclass(slots=True, eq=False)
class Block:
    # Breaks ties in the layout, in favour of the source's order.
    rank: tuple[int, int]
    ops: list[Op] = field(default_factory=list)
    index: int = 0
    loop: Loop | None = None
    live_in: int = 0
    live_out: int = 0
    # The blocks at which other lanes may be waiting while this one runs, and what is live there.
    waits: int = 0
    waiting_live: int = 0

    @property
    def successors(self) -> list[Block]:
        return self.ops[-1].targets

    @property
    def depth(self) -> int:
        return self.loop.depth if self.loop else 0


@dataclass(slots=True, eq=False)
class Declaration:
    metadata: int
    location: int | None
    expression: str
    place: Reg | LocalObject
    indirect: bool = False


@dataclass(slots=True, eq=False)
class Routine:
    """A function being lowered."""

    symbol: Symbol
    subprogram: int | None = None
    parameters: list[Reg] = field(default_factory=list)
    results: list[Reg] = field(default_factory=list)
    # None for the kernel.
    return_address: Reg | None = None
    cycle: int | None = None
    blocks: list[Block] = field(default_factory=list)
    # If there is one, it is the first block.
    prologue: Block | None = None
    # Inner loops come before those around them.
    loops: list[Loop] = field(default_factory=list)
    declarations: list[Declaration] = field(default_factory=list)
    saved: dict[Reg, LocalObject] = field(default_factory=dict)
    # The registers that have a `bit`, in that order.
    tracked: list[Reg] = field(default_factory=list)
    # Lanes may overtake each other here, so nothing can be assumed of where the others stand.
    unordered: bool = False

    def ops(self) -> Iterator[Op]:
        return (op for block in self.blocks for op in block.ops)

    def number_blocks(self) -> None:
        for index, block in enumerate(self.blocks):
            block.index = index


def called_code(ops: Iterable[Op]) -> list[Op]:
    """All that may run in the calls among `ops`."""
    found = list(dict.fromkeys(op.callee for op in ops if op.callee))
    for routine in found:
        found += dict.fromkeys(op.callee for op in routine.ops() if op.callee and op.callee not in found)
    return [op for routine in found for op in routine.ops()]


def members(bits: int) -> Iterator[int]:
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest


def computed(name: str, args: list[Reg], beside: Op, imm: int = 0) -> tuple[Op, Reg]:
    """A new instruction with a fresh result, to go next to another, once registers have their kinds."""
    kind = OPERATIONS[name].result
    result = Reg(PLAN_BITS if kind == "plan" else int(kind[1:]), any(arg.vector for arg in args))
    result.source = Op(name, result, args, beside.block, beside.dbg, imm)
    return result.source, result
