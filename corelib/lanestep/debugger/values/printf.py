"""The `printf` command. Unlike C, it converts each value to what the format asks for."""

from collections.abc import Iterator, Sequence

from lanestep.debugger.values.errors import ExpressionError
from lanestep.debugger.values.formats import MAX_VALUE_SIZE, read_c_string
from lanestep.debugger.values.scalars import encode, saturated
from lanestep.debugger.values.value import Value
from lanestep.ir.source_types import DOUBLE, LONG, Array
from lanestep.machine.printf import CONVERSION, format_printf


def _letters(template: bytes) -> Iterator[str]:
    """A conversion letter for each argument; a `*` takes an integer."""
    if b"%" in CONVERSION.sub(b"", template):
        raise ExpressionError("Unrecognized format specifier in printf.")
    for conversion in CONVERSION.finditer(template):
        yield from "d" * conversion[0].count(b"*")
        yield from conversion[5].decode().strip("%")


def _string(value: Value) -> bytes:
    if isinstance(value.type.resolved, Array):
        return value.read(limit=MAX_VALUE_SIZE).partition(b"\0")[0]
    address = int.from_bytes(_bits(value, "p"), "little")
    return read_c_string(value.at, address, value.at.lane, MAX_VALUE_SIZE)[0] if address else b"(null)"


def _bits(value: Value, letter: str) -> bytes:
    decays = isinstance(value.type.resolved, Array) and value.address is not None
    number = value.address or 0 if decays else value.number()
    if letter in "fFeEgGaA":
        return encode(DOUBLE, number)
    return encode(LONG, saturated(number, LONG) if isinstance(number, float) else number)


def printed(template: bytes, values: Sequence[Value]) -> str:
    letters = list(_letters(template))
    if len(letters) != len(values):
        raise ExpressionError(f"The format takes {len(letters)} arguments, not {len(values)}.")
    # A string's place in the list, from 1, stands in for its address.
    arguments = [
        place if letter == "s" else int.from_bytes(_bits(value, letter), "little")
        for place, (letter, value) in enumerate(zip(letters, values, strict=True), 1)
    ]
    text = format_printf(template, arguments, lambda place, limit: _string(values[place - 1])[:limit])
    return text.decode(errors="replace")
