"""Lane masks: one bit for each lane of a wave."""

from collections.abc import Iterable

from lanestep.machine.masks import lanes_of

__all__ = ["has_lane", "lanes_of", "lanes_text", "lowest_lane", "ranges_text"]


def has_lane(mask: int, lane: int) -> bool:
    return bool(mask >> lane & 1)


def lowest_lane(mask: int) -> int:
    return max((mask & -mask).bit_length() - 1, 0)


def _runs(numbers: Iterable[int]) -> list[tuple[int, int]]:
    """Ascending numbers as (first, last) of each unbroken run."""
    found: list[tuple[int, int]] = []
    for number in numbers:
        if found and found[-1][1] == number - 1:
            found[-1] = (found[-1][0], number)
        else:
            found.append((number, number))
    return found


def ranges_text(numbers: Iterable[int]) -> str:
    """`4-11 20`."""
    return " ".join(str(first) if first == last else f"{first}-{last}" for first, last in _runs(numbers))


def lanes_text(mask: int) -> str:
    """`lane 4`, or `lanes [4-11 20]`."""
    if mask.bit_count() == 1:
        return f"lane {lowest_lane(mask)}"
    return f"lanes [{ranges_text(lanes_of(mask))}]"
