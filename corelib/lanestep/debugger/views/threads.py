"""Every resident wave, and where every lane stands."""

from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lanestep.debugger.ids import group_position
from lanestep.debugger.launches import DispatchRow
from lanestep.debugger.points.stoppoints import Breakpoint
from lanestep.debugger.sources import SourceLine
from lanestep.machine.coordinates import Triple
from lanestep.machine.masks import has_lane, lanes_of
from lanestep.machine.waves import WaveState

if TYPE_CHECKING:
    from lanestep.debugger.session import Session
    from lanestep.machine.waves import Wave

Column = NDArray[np.int64]
_ROWS_AT_ONCE = 192


class Activity(IntEnum):
    """What a wave is doing."""

    NEW = 0  # placed, and has not run yet
    READY = 1
    BREAKPOINT = 2
    BARRIER = 3
    SPINNING = 4
    HELD = 5


@dataclass(frozen=True)
class WaveRow:
    """One wave. Of its lane masks, `exec` lies within `live` (not ended), and that within `used`."""

    id: int
    thread: int
    dispatch: int
    block: Triple
    position: str  # "(2,0,0)", or "(1,0,0)/(0,1,0)" in a cluster
    index: int
    unit: int
    simd: int
    activity: Activity
    exec: int
    live: int
    used: int
    place: SourceLine | None


class LineLanes(NamedTuple):
    """How many lanes stand on a line: about to run it, waiting there, or masked off by a branch."""

    ready: int = 0
    barrier: int = 0
    spinning: int = 0
    inactive: int = 0


class ThreadsView:
    """The resident waves as columns, sorted by dispatch, cluster, workgroup and index.

    `group` and `cluster` are flat indices in the grid, x fastest (`cluster` is -1 in a plain launch).
    `place` indexes `places`. `dispatches` has the queued and finished work.
    """

    def __init__(self, session: Session) -> None:
        self.dispatches: list[DispatchRow] = session.views.dispatches()
        self._launches = {row.id: row for row in self.dispatches if not row.done}
        table = session.machine.wave_table() if session.is_live else np.zeros(0, _NO_WAVES)
        cluster = np.full(len(table), -1)
        for row in self._launches.values():
            if row.cluster:
                mine = table["dispatch"] == row.id
                cluster[mine] = _cluster_of(table[mine], row.grid, row.cluster)
        order = np.lexsort((table["id"], cluster, table["dispatch"]))
        self._table = table[order]
        self.cluster: Column = cluster[order]
        self.id = self._column("id")
        self.dispatch = self._column("dispatch")
        self.group = self._column("group")
        self.index = self._column("index")
        self.unit = self._column("unit")
        self.simd = self._column("simd")
        self.thread: Column = self.id + np.searchsorted(session.threads.hosts_after, self.id)
        self.activity: Column = _activities(self._table)
        self.diverged: NDArray[np.bool_] = self._table["exec"] != self._table["live"]
        self.places: list[SourceLine | None] = [None]
        self.place: Column = np.zeros(len(table), np.int64)
        self._lines: dict[SourceLine, NDArray[np.int64]] = {}
        if len(table):
            self._locate(session, order)

    def __len__(self) -> int:
        return len(self.id)

    def _column(self, name: str) -> Column:
        return self._table[name].astype(np.int64)

    def _locate(self, session: Session, order: Column) -> None:
        """Fill in each wave's line and whether it has hit a breakpoint, and count the lanes on every line."""
        table, diverged = self._table, self.diverged
        lane_pcs = session.machine.lane_pcs() if diverged.any() else None
        for dispatch in session.machine.dispatches:
            code = session.code(dispatch.launch.kernel.program)
            places, of_pc = code.place_table
            mine = self.dispatch == dispatch.id
            place = of_pc[table["pc"][mine]]
            marked = [pc for point in session.breakpoints.enabled(Breakpoint) for pc in point.traps(code)]
            hit = mine & (table["trapped"] != 0) & (table["held"] == 0) & np.isin(table["pc"], marked)
            self.activity[hit] = Activity.BREAKPOINT
            self.place[mine] = place + len(self.places)
            self.places += places
            column = _COUNTED_AS[table["state"][mine]]
            active = np.bitwise_count(table["exec"][mine])
            counts = np.bincount(place * 4 + column, active, 4 * len(places)).astype(np.int64).reshape(-1, 4)
            if lane_pcs is not None:
                split = mine & diverged
                lanes = _lanes_per_pc(lane_pcs, order[split], len(of_pc))
                running = np.bincount(table["pc"][split], np.bitwise_count(table["exec"][split]), len(of_pc))
                counts[:, 3] = np.bincount(of_pc, lanes - running, len(places))
            for found in np.flatnonzero(counts.any(axis=1)):
                if line := places[found]:
                    self._lines[line] = self._lines.get(line, 0) + counts[found]

    def lanes_by_line(self, file: str) -> dict[int, LineLanes]:
        """Where the lanes of the whole device stand, in one file."""
        lines = self._lines.items()
        return {place.line: LineLanes(*counts.tolist()) for place, counts in lines if place.file == file}

    def find(self, wave_id: int | None) -> int | None:
        """A wave's row, if it is resident."""
        found = np.flatnonzero(self.id == wave_id)
        return int(found[0]) if len(found) else None

    def share_group(self, row: int, other: int) -> bool:
        return bool(self.dispatch[row] == self.dispatch[other] and self.group[row] == self.group[other])

    def row(self, row: int) -> WaveRow:
        record = self._table[row]
        launch = self._launches[int(self.dispatch[row])]
        block = int(record["x"]), int(record["y"]), int(record["z"])
        return WaveRow(
            int(self.id[row]),
            int(self.thread[row]),
            launch.id,
            block,
            group_position(block, launch.cluster),
            int(self.index[row]),
            int(self.unit[row]),
            int(self.simd[row]),
            Activity(self.activity[row]),
            int(record["exec"]),
            int(record["live"]),
            int(record["used"]),
            self.places[self.place[row]],
        )


def _lanes_per_pc(lane_pcs: NDArray[np.int32], rows: Column, length: int) -> Column:
    """A few rows at a time, since large temporaries would cost more than the counting."""
    total = np.zeros(length + 1, np.int64)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        total += np.bincount(lane_pcs[rows[start : start + _ROWS_AT_ONCE]].ravel() + 1, minlength=length + 1)
    return total[1:]


def wave_lanes_by_line(session: Session, wave: Wave, file: str) -> dict[int, LineLanes]:
    """Where the lanes of one wave stand, in one file."""
    places = session.code_of(wave).places
    counts: dict[int, list[int]] = {}
    pcs, active, waits_as = wave.lane_pcs(), wave.exec, _COUNTED_AS[wave.state]
    for lane in lanes_of(wave.live):
        place = places[pcs[lane]]
        if place and place.file == file:
            column = waits_as if has_lane(active, lane) else 3
            counts.setdefault(place.line, [0] * 4)[column] += 1
    return {line: LineLanes(*lanes) for line, lanes in counts.items()}


def _by_state(values: dict[WaveState, int], default: int) -> Column:
    return np.array([values.get(WaveState(state), default) for state in range(len(WaveState))])


_COUNTED_AS = _by_state({WaveState.BARRIER: 1, WaveState.SPINNING: 2}, 0)
_ACTIVITIES = _by_state(
    {WaveState.NEW: Activity.NEW, WaveState.BARRIER: Activity.BARRIER, WaveState.SPINNING: Activity.SPINNING},
    Activity.READY,
)
_FIELDS = "id dispatch group index unit simd state pc exec live used held trapped"
_NO_WAVES = np.dtype([(name, np.int64) for name in _FIELDS.split()])


def _activities(table: NDArray[np.void]) -> Column:
    activity: Column = _ACTIVITIES[table["state"]]
    activity[table["held"] != 0] = Activity.HELD
    return activity


def _cluster_of(table: NDArray[np.void], grid: Triple, cluster: Triple) -> Column:
    clusters = [size // part for size, part in zip(grid, cluster, strict=True)]
    place = [table[axis] // part for axis, part in zip("xyz", cluster, strict=True)]
    return np.asarray(np.ravel_multi_index(place, clusters, order="F"), np.int64)
