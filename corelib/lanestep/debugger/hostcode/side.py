"""What a session asks about host code. This base answers without GDB."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from lanestep.debugger.commands.registry import Command
from lanestep.debugger.extensions import Extension
from lanestep.debugger.numbering import MAIN_THREAD
from lanestep.debugger.sources import SourceLine
from lanestep.debugger.stack import StackFrame
from lanestep.toolchain.demangle import without_signature

if TYPE_CHECKING:
    from lanestep.debugger.locations import Location, Site
    from lanestep.debugger.values.tree import Node
    from lanestep.host.origins import Origin


@dataclass(frozen=True)
class HostThread:
    """`number` comes from `session.threads`; `target_id` is like `Thread 0x7f00 (LWP 900) "demo"`."""

    number: int
    target_id: str
    frame: str


class HostSide(Extension):
    """`session.host` is the subclass `HostCode`, which falls back on these answers."""

    #: The runtime call or crash that the last stop was about, if any.
    origin: Origin | None = None

    def threads(self) -> list[HostThread]:
        """The host's threads. Every `info threads` asks, so it must be quick."""
        session = self.session
        program = session.target.name.partition(".")[0]
        frame = next(iter(self._frames_of_call()), "(running)")
        return [HostThread(MAIN_THREAD, f'process {session.runner.pid} "{program}"', str(frame))]

    def frames(self, thread: int) -> list[StackFrame]:
        return self._frames_of_call()

    def _frames_of_call(self) -> list[StackFrame]:
        """Without GDB, the stack is known only where the host is in a runtime call or has crashed."""
        origin = self.origin or self.session.runner.waiting_in
        return [
            StackFrame(
                level, without_signature(frame.function), "", SourceLine(frame.place.file, frame.place.line)
            )
            for level, frame in enumerate(origin.frames if origin else ())
        ]

    def variables(self) -> list[Node]:
        """Those of the focused host frame."""
        return []

    def node(self, expression: str) -> Node:
        """An expression's value in the focused host frame."""
        return self.session.evaluator.node(expression)

    def resolve(self, location: Location) -> list[Site]:
        """Where in host code a breakpoint would go, perhaps before the program runs."""
        return []

    def check_condition(self, site: Site, condition: str) -> None:
        """Raise the error in a condition at a host site."""

    def keep_off_mapped_memory(self) -> None:
        """The device is about to go back. Until the program resumes, no thread may see or change its past."""

    def resuming(self) -> None:
        """The program is about to run: bring the host sites of `session.breakpoints` up to date."""
        self.origin = None

    def close(self) -> None:
        """The run is over, whether or not it had begun."""
        self.origin = None

    def execute(self, command: Command, text: str) -> None:
        """Carry out a `host` command (`print`, `next`, `finish`, ...) on the focused host thread."""
        command.handler(self.session, text)
