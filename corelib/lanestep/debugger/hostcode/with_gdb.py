"""Host code in a session. GDB is started only when something asks about the host, and may be missing."""

from typing import TYPE_CHECKING

from lanestep.debugger.commands.registry import Command, CommandError
from lanestep.debugger.hostcode.side import HostSide, HostThread
from lanestep.debugger.points.stoppoints import Breakpoint
from lanestep.errors import LanestepError
from lanestep.host.execution import Execution
from lanestep.host.outcomes import Crashed, Found, Posted
lazy from lanestep.debugger.hostcode.run import HostRun
lazy from lanestep.host.gdb import HostStop
lazy from lanestep.host.gdb_mi import GdbError

if TYPE_CHECKING:
    from lanestep.debugger.locations import Location, Site
    from lanestep.debugger.session import Session
    from lanestep.debugger.stack import StackFrame
    from lanestep.debugger.stops import Stop
    from lanestep.debugger.values.tree import Node


class HostCode(HostSide):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._run: HostRun | None = None
        self._problem = ""  # why there is no GDB

    def _start(self) -> HostRun | None:
        """None without GDB, and when kernels are launched from Python, with no host program."""
        execution = self.session.runner
        if not self._run and not self._problem and isinstance(execution, Execution):
            try:
                self._run = HostRun(self.session, execution)
            except GdbError as error:
                self._problem = str(error)
        return self._run

    def close(self) -> None:
        super().close()
        run, self._run = self._run, None
        if run:
            run.close()

    def threads(self) -> list[HostThread]:
        return self._run.threads() if self._run else super().threads()

    def frames(self, thread: int) -> list[StackFrame]:
        run = self._start()
        return run.frames(thread) if run else super().frames(thread)

    def variables(self) -> list[Node]:
        run = self._start()
        return run.variables() if run else []

    def node(self, expression: str) -> Node:
        run = self._start()
        return run.node(expression) if run else super().node(expression)

    def resolve(self, location: Location) -> list[Site]:
        if run := self._start():
            return run.resolve(location)
        if self._problem:
            self.session.console.warn(f"Only device code was searched. {self._problem}")
        return []

    def check_condition(self, site: Site, condition: str) -> None:
        if run := self._start():
            run.check_condition(site, condition)

    def keep_off_mapped_memory(self) -> None:
        execution = self.session.runner
        if isinstance(execution, Execution) and execution.host_may_meddle:
            (self._run.halt if self._run else execution.freeze_host)()
            execution.freeze_forks()

    def resuming(self) -> None:
        super().resuming()
        points = self.session.breakpoints.enabled(Breakpoint)
        needed = any(site.unit is None for point in points for site in point.sites)
        if run := self._start() if needed else self._run:
            run.resuming()

    def execute(self, command: Command, text: str) -> None:
        if run := self._start():
            run.execute(command, text)
            return
        try:
            command.handler(self.session, text)
        except LanestepError as error:
            raise CommandError(f"{error}\n{self._problem}".rstrip()) from None

    def explain(self, event: object) -> Stop | None:
        if isinstance(event, Posted) and self._run:
            return self._run.explain(event.message) if isinstance(event.message, HostStop) else None
        on_host = isinstance(event, Crashed) or (isinstance(event, Found) and event.origin and event.fatal)
        if on_host and (run := self._start()):
            run.focus_signal()
        return None
