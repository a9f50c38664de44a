"""The dispatches of one run, finished ones included, and how full the device has been."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import prod
from typing import TYPE_CHECKING, NamedTuple

from lanestep.debugger.codemap import kernel_name
from lanestep.debugger.ids import dispatch_path
from lanestep.debugger.sources import SourceLine
from lanestep.machine.coordinates import Triple
from lanestep.machine.occupancy import Occupancy, ceil_div
from lanestep.machine.occupancy_report import limit_names

if TYPE_CHECKING:
    from lanestep.debugger.session import Session
    from lanestep.machine.dispatch import Dispatch
    from lanestep.machine.profiles import Profile

KEPT_DISPATCHES = 1000
KEPT_SAMPLES = 256
_FIRST_INTERVAL = 256


class WaveCounts(NamedTuple):
    """A resident workgroup may have finished waves."""

    resident: int
    queued: int
    finished: int


@dataclass(frozen=True)
class DispatchRow:
    """One launch at one moment. `grid`, `cluster` and the four counts are in workgroups."""

    id: int
    queue: int
    name: str
    grid: Triple
    block: Triple
    cluster: Triple | None
    total: int
    finished: int
    resident: int
    queued: int
    waves: WaveCounts
    #: What keeps the queued workgroups waiting, such as "VGPRs"; empty if none waits.
    limit: str

    @property
    def done(self) -> bool:
        return self.finished == self.total

    @property
    def counts(self) -> str:
        return "{} waves resident, {} queued, {} finished".format(*self.waves)

    def line(self, counts: str) -> str:
        """Some counts, with the dispatch that they are of and the limit that holds its queue back."""
        return f"Dispatch {self.id} ({self.name}): {counts}{f'; limited by {self.limit}' * bool(self.limit)}."


class LaunchRecord:
    """What stays true of a dispatch."""

    def __init__(self, dispatch: Dispatch, packet: int, clock: int, profile: Profile) -> None:
        self.id = dispatch.id
        self.launch = dispatch.launch
        self.packet = packet
        self.clock = clock
        self.threads = prod(dispatch.launch.block)
        self.cluster_size = prod(dispatch.launch.cluster or ())
        self.total = dispatch.total
        self.waves_per_group = dispatch.waves_per_group
        self.target_id = f"AMDGPU Dispatch {dispatch_path(dispatch)} (PKID {packet})"
        self._dispatch, self._profile = dispatch, profile

    @cached_property
    def fit(self) -> Occupancy:
        return self.launch.fit(self._profile)

    @cached_property
    def name(self) -> str:
        return kernel_name(self.launch.kernel)

    @property
    def origin(self) -> SourceLine | None:
        """The host's line that made the launch. Finding it is slow the first time."""
        location = getattr(self.launch.origin, "location", None)
        return SourceLine(location.file, location.line) if location else None

    def _waves_in_first(self, groups: int) -> int:
        """Counted by kind of workgroup, since those on the grid's far edges may be partial."""
        if self.launch.work_items is None:
            return groups * self.waves_per_group
        width, height, _ = grid = self.launch.grid
        z, y, x = groups // (width * height), groups // width % height, groups % width
        total = 0
        for box in (
            ((0, width), (0, height), (0, z)),
            ((0, width), (0, y), (z, z + 1)),
            ((0, x), (y, y + 1), (z, z + 1)),
        ):
            axes = (
                ((0, max(min(end, size - 1) - start, 0)), (size - 1, int(start < size <= end)))
                for (start, end), size in zip(box, grid, strict=True)
            )
            for (i, across), (j, down), (k, deep) in product(*axes):
                threads = prod(self._dispatch.size_of((i, j, k)))
                total += across * down * deep * ceil_div(threads, self._profile.wave_size)
        return total

    def row(self, running: Dispatch | None, live_waves: int, shares_device: bool) -> DispatchRow:
        launch = self.launch
        finished, resident, queued = (
            (running.finished, running.resident, running.queued) if running else (self.total, 0, 0)
        )
        placed = self._waves_in_first(self.total - queued)
        return DispatchRow(
            self.id,
            launch.queue,
            self.name,
            launch.grid,
            launch.block,
            launch.cluster,
            self.total,
            finished,
            resident,
            queued,
            WaveCounts(live_waves, self._waves_in_first(self.total) - placed, placed - live_waves),
            self._limit(resident, shares_device) if queued else "",
        )

    def _limit(self, resident: int, shares_device: bool) -> str:
        if shares_device and resident < self.fit.resident_workgroups:
            return "other dispatches"
        return limit_names(self._profile, self.fit)


class LaunchLog:
    """Remembers the latest dispatches, and samples the number of resident waves by the machine's clock."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.launches: dict[int, LaunchRecord] = {}
        #: How many dispatches each queue has had.
        self.packets: Counter[int] = Counter()
        #: (clock, resident waves).
        self.samples: list[tuple[int, int]] = []
        self._interval = _FIRST_INTERVAL
        self._newest = 0

    def __getitem__(self, dispatch: Dispatch) -> LaunchRecord:
        if dispatch.id not in self.launches:
            queue, session = dispatch.launch.queue, self._session
            self.launches[dispatch.id] = LaunchRecord(
                dispatch, self.packets[queue], session.clock, session.profile
            )
            if dispatch.id > self._newest:  # else a forgotten one, met again by going back
                self._newest = dispatch.id
                self.packets[queue] += 1
        return self.launches[dispatch.id]

    def running(self) -> list[LaunchRecord]:
        """The unfinished dispatches. Asking is what records them."""
        dispatches = self._session.machine.dispatches if self._session.is_live else []
        running = [self[dispatch] for dispatch in dispatches]
        if len(self.launches) > len(running) + 2 * KEPT_DISPATCHES:
            for old in self._finished(running)[:-KEPT_DISPATCHES]:
                del self.launches[old.id]
        return running

    def _finished(self, running: list[LaunchRecord]) -> list[LaunchRecord]:
        clock, unfinished = self._session.clock, set(running)
        return [old for old in self.launches.values() if old not in unfinished and old.clock < clock]

    def row(self, dispatch: Dispatch) -> DispatchRow:
        """An unfinished dispatch as it is now."""
        machine = self._session.machine
        live_waves = int((machine.wave_table()["dispatch"] == dispatch.id).sum())
        return self[dispatch].row(dispatch, live_waves, len(machine.dispatches) > 1)

    def rows(self, latest: int = KEPT_DISPATCHES) -> list[DispatchRow]:
        """The running dispatches and the `latest` finished ones, in launch order."""
        running = self.running()
        rows = [launched.row(None, 0, False) for launched in self._finished(running)[::-1][:latest]]
        rows += map(self.row, self._session.machine.dispatches if running else ())
        return sorted(rows, key=lambda row: row.id)

    @property
    def next_sample(self) -> int:
        """The clock at which `sample` wants to be called."""
        return (self.samples[-1][0] // self._interval + 1) * self._interval if self.samples else 1

    def sample(self) -> None:
        machine = self._session.machine
        if machine.clock < self.next_sample:
            return
        self.samples.append((machine.clock, machine.placed_waves))
        if len(self.samples) == KEPT_SAMPLES:
            del self.samples[1::2]
            self._interval *= 2
