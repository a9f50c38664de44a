"""C's rules: conversions, operators, members and elements, on terms."""

from dataclasses import replace

from lanestep.debugger.expressions.emitter import Emitter, Operand, bits_type, constant
from lanestep.debugger.expressions.stock_types import INTEGERS
from lanestep.debugger.expressions.terms import Memory, Parts, Slot, Term, Text
from lanestep.debugger.values.errors import ExpressionError
from lanestep.debugger.values.scalars import Scalar, bit_field, decode, is_signed, scalar_of
from lanestep.debugger.values.viewpoint import Viewpoint
from lanestep.ir.source_types import (
    BOOL,
    FLOAT,
    INT,
    LONG,
    UNSIGNED_LONG,
    VOID,
    Array,
    Float,
    Integer,
    Member,
    Pointer,
    Record,
    Reference,
    SourceType,
)

COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
NOT_IN_MEMORY = "Attempt to take address of value not located in memory."

_RANKS = ("int", "long", "long long", "__int128")


def promoted(type_: Scalar) -> Integer | Float:
    if isinstance(type_, Float):
        return type_
    if type_.size < INT.size:
        return INT
    if isinstance(type_, Integer) and type_.name in INTEGERS:
        return type_
    unsigned = bits_type(type_.size)
    return INTEGERS[unsigned.name.removeprefix("unsigned ")] if is_signed(type_) else unsigned


def common_type(left: Scalar, right: Scalar) -> Integer | Float:
    """The usual arithmetic conversions."""
    one, other = promoted(left), promoted(right)
    if isinstance(one, Float) and isinstance(other, Float):
        return (
            FLOAT if one.size == other.size and one != other else max(one, other, key=lambda each: each.size)
        )
    if isinstance(one, Float) or isinstance(other, Float):
        return one if isinstance(one, Float) else other
    low, high = sorted((one, other), key=lambda each: _RANKS.index(each.name.removeprefix("unsigned ")))
    needs_unsigned = high.signed and not low.signed and low.size == high.size
    return INTEGERS[f"unsigned {high.name}"] if needs_unsigned else high


class Operations:
    def __init__(self, at: Viewpoint | None) -> None:
        self.emit = Emitter()
        #: None for a probe that will run on any wave, at any time.
        self.at = at

    def number(self, term: Term) -> Operand:
        """The value of a term that is a number. An array gives its address."""
        type_, place = term.type.resolved, term.place
        if isinstance(type_, Array) and isinstance(place, Memory) and not type_.is_vector:
            return self.emit.convert(place.address, Pointer(type_.element))
        scalar = scalar_of(type_)
        if scalar is None or isinstance(place, Parts | Text):
            raise ExpressionError(f"A value of type {term.type} is not a number.")
        if isinstance(place, Memory):
            return self._bit_field(scalar, place) if place.bit_size else self._load(scalar, place.address)
        if isinstance(place, bytes):
            return Operand(scalar, decode(scalar, place))
        return place.operand if isinstance(place, Slot) else place

    def _load(self, type_: Scalar, address: Operand) -> Operand:
        if self.at and not self.at.wave and address.constant is not None:
            try:
                return Operand(type_, decode(type_, self.at.read(int(address.constant), type_.size, 0)))
            except ExpressionError:
                self.emit.fail_to_read(Operand(BOOL, 1), address)
                return constant(type_, 0)
        return self.emit.load(type_, address)

    def _bit_field(self, type_: Scalar, field: Memory) -> Operand:
        emit, end = self.emit, field.bit_offset + field.bit_size
        wide = bits_type(8 if end <= 64 else 16)
        bits = Operand(wide, 0)
        for index in range((end + 7) // 8):
            byte = emit.convert(self._load(bits_type(1), self.offset(field.address, index)), wide)
            bits = emit.binary("|", bits, emit.binary("<<", byte, Operand(wide, 8 * index)))
        shifted = emit.binary("<<", bits, Operand(wide, 8 * wide.size - end))
        wide = replace(wide, signed=is_signed(type_))
        value = emit.binary(">>", emit.convert(shifted, wide), Operand(wide, 8 * wide.size - field.bit_size))
        is_narrow = isinstance(type_, Integer) and type_ != BOOL and field.bit_size < 32
        return emit.convert(value, INT if is_narrow else type_)

    def integer(self, term: Term, type_: Scalar = LONG) -> Operand:
        number = self.number(term)
        if isinstance(number.type, Float):
            raise ExpressionError(f"An integer is needed here, not {term.type}.")
        return self.emit.convert(number, type_)

    def truth(self, term: Term) -> Operand:
        return self.emit.convert(self.number(term), BOOL)

    def offset(self, address: Operand, by: int) -> Operand:
        return self.emit.binary("+", address, constant(address.type, by)) if by else address

    def in_memory(self, type_: SourceType, address: Operand) -> Term:
        return self.followed(Term(type_, Memory(self.emit.convert(address, UNSIGNED_LONG))))

    def followed(self, term: Term) -> Term:
        """A reference stands for what it refers to."""
        reference = term.type.resolved
        if not isinstance(reference, Reference):
            return term
        return self.in_memory(reference.target, self.number(Term(UNSIGNED_LONG, term.place)))

    def unary(self, symbol: str, term: Term) -> Term:
        if symbol == "&":
            return self.address_of(term)
        if symbol == "*":
            return self.dereference(term)
        if symbol == "!":
            return Term.of(self.emit.opposite(self.truth(term)))
        number = self.number(term)
        number = self.emit.convert(number, promoted(number.type))
        if symbol == "~":
            return self.binary("^", Term.of(number), Term.of(constant(number.type, -1)))
        return Term.of(self.emit.negate(number) if symbol == "-" else number)

    def address_of(self, term: Term) -> Term:
        if isinstance(term.place, Slot):
            raise ExpressionError(f"That is in register ${term.place.register.name}, so it has no address.")
        if not isinstance(term.place, Memory) or term.place.bit_size:
            raise ExpressionError(NOT_IN_MEMORY)
        return Term.of(self.emit.convert(term.place.address, Pointer(term.type)))

    def dereference(self, term: Term) -> Term:
        if isinstance(term.type.resolved, Array):
            return self.index(term, Term.of(Operand(INT, 0)))
        address = self.number(term) if scalar_of(term.type) else None
        if address is None or isinstance(address.type, Float):
            raise ExpressionError("Attempt to take contents of a non-pointer value.")
        target = address.type.target if isinstance(address.type, Pointer) else LONG
        if target.resolved == VOID:
            raise ExpressionError("Attempt to take contents of a void pointer. Cast it first.")
        return self.in_memory(target, address)

    def binary(self, symbol: str, left: Term, right: Term) -> Term:
        emit, one, other = self.emit, self.number(left), self.number(right)
        if symbol in "+-" and (isinstance(one.type, Pointer) or isinstance(other.type, Pointer)):
            return Term.of(self._pointer_arithmetic(symbol, one, other))
        type_ = common_type(one.type, other.type)
        if isinstance(type_, Float) and symbol not in ("+", "-", "*", "/", *COMPARISONS):
            raise ExpressionError(f"Integer-only operation {symbol} on a {type_}.")
        if symbol in ("<<", ">>"):
            type_ = promoted(one.type)
        return Term.of(emit.binary(symbol, emit.convert(one, type_), emit.convert(other, type_)))

    def _pointer_arithmetic(self, symbol: str, one: Operand, other: Operand) -> Operand:
        emit = self.emit
        if not isinstance(one.type, Pointer) and symbol == "+":
            one, other = other, one
        if not isinstance(one.type, Pointer) or (isinstance(other.type, Pointer) and symbol == "+"):
            raise ExpressionError(f"Cannot work out {one.type} {symbol} {other.type}.")
        stride = constant(LONG, max(one.type.target.size, 1))
        if isinstance(other.type, Pointer):
            return emit.binary(
                "/", emit.binary("-", emit.convert(one, LONG), emit.convert(other, LONG)), stride
            )
        distance = emit.binary("*", self.integer(Term.of(other)), stride)
        return emit.binary(symbol, one, emit.convert(distance, one.type))

    def choose(self, condition: Operand, one: Operand, other: Operand) -> Term:
        pointers = [each.type for each in (one, other) if isinstance(each.type, Pointer)]
        type_ = (
            one.type
            if one.type == other.type
            else pointers[0]
            if pointers
            else common_type(one.type, other.type)
        )
        return Term.of(
            self.emit.select(condition, self.emit.convert(one, type_), self.emit.convert(other, type_))
        )

    def cast(self, term: Term, type_: SourceType) -> Term:
        source, target = term.type.resolved, type_.resolved
        if scalar := scalar_of(target):
            number = self.number(term)
            if isinstance(number.type, Pointer) and isinstance(scalar, Pointer):
                number = self._moved_between_classes(number, number.type.target, scalar.target)
            converted = self.emit.convert(number, scalar)
            return Term(type_, converted)
        if isinstance(target, Reference):
            type_, target = target.target, target.target.resolved
        if (bases := _bases_between(source, target)) is not None:
            for base in bases:
                term = self.member(term, base)
            return Term(type_, term.place)
        fits = isinstance(term.place, bytes) and len(term.place) >= type_.size
        if (isinstance(term.place, Memory) and not term.place.bit_size) or fits:
            return Term(type_, term.place)
        raise ExpressionError(f"Invalid cast from {term.type} to {type_}.")

    def _moved_between_classes(self, pointer: Operand, source: SourceType, target: SourceType) -> Operand:
        """A cast to or from a base class moves a pointer that is not null."""
        if bases := _bases_between(source.resolved, target.resolved):
            with self.emit.only_if(self.emit.convert(pointer, BOOL)):
                moved = self.number(self.address_of(self.cast(self.in_memory(source, pointer), target)))
        elif bases := _bases_between(target.resolved, source.resolved):
            if any(base.is_virtual for base in bases):
                raise ExpressionError("Cannot cast down from a virtual base.")
            moved = self.offset(pointer, -sum(base.offset for base in bases))
        else:
            return pointer
        return self.emit.select(self.emit.convert(pointer, BOOL), moved, Operand(moved.type, 0))

    def field(self, term: Term, name: str) -> Term:
        while isinstance(term.type.resolved, Pointer):
            term = self.dereference(term)
        type_ = term.type.resolved
        if isinstance(type_, Array):
            if type_.is_vector and name in tuple("xyzw")[: type_.count]:
                return self._part(term, type_.element, "xyzw".index(name) * type_.element.size)
            return self.field(self.dereference(term), name)
        if not isinstance(type_, Record):
            raise ExpressionError(f"There is no member named {name}: {term.type} is not a structure.")
        path = type_.path_to(name)
        if path is None:
            raise ExpressionError(f"There is no member named {name}.")
        for member in path:
            term = self.member(term, member)
        return term

    def member(self, term: Term, member: Member) -> Term:
        place = term.place
        if member.is_virtual:
            address = self.number(self.address_of(term))
            table = self._load(UNSIGNED_LONG, address)
            distance = self._load(UNSIGNED_LONG, self.offset(table, -member.offset))
            return self.in_memory(member.type, self.emit.binary("+", address, distance))
        if member.bit_size and isinstance(place, Memory):
            address = self.offset(place.address, member.offset)
            return Term(member.type, Memory(address, member.bit_size, member.bit_offset))
        if member.bit_size and isinstance(place, bytes):
            bits = int.from_bytes(place[member.offset :], "little") >> member.bit_offset
            return Term(member.type, bit_field(member.type, bits, member.bit_size))
        return self._part(term, member.type, member.offset)

    def _part(self, term: Term, type_: SourceType, offset: int) -> Term:
        match term.place:
            case Memory(address):
                return self.in_memory(type_, self.offset(address, offset))
            case Parts(operands):
                return Term(type_, operands[offset // type_.size])
            case bytes(data) if 0 <= offset <= len(data) - type_.size:
                return self.followed(Term(type_, data[offset : offset + type_.size]))
        raise ExpressionError(f"That part of a {term.type} cannot be reached.")

    def index(self, term: Term, index: Term) -> Term:
        type_ = term.type.resolved
        if isinstance(type_, Record) and (inner := _wrapped_array(type_)):
            return self.index(self.member(term, inner), index)
        if isinstance(type_, Array) and isinstance(term.place, Memory):
            term = Term.of(self.emit.convert(term.place.address, Pointer(type_.element)))
        elif isinstance(type_, Array):
            position = self.integer(index).constant
            if position is None:
                raise ExpressionError("An array that is not in memory needs a constant index.")
            return self._part(term, type_.element, int(position) * type_.element.size)
        elif not isinstance(type_, Pointer):
            advice = " Expressions cannot call its operator[]." if isinstance(type_, Record) else ""
            raise ExpressionError(f"Cannot subscript something of type {term.type}.{advice}")
        return self.dereference(self.binary("+", term, Term.of(self.integer(index))))


def _wrapped_array(record: Record) -> Member | None:
    """The array inside std::array, and its like."""
    members = record.members
    return members[0] if len(members) == 1 and isinstance(members[0].type.resolved, Array) else None


def _bases_between(derived: SourceType, base: SourceType) -> list[Member] | None:
    if derived == base:
        return []
    for member in derived.members if isinstance(derived, Record) else ():
        if member.is_base and (rest := _bases_between(member.type.resolved, base)) is not None:
            return [member, *rest]
    return None
