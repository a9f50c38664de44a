"""Host code writes managed and pinned memory unannounced. Comparing with a copy shows what it wrote.

Only the pages that the host's page table lets it write need comparing. Now and then it is made to give them
up, so that a buffer which it has stopped writing costs nothing.
"""

import re
from collections.abc import Callable
from mmap import PAGESIZE
from time import monotonic
from typing import TYPE_CHECKING

from lanestep.ir.types import align_up
from lanestep.machine._core import ffi, lib
from lanestep.machine.history.log import HostWrite
from lanestep.machine.history.stashes import Stash
from lanestep.machine.memory import Allocation, Kind

if TYPE_CHECKING:
    from lanestep.machine.machine import Machine

# So few bytes are compared sooner than a page table is read.
_FEW = 32 * PAGESIZE
# Faulting pages in again costs several comparisons, so each wait is twice the last, up to so many.
_MOST_PATIENCE = 64
# A page that was written longer ago than this many seconds may have been swapped out of the table.
_FRESH = 1.0
# Pages that the host has rewritten so many times running are logged unseen, but for one look in so many.
_HABIT, _SPOT_CHECK = 4, 16
_WATCHED, _NEW = 1, 2
_RUNS = re.compile(b"%c+|%c+" % (_WATCHED, _NEW))


def _ranges(offset: int, states: bytes | bytearray, page: int) -> list[tuple[int, int, bool]]:
    """The runs of pages from `offset` on that share a state other than 0, and whether that is _NEW."""
    return [
        (offset + run.start() * page, offset + run.end() * page, states[run.start()] == _NEW)
        for run in _RUNS.finditer(states)
    ]


class Mirror:
    """An allocation's pages as the history knows them. Those that are not watched may lag the device."""

    def __init__(self, machine: Machine, allocation: Allocation) -> None:
        self._machine, self._core, self.allocation = machine, machine.core, allocation
        lead = allocation.offset % PAGESIZE
        self._address, self._offset = allocation.address - lead, allocation.offset - lead
        self._size = align_up(lead + allocation.size, PAGESIZE)
        self.stash = Stash(self._core, self._offset, self._size)
        self._looks, self._patience = 0, 1
        # How many looks running have found most watched pages written, and whether even those now lag.
        self._rewrites, self._lags = 0, False
        # A byte for each page, 1 if it is watched; and the same as ranges of the memory file.
        self._flags = 0
        self.watched: list[tuple[int, int, bool]] = []
        self._watched_bytes = 0
        self._differing = ffi.new("uint8_t[]", self._size // lib.JOURNAL_PAGE)
        self.watch_more(trust_table=True)

    def watch_more(self, trust_table: bool) -> list[tuple[int, int, bool]]:
        """Takes on the pages that the host has begun to use. Gives all ranges, and which are new."""
        pages = self._size // PAGESIZE
        table = (
            self._machine.memory.host_pages(self.allocation) if trust_table and self._size > _FEW else None
        )
        new = int.from_bytes(table or bytes([_WATCHED]) * pages) & ~self._flags
        states = (self._flags + new * _NEW).to_bytes(pages)
        self._flags |= new
        ranges = _ranges(self._offset, states, PAGESIZE)
        self.watched = [(start, end, False) for start, end, _ in ranges]
        self._watched_bytes = self._flags.bit_count() * PAGESIZE
        return ranges

    def learn(self, offset: int, size: int) -> None:
        lib.ls_refresh_stash(self._core, self.stash.core, offset, size)

    def learn_watched(self, host_is_next: bool) -> None:
        self._lags = host_is_next and self._rewrites >= _HABIT and self._rewrites % _SPOT_CHECK > 0
        if not self._lags:
            for start, end, _ in self.watched:
                self.learn(start, end - start)

    def learn_from(self, write: HostWrite) -> None:
        if write.direct and isinstance(write.data, Stash):
            lib.ls_update_stash(self._core, self.stash.core, write.data.core)
            return
        for start, end, _ in self.watched:
            first, last = max(start, write.offset), min(end, write.offset + write.size)
            if first < last:
                self.learn(first, last - first)

    def learn_all(self) -> None:
        self.learn(self._offset, self._size)
        self._lags = False

    def host_writes(self, has_faulted: bool, trust_table: bool) -> list[HostWrite]:
        """The runs of pages that differ. Their old contents go into the journal."""
        core, stash, writes = self._core, self.stash.core, []
        self._looks += 1
        may_grow = has_faulted and self._size > _FEW
        for start, last, is_new in self.watch_more(trust_table) if may_grow else self.watched:
            if not lib.ls_compare_stash(
                core, stash, start, last - start, is_new or self._lags, self._differing
            ):
                continue
            differing = ffi.buffer(self._differing, (last - start) // lib.JOURNAL_PAGE)[:]
            for first, end, _ in _ranges(start, differing, lib.JOURNAL_PAGE):
                lib.ls_save_from_stash(core, stash, first, end - first)
                address = self._address + first - self._offset
                writes.append(HostWrite(self._machine.clock, address, first, end - first, direct=True))
        if writes:
            is_rewritten = sum(write.size for write in writes) > max(self._watched_bytes * 3 // 4, _FEW)
            self._rewrites = self._rewrites + 1 if is_rewritten else 0
        self._lags = False
        return writes

    @property
    def is_overdue(self) -> bool:
        """Whether it is time for the host to give up the watched pages."""
        # A program may free a range that is still registered, and then keep other data at its address.
        may_stop = self._looks >= self._patience and self.allocation.kind is not Kind.REGISTERED
        return may_stop and self._watched_bytes > _FEW

    def stop_watching(self) -> None:
        self._looks, self._patience = 0, min(2 * self._patience, _MOST_PATIENCE)
        self._flags, self.watched, self._watched_bytes = 0, [], 0


class Mirrors:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self.all: dict[Allocation, Mirror] = {}
        # Whether the device has run since they last learned its writes.
        self.lag = False
        self._learned_at = monotonic()
        self._faults: int | None = None
        self.overdue: list[Mirror] = []

    def add(self, allocation: Allocation) -> None:
        if not self.all:
            self._learned_at = monotonic()
        mirror = self.all[allocation] = Mirror(self._machine, allocation)
        mirror.stash.take()

    def remove(self, allocation: Allocation) -> None:
        if mirror := self.all.pop(allocation, None):
            mirror.stash.drop()
            self.overdue.clear()

    def clear(self) -> None:
        for allocation in list(self.all):
            self.remove(allocation)

    def learn_device_writes(self, host_is_next: bool = False) -> None:
        """Whatever changes in mapped memory from now until the next run is the host's doing."""
        if self.lag:
            for mirror in self.all.values():
                mirror.learn_watched(host_is_next)
            self.lag, self._learned_at = False, monotonic()

    def learn_all(self) -> None:
        """The same for unwatched pages too. Call as a span ends, since only that tells what lags."""
        for mirror in self.all.values():
            mirror.learn_all()
        if self.lag:
            self.lag, self._learned_at = False, monotonic()

    def host_writes(self, faults: int | None) -> list[tuple[HostWrite, Mirror]]:
        """`faults` is the host's count of page faults, if known. While that stays, so does its page table."""
        has_faulted, now, writes = faults is None or faults != self._faults, monotonic(), []
        trust_table = self.lag or now - self._learned_at < _FRESH
        # Where the device ran beside the host, its pages are logged with the host's, to no harm.
        self.lag, self._faults, self._learned_at, self.overdue = False, faults, now, []
        for mirror in self.all.values():
            if has_faulted or mirror.watched:
                writes += [(write, mirror) for write in mirror.host_writes(has_faulted, trust_table)]
                if mirror.is_overdue:
                    self.overdue.append(mirror)
        return writes

    def stop_watching(self, forget_writes: Callable[[Allocation], None]) -> None:
        """For those that are overdue. The host's writes must have been logged, and it must not be running."""
        while self.overdue:
            mirror = self.overdue.pop()
            mirror.stop_watching()
            forget_writes(mirror.allocation)
