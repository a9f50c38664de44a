"""Reads the tables that also declare the runtime API, so that the two sides cannot drift apart."""

import re
from functools import cache

from lanestep.toolchain.paths import INCLUDE


def _rows(table: str, pattern: str) -> list[tuple[str, ...]]:
    text = (INCLUDE / "lanestep" / "api" / table).read_text("utf-8")
    return [found.groups() for found in re.finditer(f"^{pattern}", text, re.MULTILINE)]


@cache
def errors(prefix: str) -> dict[str, tuple[int, str]]:
    """For "hip" or "cuda": the code and full name of each error, by its name after hipError."""
    rows = _rows("errors.h", r"LANESTEP_ERROR\((\d+), (\w+), (\d+), (\w+),")
    if prefix == "hip":
        return {name: (int(code), f"hipError{name}") for code, name, _, _ in rows}
    return {key: (int(code), f"cudaError{name}") for _, key, code, name in rows}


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
