"""`session.views`: read-only snapshots for panes and scripts."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from lanestep.debugger.commands.display import Displays
from lanestep.debugger.hostcode.side import HostThread
from lanestep.debugger.launches import DispatchRow
from lanestep.debugger.sources import SourceLine
from lanestep.debugger.stack import StackFrame, focused_stack
from lanestep.debugger.views.code import DisassemblyView, RegistersView, disassembly_view, registers_view
from lanestep.debugger.views.device import OccupancyView, occupancy_view, resources_in_use, waves_per_unit
from lanestep.debugger.views.status import Progress, StatusView, status_view
from lanestep.debugger.views.threads import LineLanes, ThreadsView, wave_lanes_by_line

if TYPE_CHECKING:
    from lanestep.debugger.session import Session
    from lanestep.debugger.values.tree import Node

MOST_FRAMES = 200
_DISPATCHES_IN_PROGRESS = 20


@dataclass(frozen=True)
class BreakpointRow:
    """`kind` is GDB's: "breakpoint", "dprintf", "watchpoint", "read watchpoint", "catchpoint", ..."""

    number: int
    kind: str
    what: str
    places: tuple[SourceLine, ...]
    condition: str
    enabled: bool
    temporary: bool
    hits: int


class Views:
    """Take a view only while no command runs; it works in every state of the session.

    What comes back is a copy, which any thread may keep and read, even while the program runs on.
    """

    def __init__(self, session: Session) -> None:
        self._session = session
        self._threads: tuple[int, ThreadsView] | None = None

    def status(self) -> StatusView:
        return status_view(self._session)

    def threads(self) -> ThreadsView:
        """The same object until waves move, so a change of focus or frame costs nothing."""
        if self._threads is None or self._threads[0] != self._session.generation:
            self._threads = self._session.generation, ThreadsView(self._session)
        return self._threads[1]

    def host_threads(self) -> list[HostThread]:
        return self._session.host.threads() if self._session.is_live else []

    def lanes_by_line(self, file: str) -> dict[int, LineLanes]:
        """For the source gutter: how many lanes of the whole device stand on each line."""
        return self.threads().lanes_by_line(file)

    def wave_lanes_by_line(self, file: str) -> dict[int, LineLanes]:
        """The same for the focused wave alone."""
        wave = self._session.focus.wave
        return wave_lanes_by_line(self._session, wave, file) if wave else {}

    def stack(self) -> list[StackFrame]:
        return focused_stack(self._session, MOST_FRAMES)

    def variables(self) -> list[Node]:
        """The focused frame's variables, then the displays. Unlike other views, these read on demand."""
        session = self._session
        if not session.is_live:
            return []
        if session.focus.wave is None:
            return session.host.variables()
        return (
            session.evaluator.roots() + session.extension(Displays).nodes() if session.focus.frames() else []
        )

    def registers(self) -> RegistersView | None:
        return registers_view(self._session)

    def disassembly(self) -> DisassemblyView | None:
        return disassembly_view(self._session)

    def dispatches(self) -> list[DispatchRow]:
        """Running and finished dispatches in launch order; after the program's end too."""
        return self._session.launches.rows()

    def occupancy(self) -> OccupancyView:
        return occupancy_view(self._session)

    def breakpoints(self) -> list[BreakpointRow]:
        return [
            BreakpointRow(
                point.number,
                point.kind,
                point.what,
                point.places,
                point.condition,
                point.enabled,
                point.temporary,
                point.hits,
            )
            for point in self._session.breakpoints
        ]

    def progress(self) -> Progress:
        """What `session.on_progress` is given."""
        session = self._session
        rows = session.launches.rows(_DISPATCHES_IN_PROGRESS)
        waves, in_use = waves_per_unit(session), resources_in_use(session)
        return Progress(session.clock, rows, waves, in_use, list(session.launches.samples))
