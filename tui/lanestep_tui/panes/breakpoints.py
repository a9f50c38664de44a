"""The Breakpoints pane."""

from typing import TYPE_CHECKING

from lanestep.debugger.views.catalog import BreakpointRow
from lanestep.wording import counted
from lanestep_tui.drawing.spans import Line, Span, spread
from lanestep_tui.keys import key
from lanestep_tui.panes.base import Pane

if TYPE_CHECKING:
    from lanestep_tui.workbench import Workbench


def breakpoint_mark(point: BreakpointRow) -> Span:
    return Span("◐" if point.condition else "●", "bad") if point.enabled else Span("○", "dim")


class BreakpointsPane(Pane):
    """Breakpoints, watchpoints and catchpoints, with their conditions and hits."""

    title = "Breakpoints"
    short = "Brk"
    hotkey = "9"

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._points: list[BreakpointRow] = []

    def load(self) -> None:
        self._points = self.session.views.breakpoints()

    def __len__(self) -> int:
        return len(self._points)

    def row(self, index: int) -> Line:
        point = self._points[index]
        where = point.places[0].brief if point.places else point.what
        kind = "" if point.kind == "breakpoint" else point.kind.removesuffix("point") + " "
        left = [
            breakpoint_mark(point),
            Span(f" {point.number} ", "dim"),
            Span("once " * point.temporary + kind, "keyword"),
            Span(where, "" if point.enabled else "dim"),
            Span(f" if {point.condition}" if point.condition else "", "shape"),
        ]
        return spread(left, [Span(f" {counted(point.hits, 'hit')}" if point.hits else "", "dim")], self.width)

    def when_empty(self) -> str:
        return "None yet. b sets one at the source cursor, and W watches a variable."

    @key("enter", "show")
    def clicked(self) -> None:
        """Show its line in Source."""
        if self._points and self._points[self.cursor].places:
            self.bench.show_source(self._points[self.cursor].places[0])

    @key("x", "on/off")
    def toggle(self) -> None:
        """Disable or enable it."""
        if self._points:
            point = self._points[self.cursor]
            self.bench.run(f"{'disable' if point.enabled else 'enable'} {point.number}")

    @key("=", "condition")
    def set_condition(self) -> None:
        """Change its condition."""
        if self._points:
            point = self._points[self.cursor]
            self.bench.ask(
                "if ", lambda text: self.bench.run(f"condition {point.number} {text}"), point.condition
            )

    @key("delete backspace", "del:remove")
    def remove(self) -> None:
        """Delete it."""
        if self._points:
            self.bench.run(f"delete {self._points[self.cursor].number}")
