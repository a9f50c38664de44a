"""The Stack pane."""

from lanestep.debugger.stack import StackFrame
from lanestep_tui.drawing.spans import Line, Span, spread
from lanestep_tui.keys import key
from lanestep_tui.panes.base import Pane


class StackPane(Pane):
    """The focused lane's own calls, innermost first; or a host thread's."""

    title = "Stack"
    hotkey = "8"
    _frames: list[StackFrame] = []

    def load(self) -> None:
        self._frames = self.session.views.stack()
        self.go_to(self.bench.status.level)

    def __len__(self) -> int:
        return len(self._frames)

    def row(self, index: int) -> Line:
        frame = self._frames[index]
        here = index == self.bench.status.level
        left = [
            Span("▶" if here else " ", "focus"),
            Span(f"{frame.level} ", "faint"),
            Span(frame.function, "bold" if here else ""),
            Span(f" ({frame.arguments})", "dim"),
        ]
        return spread(left, [Span(f" :{frame.place.line}" if frame.place else "", "accent")], self.width)

    def when_empty(self) -> str:
        return "No stack."

    @key("enter", "select")
    def clicked(self) -> None:
        """Focus this frame."""
        if self._frames:
            self.bench.select(f"frame {self._frames[self.cursor].level}")
