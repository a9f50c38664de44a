"""Numbers and the bytes that hold them."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lanestep.ir.source_types import (
    BFLOAT,
    BOOL,
    HALF,
    Array,
    Enumeration,
    Float,
    Integer,
    Pointer,
    Record,
    SourceType,
)

Scalar = Integer | Float | Enumeration | Pointer
Number = int | float

#: The vendors wrap their 16-bit floats in structs; people want to see, and compute with, the number.
_WRAPPED_FLOATS = {
    "__half": HALF,
    "__half_raw": HALF,
    "__nv_bfloat16": BFLOAT,
    "__hip_bfloat16": BFLOAT,
    "hip_bfloat16": BFLOAT,
}


def scalar_of(type_: SourceType) -> Scalar | None:
    """The single number that a type holds, if it holds one."""
    resolved = type_.resolved
    if isinstance(resolved, Record):
        return _WRAPPED_FLOATS.get(resolved.name) if resolved.size == 2 else None
    return resolved if isinstance(resolved, Scalar) else None


def is_signed(scalar: Scalar) -> bool:
    return isinstance(scalar, Integer | Enumeration) and scalar.signed


def dtype_of(scalar: Scalar) -> np.dtype[Any]:
    """NumPy has no bfloat16 and no 128-bit integers: they come out as float32 and as Python's own ints."""
    if isinstance(scalar, Float):
        return np.dtype("f4" if scalar.is_bfloat else f"f{scalar.size}")
    if scalar.size > 8:
        return np.dtype(object)
    return np.dtype(f"{'i' if is_signed(scalar) else 'u'}{scalar.size}")


def decode_all(scalar: Scalar, data: bytes) -> NDArray[Any]:
    if isinstance(scalar, Float) and scalar.is_bfloat:
        return np.frombuffer(np.frombuffer(data, "u2").astype("u4") << 16, "f4")
    if scalar.size > 8:
        starts = range(0, len(data), scalar.size)
        return np.array([decode(scalar, data[start : start + scalar.size]) for start in starts], object)
    return np.frombuffer(data, dtype_of(scalar))


def decode(scalar: Scalar, data: bytes) -> Number:
    if isinstance(scalar, Float):
        return float(decode_all(scalar, data)[0])
    return int.from_bytes(data, "little", signed=is_signed(scalar))


def encode(scalar: Scalar, number: Number) -> bytes:
    """Integers wrap around; floats round to the nearest, ties to even."""
    if not isinstance(scalar, Float):
        return (int(number) % (1 << 8 * scalar.size)).to_bytes(scalar.size, "little")
    exact = np.array(number if -(2**63) <= number < 2**64 else float(number))
    with np.errstate(all="ignore"):
        rounded = exact.astype(dtype_of(scalar))
    if not scalar.is_bfloat:
        return rounded.tobytes()
    bits = int(rounded.view("u4"))
    if not np.isnan(rounded):
        bits += 0x7FFF + (bits >> 16 & 1)
    return (bits >> 16).to_bytes(2, "little")


def bit_field(type_: SourceType, bits: int, width: int) -> bytes:
    """The lowest `width` bits, widened to the type."""
    bits %= 1 << width
    scalar = scalar_of(type_)
    if scalar and is_signed(scalar) and bits >> width - 1:
        bits -= 1 << width
    return (bits % (1 << 8 * type_.size)).to_bytes(type_.size, "little")


def storage_dtype(type_: SourceType) -> np.dtype[Any]:
    """A dtype with the type's own layout. Whatever NumPy cannot express is left as raw bytes."""
    resolved, scalar = type_.resolved, scalar_of(type_)
    if scalar == BOOL:
        return np.dtype(bool)
    if scalar and dtype_of(scalar).itemsize == scalar.size:
        return dtype_of(scalar)
    if isinstance(resolved, Array) and resolved.count:
        return np.dtype((storage_dtype(resolved.element), resolved.size // max(resolved.element.size, 1)))
    if isinstance(resolved, Record) and not scalar:
        fields = dict(_fields(resolved, 0))
        offsets, formats = [at for at, _ in fields.values()], [dtype for _, dtype in fields.values()]
        return np.dtype(
            {"names": list(fields), "offsets": offsets, "formats": formats, "itemsize": type_.size}
        )
    return np.dtype(f"V{type_.size}")


def _fields(record: Record, start: int) -> Iterator[tuple[str, tuple[int, np.dtype[Any]]]]:
    for member in record.members:
        inner = member.type.resolved
        if member.bit_size or member.is_virtual or not inner.size:
            continue
        if isinstance(inner, Record) and member.is_transparent:
            yield from _fields(inner, start + member.offset)
        else:
            yield member.name, (start + member.offset, storage_dtype(inner))


def to_array(type_: SourceType, data: bytes, count: int) -> NDArray[Any]:
    """`count` values of one type, as an array that owns its data."""
    scalar = scalar_of(type_)
    if scalar:
        return decode_all(scalar, data).astype(bool if scalar == BOOL else dtype_of(scalar))
    return np.frombuffer(data, storage_dtype(type_), count).copy()


def saturated(number: Number, type_: Scalar) -> int:
    """A float as an integer, the device's way."""
    bits = 8 * type_.size - is_signed(type_)
    lowest = -(2**bits) if is_signed(type_) else 0
    return 0 if math.isnan(number) else int(max(lowest, min(number, 2**bits - 1)))
