"""Lane masks: one bit for each lane of a wave."""

from collections.abc import Iterable
from itertools import groupby

from lanestep.wording import plural

ALL_LANES = (1 << 64) - 1


def has_lane(mask: int, lane: int) -> bool:
    return bool(mask >> lane & 1)


def lowest_lane(mask: int) -> int:
    """0 for an empty mask."""
    return max((mask & -mask).bit_length() - 1, 0)


def lanes_of(mask: int) -> list[int]:
    return [lane for lane in range(mask.bit_length()) if mask >> lane & 1]


def mask_of(lanes: Iterable[int]) -> int:
    """No lane may be given twice."""
    return sum(1 << lane for lane in lanes)


def ranges_text(numbers: Iterable[int], separator: str = " ") -> str:
    """Ascending numbers as `4-11 20`."""
    grouped = groupby(enumerate(numbers), lambda item: item[1] - item[0])
    runs = ([number for _, number in run] for _, run in grouped)
    return separator.join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)


def lane_ranges(mask: int) -> str:
    """In a finding's prose: `lane 4`, or `lanes 4-11, 20`."""
    return f"{plural(mask.bit_count(), 'lane')} {ranges_text(lanes_of(mask), ', ')}"


def lanes_text(mask: int) -> str:
    """As ROCgdb says it: `lane 4`, or `lanes [4-11 20]`."""
    if mask.bit_count() == 1:
        return f"lane {lowest_lane(mask)}"
    return f"lanes [{ranges_text(lanes_of(mask))}]"
