"""The Memory pane."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from lanestep.debugger.values.objects import ELEMENT_TYPES, MemoryObject
from lanestep.errors import LanestepError
from lanestep.wording import counted
from lanestep_tui.drawing.spans import Line, Span, cell
from lanestep_tui.keys import Key, key
from lanestep_tui.panes.base import Pane
from lanestep_tui.panes.memory_grid import Grid

if TYPE_CHECKING:
    from lanestep_tui.workbench import Workbench


class MemoryPane(Pane):
    """The focused workgroup's shared arrays, and every allocation with the line that made it. Open one to see
    it as typed values or as a heat map."""

    title = "Memory"
    short = "Mem"
    hotkey = "7"
    live = False

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._objects: list[MemoryObject] = []
        self._longest_name = 0
        self._grid: Grid | None = None

    def load(self) -> None:
        self._objects = self.session.views.memory_objects()
        self._longest_name = max((len(each.name) for each in self._objects), default=0)
        if grid := self._grid:
            same = next((each for each in self._objects if each.address == grid.object.address), None)
            if same:
                grid.object = same
            else:
                self._grid = None

    def body(self, height: int) -> list[Line]:
        if grid := self._grid:
            grid.lay_out(self.width, self.cursor, self.top, height)
            if grid.row != self.cursor:
                self.go_to(grid.row)
        return super().body(height)

    def __len__(self) -> int:
        return self._grid.rows if self._grid else len(self._objects)

    def heading(self) -> list[Line]:
        return self._grid.heading() if self._grid else []

    def row(self, index: int) -> Line:
        if self._grid:
            return self._grid.line(index)
        each = self._objects[index]
        return [
            Span(" "),
            *cell(each.name, min(self._longest_name, self.width // 3), "accent"),
            *cell(f" {each.element}[{each.count}]", 22),
            *cell(each.kind, 8, "keyword"),
            *cell(each.origin, 20),
            Span(f"{each.address:#x}  {counted(each.size, 'byte')}" * (self.width > 84), "dim"),
        ]

    def summary(self) -> Line:
        return (
            [Span(f"{self._grid.object.name}: {self._grid.element}[{self._grid.count}]", "dim")]
            if self._grid
            else []
        )

    def legend(self) -> Line:
        return self._grid.legend if self._grid else []

    def hints(self) -> list[Key]:
        return super().hints() if self._grid else [replace(super().hints()[0], hint="open")]

    def when_empty(self) -> str:
        return "No device memory is allocated."

    def show(self, expression: str) -> None:
        """Open the object that an array lies in, or that a pointer points into."""
        address = self.session.views.address_of_elements(expression)
        found = next((each for each in self._objects if 0 <= address - each.address < each.size), None)
        if found is None:
            self.bench.say(f"{expression} is not in an allocation or a shared array.")
            return
        self.bench.focus("memory")
        self._open(found).jump((address - found.address) // found.element.size)

    def _expression(self, grid: Grid) -> str:
        """The selected element: by its name, if that means the same here."""
        return (
            grid.label if self.session.views.is_same_place(grid.label, grid.expression) else grid.expression
        )

    def _open(self, chosen: MemoryObject) -> Grid:
        self._grid = Grid(chosen)
        self.top = self.cursor = 0
        return self._grid

    def clicked(self) -> None:
        if not self._grid:
            self.open()

    @key("enter", "values/heat map")
    def open(self) -> None:
        """Open an object; then switch between its values and its heat map."""
        if self._grid:
            self._grid.as_heat = not self._grid.as_heat
        elif self._objects:
            self._open(self._objects[self.cursor])

    @key("escape backspace", anytime=True)
    def close(self) -> None:
        """Back to the list."""
        if grid := self._grid:
            self._grid, self.top = None, 0
            self.go_to(self._objects.index(grid.object))
        else:
            self.bench.actions.escape()

    @key("w", "who wrote this?")
    def who_wrote(self) -> None:
        """Who wrote this element? Go back to the lane and line that last did (`who-wrote`)."""
        if self._grid:
            self.bench.run(f"who-wrote {self._expression(self._grid)}")
            self.bench.focus("source")

    @key("W")
    def watch(self) -> None:
        """Stop when this element changes (`watch`)."""
        if self._grid:
            self.bench.run(f"watch {self._expression(self._grid)}")

    @key("left")
    def left(self) -> None:
        """The element before."""
        if self._grid:
            self._grid.jump(self._grid.index - 1)

    @key("right")
    def right(self) -> None:
        """The element after."""
        if self._grid:
            self._grid.jump(self._grid.index + 1)

    @key("x", "next NaN")
    def next_odd(self) -> None:
        """Go to the next NaN or infinity."""
        if self._grid and not self._grid.find_odd():
            self.bench.say(f"{self._grid.object.name} holds no NaN and no infinity.")

    @key("t", "type")
    def next_type(self) -> None:
        """Read it as another type."""
        if grid := self._grid:
            place = ELEMENT_TYPES.index(grid.element) if grid.element in ELEMENT_TYPES else -1
            grid.retype(ELEMENT_TYPES[(place + 1) % len(ELEMENT_TYPES)])

    @key("r", "row length")
    def set_row_length(self) -> None:
        """Set how many elements make a row."""
        if self._grid:
            self._ask_number("elements in a row: ", self._grid.set_row_length)

    @key("/", "index")
    def go_to_index(self) -> None:
        """Go to an index, which may be an expression such as `i`."""
        if self._grid:
            self._ask_number("index: ", self._grid.jump)

    def _ask_number(self, label: str, use: Callable[[int], None]) -> None:
        def answer(text: str) -> None:
            try:
                use(self.session.evaluator.integer(text))
            except LanestepError as error:
                self.bench.say(str(error), "bad")

        self.bench.ask(label, answer)
