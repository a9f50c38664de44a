"""What the compiler makes of a sub-expression: a type, and where the value is."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from lanestep.debugger.expressions.emitter import TRUE, Operand
from lanestep.ir.source_types import CHAR, Array, SourceType

if TYPE_CHECKING:
    from lanestep.lowering.program import Register


@dataclass(frozen=True)
class Memory:
    address: Operand
    bit_size: int = 0
    bit_offset: int = 0


@dataclass(frozen=True)
class Slot:
    """A register, which the probe reads as `operand`."""

    register: Register
    operand: Operand


@dataclass(frozen=True)
class Parts:
    """A struct of equal numbers that exists nowhere, such as threadIdx."""

    operands: tuple[Operand, ...]


@dataclass(frozen=True)
class Wording:
    """A string with numbers in it, like "({},{},{})/{}" split at its gaps, for the lanes where `applies`."""

    pieces: tuple[bytes, ...]
    numbers: tuple[Operand, ...] = ()
    applies: Operand = TRUE


@dataclass(frozen=True)
class Text:
    """A string: in each lane, the one wording that applies."""

    wordings: tuple[Wording, ...]


@dataclass(frozen=True)
class Term:
    """`bytes` is a constant struct or array."""

    type: SourceType
    place: Operand | Memory | Slot | Parts | Text | bytes

    @staticmethod
    def of(operand: Operand) -> Term:
        return Term(operand.type, operand)

    @staticmethod
    def text(*wordings: Wording) -> Term:
        return Term(Array.of(CHAR, len(wordings[0].pieces[0]) + 1), Text(wordings))
