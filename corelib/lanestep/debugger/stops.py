"""Why a program stopped."""

from dataclasses import dataclass
from enum import Enum

from lanestep.findings.finding import Finding


class State(Enum):
    """Where a session is in its program's life."""

    NOT_STARTED = "not started"
    BUILDING = "building"
    RUNNING = "running"
    STOPPED = "stopped"
    EXITED = "exited"


class StopKind(Enum):
    ENTRY = "entry"
    BREAKPOINT = "breakpoint"
    WATCHPOINT = "watchpoint"
    CATCHPOINT = "catchpoint"
    STEP = "step"
    ENDED = "ended"  # the stepped lane or wave did
    WAITING = "waiting"
    PAUSE = "pause"
    FAULT = "fault"
    HANG = "hang"
    FINDING = "finding"
    HISTORY = "history"
    EXITED = "exited"


@dataclass(frozen=True)
class Stop:
    """One stop. `RunControl.report` moves the focus to `wave` and `lane` and prints it as

    <first>
    [Switching to thread ...]       if the focus moved
    <before>
    <lead-in><frame>                the frame only after a lead-in, or in a new function
    <source line>
    <after>

    `summary` is its one line for a status bar. `commands` run once it has been reported.
    """

    kind: StopKind
    summary: str
    wave: int | None = None
    lane: int | None = None
    before: str = ""
    lead_in: str = ""
    after: str = ""
    commands: tuple[str, ...] = ()
    first: str = ""
    findings: tuple[Finding, ...] = ()

    @property
    def is_trouble(self) -> bool:
        """Whether a bug of the program's caused it."""
        return self.kind in (StopKind.FAULT, StopKind.HANG, StopKind.FINDING)
