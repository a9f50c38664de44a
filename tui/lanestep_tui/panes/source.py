"""The Source pane."""

import os
from functools import partial
from typing import TYPE_CHECKING

from lanestep.debugger.sources import SourceLine
from lanestep.debugger.stops import State
from lanestep.debugger.views.catalog import BreakpointRow
from lanestep.debugger.views.threads import LineLanes
from lanestep.findings.profile import Counts
from lanestep.findings.render import short_path
from lanestep_tui.drawing.charts import heat_glyph
from lanestep_tui.drawing.inks import HEAT_LEVELS
from lanestep_tui.drawing.spans import Line, Span, backed, between, brief, fit, inked, spread, width_of
from lanestep_tui.drawing.syntax import Highlighted
from lanestep_tui.keys import key
from lanestep_tui.overlays.picker import Choice, Picker
from lanestep_tui.panes.base import Pane
from lanestep_tui.panes.breakpoints import breakpoint_mark

if TYPE_CHECKING:
    from lanestep_tui.workbench import Workbench

#: The glyph, ink and word for each field of LineLanes.
STANDING = (
    ("■", "active", "active"),
    ("‖", "waiting", "at barrier"),
    ("↻", "changed", "spinning"),
    ("□", "dim", "masked"),
)
SHIFT = 16


class SourcePane(Pane):
    """The program. The gutter counts the lanes of the whole device that stand on each line; when the focused
    wave has diverged, its own lanes are counted on the right. A click in the gutter sets a breakpoint."""

    title = "Source"
    hotkey = "1"
    margin = 3

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.file = ""
        self._lines: list[str] = []
        self._text = Highlighted([])
        self._shift = 0
        self._sought = ""
        self._marking = False
        self._stop: object = None
        self._breakpoints: dict[int, BreakpointRow] = {}
        self._lanes: dict[int, LineLanes] = {}
        self._own_lanes: dict[int, LineLanes] = {}
        self._heat: dict[int, Counts] | None = None
        self._hottest = 1
        self._troubled: set[int] = set()
        self._open(next(iter(self.session.sources.files), ""))

    def _open(self, file: str) -> None:
        lines = self.session.sources.lines(file) if file else []
        if lines and "\0" in lines[0]:  # a built program, whose sources are not known yet
            file, lines = "", []
        if file != self.file:
            self._breakpoints, self._lanes, self._own_lanes, self._troubled = {}, {}, {}, set()
            self._heat, self._shift, self.stale = None, 0, True
        if lines != self._lines:
            self._text = Highlighted(lines)
        self.file, self._lines = file, lines

    def show(self, place: SourceLine | None) -> None:
        if place:
            self.refresh()
            self._open(place.file)
            self.go_to(place.line - 1)

    def load(self) -> None:
        session, status = self.session, self.bench.status
        self._open(self.file or next(iter(session.sources.files), ""))
        stop = (status.place, status.clock, status.thread, status.level)
        if stop != self._stop and status.place:
            self._open(status.place.file)
            self.go_to(status.place.line - 1)
            self._marking = False
        self._stop, self.stale = stop, False
        self._breakpoints = {
            place.line: point
            for point in session.views.breakpoints()
            for place in point.places
            if place.file == self.file
        }
        self._lanes = session.views.lanes_by_line(self.file)
        self._own_lanes = session.views.wave_lanes_by_line(self.file)
        places = (place for finding in session.views.findings() for place in finding.places)
        self._troubled = {place.line for place in places if place.file == self.file}
        self._heat = session.views.counts_by_line(self.file)
        self._hottest = max([1, *(counts.instructions for counts in (self._heat or {}).values())])

    def __len__(self) -> int:
        return len(self._lines)

    def row(self, index: int) -> Line:
        number, status = index + 1, self.bench.status
        here = status.place == (self.file, number) and not self.bench.running
        point = self._breakpoints.get(number)
        arrow = Span("▶ ", "focus bold") if here else Span("✗ " * (number in self._troubled) or "  ", "bad")
        gutter = [
            breakpoint_mark(point) if point else Span(" "),
            *self._heat_cell(number),
            *_lane_count(None if self.bench.running else self._lanes.get(number)),
            Span(f" {number:>{len(str(len(self)))}}", "text bold" if here else "faint"),
        ]
        line = [*(span._replace(click=partial(self._gutter_clicked, index)) for span in gutter), arrow]
        line += self._code(index)
        remark = self._remark(number)
        if remark and width_of(line) + width_of(remark) < self.width:
            line = spread(line, remark, self.width)
        if here:
            line = backed(
                fit(line, self.width),
                "on-alarm" if status.stop and status.stop.is_trouble else "on-here",
            )
        return line

    def _code(self, index: int) -> Line:
        code = self._text[index]
        start = self._text.lines[index].lower().find(self._sought) if self._marking else -1
        if start >= 0:
            start = width_of([Span(self._text.lines[index][:start])])
            end = start + width_of([Span(self._sought)])
            code = (
                between(code, 0, start)
                + inked(between(code, start, end), "page on-focus")
                + between(code, end)
            )
        return between(code, self._shift, self._shift + self.width) if self._shift else code

    def _heat_cell(self, number: int) -> Line:
        if self._heat is None:
            return []
        counts = self._heat.get(number)
        if not counts or not counts.instructions:
            return [Span(" " * 6)]
        glyph, ink = heat_glyph((HEAT_LEVELS - 1) * counts.instructions // self._hottest)
        return [Span(f"{brief(counts.instructions):>4}", "dim"), Span(f"{glyph} ", ink)]

    def _remark(self, number: int) -> Line:
        lanes = self._own_lanes.get(number)
        if lanes and any(each.inactive for each in self._own_lanes.values()):
            return [Span("◂ ", "faint"), *_standing(lanes), Span(" ")]
        counts = self._heat.get(number) if self._heat else None
        return [Span(_profile_remark(counts), "dim italic")] if counts else []

    def summary(self) -> Line:
        return [Span(os.path.basename(self.file), "dim")]

    def legend(self) -> Line:
        if not self._lanes or self.bench.running:
            return []
        return [
            Span("all lanes: ", "dim"),
            *_standing(LineLanes(*map(sum, zip(*self._lanes.values(), strict=True)))),
        ]

    def when_empty(self) -> str:
        return f"{short_path(self.file)} cannot be read." if self.file else "There is no source yet."

    @property
    def place(self) -> SourceLine:
        return SourceLine(self.file, self.cursor + 1)

    def act(self, command: str, rest: str = "") -> None:
        """Run a command on the cursor's line."""
        echo = f"{command} {self.place.brief}{rest}"
        self.bench.run(f"{command} {self.place.spec}{rest}", echo)

    def toggle_breakpoint(self) -> None:
        if point := self._breakpoints.get(self.place.line):
            self.bench.run(f"delete {point.number}")
        else:
            self.act("break")

    def run_to_cursor(self) -> None:
        if self.bench.status.state is State.STOPPED and self.bench.status.device:
            self.act("advance")
        else:
            self.act("tbreak")
            self.bench.run("continue" if self.bench.status.state is State.STOPPED else "run")

    def _gutter_clicked(self, index: int, column: int) -> None:
        self.cursor = index
        self.toggle_breakpoint()

    def search(self) -> None:
        self.bench.ask("find text, or a line number: ", self._find)

    def _find(self, text: str) -> None:
        if text.isascii() and text.isdigit() and len(text) < 10:
            self.go_to(int(text) - 1)
            return
        self._sought = text.lower() or self._sought
        lines = self._text.lines
        order = [*range(self.cursor + 1, len(lines)), *range(min(self.cursor + 1, len(lines)))]
        found = next((index for index in order if self._sought in lines[index].lower()), None)
        if found is None:
            self.bench.say(f"Not found: {self._sought}")
        elif self._sought:
            self.go_to(found)
            self._marking = True
            column = lines[found].lower().find(self._sought)
            self._shift = column - SHIFT if column > self.width - SHIFT else 0

    def pick_file(self) -> None:
        def choose(file: str) -> None:
            self.bench.focus("source")
            self.show(SourceLine(file, 1))

        files = self.session.sources.files
        choices = [
            Choice(os.path.basename(file), os.path.dirname(short_path(file)), "", partial(choose, file))
            for file in files
        ]
        Picker(self.bench, "Open a file", choices).open()

    @key("shift+left", anytime=True)
    def shift_left(self) -> None:
        """Scroll long lines left."""
        self._shift = max(0, self._shift - SHIFT)

    @key("shift+right", anytime=True)
    def shift_right(self) -> None:
        """Scroll long lines right."""
        longest = max(map(len, self._text.lines[self.top : self.top + self.height]), default=0)
        self._shift = min(self._shift + SHIFT, max(0, longest - SHIFT))


def _lane_count(lanes: LineLanes | None) -> Line:
    if lanes is None:
        return [Span(" " * 5)]
    glyph, ink, _ = STANDING[lanes.index(max(lanes))]
    return [Span(f"{brief(sum(lanes)):>4}{glyph}", ink)]


def _standing(lanes: LineLanes) -> Line:
    spans = [
        Span(f"  {number:,}{glyph} {word}", ink)
        for number, (glyph, ink, word) in zip(lanes, STANDING, strict=True)
        if number
    ]
    return between(spans, 2)


def _profile_remark(counts: Counts) -> str:
    """What is notable about a line's counts."""
    remarks = (
        (0 < counts.active_share < 0.9, f"{counts.active_share:.0%} active"),
        (counts.waiting, f"{counts.waiting_share:.0%} waiting"),
        (counts.atomics, f"{brief(counts.atomics)} atomics"),
        (counts.global_accesses, f"{counts.segments_per_access:.1f} segments"),
        (counts.bank_conflicts, f"{brief(counts.bank_conflicts)} bank conflicts"),
    )
    return "".join(f" {text} " for notable, text in remarks if notable)
