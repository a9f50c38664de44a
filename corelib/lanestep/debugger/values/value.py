"""One expression's value in all the lanes of a wave."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from lanestep.debugger.values.errors import ExpressionError
from lanestep.debugger.values.scalars import Number, bit_field, decode, scalar_of, to_array
from lanestep.debugger.values.shape import Numbers
from lanestep.debugger.values.viewpoint import Viewpoint
from lanestep.ir.source_types import Array, Member, Opaque, Pointer, Reference, Signature, SourceType
from lanestep.machine.masks import has_lane, lanes_of

if TYPE_CHECKING:
    from lanestep.lowering.program import Register

ADDRESS_LIMIT = 1 << 64
#: The most bytes that are read for each lane of a wave.
LARGEST_ROW = 1 << 20


@dataclass(frozen=True)
class InMemory:
    """At `offset` from a base: one for all lanes, one for each, or what a pointer holds when it is asked."""

    base: int | Sequence[int] | Value
    offset: int = 0
    bit_size: int = 0
    bit_offset: int = 0

    def address(self, lane: int) -> int:
        base = self.base
        if isinstance(base, Value):
            base = int.from_bytes(base.read(lane), "little")
        return ((base if isinstance(base, int) else base[lane]) + self.offset) % ADDRESS_LIMIT


@dataclass(frozen=True)
class InRegister:
    register: Register


@dataclass(frozen=True)
class Held:
    """Bytes that were computed or copied: for each lane, or the same for them all."""

    data: Sequence[bytes]


@dataclass(frozen=True)
class Value:
    """Memory and registers are read when they are asked for. `lane=None` means the focused lane."""

    type: SourceType
    at: Viewpoint
    storage: InMemory | InRegister | Held
    #: The scopes of the variables that it was made from: it means nothing to a lane outside them.
    scopes: frozenset[int] = frozenset()
    #: Why some lanes have no value.
    problems: Mapping[int, str] = field(default_factory=dict)

    @property
    def lanes(self) -> int:
        """The mask of the lanes that it applies to."""
        return self.at.lanes_within(self.scopes)

    @property
    def register(self) -> Register | None:
        return self.storage.register if isinstance(self.storage, InRegister) else None

    @property
    def address(self) -> int | None:
        return self.address_in(self.at.lane)

    @property
    def space(self) -> str | None:
        region = None if self.address is None else self.at.region(self.address)
        return region.space if region else None

    def address_in(self, lane: int) -> int | None:
        self._check(lane)
        return self.storage.address(lane) if isinstance(self.storage, InMemory) else None

    def _check(self, lane: int) -> None:
        if lane in self.problems:
            raise ExpressionError(self.problems[lane])

    def read(self, lane: int | None = None, limit: int | None = None) -> bytes:
        """Its bytes in one lane, or the first `limit` of them."""
        lane = self.at.lane if lane is None else lane
        self._check(lane)
        size = self.type.size if limit is None else min(limit, self.type.size)
        match self.storage:
            case Held(data):
                return data[lane if len(data) > 1 else 0][:size]
            case InRegister(register):
                return (
                    self.at.require_wave()
                    .read_lane(register, lane, self.at.frame)
                    .to_bytes(8, "little")[:size]
                )
            case InMemory() if self.is_bit_field:
                return self.unpacked(self.at.read(self.storage.address(lane), self.stored_size, lane))
        return self.at.read(self.storage.address(lane), size, lane)

    @property
    def is_bit_field(self) -> bool:
        return isinstance(self.storage, InMemory) and self.storage.bit_size > 0

    @property
    def stored_size(self) -> int:
        """How many bytes it touches, which a bit-field may share with its neighbours."""
        if isinstance(self.storage, InMemory) and self.is_bit_field:
            return (self.storage.bit_offset + self.storage.bit_size + 7) // 8
        return self.type.size

    def unpacked(self, stored: bytes) -> bytes:
        """Its own bytes, given those that it touches."""
        if isinstance(self.storage, InMemory) and self.is_bit_field:
            bits = int.from_bytes(stored, "little") >> self.storage.bit_offset
            return bit_field(self.type, bits, self.storage.bit_size)
        return stored

    def write(self, data: bytes) -> None:
        """Change it in the focused lane."""
        lane, bits = self.at.lane, int.from_bytes(data, "little")
        self._check(lane)
        match self.storage:
            case Held():
                raise ExpressionError("Left operand of assignment is not an lvalue.")
            case InRegister(register):
                self.at.require_wave().write(register, lane, bits, self.at.frame)
            case InMemory(_, _, bit_size, bit_offset):
                address = self.storage.address(lane)
                if bit_size:
                    mask = 2**bit_size - 1 << bit_offset
                    old = int.from_bytes(self.at.read(address, self.stored_size, lane), "little")
                    data = (old & ~mask | bits << bit_offset & mask).to_bytes(self.stored_size, "little")
                self.at.write(address, data, lane)

    def holding(self, data: bytes) -> Value:
        return Value(self.type, self.at, Held((data[: self.type.size],)))

    def number(self, lane: int | None = None) -> Number:
        value = self.referent
        scalar = scalar_of(value.type)
        if scalar is None:
            raise ExpressionError(f"A value of type {value.type} is not a number.")
        return decode(scalar, value.read(lane))

    def _read_lanes(self) -> tuple[bytes, int]:
        """Every lane's bytes, one after another, and the mask of the lanes that could be read."""
        size, lanes = self.type.size, self.lanes
        if isinstance(self.storage, InRegister):
            bits = self.at.require_wave().read(self.storage.register, self.at.frame)
            return bits.astype(f"u{size}").tobytes(), lanes
        rows = [bytes(size)] * self.at.width
        for lane in lanes_of(lanes):
            try:
                rows[lane] = self.read(lane)
            except ExpressionError:
                lanes &= ~(1 << lane)
        return b"".join(rows), lanes

    def masked(self) -> Numbers:
        """A row for each lane, masked where it has no value. Arrays add axes, and structs have fields."""
        value = self.referent
        if isinstance(value.type.resolved, Opaque | Signature) or not 0 < value.type.size <= LARGEST_ROW:
            raise ExpressionError(f"A value of type {value.type} cannot be read for every lane.")
        data, lanes = value._read_lanes()
        array = to_array(value.type, data, self.at.width)
        absent = [not has_lane(lanes, lane) for lane in range(self.at.width)]
        if array.ndim == 1 and not array.dtype.names:
            return np.ma.MaskedArray(array, absent)
        masked: Numbers = np.ma.MaskedArray(array, False)
        masked[absent] = np.ma.masked
        return masked

    def _part(self, type_: SourceType, offset: int) -> Value:
        storage: InMemory | Held
        if isinstance(self.storage, InMemory):
            storage = InMemory(self.storage.base, self.storage.offset + offset)
        else:
            whole = self.storage.data if isinstance(self.storage, Held) else (self.read(),)
            storage = Held([data[offset : offset + type_.size] for data in whole])
        return Value(type_, self.at, storage, self.scopes, self.problems)

    def element(self, index: int) -> Value:
        array = self.type.resolved
        assert isinstance(array, Array)
        return self._part(array.element, index * array.element.size)

    def member(self, member: Member) -> Value:
        if member.is_virtual:
            return self._virtual_base(member)
        part = self._part(member.type, member.offset)
        if not member.bit_size:
            return part
        if isinstance(part.storage, InMemory):
            return replace(
                part, storage=replace(part.storage, bit_size=member.bit_size, bit_offset=member.bit_offset)
            )
        bits = int.from_bytes(self.read()[member.offset :], "little") >> member.bit_offset
        return part.holding(bit_field(member.type, bits, member.bit_size))

    def _virtual_base(self, base: Member) -> Value:
        if not isinstance(self.storage, InMemory):
            raise ExpressionError("A copy has no virtual base.")
        table = int(self._part(Pointer(base.type), 0).number())
        offset = self.at.read((table - base.offset) % ADDRESS_LIMIT, 8, self.at.lane)
        return self._part(base.type, int.from_bytes(offset, "little", signed=True))

    def target(self) -> Value:
        """What a pointer or a reference leads to."""
        pointer = self.type.resolved
        assert isinstance(pointer, Pointer | Reference)
        return Value(pointer.target, self.at, InMemory(self), self.scopes)

    @property
    def referent(self) -> Value:
        """Itself, unless it is a reference."""
        return self.target() if isinstance(self.type.resolved, Reference) else self
