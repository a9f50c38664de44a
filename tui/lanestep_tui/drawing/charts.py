"""Pictures one or a few lines high. Each tells its states apart by glyph as well as by colour."""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import groupby

from lanestep.debugger.values.levels import bar, sparks
from lanestep.debugger.values.shape import Numbers
from lanestep_tui.drawing.spans import Line, Span

_LEFT_DOTS, _RIGHT_DOTS = (0, 0x40, 0x44, 0x46, 0x47), (0, 0x80, 0xA0, 0xB0, 0xB8)
#: One short of a full block, so that the sparklines of neighbouring rows do not touch.
_TALLEST_SPARK = 6
Glyph = tuple[str, str]

ACTIVE: Glyph = ("■", "active")
MIXED: Glyph = ("◧", "active")
MASKED: Glyph = ("□", "dim")
ENDED: Glyph = ("·", "faint")
FOCUSED: Glyph = ("◆", "focus")
FOCUSED_MASKED: Glyph = ("◇", "focus")


def runs(glyphs: Iterable[Glyph], pick: Callable[[int], object] | None = None) -> Line:
    """One-cell glyphs joined into spans; a click calls `pick` with the glyph's index."""
    line: Line = []
    start = 0
    for ink, group in groupby(glyphs, key=lambda glyph: glyph[1]):
        text = "".join(glyph[0] for glyph in group)
        line.append(Span(text, ink, _shifted(pick, start) if pick else None))
        start += len(text)
    return line


def _shifted(pick: Callable[[int], object], start: int) -> Callable[[int], object]:
    return lambda column: pick(start + column)


def _lanes_per_cell(lanes: int, room: int) -> int:
    """The smallest power of two that gets `lanes` into `room` cells."""
    per_cell = 1
    while lanes > per_cell * max(room, 1):
        per_cell *= 2
    return per_cell


def lane_strip(
    active: int,
    live: int,
    lanes: int,
    room: int,
    focus: int | None = None,
    ink: str = "active",
    pick: Callable[[int], object] | None = None,
) -> Line:
    """A wave's lanes, from its masks, several to a cell if need be; a click calls `pick` with a lane."""
    per_cell = _lanes_per_cell(lanes, room)
    whole = (1 << per_cell) - 1
    glyphs = []
    for first in range(0, lanes, per_cell):
        running, alive = active >> first & whole, live >> first & whole
        if focus is not None and first <= focus < first + per_cell:
            glyphs.append(FOCUSED if active >> focus & 1 else FOCUSED_MASKED)
        elif running:
            glyphs.append(((ACTIVE if running == whole else MIXED)[0], ink))
        else:
            glyphs.append(MASKED if alive else ENDED)
    return runs(glyphs, (lambda index: pick(index * per_cell)) if pick else None)


def stacked_bar(parts: Sequence[tuple[float, Glyph]], width: int) -> Line:
    """Amounts side by side in `width` cells; an amount above zero gets at least one."""
    total = sum(amount for amount, _ in parts)
    if total <= 0 or width < len(parts):
        return [Span(" " * width)]
    sizes = [max(1, round(width * amount / total)) if amount > 0 else 0 for amount, _ in parts]
    sizes[sizes.index(max(sizes))] += width - sum(sizes)
    return [Span(glyph * size, ink) for size, (_, (glyph, ink)) in zip(sizes, parts, strict=True)]


def heat_glyph(level: int) -> Glyph:
    """A level as both height and colour."""
    return bar(level), "bad bold" if level < 0 else f"heat{level}"


def sparkline(
    numbers: Numbers,
    room: int,
    focus: int | None = None,
    flagged: Collection[int] = (),
    pick: Callable[[int], object] | None = None,
) -> Line:
    """A value across lanes; a click calls `pick` with the lane that is drawn there."""
    per_cell = _lanes_per_cell(len(numbers), room)
    glyphs, lanes = [], []
    for index, spark in enumerate(sparks(numbers, per_cell, flagged)):
        lanes.append(spark.lane if spark else index * per_cell)
        if spark is None:
            glyphs.append(ENDED)
        elif spark.level < 0:
            glyphs.append(heat_glyph(spark.level))
        else:
            has_focus = focus is not None and focus // per_cell == index
            ink = "bad" if spark.lane in flagged else "focus" if has_focus else "shape"
            glyphs.append((bar(min(spark.level, _TALLEST_SPARK)), ink))
    return runs(glyphs, (lambda index: pick(lanes[index])) if pick else None)


def area_chart(values: Sequence[float], top: float, height: int, ink: str) -> list[Line]:
    """In braille, two values to a column, `height` lines high at `top`. The highest line comes first."""
    dots = [max(1, round(value / top * height * 4)) if value > 0 else 0 for value in values]
    lines = []
    for row in reversed(range(height)):
        filled = [max(0, min(4, each - row * 4)) for each in dots]
        pairs = zip(filled[::2], filled[1::2], strict=False)
        lines.append([Span("".join(chr(0x2800 + _LEFT_DOTS[a] + _RIGHT_DOTS[b]) for a, b in pairs), ink)])
    return lines
