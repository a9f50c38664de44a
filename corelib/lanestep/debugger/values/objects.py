"""The device's allocations and shared arrays, each with a likely type, for the Memory pane."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from lanestep.debugger.values.errors import ExpressionError
from lanestep.debugger.values.scalars import Scalar, decode_all, scalar_of
from lanestep.debugger.values.value import Value
from lanestep.debugger.values.viewpoint import Viewpoint
from lanestep.ir.source_types import (
    BFLOAT,
    DOUBLE,
    FLOAT,
    HALF,
    INT,
    LONG,
    UNSIGNED,
    UNSIGNED_LONG,
    Array,
    Integer,
    Pointer,
    Record,
    SourceType,
)

#: String literals, initial values of locals, vtables and the like.
_COMPILERS_OWN = (".", "__const.", "__PRETTY_FUNCTION__", "_ZT", "llvm.")
_BYTE = Integer("unsigned char", 1, False)
ELEMENT_TYPES: tuple[Scalar, ...] = (
    *(FLOAT, DOUBLE, HALF, BFLOAT, INT, UNSIGNED, LONG, UNSIGNED_LONG),
    *(Integer("short", 2, True), Integer("unsigned short", 2, False), Integer("signed char", 1, True), _BYTE),
)


@dataclass(frozen=True)
class MemoryObject:
    """`kind` is "shared", or an allocation's: "device", "managed" and so on. A shared array is the focused
    workgroup's."""

    name: str
    kind: str
    address: int
    size: int
    #: The `file:line` that allocated it, or nothing.
    origin: str
    element: Scalar
    #: The length of a row, where its declaration has rows.
    columns: int | None
    at: Viewpoint

    @property
    def count(self) -> int:
        return self.size // self.element.size

    def read(self, start: int, count: int, element: Scalar | None = None) -> NDArray[Any]:
        """Up to `count` elements from index `start`, of its own type or of another."""
        element = element or self.element
        count = max(min(count, self.size // element.size - start), 0)
        data = self.at.read(self.address + start * element.size, count * element.size, self.at.lane)
        return decode_all(element, data)

    def expression(self, index: int, element: Scalar | None = None) -> str:
        """One element, for `print`, `watch` or `set var`."""
        element = element or self.element
        return f"(({element if element in ELEMENT_TYPES else _plain(element)} *) {self.address:#x})[{index}]"


def _plain(element: Scalar) -> Scalar:
    """A type of the same size that can be named anywhere."""
    return next((each for each in ELEMENT_TYPES[4:] if each.size == element.size), _BYTE)


def _numbers_in(type_: SourceType) -> set[Scalar]:
    resolved = type_.resolved
    if scalar := scalar_of(resolved):
        return {UNSIGNED_LONG if isinstance(scalar, Pointer) else scalar}
    if isinstance(resolved, Array):
        return _numbers_in(resolved.element)
    members = resolved.members if isinstance(resolved, Record) else ()
    return {number for member in members for number in _numbers_in(member.type)}


def _grid(item: SourceType | None, size: int) -> tuple[Scalar, int | None]:
    """How to show a run of items: the type of a cell, and the cells in a row."""
    numbers = _numbers_in(item) if item else set()
    element = numbers.pop() if len(numbers) == 1 else _BYTE if size % 4 else UNSIGNED
    columns = item.size // element.size if item else 0
    return element, columns if columns > 1 else None


def _item_of(type_: SourceType) -> SourceType:
    """A row of an array, however many axes it has."""
    while isinstance(array := type_.resolved, Array) and not array.is_vector:
        inner = array.element.resolved
        if not (isinstance(inner, Array) and isinstance(inner.element.resolved, Array)):
            return array.element
        type_ = inner
    return type_


def _pointers_in(value: Value) -> Iterable[tuple[int, SourceType]]:
    type_ = value.type.resolved
    if isinstance(type_, Pointer):
        try:
            yield int(value.number()), type_.target
        except ExpressionError:
            return
    elif isinstance(type_, Record):
        for member in type_.members:
            if not member.is_virtual:
                yield from _pointers_in(value.member(member))


def memory_objects(
    at: Viewpoint, shared: Iterable[tuple[str, Value]], witnesses: Iterable[Value]
) -> list[MemoryObject]:
    """The shared arrays, then the live allocations. The `witnesses` tell what those hold, by being there or
    by pointing there."""
    found = []
    for name, value in shared:
        size = value.type.size
        found.append(
            MemoryObject(name, "shared", value.address or 0, size, "", *_grid(_item_of(value.type), size), at)
        )
    items: dict[int, SourceType] = {}
    for value in witnesses:
        own = [] if value.address is None else [(value.address, _item_of(value.type))]
        for address, item in (*own, *_pointers_in(value)):
            if (region := at.region(address)) and _numbers_in(item):
                items.setdefault(region.address, item)
    for allocation in at.machine.memory.allocations if at.machine else ():
        if not (allocation.label or "").startswith(_COMPILERS_OWN) and (
            region := at.region(allocation.address)
        ):
            grid = _grid(items.get(allocation.address), allocation.size)
            place = getattr(allocation.origin, "location", None)
            origin = f"{os.path.basename(place.file)}:{place.line}" if place else ""
            found.append(
                MemoryObject(
                    region.name, str(allocation.kind), region.address, region.size, origin, *grid, at
                )
            )
    return found
