"""The Assembly pane."""

from typing import TYPE_CHECKING

from lanestep.debugger.sources import SourceLine
from lanestep.debugger.views.code import DisassemblyView, InstructionRow
from lanestep_tui.drawing.spans import Line, Span, backed, fit
from lanestep_tui.keys import key
from lanestep_tui.panes.base import Pane
from lanestep_tui.panes.console import ConsolePane

if TYPE_CHECKING:
    from lanestep_tui.workbench import Workbench


class AssemblyPane(Pane):
    """The simulator's wave instructions for the focused function, under their source lines."""

    title = "Assembly"
    short = "Asm"
    hotkey = "a"
    margin = 3

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._view: DisassemblyView | None = None
        self._rows: list[InstructionRow | SourceLine] = []

    def load(self) -> None:
        self._view, self._rows = self.session.views.disassembly(), []
        if self._view is None:
            return
        place = None
        for instruction in self._view.rows:
            if instruction.place and instruction.place != place:
                place = instruction.place
                self._rows.append(place)
            self._rows.append(instruction)
            if instruction.pc == self._view.pc:
                self.go_to(len(self._rows) - 1)

    def __len__(self) -> int:
        return len(self._rows)

    def row(self, index: int) -> Line:
        row = self._rows[index]
        if isinstance(row, SourceLine):
            return [
                Span(f"{row.line:>5}  ", "faint"),
                Span(self.session.sources.text(row).strip(), "dim italic"),
            ]
        here = self._view is not None and row.pc == self._view.pc
        line = [Span(f"{row.pc:>9}", "faint"), Span(" ▶ " if here else "   ", "focus bold"), Span(row.text)]
        return backed(fit(line, self.width), "on-here") if here else line

    def summary(self) -> Line:
        return [Span(self._view.function, "dim")] if self._view else []

    def when_empty(self) -> str:
        return "Instructions are shown while a wave has the focus."

    @key("enter", "GPU assembly")
    def real_assembly(self) -> None:
        """Show the real AMDGPU assembly for the focused line (`disassemble /gpu`)."""
        self.bench.pane(ConsolePane).consult("disassemble /gpu")
