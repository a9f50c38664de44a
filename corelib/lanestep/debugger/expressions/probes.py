"""From a compiled expression to its value, by way of a probe where anything is left to compute."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

from lanestep.debugger.expressions.compiler import Compiler
from lanestep.debugger.expressions.emitter import DIVISION_BY_ZERO, Operand, bits_type
from lanestep.debugger.expressions.scope import Symbol
from lanestep.debugger.expressions.terms import Memory, Parts, Slot, Term, Text
from lanestep.debugger.values.errors import ExpressionError
from lanestep.debugger.values.scalars import encode
from lanestep.debugger.values.value import Held, InMemory, InRegister, Value
from lanestep.debugger.values.viewpoint import Viewpoint
from lanestep.ir.source_types import CHAR, UNSIGNED_LONG, Array, Pointer

if TYPE_CHECKING:
    from lanestep.lowering.program import Frame, Program, Variable
    from lanestep.machine.loading import Probe
    from lanestep.machine.machine import Machine

_PROBES_KEPT = 256


class Probes:
    """One machine's probes. `lane apply` and displays ask for the same few over and over."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._kept: dict[Hashable, Probe] = {}

    def of(
        self, compiler: Compiler, program: Program, results: Sequence[Operand], frame: Frame | None = None
    ) -> Probe:
        """Each result must be an integer of at most 64 bits."""
        names, lines = [compiler.emit.result(result) for result in results], compiler.emit.lines
        frame = frame if frame and frame.saved else None
        key = program, *lines, *map(id, compiler.inputs.values()), frame and (frame.pc, frame.depth)
        if key not in self._kept:
            if len(self._kept) >= _PROBES_KEPT:
                self._kept.clear()
            self._kept[key] = self._machine.probe(program, lines, compiler.inputs, names, frame)
        return self._kept[key]


def variable_value(symbol: Symbol, at: Viewpoint) -> Value:
    """A variable by itself needs no probe."""
    scopes = _scopes([symbol])
    storage = InMemory(symbol.home) if isinstance(symbol.home, int) else _storage(symbol.home, at)
    for offset in symbol.steps:
        if offset is None:
            storage = InMemory(Value(UNSIGNED_LONG, at, storage))
        elif isinstance(storage, InMemory):
            storage = InMemory(storage.base, storage.offset + offset)
    value = Value(symbol.owner_type or symbol.type_at(at), at, storage, scopes)
    for member in symbol.members:
        value = (value.target() if isinstance(value.type.resolved, Pointer) else value).member(member)
    return value


def _storage(variable: Variable, at: Viewpoint) -> InMemory | InRegister:
    assert at.wave and at.frame
    if variable.pointer:
        return InMemory(Value(UNSIGNED_LONG, at, InRegister(variable.pointer)))
    if variable.register:
        return InRegister(variable.register)
    return InMemory(at.wave.address_of(variable, at.lane, at.frame))


def _scopes(symbols: Sequence[Symbol]) -> frozenset[int]:
    return frozenset(symbol.scope for symbol in symbols if symbol.scope is not None)


def computed_value(compiler: Compiler, term: Term, at: Viewpoint, probes: Probes | None) -> Value:
    place, type_ = term.place, term.type
    faults, *columns = _bits_by_lane(compiler, [compiler.emit.fault, *_operands(term)], at, probes)
    storage: InMemory | InRegister | Held
    if isinstance(place, Memory):
        storage = InMemory(columns[0], 0, place.bit_size, place.bit_offset)
    elif isinstance(place, Slot):
        storage = InRegister(place.register)
    elif isinstance(place, Text):
        strings = [_spelled(place, row) for row in zip(*columns, strict=True)]
        type_ = Array.of(CHAR, max(map(len, strings)) + 1)
        storage = Held([string.ljust(type_.size, b"\0") for string in strings])
    elif isinstance(place, bytes):
        storage = Held((place[: type_.size],))
    else:
        size = type_.size // len(columns)
        storage = Held(
            [b"".join(bits.to_bytes(size, "little") for bits in row) for row in zip(*columns, strict=True)]
        )
    problems = {lane: _explained(fault, at) for lane, fault in enumerate(faults) if fault}
    return Value(type_, at, storage, _scopes(compiler.symbols), problems)


def _explained(fault: int, at: Viewpoint) -> str:
    return "Division by zero" if fault == DIVISION_BY_ZERO else at.explain_access(fault - 1)


def _operands(term: Term) -> Sequence[Operand]:
    match term.place:
        case Operand() as operand:
            return (operand,)
        case Memory(address):
            return (address,)
        case Parts(operands):
            return operands
        case Text(wordings):
            return [operand for wording in wordings for operand in (wording.applies, *wording.numbers)]
    return ()


def _spelled(text: Text, row: Sequence[int]) -> bytes:
    for wording in text.wordings:
        (applies, *numbers), row = row[: len(wording.pieces)], row[len(wording.pieces) :]
        if applies:
            gaps = [*(b"%d" % number for number in numbers), b""]
            return b"".join(piece + gap for piece, gap in zip(wording.pieces, gaps, strict=True))
    return b""


def _bits_by_lane(
    compiler: Compiler, operands: Sequence[Operand], at: Viewpoint, probes: Probes | None
) -> list[list[int]]:
    """Each operand's bits in each lane. A probe's results have 64 bits, so a wider one takes two."""
    emit, results = compiler.emit, []
    for operand in operands:
        if operand.constant is None:
            bits = emit.reinterpret(operand, bits_type(operand.type.size))
            results.append(emit.convert(bits, UNSIGNED_LONG))
            if operand.type.size > 8:
                results.append(emit.convert(emit.binary(">>", bits, Operand(bits.type, 64)), UNSIGNED_LONG))
    rows: list[list[int]] = []
    if results:
        if not (probes and at.machine and at.wave and at.program):
            raise ExpressionError("That can only be computed while a wave is in focus.")
        rows = at.machine.evaluate(probes.of(compiler, at.program, results, at.frame), [at.wave])[
            :, 0
        ].tolist()
    columns = []
    for operand in operands:
        if operand.constant is not None:
            columns.append([int.from_bytes(encode(operand.type, operand.constant), "little")] * at.width)
        elif operand.type.size > 8:
            columns.append([low | high << 64 for low, high in zip(rows.pop(0), rows.pop(0), strict=True)])
        else:
            columns.append(rows.pop(0))
    return columns
