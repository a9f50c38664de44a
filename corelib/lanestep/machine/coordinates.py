"""Positions and sizes in a grid or a workgroup."""

from collections.abc import Iterable

Triple = tuple[int, int, int]


def parenthesised(values: Iterable[int]) -> str:
    return f"({','.join(map(str, values))})"


def bracketed(values: Iterable[int]) -> str:
    return f"[{','.join(map(str, values))}]"


def flatten(position: Triple, size: Triple) -> int:
    """The flat index of some coordinates, x fastest."""
    return position[0] + size[0] * (position[1] + size[1] * position[2])
