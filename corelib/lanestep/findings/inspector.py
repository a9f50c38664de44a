"""The one object through which a run is checked, profiled and explained."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from lanestep.findings.finding import Finding
from lanestep.findings.ordering import Operation, Ordering
from lanestep.findings.report import Report
from lanestep.findings.suppressions import Suppression

if TYPE_CHECKING:
    from lanestep.findings.profile import Profile
    from lanestep.machine.dispatch import Dispatch
    from lanestep.machine.events import Event
    from lanestep.machine.machine import Machine
    from lanestep.machine.memory import Allocation


class Inspector:
    """Watches one machine. Methods that return findings have added them to `report`, and return only news.

    An origin is any object whose `.location` is None or has `.file` and `.line`.
    """

    def __init__(
        self,
        machine: Machine,
        checks: bool = False,
        profile: bool = False,
        suppressions: Sequence[Suppression] = (),
    ) -> None:
        self.machine = machine
        self.report = Report(suppressions)
        self.order = Ordering()
        self.checks = checks
        self.profiling = profile

    def explain(self, event: Event) -> list[Finding]:
        """Explain a FAULT, a REPORT (run on afterwards), or a STALLED that the host cannot end."""
        raise NotImplementedError

    def timed_out(self, seconds: float, host: object = None) -> Finding:
        """Say where the time went; `host` is the origin of the call that the host waits in."""
        raise NotImplementedError

    def why(self) -> list[str]:
        """Whether work still advances, and where it goes."""
        raise NotImplementedError

    def profile(self) -> Profile:
        """The counts so far, per kernel and line."""
        raise NotImplementedError

    def finish(self) -> None:
        """Bring the counts of repeats up to date. Call before showing the report."""

    def launched(self, operation: Operation, dispatch: Dispatch) -> None:
        """Call right after `machine.launch`, before the machine runs."""

    def will_copy(self, operation: Operation, target: int, size: int) -> None:
        """Call just before the bytes of a copy or memset land in device-visible memory."""

    def copied(
        self, operation: Operation, target: int | None, source: int | None, size: int
    ) -> list[Finding]:
        """Call as a copy (or a row of one) is made. None stands for plain host memory, or a memset's value."""
        return []

    def host_touched(
        self, address: int, size: int, write: bool, origin: object
    ) -> list[Finding]:
        """The host's own access to managed or pinned memory, while `checks and not order.settled`."""
        return []

    def host_fault(
        self, address: int, write: bool | None, origin: object
    ) -> Finding | None:
        """Explain the host's crash at an address, if that is a device pointer or freed device memory."""
        raise NotImplementedError

    def bad_range(
        self, call: str, address: int, size: int, write: bool, origin: object
    ) -> list[Finding]:
        """A copy or memset whose device side overruns an allocation, or lies in a freed one."""
        raise NotImplementedError

    def bad_free(
        self, call: str, allocation: Allocation, address: int, origin: object
    ) -> list[Finding]:
        """A second free of `allocation`, or a free of an address inside it."""
        raise NotImplementedError
