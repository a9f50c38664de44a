"""The Variables pane."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from lanestep.debugger.stops import State
from lanestep.debugger.values.shape import Kind, Shape
from lanestep.debugger.values.tree import Node
from lanestep.machine.masks import has_lane
from lanestep_tui.drawing.charts import sparkline
from lanestep_tui.drawing.spans import Line, Span, cell, clickable, fit, inked, width_of
from lanestep_tui.keys import key
from lanestep_tui.panes.base import Pane
from lanestep_tui.panes.memory import MemoryPane

if TYPE_CHECKING:
    from lanestep_tui.workbench import Workbench

PAGE = 100


class Row(NamedTuple):
    """A node; or, under it, some of its `lanes` (with each lane's text), or an offer of `more` children."""

    node: Node
    depth: int
    lanes: range | None = None
    texts: list[str] = []
    more: int = 0


class VariablesPane(Pane):
    """Each row has the focused lane's value, and then the value's shape across the wave: the same in all
    lanes, a ramp such as `64 + lane`, or a sparkline with outliers and NaNs flagged.
    Click a sparkline to go to a lane."""

    title = "Variables"
    short = "Vars"
    hotkey = "2"
    live = False

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._roots: list[Node] = []
        self._rows: list[Row] = []
        #: By expression: how many children are shown, and which rows have their table of lanes open.
        self._opened: dict[str, int] = {}
        self._tabled: set[str] = set()
        self._moment: object = None
        self._viewer: object = None
        self._seen: dict[str, object] = {}
        self._seen_before: dict[str, object] = {}
        self._name_width = 0
        self._legend = ""

    def load(self) -> None:
        status, session = self.bench.status, self.session
        kept = self._node and self._node.expression
        self._roots, self._rows = [], []  # in case the view fails
        self._roots = session.views.variables()
        viewer = (status.thread, status.device and status.device.lane, status.function, status.level)
        if viewer != self._viewer:
            self._seen, self._seen_before = {}, {}
        elif (status.clock, status.stop) != self._moment:
            self._seen, self._seen_before = {}, self._seen
        else:
            self._seen_before = self._seen | self._seen_before
        self._viewer, self._moment = viewer, (status.clock, status.stop)
        self.resized()
        changed = [node.expression for node in self._roots if self._has_changed(node)]
        wanted = changed[-1] if changed and not self.focused else kept
        if not (self._node and self._node.expression == wanted):
            self.go_to(
                next((index for index, row in enumerate(self._rows) if row.node.expression == wanted), 0)
            )

    def _has_changed(self, node: Node) -> bool:
        now = self._seen[node.expression] = node.fingerprint if node.ready else None
        return self._seen_before.get(node.expression, now) != now

    def resized(self) -> None:
        self._rows = [row for node in self._roots for row in self._flatten(node, 0)]
        widest = max(
            (2 * row.depth + len(row.node.name) for row in self._rows if "::" not in row.node.name), default=0
        )
        self._name_width = min(max(widest, 6), self.width // 3)

    def _flatten(self, node: Node, depth: int) -> Iterator[Row]:
        yield Row(node, depth)
        if node.expression in self._tabled and (texts := self._lane_texts(node)):
            fitting = max(1, (self.width - 5) // (max(map(len, texts)) + 2))
            across = max(each for each in (1, 2, 4, 6, 8, 16) if each <= fitting)
            for first in range(0, len(texts), across):
                if any(texts[first : first + across]):
                    yield Row(node, depth, range(first, min(first + across, len(texts))), texts)
        if shown := self._opened.get(node.expression):
            for child in node.children(0, shown):
                yield from self._flatten(child, depth + 1)
            if node.child_count > shown:
                yield Row(node, depth + 1, more=node.child_count - shown)

    def _lane_texts(self, node: Node) -> list[str]:
        """Floats lose digits rather than make the table long: the focused lane's row has them all."""
        texts, numbers = node.lane_texts(), node.numbers()
        if numbers is None or numbers.dtype.kind != "f" or self.width > 8 * max(map(len, texts)) + 21:
            return texts
        return [
            text and min(text, f"{number:.4g}", key=len)
            for text, number in zip(texts, numbers.data.tolist(), strict=True)
        ]

    def __len__(self) -> int:
        return len(self._rows)

    def row(self, index: int) -> Line:
        row = self._rows[index]
        node, indent = row.node, "  " * row.depth
        if row.lanes:
            return self._lane_row(row.lanes, row.texts, node.shape)
        if row.more:
            return [Span(f"{indent} … {row.more:,} more", "dim")]
        is_open = node.expression in self._opened or node.expression in self._tabled
        fold = "▾" if is_open else "▸" if node.child_count else " "
        name = [
            Span(indent + fold, "dim"),
            Span(node.name, "keyword" if node.role == "expression" else "accent"),
        ]
        column = (
            max(self._name_width + 1, min(width_of(name), self.width // 2))
            if node.child_count
            else self._name_width + 1
        )
        line = [*fit(name, column), Span(" ")]
        if not node.ready:
            return inked([*line, Span(" not yet set", "italic")], "faint")
        changed = self._has_changed(node)
        line.append(Span("*" if changed else " ", "changed"))
        ink = "changed bold" if changed else "bold" if self._is_active else "dim"
        room = self.width - width_of(line)
        shape = node.shape
        if shape is None:
            return [
                *line,
                Span(f"{node.note} " if node.note else "", "keyword"),
                Span(node.text, "changed" * changed),
            ]
        text = f"→ {node.note}" if node.note and node.note != "shared" else node.text
        column = max(min(12, room // 3 + 1), min(len(text), room - 10))
        return line + cell(text, column, ink) + self._shape(node, shape, room - column - 1)

    @property
    def _is_active(self) -> bool:
        return self.bench.status.device is None or self.bench.status.device.active

    def _shape(self, node: Node, shape: Shape, room: int) -> Line:
        odd = _odd_lanes(shape)
        numbers, lane = node.numbers(), self.bench.status.device
        if shape.kind is Kind.UNIFORM:
            return [Span(shape.summary, "bad bold" if odd else "faint")]
        if numbers is None or lane is None or room < 8 or (shape.kind is Kind.RAMP and not odd):
            return [Span(shape.summary, "bad" if odd else "shape")]
        cells = 64 if room > 88 else 32 if room > 52 else 16 if room > 23 else 8
        # What is wrong comes last in a summary, and is the part to keep.
        summary = shape.summary
        while odd and len(summary) > room - cells - 1 and ", " in summary:
            summary = summary.partition(", ")[2]
        words = Span(summary, "bad bold" if odd else "dim")
        picture = sparkline(numbers, cells, lane.lane, odd, self.bench.actions.select_lane)
        return [*picture, Span(" "), words]

    def _lane_row(self, lanes: range, texts: list[str], shape: Shape | None) -> Line:
        focus, odd = self.bench.status.device, _odd_lanes(shape) if shape else []
        width = max(map(len, texts))
        line = [Span(f" {lanes.start:>2}│", "faint")]
        for lane in lanes:
            mark, ink = "", ""
            if focus and focus.lane == lane:
                mark, ink = "◆", "focus bold"
            elif lane in odd:
                mark, ink = "!", "bad bold"
            elif focus and not has_lane(focus.exec, lane):
                mark, ink = "□" if texts[lane] else "", "dim"
            entry = [Span((mark + (texts[lane] or "·")).rjust(width + 2), ink)]
            line += clickable(entry, partial(self.bench.actions.select_lane, lane))
        return line

    def summary(self) -> Line:
        lane = self.bench.status.device
        if lane is None or not self._rows:
            return []
        return [
            Span(f"lane {lane.lane}", "dim")
            if lane.active
            else Span(f"□ lane {lane.lane} inactive", "changed")
        ]

    def legend(self) -> Line:
        return [Span(self._legend, "dim")] if self._legend else []

    def body(self, height: int) -> list[Line]:
        body = super().body(height)
        node = self._node
        self._legend = node.type_name if node and self.focused else self.bench.status.function
        return body

    def when_empty(self) -> str:
        status = self.bench.status
        if status.state is not State.STOPPED:
            return "Variables are shown while the program is stopped."
        return (
            "No variables here. d adds an expression."
            if status.function or not status.device
            else "This lane has ended."
        )

    @property
    def _node(self) -> Node | None:
        return self._rows[self.cursor].node if self.cursor < len(self._rows) else None

    @key("enter", "open")
    def clicked(self) -> None:
        """Open or close its parts; for a number, the table of all lanes."""
        if (node := self._node) is None:
            return
        if self._rows[self.cursor].more:
            self._opened[node.expression] += PAGE
        elif not node.child_count or node.expression in self._tabled:
            self.toggle_lanes()
        elif self._opened.pop(node.expression, None) is None:
            self._opened[node.expression] = PAGE
            self.top = max(self.top, self.cursor - self.height // 2)
        self.resized()

    @key("l")
    def toggle_lanes(self) -> None:
        """Open or close the table of all lanes."""
        if node := self._node:
            self._tabled ^= {node.expression}
            self.resized()
            rows = [
                index
                for index, row in enumerate(self._rows)
                if row.node.expression == node.expression and not row.more
            ]
            self.go_to(rows[0])
            self.top = min(rows[0], max(self.top, rows[-1] + 1 - self.height))

    @key("w", "who wrote this?")
    def who_wrote(self) -> None:
        """Who wrote this? Go back to the lane and line that last did (`who-wrote`)."""
        if node := self._node:
            self.bench.run(f"who-wrote {node.expression}")

    @key("x", "odd lane")
    def next_odd_lane(self) -> None:
        """Go to the next lane that holds a NaN, an infinity or an outlier."""
        node, focus = self._node, self.bench.status.device
        odd = _odd_lanes(node.shape) if node and node.shape else []
        if odd and focus:
            self.bench.actions.select_lane(next((lane for lane in odd if lane > focus.lane), odd[0]))
        else:
            self.bench.say("No lane stands out in this value.")

    @key("W", "watch")
    def watch(self) -> None:
        """Stop when it changes (`watch`)."""
        if node := self._node:
            self.bench.run(f"watch {node.expression}")

    @key("=")
    def assign(self) -> None:
        """Change it in the focused lane (`set var`)."""
        if node := self._node:
            self.bench.ask(
                f"{node.name} = ", lambda text: self.bench.run(f"set var {node.expression} = {text}")
            )

    @key("delete backspace")
    def undisplay(self) -> None:
        """Remove an expression that `d` added (`undisplay`)."""
        for number, expression in self.session.views.displays().items():
            if self._node and self._node.role == "expression" and self._node.expression == expression:
                self.bench.run(f"undisplay {number}")
                return

    @key("m", "memory")
    def show_memory(self) -> None:
        """Show the array, or what the pointer points to, in Memory."""
        if node := self._node:
            self.bench.pane(MemoryPane).show(node.expression)


def _odd_lanes(shape: Shape) -> list[int]:
    return sorted({*shape.outliers, *shape.nans, *shape.infinities})
