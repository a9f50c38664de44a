"""The core's checks, kept in step with the program's allocations and stream operations."""

from bisect import bisect_right
from typing import TYPE_CHECKING, Any, NamedTuple

from lanestep.findings.ordering import Operation
from lanestep.machine._core import ffi, lib
from lanestep.machine.memory import Allocation, Kind

if TYPE_CHECKING:
    from lanestep.findings.sites import Tables
    from lanestep.machine.dispatch import Dispatch
    from lanestep.machine.machine import Machine

_FEWEST_RECORDS = 1 << 18
# A host that never waits for everything still gets its history dropped now and then.
_MOST_ACTIVITIES = 1 << 16


class Activity(NamedTuple):
    """An operation that has started."""

    number: int
    operation: Operation
    dispatch: Dispatch | None


class _Transfer(NamedTuple):
    activity: int
    allocation: Allocation
    offset: int
    size: int
    write: bool
    before: bytes | None = None


class Checker:
    """Observes a machine until it is closed. What exists by now counts as correct and initialised."""

    def __init__(self, machine: Machine, checks: bool, profile: bool) -> None:
        self.checks = checks
        self.activities: dict[int, Activity] = {}
        self.allocations: dict[int, Allocation] = {}
        self._machine = machine
        self._era = 0
        self._numbers: dict[Operation, int] = {}
        self._timelines: dict[int, list[Activity]] = {}
        self._running: dict[int, int] = {}
        self._prepared: set[Tables] = set()
        self._postponed: list[_Transfer] = []
        self._replaced: dict[int, bytes] = {}
        self._freed: list[int] = []
        self._untouched: set[Allocation] = set()  # managed memory that the host has yet to use
        self._seen = 0
        amd = machine.profile.vendor == "amd"
        existing = machine.memory.allocations
        first_new = max((allocation.id for allocation in existing), default=0) + 1
        options = ffi.new(
            "CheckOptions *", (checks, profile, amd, 64 if amd else 32, first_new, _FEWEST_RECORDS)
        )
        core = lib.ls_checks_attach(machine.core, options)
        if not core:
            raise MemoryError
        self._core = ffi.gc(core, lib.ls_checks_detach)
        for allocation in existing:
            self._on_allocate(allocation)
        self._trust(*self._untouched)
        if checks:
            machine.memory.on_allocate, machine.memory.on_free = self._on_allocate, self._on_free

    def count(self, profile: bool) -> None:
        """Switches the profile on or off."""
        lib.ls_checks_count(self._core, profile)

    def close(self) -> None:
        self._machine.memory.on_allocate = self._machine.memory.on_free = None
        ffi.release(self._core)

    @property
    def log(self) -> Any:
        return lib.ls_checks_log(self._core)

    def new_incidents(self) -> range:
        fresh = range(self._seen, self.log.count)
        self._seen = fresh.stop
        return fresh

    def _on_allocate(self, allocation: Allocation) -> None:
        self.allocations[allocation.id] = allocation
        if allocation.read_only:
            lib.ls_checks_protect(self._core, self._object(allocation))
        if allocation.kind is Kind.VARIABLE:
            lib.ls_checks_define(self._core, self._object(allocation), 0, allocation.size, ffi.NULL, 0)
        elif allocation.kind is Kind.MANAGED and not allocation.label:
            self._untouched.add(allocation)
        elif allocation.kind not in (Kind.DEVICE, Kind.HEAP):
            self._trust(allocation)

    def _trust(self, *allocations: Allocation) -> None:
        """The host's writes are not seen, so what it uses counts as set."""
        for allocation in allocations:
            self._untouched.discard(allocation)
            lib.ls_checks_trust(self._core, self._object(allocation))

    def _on_free(self, allocation: Allocation) -> None:
        self._untouched.discard(allocation)
        lib.ls_checks_free(self._core, allocation.id)
        self._freed.append(allocation.id)

    def launched(self, operation: Operation, dispatch: Dispatch, tables: Tables) -> None:
        if self.checks and tables not in self._prepared:
            self._prepared.add(tables)
            tables.prepare_checks()
        self._running[dispatch.id] = self._begin(operation, dispatch, tables.core)

    def finished(self, dispatch: Dispatch) -> None:
        if number := self._running.pop(dispatch.id, 0):
            lib.ls_checks_end(self._core, number)

    def will_copy(self, operation: Operation, target: int, size: int) -> None:
        """Keeps the old bytes if anything could race with the copy, since an equal write is no race."""
        if operation.era == self._era and self._first_rival(operation):
            self._replaced[target] = self._machine.memory.read(target, size)

    def copied(self, operation: Operation, target: int | None, source: int | None, size: int) -> None:
        number = self._numbers.get(operation) or self._begin(operation)
        read, written = self._range(number, source, size, False), self._range(number, target, size, True)
        if written:
            origin = (self._object(read.allocation), read.offset) if read else (ffi.NULL, 0)
            lib.ls_checks_define(self._core, self._object(written.allocation), written.offset, size, *origin)
            written = written._replace(before=self._replaced.pop(target or 0, None))
        # Most copies follow all else and are waited for at once, and then need no tracking at all.
        self._postponed += filter(None, (read, written))
        if self._first_rival(operation):
            self._catch_up()

    def host_touched(self, operation: Operation, address: int, size: int, write: bool) -> None:
        if transfer := self._range(self._begin(operation), address, size, write):
            self._trust(transfer.allocation)
            self._track(transfer)

    def _range(self, activity: int, address: int | None, size: int, write: bool) -> _Transfer | None:
        allocation = self._machine.memory.find(address) if address else None
        if not (address and allocation):
            return None
        offset = address - allocation.address
        return _Transfer(activity, allocation, offset, min(size, allocation.size - offset), write)

    def _object(self, allocation: Allocation) -> Any:
        data = self._machine.core.memory + allocation.offset
        return ffi.new("GlobalObject *", (allocation.address, allocation.size, data, allocation.id, True))

    def _track(self, transfer: _Transfer) -> None:
        activity, allocation, offset, size, write, before = transfer
        if allocation.live:
            old = ffi.from_buffer("uint8_t[]", before) if before else ffi.NULL
            lib.ls_checks_transfer(self._core, activity, self._object(allocation), offset, size, write, old)

    def _catch_up(self) -> None:
        for transfer in self._postponed:
            self._track(transfer)
        self._postponed.clear()

    def _first_rival(self, operation: Operation) -> int:
        """The earliest activity that the operation does not follow; 0 if there is none."""
        rivals = []
        for timeline, started in self._timelines.items():
            at = bisect_right(
                started, operation.follows.get(timeline, 0), key=lambda each: each.operation.tick
            )
            rivals += [each.number for each in started[at : at + 1] if each.operation is not operation]
        return min(rivals, default=0)

    def _settle(self, era: int) -> None:
        lib.ls_checks_settle(self._core)
        self._era = era
        for table in (self.activities, self._numbers, self._timelines, self._running, self._postponed):
            table.clear()
        while self._freed:
            self.allocations.pop(self._freed.pop(), None)

    def _begin(self, operation: Operation, dispatch: Dispatch | None = None, tables: Any = ffi.NULL) -> int:
        if operation.era != self._era or (len(self.activities) > _MOST_ACTIVITIES and not self._running):
            self._settle(operation.era)
        self._catch_up()
        self._trust(*filter(self._machine.memory.host_may_have_used, self._untouched))
        ticks = [operation.follows.get(line, 0) for line in range(max(operation.follows, default=0) + 1)]
        follows = ffi.new("uint32_t[]", ticks)
        fields = {"timeline": operation.timeline, "tick": operation.tick, "tables": tables}
        fields |= {"follows": follows, "timelines": len(ticks), "first_rival": self._first_rival(operation)}
        if dispatch:
            launch = dispatch.launch
            fields |= {"dispatch": dispatch.id, "grid": launch.grid, "cluster": launch.cluster or (1, 1, 1)}
        number: int = lib.ls_checks_begin(self._core, ffi.new("Operation *", fields))
        if not number:
            raise MemoryError
        self.activities[number] = activity = Activity(number, operation, dispatch)
        self._numbers[operation] = number
        self._timelines.setdefault(operation.timeline, []).append(activity)
        return number
