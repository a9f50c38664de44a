"""Checks Python values against a kernel's parameters, and moves arrays to the device and back."""

import numbers
import operator
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from lanestep.debugger.values.scalars import Scalar, bit_field, decode, encode, scalar_of, storage_dtype
from lanestep.ir.source_types import (
    BFLOAT,
    BOOL,
    CHAR,
    VOID,
    Array,
    Enumeration,
    Float,
    Member,
    Pointer,
    Qualified,
    Record,
    SourceType,
    Typedef,
)

Size = SupportsIndex | Sequence[SupportsIndex]

_NATURAL = {bool: np.dtype(bool), int: np.dtype("i4"), float: np.dtype("f8")}
_BYTES = (np.dtype("i1"), np.dtype("u1"), np.dtype("S1"))


@dataclass
class ArrayArgument:
    name: str
    array: NDArray[Any]
    #: The parameter that holds its address, and how far in.
    parameter: int
    offset: int

    @property
    def start(self) -> int:
        return int(self.array.__array_interface__["data"][0])

    @property
    def bytes(self) -> NDArray[np.uint8]:
        return self.array.reshape(-1).view(np.uint8)


@dataclass
class Arguments:
    """The bytes of each parameter, with room left for the addresses of `arrays`."""

    values: list[bytearray] = field(default_factory=list)
    arrays: list[ArrayArgument] = field(default_factory=list)
    #: How many numbers changed their kind or width: between overloads, the fewest wins.
    conversions: int = 0

    @staticmethod
    def of(parameters: Sequence[tuple[str, SourceType]], values: Sequence[object]) -> Arguments:
        if len(values) != len(parameters):
            raise TypeError(f"it takes {len(parameters)} arguments, not {len(values)}")
        arguments = Arguments()
        for (name, type_), value in zip(parameters, values, strict=True):
            arguments.values.append(bytearray(type_.size))
            arguments._store(name, type_, value, 0)
        return arguments

    def _store(self, name: str, type_: SourceType, value: object, offset: int) -> None:
        resolved, scalar = type_.resolved, scalar_of(type_)
        if isinstance(resolved, Pointer):
            if value is not None:
                array = _checked_array(name, type_, resolved.target, value)
                self.arrays.append(ArrayArgument(name, array, len(self.values) - 1, offset))
        elif scalar:
            self.values[-1][offset : offset + scalar.size] = _checked_number(name, type_, scalar, value)
            natural = value.dtype if isinstance(value, np.generic) else _NATURAL.get(type(value))
            self.conversions += natural is None or natural != storage_dtype(scalar)
        elif isinstance(resolved, Array) and _is_sequence(value, resolved.count):
            assert isinstance(value, Sequence | np.ndarray)
            for index, item in enumerate(value):
                self._store(
                    f"{name}[{index}]", resolved.element, item, offset + index * resolved.element.size
                )
        elif isinstance(resolved, Record):
            for member, item in _members_given(name, resolved, value):
                self._store_member(f"{name}.{member.name}", member, item, offset + member.offset)
        else:
            raise _mismatch(name, type_, "a sequence of that length", value)

    def _store_member(self, name: str, member: Member, value: object, offset: int) -> None:
        if not member.bit_size:
            self._store(name, member.type, value, offset)
            return
        scalar = scalar_of(member.type)
        assert scalar
        data = _checked_number(name, member.type, scalar, value)
        if bit_field(scalar, int.from_bytes(data, "little"), member.bit_size) != data:
            raise OverflowError(f"argument '{name}' has {member.bit_size} bits, too few for {value}")
        target = self.values[-1]
        bits = int.from_bytes(data, "little") % 2**member.bit_size << 8 * offset + member.bit_offset
        target[:] = (int.from_bytes(target, "little") | bits).to_bytes(len(target), "little")

    def overlapping(self) -> list[list[ArrayArgument]]:
        """The arrays in groups that share memory, each from its lowest address up."""
        groups: list[list[ArrayArgument]] = []
        end = 0
        for each in sorted(self.arrays, key=lambda each: each.start):
            if each.start >= end:
                groups.append([])
            groups[-1].append(each)
            end = max(end, each.start + each.array.nbytes)
        return groups


def words_of(what: str, words: Sequence[str | os.PathLike[str]]) -> list[str]:
    """Part of a command line."""
    if isinstance(words, str):
        raise TypeError(f"{what} must be a list of strings, such as {words.split()}")
    return [os.fsdecode(word) for word in words]


def axes_of(what: str, size: Size) -> list[int]:
    """The one to three numbers of a grid, a block or a place in one."""
    try:
        axes = [operator.index(each) for each in np.atleast_1d(np.array(size, object))]
    except TypeError, ValueError:
        axes = []
    if not 0 < len(axes) <= 3:
        raise TypeError(f"the {what} must be an integer or up to three of them, not {size!r}")
    return axes


def _described(value: object) -> str:
    return f"an array of {value.dtype}" if isinstance(value, np.ndarray) else type(value).__name__


def _mismatch(name: str, type_: SourceType, wanted: str, value: object) -> TypeError:
    return TypeError(f"argument '{name}' is {type_}: it takes {wanted}, not {_described(value)}")


def _is_sequence(value: object, length: int | None) -> bool:
    is_list = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)
    return is_list and len(value) == length  # type: ignore[arg-type]


def _checked_number(name: str, type_: SourceType, scalar: Scalar, value: object) -> bytes:
    if isinstance(scalar, Enumeration) and isinstance(value, str):
        value = dict(scalar.enumerators).get(value, value)
    if isinstance(scalar, Float):
        if not isinstance(value, numbers.Real):
            raise _mismatch(name, type_, "a number", value)
        data = encode(scalar, float(value))
        fits = np.isinf(decode(scalar, data)) == np.isinf(float(value))
    else:
        if not isinstance(value, numbers.Integral | np.bool_):
            raise _mismatch(name, type_, "an integer", value)
        data = encode(scalar, int(value))
        fits = decode(scalar, data) == int(value) and (scalar != BOOL or value in (0, 1))
    if not fits:
        raise OverflowError(f"argument '{name}' is {type_}, which cannot hold {value}")
    return data


def _flat_members(record: Record, start: int = 0) -> list[Member]:
    members = []
    for member in record.members:
        inner = member.type.resolved
        if isinstance(inner, Record) and member.is_transparent:
            members += _flat_members(inner, start + member.offset)
        elif member.name:
            members.append(replace(member, offset=start + member.offset))
    return members


def _members_given(name: str, record: Record, value: object) -> list[tuple[Member, object]]:
    """A struct is a tuple in order, a dict by name, or an element of a structured array."""
    members = _flat_members(record)
    if isinstance(value, np.void) and value.dtype.names:
        value = {field: value[field] for field in value.dtype.names}
    if isinstance(value, Mapping):
        given = [(member, value[member.name]) for member in members if member.name in value]
        # Members that share their bytes, as a union's do, need only one of them given.
        covered = {(member.offset, member.bit_offset) for member, _ in given}
        if len(given) == len(value) and all((each.offset, each.bit_offset) in covered for each in members):
            return given
    elif _is_sequence(value, len(members)):
        assert isinstance(value, Sequence | np.ndarray)
        return list(zip(members, value, strict=True))
    wanted = f"a tuple or dict of ({', '.join(member.name for member in members)})"
    raise _mismatch(name, record, wanted, value)


def _is_const(type_: SourceType) -> bool:
    while isinstance(type_, Qualified | Typedef | Array):
        if isinstance(type_, Qualified) and type_.qualifier == "const":
            return True
        type_ = type_.element if isinstance(type_, Array) else type_.target
    return False


def _cells(dtype: np.dtype[Any], start: int = 0) -> list[tuple[int, np.dtype[Any]]]:
    """Every number in an item, with its offset: two dtypes with the same cells have the same layout."""
    if dtype.subdtype:
        item = dtype.subdtype[0]
        return [cell for at in range(0, dtype.itemsize, item.itemsize) for cell in _cells(item, start + at)]
    if dtype.fields is not None:
        return [cell for inner, at, *_ in dtype.fields.values() for cell in _cells(inner, start + at)]
    if dtype.kind == "c":
        return _cells(np.dtype((f"{dtype.byteorder}f{dtype.itemsize // 2}", 2)), start)
    return [(start, dtype)]


def _holds(array: NDArray[Any], target: SourceType) -> bool:
    """A float4 may be four floats of a plain array, or one item of a structured one."""
    if array.dtype.hasobject:
        return False
    if target.resolved == VOID:
        return True
    if target.resolved == CHAR:
        return array.dtype in _BYTES
    if scalar_of(target) == BFLOAT:
        return array.dtype == np.uint16 or array.dtype.name == "bfloat16"
    wanted = storage_dtype(target)
    if array.dtype == wanted:
        return True
    if scalar_of(target) or not array.itemsize or target.size % array.itemsize or array.nbytes % target.size:
        return False
    return _cells(np.dtype((array.dtype, (target.size // array.itemsize,)))) == _cells(wanted)


def _checked_array(name: str, type_: SourceType, target: SourceType, value: object) -> NDArray[Any]:
    if isinstance(target.resolved, Pointer):
        raise TypeError(f"argument '{name}' is {type_}: arrays of pointers cannot be passed from Python")
    if not isinstance(value, np.ndarray) or not _holds(value, target):
        dtype = "uint16" if scalar_of(target) == BFLOAT else storage_dtype(target)
        raise _mismatch(name, type_, "an array" + f" of {dtype}" * (target.resolved != VOID), value)
    if not value.flags.c_contiguous:
        raise TypeError(
            f"argument '{name}' is not C-contiguous, as a kernel needs: pass np.ascontiguousarray(...)"
        )
    if not value.flags.writeable and not _is_const(target):
        raise TypeError(f"argument '{name}' is read-only, but the kernel may write to a {type_}: pass a copy")
    return np.asarray(value)
