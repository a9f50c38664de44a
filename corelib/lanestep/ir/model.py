"""What the IR reader produces."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from lanestep.ir.types import Type


class Value(NamedTuple):
    """An operand. By `kind`, `data` is a name (local, global), the bits (number), the members
    (aggregate), the bytes (string), an Instruction (expression), or nothing (zero, undef)."""

    kind: str
    type: Type
    data: Any = None
    # What a call's `align` attribute says of a pointer.
    alignment: int = 1


@dataclass(slots=True)
class Instruction:
    opcode: str
    type: Type
    operands: list[Value] = field(default_factory=list)
    result: str | None = None
    # Bare keywords: flags, a predicate, an atomic's operation and ordering.
    words: list[str] = field(default_factory=list)
    # Successors, or a phi's predecessors.
    labels: list[str] = field(default_factory=list)
    # What an alloca holds or a getelementptr steps over.
    pointee: Type | None = None
    indices: list[int] = field(default_factory=list)
    alignment: int = 1
    scope: str = ""
    dbg: int | None = None


class Parameter(NamedTuple):
    name: str
    type: Type
    # For a pointer that stands for a whole value: "byref" or "byval", and that value's type.
    passing: str = ""
    pointee: Type | None = None
    alignment: int = 0


@dataclass(slots=True)
class Function:
    name: str
    type: Type
    parameters: list[Parameter]
    words: list[str]
    attribute_group: str | None
    dbg: int | None
    # Empty for a declaration. The entry block comes first.
    blocks: dict[str, list[Instruction]]

    @property
    def is_kernel(self) -> bool:
        return "ptx_kernel" in self.words


@dataclass(slots=True)
class Global:
    name: str
    type: Type
    words: list[str]
    # None for a declaration.
    initializer: Value | None
    section: str
    dbg: int | None
