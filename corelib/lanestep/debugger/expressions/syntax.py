"""The tree that the parser makes. Type names are already resolved in it; other names are not."""

from dataclasses import dataclass

from lanestep.debugger.values.scalars import Number, Scalar
from lanestep.ir.source_types import SourceType


@dataclass(frozen=True)
class Literal:
    type: Scalar
    value: Number


@dataclass(frozen=True)
class String:
    data: bytes


@dataclass(frozen=True)
class Name:
    """`a::b` is ("a", "b"), and `::b` is ("", "b")."""

    path: tuple[str, ...]

    def __str__(self) -> str:
        return "::".join(self.path)


@dataclass(frozen=True)
class Dollar:
    """A convenience variable, a register or a value from the history, named without its first `$`."""

    name: str


@dataclass(frozen=True)
class Unary:
    operator: str
    operand: Expression


@dataclass(frozen=True)
class Binary:
    operator: str
    left: Expression
    right: Expression


@dataclass(frozen=True)
class Conditional:
    condition: Expression
    if_true: Expression
    if_false: Expression


@dataclass(frozen=True)
class Assignment:
    """`a += b` is parsed as `a = a + b`. After `a++`, the answer is the old value."""

    target: Expression
    source: Expression
    gives_old_value: bool = False


@dataclass(frozen=True)
class Cast:
    type: SourceType
    operand: Expression


@dataclass(frozen=True)
class Field:
    """`a.b` and `a->b`, which GDB does not tell apart."""

    owner: Expression
    name: str


@dataclass(frozen=True)
class Index:
    array: Expression
    index: Expression


@dataclass(frozen=True)
class Call:
    function: str
    arguments: tuple[Expression, ...]


@dataclass(frozen=True)
class InSpace:
    """`local#0x10`."""

    space: str
    address: Expression


Expression = (
    Literal
    | String
    | Name
    | Dollar
    | Unary
    | Binary
    | Conditional
    | Assignment
    | Cast
    | Field
    | Index
    | Call
    | InSpace
)
