"""The one object through which a run is checked, profiled and explained.

Every run has one, so the modules that only a bug or the checks need are imported when they are.
"""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from lanestep.findings.finding import Finding
from lanestep.findings.ordering import Operation, Ordering
from lanestep.findings.report import Report
from lanestep.findings.suppressions import Suppression
from lanestep.machine.events import Event, EventKind
lazy from lanestep.findings.faults import at_host_call, bad_free, bad_range, device_fault, host_fault
lazy from lanestep.findings.hangs import Hang
lazy from lanestep.findings.observation import Observation
lazy from lanestep.findings.profile import Profile
lazy from lanestep.findings.progress import Progress, Sighting, time_out

if TYPE_CHECKING:
    from lanestep.machine.dispatch import Dispatch
    from lanestep.machine.machine import Machine
    from lanestep.machine.memory import Allocation


class Inspector:
    """Watches one machine. Methods that return findings have added them to `report`, and return only news.

    An origin is any object whose `.location` is a Place or None.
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
        self._checks = self._profiling = False
        self._observation: Observation | None = None
        self._operations: WeakKeyDictionary[Dispatch, Operation] = WeakKeyDictionary()
        # The clock, and how many workgroups had finished, at the latest looks at each dispatch.
        self._sightings: WeakKeyDictionary[Dispatch, list[tuple[int, int]]] = WeakKeyDictionary()
        self._faults: dict[Hashable, Finding] = {}
        self._observe(checks, profile)

    @property
    def checks(self) -> bool:
        """Switched on in mid-run, they take all that has happened so far to be correct."""
        return self._checks

    @checks.setter
    def checks(self, on: bool) -> None:
        self._observe(on, self._profiling)

    @property
    def profiling(self) -> bool:
        return self._profiling

    @profiling.setter
    def profiling(self, on: bool) -> None:
        self._observe(self._checks, on)

    def _observe(self, checks: bool, profiling: bool) -> None:
        if (checks, profiling) == (self._checks, self._profiling):
            return
        self._checks, self._profiling = checks, profiling
        self._observation = self._observation or Observation(self.machine, self.report)
        self._observation.switch(checks, profiling, self._running())

    def _running(self) -> list[tuple[Operation, Dispatch]]:
        return [
            (self._operations[each], each) for each in self.machine.dispatches if each in self._operations
        ]

    def _add(self, finding: Finding) -> list[Finding]:
        return [finding] if self.report.add(finding) else []

    def explain(self, event: Event) -> list[Finding]:
        """Takes every FAULT, REPORT and FINISHED, and a STALLED that the host cannot end."""
        news = self._observation.collect(event) if self._observation else []
        if event.kind is EventKind.FINISHED and event.dispatch:
            self._operations.pop(event.dispatch, None)  # a history may keep the dispatch for long
        elif event.kind is EventKind.FAULT:
            news += self._fault(event)
        elif event.kind is EventKind.STALLED:
            waiting = (self.order.last_behind(operation) for operation, _ in self._running())
            behind = next(filter(None, waiting), None)
            news += self._add(Hang(self.machine, behind).finding())
        return news

    def _fault(self, event: Event) -> list[Finding]:
        # With --keep-going one line can fault millions of times. Each object has its own upper address bits.
        key = (
            event.dispatch and event.dispatch.launch.kernel,
            event.pc,
            event.fault,
            (event.address + (1 << 35)) >> 36,
        )
        if known := self._faults.get(key):
            known.count += 1
            return []
        finding = device_fault(self.machine, event)
        news = self._add(finding)
        self._faults[key] = self.report.original(finding)
        return news

    def _progresses(self) -> list[Progress]:
        machine, waves, found = self.machine, self.machine.waves(), []
        for dispatch in machine.dispatches:
            seen = [(dispatch.launched_at, 0), *self._sightings.get(dispatch, ())]
            earlier = [each for each in seen if each[0] < machine.clock]
            found.append(
                Progress(machine, dispatch, waves, Sighting(*earlier[-1] if earlier else (machine.clock, 0)))
            )
            self._sightings[dispatch] = [*earlier[-1:], (machine.clock, dispatch.finished)]
        return found

    def timed_out(self, seconds: float, host: object = None) -> Finding:
        """Says where the time went; `host` is the origin of the call that the host waits in."""
        finding = time_out(self.machine, seconds, self._progresses(), host)
        self.report.add(finding)
        return finding

    def why(self) -> list[str]:
        """Whether work still advances, and where it goes."""
        lines = [line for progress in self._progresses() for line in progress.lines()]
        return lines or ["no kernel is running: the time goes to the host"]

    def profile(self) -> Profile:
        """The counts so far, per kernel and line."""
        return self._observation.profile() if self._observation else Profile()

    def finish(self) -> None:
        """Brings the counts of repeats up to date. Call before showing the report."""
        if self._observation:
            self._observation.recount()

    def launched(self, operation: Operation, dispatch: Dispatch) -> None:
        """Call right after `machine.launch`, before the machine runs."""
        self._operations[dispatch] = operation
        if self._observation:
            self._observation.launched(operation, dispatch)

    def will_copy(self, operation: Operation, target: int, size: int) -> None:
        """Call just before a copy or memset changes memory that the device can reach."""
        if self._checks and self._observation and self._observation.checker:
            self._observation.checker.will_copy(operation, target, size)

    def copied(
        self, operation: Operation, target: int | None, source: int | None, size: int
    ) -> list[Finding]:
        """Call after a copy, or a row of one. None stands for plain host memory, or a memset's value."""
        if not (self._checks and self._observation and self._observation.checker):
            return []
        self._observation.checker.copied(operation, target, source, size)
        return self._observation.collect()

    def host_touched(self, address: int, size: int, write: bool, origin: object) -> list[Finding]:
        """The host's own access to managed or pinned memory, while `checks and not order.settled`."""
        if self.order.settled or not (self._checks and self._observation and self._observation.checker):
            return []
        self._observation.checker.host_touched(self.order.on_host("the host", origin), address, size, write)
        return self._observation.collect()

    def host_fault(self, address: int, write: bool | None, origin: object) -> Finding | None:
        """Explains the host's crash at an address, if that is a device pointer or freed device memory."""
        if finding := host_fault(self.machine, address, write):
            self.report.add(at_host_call(finding, origin))
        return finding

    def bad_range(self, call: str, address: int, size: int, write: bool, origin: object) -> list[Finding]:
        """A copy or memset that overruns its memory, or whose memory was freed."""
        return self._add(at_host_call(bad_range(self.machine, call, address, size, write), origin))

    def bad_free(self, call: str, allocation: Allocation, address: int, origin: object) -> list[Finding]:
        """A second free of `allocation`, or a free of an address inside it."""
        return self._add(at_host_call(bad_free(self.machine, call, allocation, address), origin))
