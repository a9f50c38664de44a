"""Reads the tables that also declare the runtime API, so that the two sides cannot drift apart."""

import re
from functools import cache

from lanestep.toolchain.paths import INCLUDE


def _rows(table: str, pattern: str) -> list[tuple[str, ...]]:
    text = (INCLUDE / "lanestep" / "api" / table).read_text("utf-8")
    return [found.groups() for found in re.finditer(f"^{pattern}", text, re.MULTILINE)]


@cache
def _errors(prefix: str) -> dict[str, int]:
    return {name: int(code) for code, name in _rows(f"{prefix}_errors.h", r"LANESTEP_ERROR\((\d+), (\w+),")}


@cache
def error(prefix: str, name: str) -> tuple[int, str]:
    """The code and full name, for "hip" or "cuda", of the error that HIP calls hipError plus `name`."""
    known = _errors(prefix)
    if name not in known:  # where the vendors' names differ, their codes agree
        name = next(other for other, code in known.items() if code == _errors("hip")[name])
    return known[name], f"{prefix}Error{name}"


@cache
def properties() -> list[tuple[str, str, int]]:
    """The name, struct format and element count of each device property, in order."""
    formats = {"char": "s", "size_t": "Q", "int": "i"}
    rows = _rows("properties.h", r"(\w+) (\w+)(?:\[(\d+)\])?;")
    return [(name, formats[kind], int(count or 1)) for kind, name, count in rows]


@cache
def attributes() -> dict[int, tuple[str, int]]:
    """The property, and the element of it, behind each device attribute."""
    rows = _rows("attributes.h", r"LANESTEP_ATTRIBUTE\((\d+), \w+, \w+, (\w+)(?:\[(\d)\])?\)")
    return {int(number): (name, int(index or 0)) for number, name, index in rows}
