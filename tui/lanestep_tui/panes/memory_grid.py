"""One object in the Memory pane: rows of values, or a heat map. Only what is in sight is read."""

from functools import partial
from math import isqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lanestep.debugger.values.formats import format_number
from lanestep.debugger.values.levels import finite_range, levels_of
from lanestep.debugger.values.objects import MemoryObject
from lanestep.debugger.values.scalars import Scalar
from lanestep.ir.source_types import Float
from lanestep.machine.occupancy import ceil_div
from lanestep_tui.drawing.charts import Glyph, runs
from lanestep_tui.drawing.spans import Line, Span

#: Each level is a denser shade as well as a hotter colour.
SHADES = [(shade, f"heat{level} on-heat{max(level - 1, 0)}") for level, shade in enumerate(" ░░▒▒▓▓█")]
#: The share of values at each end that do not stretch the scale.
_TAIL = 0.02
_MEASURED = 256
_SEARCHED_AT_ONCE = 1 << 20


class Grid:
    def __init__(self, shown: MemoryObject) -> None:
        self.object = shown
        self.element = shown.element
        self.as_heat = False
        self.index = 0
        self._row_length = shown.columns
        self._columns = 1
        self._visible = range(1)
        self._cell = 1
        self._range = (0.0, 0.0)
        self._row_drawn = 0
        self.legend: Line = []

    @property
    def count(self) -> int:
        return self.object.size // self.element.size

    @property
    def rows(self) -> int:
        return ceil_div(self.count, self._columns)

    @property
    def row(self) -> int:
        return self.index // self._columns

    @property
    def expression(self) -> str:
        return self.object.expression(self.index, self.element)

    @property
    def label(self) -> str:
        return f"{self.object.name}[{self.index}]"

    @property
    def _margin(self) -> int:
        return len(str(self.count)) + 2

    def jump(self, index: int) -> None:
        self.index = max(0, min(index, self.count - 1))

    def set_row_length(self, length: int) -> None:
        self._row_length = min(length, self.count) if length > 0 else None

    def retype(self, element: Scalar) -> None:
        offset, self.element = self.index * self.element.size, element
        self.jump(offset // element.size)

    def find_odd(self) -> bool:
        """Move to the next element that is not finite, going round past the end."""
        if not isinstance(self.element, Float):
            return False
        for first, end in ((self.index + 1, self.count), (0, self.index + 1)):
            for start in range(first, end, _SEARCHED_AT_ONCE):
                values = self.object.read(start, min(_SEARCHED_AT_ONCE, end - start), self.element)
                if len(found := np.flatnonzero(~np.isfinite(values))):
                    self.jump(start + int(found[0]))
                    return True
        return False

    def lay_out(self, width: int, cursor: int, top: int, height: int) -> None:
        """Choose the columns in sight, after following the pane's `cursor` to its row."""
        self.jump(self.index + (cursor - self._row_drawn) * self._columns)
        room, side = width - self._margin, isqrt(self.count)
        if self.as_heat:
            square = side if side * side == self.count and side >= 8 else None
            self._columns = self._row_length or square or min(_power_of_two(room // 2), max(self.count, 1))
            self._cell = 2 if 2 * self._columns <= room else 1
        else:
            self._cell = 1 + (10 if isinstance(self.element, Float) else len(str(256**self.element.size)) + 2)
            self._columns = self._row_length or _power_of_two(room // self._cell)
            if self._cell * self._columns > room:
                self._cell = min(self._cell, self._widest(height) + 2)
        fitting = max(1, min(room // self._cell, self._columns))
        column = self.index % self._columns
        first = max(min(self._visible.start, column, self._columns - fitting), column + 1 - fitting)
        self._visible = range(first, first + fitting)
        self._row_drawn = self.row
        if self.as_heat:
            top = top if top <= self.row <= top + height else max(0, self.row - height // 2)
            self._range = finite_range(
                np.concatenate([self._read(row) for row in range(top, top + height)]), _TAIL
            )
        self._describe()

    def _widest(self, rows: int) -> int:
        """The longest text among the rows around the selected one, as far as that is quick to tell."""
        reach = min(rows * self._columns, _MEASURED)
        values = self.object.read(max(0, self.index - reach), 2 * reach, self.element)
        return max((len(self._text(number)) for number in np.unique(values).tolist()), default=1)

    def _read(self, row: int) -> NDArray[Any]:
        start = min(row * self._columns + self._visible.start, max(self.count - 1, 0))
        return self.object.read(start, len(self._visible), self.element)

    def _text(self, number: float) -> str:
        return format_number(self.element, number, brief=True).partition(" ")[0]

    def heading(self) -> list[Line]:
        step = ceil_div(6, self._cell) if self.as_heat else 1
        step = _power_of_two(2 * step - 1)
        align = "<" if self.as_heat else ">"
        labels = "".join(f"{f'+{column}':{align}{step * self._cell}}" for column in self._visible[::step])
        return [
            [Span((" " * self._margin + labels)[: self._margin + self._cell * len(self._visible)], "faint")]
        ]

    def line(self, row: int) -> Line:
        start = row * self._columns + self._visible.start
        values = self._read(row)[: max(0, self.count - start)]
        margin = [Span(f"{row * self._columns:>{self._margin - 1}}│", "faint")]
        if self.as_heat:
            levels = levels_of(values, *self._range)
            glyphs = [self._shade(*pair) for pair in zip(levels, values.tolist(), strict=True)]
            if 0 <= self.index - start < len(glyphs):
                glyphs[self.index - start] = ("◆".ljust(self._cell), "page on-text")
            return margin + runs(glyphs, partial(self._clicked, row, start, self._cell))
        for index, number in enumerate(values.tolist(), start):
            text = self._text(number)
            text = f"{number:.4g}" if len(text) >= self._cell and isinstance(number, float) else text
            ink = "bad bold" if not np.isfinite(float(number)) else "" if number else "faint"
            if index == self.index:
                text, ink = "◆" + text, "focus bold"
            margin.append(Span(text.rjust(self._cell), ink, partial(self._clicked, row, index, self._cell)))
        return margin

    def _shade(self, level: int, number: float) -> Glyph:
        low, high = self._range
        if level < 0:
            return "!" * self._cell, "page on-bad bold"
        if not 2 * low - high <= number <= 2 * high - low:
            return ("▲" if number > high else "▼").ljust(self._cell), "page on-changed"
        shade, ink = SHADES[level]
        return shade * self._cell, ink

    def _clicked(self, row: int, start: int, cell: int, column: int) -> None:
        self._row_drawn = row
        self.jump(start + column // cell)

    def _describe(self) -> None:
        values = self.object.read(self.index, 1, self.element).tolist()
        self.legend = [Span(f"{self.label} = {self._text(values[0])}", "focus")] if values else []
        if len(self._visible) < self._columns:
            self.legend.append(Span(f"  {len(self._visible)} of {self._columns} columns", "dim"))
        if self.as_heat:
            scale = [Span(*shade) for shade in SHADES]
            low, high = self._range
            self.legend += [Span(f"   {low:.4g} ", "dim"), *scale, Span(f" {high:.4g}", "dim")]


def _power_of_two(most: int) -> int:
    return 1 << max(most, 1).bit_length() - 1
