"""The Registers pane."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from lanestep.debugger.views.code import RegisterRow, RegistersView
from lanestep.ir.source_types import Float, Integer
from lanestep.ir.types import signed
from lanestep.machine.masks import has_lane
from lanestep_tui.drawing.spans import Line, Span, cell, clickable
from lanestep_tui.keys import key
from lanestep_tui.panes.base import Pane

if TYPE_CHECKING:
    from lanestep_tui.workbench import Workbench

FORMATS = ("declared", "hex", "integer", "float")
_CELL = {"declared": 10, "integer": 11, "hex": 8, "float": 10}


class RegistersPane(Pane):
    """The simulator's registers, not the hardware's, each with the variable that it holds. Scalar ones have
    one value; vector ones show the lanes around the focused one."""

    title = "Registers"
    short = "Regs"
    hotkey = "6"

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._view: RegistersView | None = None
        self._format = FORMATS[0]
        self._lane = 0
        self._longest_name = 0

    def load(self) -> None:
        self._view = self.session.views.registers()
        self._longest_name = (
            max((len(row.variable) for row in self._view.rows), default=0) if self._view else 0
        )
        self._lane = self.bench.status.device.lane if self.bench.status.device else 0

    def __len__(self) -> int:
        return len(self._view.rows) if self._view else 0

    @property
    def _label(self) -> int:
        """The width of a register's name and its variable's."""
        return 5 + max(4, min(self._longest_name, self.width // 4))

    @property
    def _cell(self) -> int:
        """The width of a lane's value. A global address needs 14 characters, and is no use cut short."""
        is_wide = self._view and any(row.is_vector and row.bits > 32 for row in self._view.rows)
        return 14 if is_wide else _CELL[self._format]

    def _lanes(self) -> range:
        size = self.session.profile.wave_size
        shown = max(1, min(size, (self.width - self._label - 1) // (self._cell + 1)))
        first = max(0, min(self._lane - (shown - 1) // 2, size - shown))
        return range(first, first + shown)

    def heading(self) -> list[Line]:
        if self._view is None:
            return []
        digits = self.session.profile.wave_size // 4
        state = [
            Span("exec ", "dim"),
            Span(f"0x{self._view.exec:0{digits}x}"),
            Span("  pc ", "dim"),
            Span(str(self._view.pc)),
        ]
        lanes = cell("lane", self._label, "faint")
        for lane in self._lanes():
            label = f"{'◆' * (lane == self._lane)}{lane}".rjust(self._cell)
            head = [Span(f"{label} ", "focus" if lane == self._lane else "faint")]
            lanes += clickable(head, partial(self.bench.actions.select_lane, lane))
        return [state, lanes]

    def row(self, index: int) -> Line:
        assert self._view
        register = self._view.rows[index]
        line = cell(register.name, 4, "type" if register.is_vector else "keyword") + cell(
            register.variable, self._label - 5
        )
        width = self._cell
        if not register.is_vector:
            return [*line, Span(self._text(register, 0).rjust(width)), Span("  scalar", "faint")]
        for lane in self._lanes():
            ink = "bold" if lane == self._lane else "" if has_lane(self._view.exec, lane) else "faint"
            text = self._text(register, lane) if has_lane(self._view.live, lane) else "·"
            line.append(
                Span((text if len(text) <= width else "…" + text[1 - width :]).rjust(width) + " ", ink)
            )
        return line

    def _text(self, register: RegisterRow, lane: int) -> str:
        bits = int(register.values[lane]) & (1 << register.bits) - 1
        form, type_ = self._format, register.type.resolved if register.type else None
        if form == "declared":
            form = "float" if isinstance(type_, Float) and not type_.is_bfloat else "hex"
            if isinstance(type_, Integer):
                return str(_signed(bits, register.bits) if type_.signed else bits)
        if form == "hex":
            return hex(bits) if self._format == "declared" else f"{bits:0{min(8, (register.bits + 3) // 4)}x}"
        if form == "float" and register.bits in (16, 32, 64):
            size = register.bits // 8
            return f"{float(np.frombuffer(bits.to_bytes(size, 'little'), f'<f{size}')[0]):.4g}"
        return str(_signed(bits, register.bits))

    def legend(self) -> Line:
        return [Span(f"simulated, as {self._format}", "dim")] if self._view else []

    def when_empty(self) -> str:
        return "Registers are shown while a wave has the focus."

    @key("x", "hex/integer/float", anytime=True)
    def next_format(self) -> None:
        """Show them as their variables are declared, in hex, as integers, or as floats."""
        self._format = FORMATS[(FORMATS.index(self._format) + 1) % len(FORMATS)]


def _signed(bits: int, size: int) -> int:
    return signed(bits, size) if size > 1 else bits
