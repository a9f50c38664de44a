"""What `Execution.advance` can return, besides the machine's own events."""

import signal
from typing import TYPE_CHECKING, NamedTuple

from lanestep.machine.events import EventKind

if TYPE_CHECKING:
    from lanestep.findings.finding import Finding
    from lanestep.findings.inspector import Inspector
    from lanestep.host.origins import Frame, Origin
    from lanestep.machine.dispatch import Dispatch
    from lanestep.machine.events import Event


class Launched(NamedTuple):
    """A dispatch is on the device, and none of it has run."""

    dispatch: Dispatch


class Found(NamedTuple):
    """A bug, on the device (`event`) or on the host (`origin`).

    `findings` holds only what is new, so it is empty when a fatal one comes round again.
    A fatal one is a fault, a hang or a time-out: a plain run ends there.
    """

    findings: list[Finding]
    fatal: bool
    event: Event | None = None
    origin: Origin | None = None


class FailedCall(NamedTuple):
    """A runtime call is about to return an error, such as "hipErrorInvalidValue"."""

    origin: Origin
    error: str


class Crashed(NamedTuple):
    """The host program got a fatal signal. It waits, with its stack intact, until the next advance."""

    signal: int
    address: int | None  # that it could not reach
    origin: Origin

    @property
    def frames(self) -> list[Frame]:
        return self.origin.frames

    def __str__(self) -> str:
        where = "" if self.address is None else f" at address {self.address:#x}"
        return f"the host program received {describe_signal(self.signal)}{where}"


class Paused(NamedTuple):
    """`pause` was called. The device has stopped; the host may still be running."""


class Posted(NamedTuple):
    """What was given to `post`."""

    message: object


class Exited(NamedTuple):
    """The program has ended. After a signal, `status` is 128 plus its number, as in a shell."""

    status: int
    signal: int | None = None


def describe_signal(number: int) -> str:
    """Such as "SIGSEGV (Segmentation fault)"."""
    return f"{signal_name(number)} ({signal.strsignal(number)})"


def signal_name(number: int) -> str:
    """A real-time signal goes by its number, as in GDB."""
    return next((known.name for known in signal.Signals if known == number), f"SIG{number}")


def explained(inspector: Inspector, event: Event) -> Found | None:
    """What a FAULT, REPORT, STALLED or FINISHED comes to. None if the program should simply go on."""
    findings, kind = inspector.explain(event), event.kind
    fatal = kind is EventKind.STALLED or (kind is EventKind.FAULT and not inspector.machine.keep_going)
    return Found(findings, fatal, event) if findings or fatal else None
