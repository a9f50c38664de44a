"""`session.views`: read-only snapshots for panes and scripts."""

from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from lanestep.debugger.displays import Displays
from lanestep.debugger.hostcode.side import HostThread
from lanestep.debugger.launches import DispatchRow
from lanestep.debugger.sources import SourceLine
from lanestep.debugger.stack import StackFrame, focused_stack
from lanestep.debugger.views.code import DisassemblyView, RegistersView, disassembly_view, registers_view
from lanestep.debugger.views.data import objects_in_view, variable_nodes
from lanestep.debugger.views.device import OccupancyView, occupancy_view, resources_in_use, waves_per_unit
from lanestep.debugger.views.status import Progress, StatusView, status_view
from lanestep.debugger.views.threads import LineLanes, ThreadsView, wave_lanes_by_line
from lanestep.errors import LanestepError

if TYPE_CHECKING:
    from lanestep.debugger.session import Session
    from lanestep.debugger.values.objects import MemoryObject
    from lanestep.debugger.values.tree import Node
    from lanestep.findings.finding import Finding
    from lanestep.findings.profile import Counts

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
        if not session.focus.frames():
            return []
        return variable_nodes(session.evaluator) + session.extension(Displays).nodes()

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

    def findings(self) -> list[Finding]:
        """All that this run has found, with their repeats counted."""
        if not self._session.is_built:
            return []
        self._session.inspector.finish()
        return list(self._session.inspector.report.findings)

    def counts_by_line(self, file: str) -> dict[int, Counts] | None:
        """The profile of one file, if the profile is on."""
        inspector = self._session.inspector if self._session.is_built else None
        return inspector.profile().lines_of(file) if inspector and inspector.profiling else None

    def displays(self) -> dict[int, str]:
        """Each display's expression, by number."""
        return {number: each.expression for number, each in self._session.extension(Displays).entries.items()}

    def memory_objects(self) -> list[MemoryObject]:
        """Like variables, these read on demand."""
        return objects_in_view(self._session.evaluator) if self._session.is_live else []

    def address_of_elements(self, expression: str) -> int:
        """Where an array lies or a pointer points; for anything else its own address, or 0."""
        evaluator = self._session.evaluator
        with suppress(LanestepError):
            return evaluator.integer(f"(unsigned long) &({expression})[0]")
        with suppress(LanestepError):
            return evaluator.evaluate(expression).address or 0
        return 0

    def is_same_place(self, one: str, other: str) -> bool:
        """Whether two expressions name the same bytes, as seen from the focus."""
        test = f"(void *) &{one} == &{other} && sizeof({one}) == sizeof({other})"
        with suppress(LanestepError):
            return bool(self._session.evaluator.integer(test))
        return False

    def progress(self) -> Progress:
        """What `session.on_progress` is given."""
        session = self._session
        rows = session.launches.rows(_DISPATCHES_IN_PROGRESS)
        waves, in_use = waves_per_unit(session), resources_in_use(session)
        return Progress(session.clock, rows, waves, in_use, list(session.launches.samples))
