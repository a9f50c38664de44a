"""Values as text, the way GDB prints them."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lanestep.debugger.values.errors import ExpressionError
from lanestep.debugger.values.scalars import Number, Scalar, decode, dtype_of, encode, is_signed, scalar_of
from lanestep.debugger.values.value import Value
from lanestep.debugger.values.viewpoint import Viewpoint
from lanestep.ir.source_types import (
    BOOL,
    CHAR,
    VOID,
    Array,
    Enumeration,
    Float,
    Integer,
    Pointer,
    Record,
    Reference,
    Signature,
    SourceType,
)

LETTERS = "xzotduacfs"
#: GDB's `print elements`, `print max-depth` and `max-value-size`.
MAX_ELEMENTS, MAX_DEPTH, MAX_VALUE_SIZE = 200, 20, 65536

_ESCAPES = {7: "a", 8: "b", 9: "t", 10: "n", 11: "v", 12: "f", 13: "r", 92: "\\"}


class Style(NamedTuple):
    """GDB's `set print` settings of these names."""

    elements: int = MAX_ELEMENTS
    repeats: int = 10
    pretty: bool = False


PLAIN = Style()


def format_value(value: Value, letter: str = "", lane: int | None = None, style: Style = PLAIN) -> str:
    """What `print` shows: a pointer or a reference comes with its type."""
    text = format_bare(value, letter, lane, style)
    type_ = value.type.resolved
    is_address = isinstance(type_, Reference) or (isinstance(type_, Pointer) and not _is_c_string(type_))
    return f"({value.type}) {text}" if is_address and not letter else text


def format_bare(value: Value, letter: str = "", lane: int | None = None, style: Style = PLAIN) -> str:
    """What `info locals` shows."""
    return _Formatter(value.at.lane if lane is None else lane, letter, style.elements, False, style).text(
        value
    )


def format_brief(value: Value, lane: int | None = None, elements: int = 12) -> str:
    """For a row of a table: the shortest digits that tell floats apart, and few elements."""
    return _Formatter(value.at.lane if lane is None else lane, "", elements, True).text(value)


def format_argument(value: Value) -> str:
    """In a frame's heading only numbers are shown."""
    try:
        return format_bare(value) if scalar_of(value.referent.type) else "..."
    except ExpressionError as error:
        return f"<error: {error}>"


def format_number(type_: SourceType, number: Number, letter: str = "", brief: bool = False) -> str:
    scalar = scalar_of(type_)
    assert scalar
    number = float(number) if isinstance(scalar, Float) else int(number)
    if letter and letter != "s":
        return _with_letter(scalar, number, letter)
    if isinstance(scalar, Float):
        return _float(scalar, number, brief)
    if isinstance(scalar, Pointer):
        return hex(int(number))
    if isinstance(scalar, Enumeration):
        return _enumerator(scalar, int(number), brief)
    if scalar == BOOL and number in (0, 1):
        return "true" if number else "false"
    if scalar.is_character and (not brief or scalar == CHAR):
        return _character(int(number))
    return str(number)


def _float(type_: Float, number: float, brief: bool) -> str:
    if math.isnan(number) and not brief:
        fraction_bits = 7 if type_.is_bfloat else np.finfo(dtype_of(type_)).nmant
        payload = int.from_bytes(encode(type_, number), "little") % 2**fraction_bits
        return f"{'-' * (math.copysign(1, number) < 0)}nan({payload:#x})"
    if brief and not type_.is_bfloat:
        return str(dtype_of(type_).type(number)).removesuffix(".0")
    digits = 4 if type_.is_bfloat else {2: 5, 4: 9, 8: 17}[type_.size]
    return f"{number:.{digits}g}"


def _with_letter(type_: Scalar, number: Number, letter: str) -> str:
    """The integer letters show a float's bits."""
    if letter == "f":
        return _float(type_, number, False) if isinstance(type_, Float) else str(number)
    if letter == "c":
        code = int(number) % 256 if math.isfinite(number) else 0
        return _character(code - 256 * (code > 127 and (is_signed(type_) or isinstance(type_, Float))))
    data = encode(type_, number)
    bits = int.from_bytes(data, "little")
    match letter:
        case "d":
            return str(int.from_bytes(data, "little", signed=True))
        case "u":
            return str(bits)
        case "o":
            return f"0{bits:o}" if bits else "0"
        case "t":
            return f"{bits:b}"
        case "z":
            return f"0x{bits:0{2 * type_.size}x}"
    return hex(bits)


def _escaped(code: int, quote: str) -> str:
    if code in _ESCAPES or chr(code) == quote:
        return "\\" + _ESCAPES.get(code, quote)
    return chr(code) if 32 <= code < 127 else f"\\{code:03o}"


def _character(number: int) -> str:
    return f"""{number} '{_escaped(number % 256, "'")}'"""


def quoted(data: bytes) -> str:
    return '"' + "".join(_escaped(code, '"') for code in data) + '"'


def _enumerator(type_: Enumeration, number: int, brief: bool) -> str:
    prefix = "" if brief else type_.prefix
    for name, value in type_.enumerators:
        if value == number:
            return prefix + name
    if number <= 0 or any(value < 0 or value & value - 1 for _, value in type_.enumerators):
        return str(number)
    flags = {value: prefix + name for name, value in reversed(type_.enumerators) if value & number}
    unknown = number - sum(flags)
    return f"({' | '.join([*reversed(flags.values()), *[f'unknown: {unknown:#x}'] * bool(unknown)])})"


def _is_c_string(pointer: Pointer) -> bool:
    return pointer.target.resolved == CHAR


def pointee_label(at: Viewpoint, address: int) -> str:
    """`d_x+16`: the object that an address points into, and how many bytes in."""
    region = at.region(address)
    if region is None:
        return ""
    offset = address - region.address
    label = f"{region.name}{offset:+}" if offset else region.name
    if region.freed:
        return f"{label}, freed"
    return label if 0 <= offset <= region.size else f"{label}, out of bounds"


def format_address(at: Viewpoint, address: int) -> str:
    label = pointee_label(at, address)
    return f"{address:#x} <{label}>" if label else hex(address)


def read_c_string(at: Viewpoint, address: int, lane: int, limit: int = MAX_ELEMENTS) -> tuple[bytes, bool]:
    """The characters before the NUL, and whether that was reached."""
    region = at.region(address)
    room = region.address + region.size - address if region else 0
    text, nul, _ = at.read(address, max(min(limit, room), 1), lane).partition(b"\0")
    return text, bool(nul)


def format_c_string(at: Viewpoint, address: int, lane: int, limit: int = MAX_ELEMENTS) -> str:
    try:
        text, complete = read_c_string(at, address, lane, limit)
    except ExpressionError as error:
        return f"<error: {error}>"
    return quoted(text) + "..." * (not complete)


@dataclass
class _Formatter:
    lane: int
    letter: str
    #: How many more array elements may be shown.
    budget: int
    brief: bool
    style: Style = PLAIN

    def text(self, value: Value, depth: int = 0) -> str:
        type_ = value.type.resolved
        if scalar := scalar_of(type_):
            return self._scalar(value.at, scalar, decode(scalar, value.read(self.lane)))
        if isinstance(type_, Reference):
            target = value.target()
            prefix = "" if self.brief or self.letter else f"@{target.address_in(self.lane):#x}: "
            return prefix + self._part(target, depth or -1)
        if isinstance(type_, Array | Record):
            if depth >= MAX_DEPTH or (self.brief and self.budget <= 0):
                return "{...}"
            return (
                self._array(value, type_, depth)
                if isinstance(type_, Array)
                else self._record(value, type_, depth)
            )
        if isinstance(type_, Signature):
            return f"{{{type_}}} {self._scalar(value.at, Pointer(type_), value.address_in(self.lane) or 0)}"
        if type_ == VOID:
            return "void"
        return hex(int.from_bytes(value.read(self.lane), "little")) if type_.size else "<incomplete type>"

    def _part(self, value: Value, depth: int) -> str:
        try:
            return self.text(value, depth + 1)
        except ExpressionError as error:
            return f"<error: {error}>"

    def _scalar(self, at: Viewpoint, scalar: Scalar, number: Number) -> str:
        is_pointer = isinstance(scalar, Pointer) and self.letter in ("", "s") and not self.brief
        if not is_pointer and self.letter != "a":
            return format_number(scalar, number, self.letter, self.brief)
        address = int.from_bytes(encode(scalar, number)[:8], "little")
        if isinstance(scalar, Pointer) and _is_c_string(scalar) and address and self.letter != "a":
            return f"{address:#x} {format_c_string(at, address, self.lane)}"
        if isinstance(scalar, Pointer) and isinstance(scalar.target.resolved, Signature):
            return f"{address:#x} <{name}>" if (name := at.function_name(address)) else hex(address)
        return format_address(at, address)

    def _record(self, value: Value, record: Record, depth: int) -> str:
        if depth == 0:
            value.read(self.lane, 1)
        parts: list[str] = []
        for member in record.members:
            if self.brief and self.budget <= 0:
                return "{" + ", ".join(parts) + "...}"
            self.budget -= self.brief
            try:
                text = self._part(value.member(member), depth)
            except ExpressionError as error:
                text = f"<error: {error}>"
            label = f"<{member.name}>" if member.is_base else member.name
            parts.append(f"{label} = {text}" if label else text)
        if self.style.pretty and parts:
            indent = "\n" + "  " * depth
            return "{" + ",".join(f"{indent}  {part}" for part in parts) + indent + "}"
        return "{" + (", ".join(parts) or "<No data fields>") + "}"

    def _array(self, value: Value, array: Array, depth: int) -> str:
        size, count = array.element.size, array.count
        if not count or not size:
            address = value.address_in(self.lane)
            return "{}" if address is None else format_address(value.at, address)
        data = value.read(
            self.lane, max(MAX_VALUE_SIZE // (16 if self.brief else 1), min(size, MAX_VALUE_SIZE))
        )
        if self._shows_as_string(array):
            return self._string(data, count)
        parts: list[str] = []
        index, known = 0, min(count, len(data) // size)
        while index < max(known, 1) and self.budget > 0:
            run = 1 if array.is_vector or not known else _run_length(data, size, index, known)
            repeats = run > self.style.repeats
            before = self.budget
            text = self._part(value.element(index), depth)
            if repeats:
                self.budget = before - self.style.repeats
            elif self.budget == before:
                self.budget -= 1
            parts.append(f"{text} <repeats {run} times>" if repeats else text)
            index += run if repeats else 1
        return "{" + ", ".join(parts) + "..." * (index < count) + "}"

    def _shows_as_string(self, array: Array) -> bool:
        """Bytes in a kernel are mostly numbers, so only plain `char` makes a string unless `/s` asks."""
        element = array.element.resolved
        if array.is_vector or not (isinstance(element, Integer) and element.is_character):
            return False
        return self.letter == "s" or (not self.letter and element == CHAR)

    def _string(self, data: bytes, count: int) -> str:
        text = data.rstrip(b"\0")
        shown = text[: max(self.budget, 0) * (4 if self.brief else 1)]
        self.budget -= len(shown)
        return quoted(shown) + "..." * (len(shown) < len(text) or len(data) < count)


def _run_length(data: bytes, size: int, index: int, count: int) -> int:
    """How many elements from `index` on are the same."""
    start = index * size
    if data[start : start + size] != data[start + size : start + 2 * size]:
        return 1
    rows = np.frombuffer(data, f"V{size}", count - index, start)
    differing = np.flatnonzero(rows != rows[0])
    return int(differing[0]) if len(differing) else len(rows)
