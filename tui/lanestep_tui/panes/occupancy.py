"""The Occupancy pane."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from lanestep.debugger.views.device import OccupancyView
from lanestep.debugger.views.threads import Activity, ThreadsView
from lanestep.machine.occupancy import Resource, ceil_div
from lanestep.machine.occupancy_report import Gauge
from lanestep.wording import counted
from lanestep_tui.drawing.charts import FOCUSED, Glyph, area_chart, runs, stacked_bar
from lanestep_tui.drawing.spans import (
    Line,
    Span,
    brief,
    cell,
    first_fitting,
    paragraph,
    side_by_side,
    spread,
    width_of,
)
from lanestep_tui.keys import key
from lanestep_tui.panes.base import Listing
from lanestep_tui.panes.wave_marks import MARKS

if TYPE_CHECKING:
    from lanestep_tui.workbench import Workbench

TWO_COLUMNS = 76
_FULLNESS = (("·", "faint"), ("▫", "heat2"), ("▪", "heat3"), ("▣", "heat4"), ("■", "heat5"))
_DEVICE_WIDE = (Resource.DEVICE_WAVES, Resource.SCRATCH_WAVES)


class OccupancyPane(Listing):
    """How full the device is. The gauges are for the selected unit: solid for what is in use, thin for what
    the kernel could still fill. Below are every unit as a heat map, the selected one's SIMDs with a mark
    per wave, and resident waves over time. Click a unit or a wave."""

    title = "Occupancy"
    short = "Occ"
    hotkey = "4"
    moving = True
    has_cursor = False

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._profile = self.session.profile
        self._view = OccupancyView("", "", [], "", [], [0] * self._profile.units, {}, [])
        self._waves: ThreadsView | None = None
        self._unit = 0
        self._thread = 0
        self._per_row = 1

    def load(self) -> None:
        status = self.bench.status
        self._view, self._waves = self.session.views.occupancy(), self.session.views.threads()
        row = self._waves.find(status.device.wave) if status.device else None
        if row is not None and status.thread != self._thread:
            self._unit = int(self._waves.unit[row])
        self._thread = status.thread

    def body(self, height: int) -> list[Line]:
        if progress := self.bench.progress:
            self._view = replace(
                self._view,
                waves_per_unit=progress.waves_per_unit,
                in_use=progress.in_use,
                history=progress.history,
            )
            self._waves = None
        self.lines = self._two_columns(height) if self.width >= TWO_COLUMNS else self._one_column(height)
        return super().body(height)

    def _one_column(self, height: int) -> list[Line]:
        gauges, unit = self._gauges(self.width), self._simds(self.width)
        units = self._heat_map(self.width, height - len(gauges) - len(unit) - 1, spare=4)
        advice = self._advice(self.width)
        spare = height - len(gauges) - len(units) - len(unit)
        if spare < len(advice) + 3:
            return gauges + self._history(self.width, max(spare, 1)) + unit + units + advice
        return gauges + advice + self._history(self.width, min(spare - len(advice), 5)) + unit + units

    def _two_columns(self, height: int) -> list[Line]:
        half = self.width // 2 - 1
        left = self._gauges(half)
        advice = self._advice(half)
        left += advice if height - len(left) - len(advice) >= 3 else []
        left += self._history(half, max(1, min(height - len(left), 16)))
        unit = self._simds(half)
        return side_by_side(left, unit + self._heat_map(half, height - len(unit)), half + 2)

    def _gauges(self, width: int) -> list[Line]:
        view = self._view
        if not view.gauges:
            return [[Span("No kernel has been launched.", "dim")]]
        amounts = [self._in_use(gauge) for gauge in view.gauges]
        figures = [
            f"{_amount(used, gauge)}/{_amount(gauge.total, gauge)}"
            for used, gauge in zip(amounts, view.gauges, strict=True)
        ]
        labels, digits = max(len(gauge.label) for gauge in view.gauges), max(map(len, figures))
        limit = " ◀ limit" if width > 50 else " ◀"
        lines = []
        for gauge, used, figure in zip(view.gauges, amounts, figures, strict=True):
            ink = "changed" if gauge.limiting else "accent"
            parts = [
                (used, ("━", ink)),
                (max(gauge.used - used, 0), ("─", "dim")),
                (gauge.total - max(gauge.used, used), ("·", "faint")),
            ]
            lines.append(
                [
                    *cell(gauge.label, labels, "changed bold" if gauge.limiting else "dim"),
                    *stacked_bar(parts, width - labels - digits - len(limit) - 2),
                    Span(f" {figure:>{digits}}"),
                    Span(limit * gauge.limiting, "changed bold"),
                ]
            )
        return lines

    def _in_use(self, gauge: Gauge) -> int:
        view = self._view
        if gauge.resource in _DEVICE_WIDE:
            return min(view.resident_waves, gauge.used)
        return view.in_use[gauge.resource][self._unit] if view.in_use else 0

    def _advice(self, width: int) -> list[Line]:
        view = self._view
        texts = [f"{view.kernel}: {view.usage}"] * bool(view.usage) + view.gains
        return [line for text in texts for line in paragraph(text, width, "dim")]

    def _history(self, width: int, height: int) -> list[Line]:
        history = self._view.history
        if not history:
            return []
        clocks, waves = np.array(history).T
        label = "over time "
        columns = width - len(label) * (height == 1)
        moments = np.linspace(clocks[0], clocks[-1], 2 * max(columns, 1))
        values = waves[np.searchsorted(clocks, moments, side="right") - 1].tolist()
        chart = area_chart(values, max(int(waves.max()), 1), max(1, height - 1), "heat1")
        if height == 1:
            return [[Span(label, "dim"), *chart[0]]]
        return [_rule("resident waves over time", f"peak {int(waves.max()):,}", width), *chart]

    def _heat_map(self, width: int, height: int, spare: int = 0) -> list[Line]:
        """All units in `height` lines: two cells each if that leaves some `spare`, or several to a cell."""
        waves, full = self._view.waves_per_unit, self._profile.waves_per_unit
        cells = 2 if ceil_div(len(waves), max(width // 2, 1)) <= height - spare else 1
        across = max(1, width // cells)
        folded = ceil_div(len(waves), across * max(height, 2))
        self._per_row = across * folded
        glyphs = [
            _unit_glyph(max(waves[first : first + folded]), full) for first in range(0, len(waves), folded)
        ]
        glyphs[self._unit // folded] = FOCUSED
        glyphs = [(glyph.ljust(cells), ink) for glyph, ink in glyphs]
        return [
            runs(glyphs[first : first + across], partial(self._unit_clicked, first, cells, folded))
            for first in range(0, len(glyphs), across)
        ]

    def _unit_clicked(self, first: int, cells: int, folded: int, column: int) -> None:
        self._select((first + column // cells) * folded)

    def _simds(self, width: int) -> list[Line]:
        profile = self._profile
        here = counted(self._view.waves_per_unit[self._unit], "wave")
        title = _rule(
            f"◆ {profile.unit_name} {self._unit}: {here}", counted(profile.units, profile.unit_name), width
        )
        simds = [self._simd(simd) for simd in range(profile.simds)]
        across = max(1, (width + 1) // width_of(simds[0]))
        across = 2 if across == 3 else across
        lines = [
            [span for simd in simds[first : first + across] for span in simd]
            for first in range(0, len(simds), across)
        ]
        return [title, *lines]

    def _simd(self, simd: int) -> Line:
        waves, slots, label = self._waves, self._profile.slots, Span(f"SIMD{simd} ", "dim")
        if waves is None:
            return [label, Span("running"[:slots].ljust(slots + 1), "faint")]
        rows = np.flatnonzero((waves.unit == self._unit) & (waves.simd == simd))
        threads = waves.thread[rows].tolist()
        marks = [
            FOCUSED if thread == self._thread else MARKS[Activity(activity)][:2]
            for thread, activity in zip(threads, waves.activity[rows], strict=True)
        ]
        free = Span("·" * (slots - len(marks)) + " ", "faint")
        return [label, *runs(marks, partial(self._wave_clicked, threads)), free]

    def _wave_clicked(self, threads: list[int], index: int) -> None:
        self.bench.select(f"thread {threads[index]}")

    def summary(self) -> Line:
        most = self._profile.units * self._profile.waves_per_unit
        return [Span(f"{self._view.resident_waves:,} of {most:,} waves", "dim")]

    def legend(self) -> Line:
        scale = [Span(*glyph) for glyph in _FULLNESS]
        limit = [Span(f"◀ limit: {self._view.limit}", "changed")] if self._view.limit else []
        fullness = [Span("empty ", "dim"), *scale, Span(" full", "dim")]
        return first_fitting(self.width - 5, [*limit, Span("  " * bool(limit)), *fullness], limit or fullness)

    def _select(self, unit: int) -> None:
        self._unit = max(0, min(unit, self._profile.units - 1))

    @key("left", "←→:unit", anytime=True)
    def previous_unit(self) -> None:
        """The unit before."""
        self._select(self._unit - 1)

    @key("right", anytime=True)
    def next_unit(self) -> None:
        """The unit after."""
        self._select(self._unit + 1)

    @key("up k", anytime=True)
    def up(self) -> None:
        """The unit above."""
        self._select(self._unit - self._per_row)
        self.scroll(-1)

    @key("down j", anytime=True)
    def down(self) -> None:
        """The unit below."""
        self._select(self._unit + self._per_row)
        self.scroll(1)

    @key("enter", "its first wave")
    def focus_unit(self) -> None:
        """Focus the selected unit's first wave."""
        waves = self.session.views.threads()
        self.bench.select_first(waves.thread[waves.unit == self._unit])


def _unit_glyph(waves: int, full: int) -> Glyph:
    return _FULLNESS[min(ceil_div(waves * 4, full), 4)]


def _amount(number: int, gauge: Gauge) -> str:
    return f"{number / 1024:.3g}K" if gauge.resource is Resource.LDS and number else brief(number)


def _rule(title: str, remark: str, width: int) -> Line:
    return spread([Span(title, "bold")], [Span(f" {remark}", "dim")], width)
