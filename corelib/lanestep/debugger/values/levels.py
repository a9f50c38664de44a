"""Numbers as bars of a few heights, for the console's and the screen's sparklines and heat maps."""

from collections.abc import Collection
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lanestep.debugger.values.shape import Numbers

BARS = "▁▂▃▄▅▆▇█"


class Spark(NamedTuple):
    """One cell of a sparkline: the lane that it shows, and that lane's level."""

    lane: int
    level: int


def levels_of(values: NDArray[Any], low: float, high: float) -> list[int]:
    """Each value's place from `low` (0) to `high` (the last of BARS); -1 where it is not finite."""
    with np.errstate(all="ignore"):
        numbers = values.astype(np.float64)
        # Halved first, so that the span of huge values stays finite.
        shares = (numbers / 2 - low / 2) / ((high / 2 - low / 2) or 1.0)
        levels = np.clip(np.nan_to_num(shares) * len(BARS), 0, len(BARS) - 1).astype(np.int64)
    return list(np.where(np.isfinite(numbers), levels, -1).tolist())


def finite_range(values: NDArray[Any], tail: float = 0) -> tuple[float, float]:
    """The least and the greatest finite value, after leaving out a share `tail` of them at each end."""
    with np.errstate(all="ignore"):
        numbers = values.astype(np.float64)
    finite = np.sort(numbers[np.isfinite(numbers)])
    cut = int(finite.size * tail)
    cut = cut if finite.size and finite[cut] < finite[-1 - cut] else 0
    return (float(finite[cut]), float(finite[-1 - cut])) if finite.size else (0.0, 0.0)


def bar(level: int) -> str:
    return "!" if level < 0 else BARS[level]


def sparks(numbers: Numbers, per_cell: int, flagged: Collection[int] = ()) -> list[Spark | None]:
    """For each run of `per_cell` lanes, the one that stands out most; None if none has a value."""
    present = np.flatnonzero(~np.ma.getmaskarray(numbers)).tolist()
    levels = levels_of(numbers.data, *finite_range(numbers.data[present]))
    usual = sorted(levels[lane] for lane in present)[len(present) // 2] if present else 0
    cells: list[Spark | None] = [None] * (len(levels) // per_cell)
    for index, lanes in groupby(present, key=lambda lane: lane // per_cell):
        lane = max(lanes, key=lambda lane: (levels[lane] < 0, lane in flagged, abs(levels[lane] - usual)))
        cells[index] = Spark(lane, levels[lane])
    return cells
