"""Where the panes go, for any terminal size. Panes that share a slot are its tabs."""

from dataclasses import dataclass
from itertools import accumulate, pairwise

from textual.geometry import Region

WIDE = (170, 44)
MEDIUM = (110, 32)


@dataclass(frozen=True)
class Slot:
    region: Region
    panes: tuple[str, ...]


@dataclass(frozen=True)
class _Split:
    """Parts with their weights; a part is another split, or the names of a slot's panes."""

    across: bool
    parts: tuple[tuple[int, _Split | str], ...]


def _columns(*parts: tuple[int, _Split | str]) -> _Split:
    return _Split(True, parts)


def _rows(*parts: tuple[int, _Split | str]) -> _Split:
    return _Split(False, parts)


def _wide(console: int) -> _Split:
    return _columns(
        (22, _rows((31, "threads"), (11, "dispatches"), (8, "stack"), (7, "breakpoints"))),
        (44, _rows((39 - console, "source assembly memory"), (18 + console, "console findings"))),
        (34, _rows((23, "variables"), (11, "registers"), (23, "occupancy"))),
    )


def _medium(console: int) -> _Split:
    below = _columns((54, "threads stack"), (46, "dispatches breakpoints"))
    return _columns(
        (60, _rows((19 - console, "source assembly memory"), (10, below), (8 + console, "console findings"))),
        (40, _rows((13, "variables"), (9, "registers"), (15, "occupancy"))),
    )


def _small(console: int) -> _Split:
    top = "source assembly memory occupancy"
    below = _columns((52, "variables registers"), (49, "threads dispatches stack breakpoints"))
    if console:
        return _rows((7, top), (14, "console findings"), (0, below))
    return _rows((10, top), (7, below), (4, "console findings"))


def _place(part: _Split | str, region: Region) -> list[Slot]:
    if isinstance(part, str):
        return [Slot(region, tuple(part.split()))]
    x, y, width, height = region
    marks = [0, *accumulate(weight for weight, _ in part.parts)]
    edges = [(width if part.across else height) * mark // marks[-1] for mark in marks]
    slots = []
    for (start, end), (_, inner) in zip(pairwise(edges), part.parts, strict=True):
        size = end - start
        place = Region(x + start, y, size, height) if part.across else Region(x, y + start, width, size)
        slots += _place(inner, place)
    return slots


def arrange(area: Region, focused: str, zoomed: bool) -> list[Slot]:
    """Slots that tile `area` and name every pane once; one that is out of sight has an empty region.

    The console's slot grows while it has the focus.
    """
    reading = focused in ("console", "findings")
    if area.width >= WIDE[0] and area.bottom >= WIDE[1]:
        plan = _wide(6 * reading)
    elif area.width >= MEDIUM[0] and area.bottom >= MEDIUM[1]:
        plan = _medium(8 * reading)
    else:
        plan = _small(reading)
    slots = _place(plan, area)
    if zoomed:
        return [Slot(area if focused in slot.panes else Region(), slot.panes) for slot in slots]
    return slots
