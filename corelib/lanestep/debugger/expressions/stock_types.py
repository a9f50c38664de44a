"""Types that a cast may name even if the program never uses them, so that they have no debug information."""

import re
from collections.abc import Sequence
from functools import cache

from lanestep.debugger.values.errors import ExpressionError
from lanestep.ir.source_types import (
    BFLOAT,
    BOOL,
    CHAR,
    DOUBLE,
    FLOAT,
    HALF,
    UNSIGNED,
    VOID,
    Integer,
    Member,
    Record,
    SourceType,
    Typedef,
)

_SIZES = {"char": 1, "short": 2, "int": 4, "long": 8, "long long": 8, "__int128": 16}
INTEGERS = {
    f"{sign}{name}": Integer(f"{sign}{name}", size, not sign)
    for name, size in _SIZES.items()
    for sign in ("", "unsigned ")
} | {"signed char": Integer("signed char", 1, True)}
_OTHERS: dict[str, SourceType] = {type_.name: type_ for type_ in (VOID, BOOL, HALF, BFLOAT, FLOAT, DOUBLE)}

KEYWORDS = frozenset({"signed", "unsigned", *_SIZES, *_OTHERS})

_ALIASES: dict[str, SourceType] = {
    **dict.fromkeys(("half", "__half"), HALF),
    **dict.fromkeys(("bfloat16", "__nv_bfloat16", "nv_bfloat16", "__hip_bfloat16", "hip_bfloat16"), BFLOAT),
    **dict.fromkeys(("size_t", "uintptr_t"), INTEGERS["unsigned long"]),
    **dict.fromkeys(("ssize_t", "ptrdiff_t", "intptr_t"), INTEGERS["long"]),
    "longlong": INTEGERS["long long"],
    "ulonglong": INTEGERS["unsigned long long"],
    "int8_t": INTEGERS["signed char"],
    **{f"u{name}": INTEGERS[f"unsigned {name}"] for name in ("char", "short", "int", "long")},
    **{f"int{8 * _SIZES[name]}_t": INTEGERS[name] for name in ("short", "int", "long")},
    **{
        f"uint{8 * _SIZES[name]}_t": INTEGERS[f"unsigned {name}"] for name in ("char", "short", "int", "long")
    },
}


def from_keywords(words: Sequence[str]) -> SourceType:
    """`unsigned long long int`, in any order."""
    core = sorted(word for word in words if word not in ("signed", "unsigned"))
    if len(core) > 1 and "int" in core and "char" not in core:
        core.remove("int")
    name = " ".join(core) or "int"
    if name in _OTHERS and len(words) == 1:
        return _OTHERS[name]
    if core == ["double", "long"]:
        return DOUBLE  # as on both vendors' devices
    if name not in _SIZES or len(words) - len(core) > 2:
        raise ExpressionError(f'"{" ".join(words)}" is not a type.')
    if "unsigned" in words:
        return INTEGERS[f"unsigned {name}"]
    return INTEGERS["signed char" if name == CHAR.name and "signed" in words else name]


def vector(name: str, element: SourceType, count: int) -> Record:
    members = [Member(axis, element, index * element.size) for index, axis in enumerate("xyzw"[:count])]
    return Record(name, element.size * count, "struct", lambda: members)


@cache
def stock_type(name: str) -> SourceType | None:
    """`uint32_t`, `half`, `float4` and their kin."""
    if name in _ALIASES:
        return Typedef(name, _ALIASES[name].size, _ALIASES[name])
    if name == "dim3":
        return vector(name, UNSIGNED, 3)
    if match := re.fullmatch(r"(\w+)([1-4])", name):
        element = _ALIASES.get(match[1]) or INTEGERS.get(match[1]) or _OTHERS.get(match[1])
        return vector(name, element, int(match[2])) if element else None
    return None
