"""A run with no host program, as when Python launches a kernel."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from lanestep.host.outcomes import Exited, Launched, Paused, explained
from lanestep.machine.events import EventKind

if TYPE_CHECKING:
    from lanestep.findings.inspector import Inspector
    from lanestep.host.execution import Outcome
    from lanestep.machine.dispatch import Dispatch
    from lanestep.machine.events import Steering


class MachineRun:
    """Stands in for an Execution. Its first `advance` calls `launch`, and it ends with the kernel."""

    report_failed_calls = False
    waiting_in = None

    def __init__(self, inspector: Inspector, launch: Callable[[], Dispatch]) -> None:
        self.machine, self.inspector, self.pid = inspector.machine, inspector, os.getpid()
        self._launch = launch
        self._running = self._pausing = False

    def advance(self, steering: Steering | None = None) -> Outcome:
        if not self._running:
            self._running = True
            return Launched(self._launch())
        while not self._pausing:
            event = self.machine.run(steering)
            if event.kind is EventKind.IDLE:
                return Exited(0)
            if event.kind in (EventKind.FAULT, EventKind.REPORT, EventKind.STALLED, EventKind.FINISHED):
                if found := explained(self.inspector, event):
                    return found
            elif event.kind is not EventKind.PAUSED:
                return event
        self._pausing = False
        return Paused()

    def pause(self) -> None:
        self._pausing = True
        self.machine.pause()

    def cancel_pause(self) -> None:
        self._pausing = False

    def send_input(self, data: bytes) -> None:
        """There is no host to read it."""

    def close_input(self) -> None:
        """There is no host to tell."""

    def close(self) -> None:
        if self._running:
            self._running = False
            self.machine.cancel()
            self.machine.set_watches([])
            self.machine.catch_placement = False
