"""What the checks and the profile have gathered in a run, however often they were switched on and off."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from lanestep.findings.checker import Checker
from lanestep.findings.code import Code
from lanestep.findings.finding import Finding, Kind
from lanestep.findings.incidents import Incident
from lanestep.findings.profile import Counts, KernelProfile, Profile
from lanestep.findings.sites import Tables
from lanestep.findings.words import kernel_name
from lanestep.machine.events import Event, EventKind, Fault

if TYPE_CHECKING:
    from lanestep.findings.ordering import Operation
    from lanestep.findings.report import Report
    from lanestep.machine.dispatch import Dispatch
    from lanestep.machine.image import Kernel
    from lanestep.machine.machine import Machine

# Going on after any other fault ends the faulty lanes.
_SKIPPED_FAULTS = (Fault.BAD_ADDRESS, Fault.MISALIGNED, Fault.BAD_FREE)
_DIFFERENCES = ("instructions", "lanes", "waiting")
_TOTALS = [name for name in vars(Counts()) if name not in (*_DIFFERENCES, "lane_slots")]


@dataclass
class _Folded:
    """The finding that an incident went into, and how many of its repeats that has counted."""

    finding: Finding
    counted: int


class Observation:
    def __init__(self, machine: Machine, report: Report) -> None:
        self.checker: Checker | None = None
        self._machine, self._report = machine, report
        self._profiling = False
        self._tables: dict[Kernel, Tables] = {}
        self._names: dict[Kernel, str] = {}
        self._launches: Counter[Kernel] = Counter()
        self._folded: dict[int, _Folded] = {}
        self._doubtful: list[int] = []
        self._distances: dict[Hashable, int] = {}
        self._lost_lanes: set[int] = set()  # dispatches

    def switch(self, checks: bool, profiling: bool, running: list[tuple[Operation, Dispatch]]) -> None:
        self._profiling = profiling
        if self.checker and checks and self.checker.checks:
            self._launches.update(dispatch.launch.kernel for _, dispatch in running if profiling)
            self.checker.count(profiling)
            return
        if self.checker:
            self.recount()
            self.checker.close()
        self._folded, self._doubtful = {}, []
        self.checker = Checker(self._machine, checks, profiling) if checks or profiling else None
        for operation, dispatch in running:
            self.launched(operation, dispatch)

    def launched(self, operation: Operation, dispatch: Dispatch) -> None:
        if not self.checker:
            return
        kernel = dispatch.launch.kernel
        if kernel not in self._tables:
            self._tables[kernel], self._names[kernel] = Tables(Code(kernel)), kernel_name(dispatch)
        self._launches[kernel] += self._profiling
        self.checker.launched(operation, dispatch, self._tables[kernel])

    def collect(self, event: Event | None = None) -> list[Finding]:
        """Reports the incidents that are new, and returns the findings that are."""
        if not (checker := self.checker):
            return []
        if event and event.dispatch and event.kind is EventKind.FINISHED:
            checker.finished(event.dispatch)
        news: list[Finding] = []
        waiting, self._doubtful = [*self._doubtful, *checker.new_incidents()], []
        stuck = event is not None and event.kind is EventKind.STALLED
        for number in waiting:
            raw = checker.log.incidents[number]
            if raw.there.activity not in checker.activities:  # its kernel was cancelled long ago
                continue
            incident = Incident(checker, self._machine.image, raw)
            if raw.doubtful:
                reader = incident.plain_read
                if self._tables[reader.kernel.launch.kernel].is_peek(reader.pc):
                    continue
                if reader.kernel in self._machine.dispatches and not stuck:
                    self._doubtful.append(number)
                    continue
            if (finding := incident.finding()) and not self._is_knock_on(finding, incident):
                news += [finding] * self._report.add(finding)
                self._folded[number] = _Folded(self._report.original(finding), raw.count)
                self._widen(finding, incident.distance)
        if event and event.dispatch and event.fault is not None and event.fault not in _SKIPPED_FAULTS:
            self._lost_lanes.add(event.dispatch.id)
        if checker.log.exhausted:
            self._report.note(
                "this machine ran out of memory for the checks, so some accesses went unchecked"
            )
        return news

    def _widen(self, finding: Finding, distance: int) -> None:
        """A race takes the fix for the farthest threads that it was seen between."""
        original = self._report.original(finding)
        if finding.kind is Kind.RACE and distance > self._distances.setdefault(finding.identity, distance):
            self._distances[finding.identity], original.fix = distance, finding.fix
            original.details.append(f"they also race between {('waves', 'blocks', 'streams')[distance - 1]}")

    def _is_knock_on(self, finding: Finding, incident: Incident) -> bool:
        """Lanes that a reported fault has ended are bound to be missed, as are writes gone astray."""
        if finding.kind is Kind.UNINITIALIZED and finding.subject:
            causes = (each for each in self._report.findings if each.kind in (Kind.OUT_OF_BOUNDS, Kind.RACE))
            return any((each.subject, each.kernel) == (finding.subject, finding.kernel) for each in causes)
        return finding.kind in (Kind.BARRIER, Kind.SHUFFLE) and incident.here.kernel.id in self._lost_lanes

    def recount(self) -> None:
        for number, folded in self._folded.items():
            assert self.checker
            count = self.checker.log.incidents[number].count
            folded.finding.count += count - folded.counted
            folded.counted = count

    def profile(self) -> Profile:
        kernels = [self._profile_of(kernel) for kernel in self._tables]
        return Profile(
            sorted((each for each in kernels if each.lines), key=lambda each: -each.total.instructions)
        )

    def _profile_of(self, kernel: Kernel) -> KernelProfile:
        tables, profile = self._tables[kernel], KernelProfile(self._names[kernel], self._launches[kernel])
        running = dict.fromkeys(_DIFFERENCES, 0)
        for pc, counters in enumerate(tables.counters):
            running = {name: total + getattr(counters, name) for name, total in running.items()}
            if running["instructions"]:
                counts = Counts(**running, **{name: getattr(counters, name) for name in _TOTALS})
                counts.lane_slots = counts.instructions * kernel.program.lanes
                place = tables.code.place(pc)
                profile.lines.setdefault((place.file, place.line), Counts()).add(counts)
                profile.total.add(counts)
        return profile
