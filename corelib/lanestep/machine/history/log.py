"""All that steered the machine or changed it from outside, in order. With a snapshot, that fixes a run."""

from bisect import bisect_right
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from lanestep.machine._core import ffi, lib
from lanestep.machine.history.stashes import Stash

if TYPE_CHECKING:
    from lanestep.machine.contents import Recipe
    from lanestep.machine.dispatch import Dispatch
    from lanestep.machine.memory import Allocation, Memory
    from lanestep.machine.waves import Wave

_ENTRY_BYTES = 400
_MARK_BYTES: int = ffi.sizeof("Mark")
_PAGE: int = lib.JOURNAL_PAGE
_MOST_OPENING_WRITES = 1 << 14
# A stash keeps whole pages, which would be a waste for less than this.
_LEAST_STASHED = 2 * _PAGE


class Moment(NamedTuple):
    """A point in time: before the log's entry number `entry` is done, and at this clock."""

    entry: int
    clock: int


class Schedule(NamedTuple):
    """The part of a Steering that decides which wave runs."""

    focus: int
    alone: bool
    admit: bool
    gather: bool


@dataclass(slots=True)
class Entry:
    clock: int  # at its start

    @property
    def footprint(self) -> int:
        return _ENTRY_BYTES


@dataclass(slots=True)
class Run(Entry):
    end: int
    schedule: Schedule
    # The scheduler went on at the last clock, to choose a wave or to find that none can move.
    settles: bool
    # Where the waves of a gather parked, as Marks. The traps that stopped them may be gone by now.
    parks: Any = ()

    @property
    def footprint(self) -> int:
        return _ENTRY_BYTES + len(self.parks) * _MARK_BYTES


@dataclass(slots=True)
class Launching(Entry):
    dispatch: Dispatch
    description: Any  # the core's Launch
    registers: bytearray  # which it points to

    @property
    def footprint(self) -> int:
        return 4 * _ENTRY_BYTES + len(self.registers)


@dataclass(slots=True)
class Edit(Entry):
    """A change to a wave: a register, its private or shared memory, or whether it is held."""

    wave: int
    redo: Callable[[Wave], None]


@dataclass(slots=True)
class Lifetime(Entry):
    """An allocation begins or ends. Once freed, its bytes are kept for as long as this entry is."""

    allocation: Allocation
    begins: bool

    @property
    def footprint(self) -> int:
        return _ENTRY_BYTES + (0 if self.begins else self.allocation.size)


@dataclass(slots=True)
class HostWrite(Entry):
    """A write to global memory by a runtime call (`origin`), by the user, or by the host's own code."""

    address: int
    offset: int
    size: int
    origin: Any = None
    # Found by comparing pages, so some of the bytes may not have been written at all.
    direct: bool = False
    # The leading bytes that it wrote with the values they had. `data` has the rest.
    unchanged: int = 0
    data: bytes | Stash | Recipe = b""
    # What its stash added to the journal.
    stashed: int = 0

    @property
    def footprint(self) -> int:
        """A stash's pages are the journal's to count, but not the list of them."""
        if isinstance(self.data, Stash):
            return _ENTRY_BYTES + 8 * self.size // _PAGE
        return _ENTRY_BYTES + (len(self.data) if isinstance(self.data, bytes) else 0)

    def redo(self, memory: Memory) -> None:
        self._lay_over(memory.bytes[self.offset : self.offset + self.size], self.address)

    def applied_to(self, address: int, old: bytes) -> bytes:
        """What it makes of these bytes, which it overlaps."""
        new = bytearray(old)
        self._lay_over(memoryview(new), address)
        return bytes(new)

    def _lay_over(self, target: memoryview, address: int) -> None:
        start, end = self.address + self.unchanged, self.address + self.size
        first = max(address, start)
        part = target[first - address :][: max(end - first, 0)]
        if isinstance(self.data, bytes):
            part[:] = self.data[first - start :][: len(part)]
        else:
            self.data.read_into(part, self.offset + first - self.address)

    def overlaps(self, address: int, size: int) -> bool:
        return address < self.address + self.size and self.address < address + size


class Log:
    """Entries keep their numbers when older ones are forgotten."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._entries: list[Entry] = []
        self.first = self.end = 0
        # Its own bytes, and about how many of the journal's it holds.
        self.size = self.stashed = 0
        # The host's writes just before the first entry, without their data. No wave has run since.
        self.opening_writes: deque[HostWrite] = deque(maxlen=_MOST_OPENING_WRITES)

    def __getitem__(self, number: int) -> Entry:
        return self._entries[number - self.first]

    def between(self, start: int, end: int) -> list[Entry]:
        return self._entries[start - self.first : end - self.first]

    def append(self, entry: Entry) -> None:
        self._entries.append(entry)
        self.end += 1
        self.size += entry.footprint

    def capture(self, write: HostWrite, done: int, core: Any) -> None:
        """Gives one of its entries the bytes that are now in its place, as far as the first `done`."""
        offset, size = write.offset + write.unchanged, write.size - write.unchanged
        footprint = write.footprint
        if size < _LEAST_STASHED:
            write.data = self._memory.bytes[offset : offset + size].tobytes()
        elif not write.data:
            write.data = Stash(core, offset, size)
        self.size += write.footprint - footprint
        if isinstance(write.data, Stash):
            added = write.data.take(write.offset + done)
            write.stashed += added
            self.stashed += added

    def moment_at(self, clock: int) -> Moment:
        """The moment just before the instruction with this clock."""
        return Moment(self.first + bisect_right(self._entries, clock, key=attrgetter("clock")) - 1, clock)

    def forget_before(self, number: int) -> None:
        for entry in self.between(self.first, number):
            self._give_up(entry)
            if isinstance(entry, Run):
                self.opening_writes.clear()
            elif isinstance(entry, HostWrite):
                self.opening_writes.append(entry)
            elif isinstance(entry, Lifetime) and not entry.begins:
                self._memory.release(entry.allocation)
        del self._entries[: number - self.first]
        self.first = number

    def forget_from(self, number: int) -> None:
        for entry in self.between(number, self.end):
            self._give_up(entry)
        del self._entries[number - self.first :]
        self.end = number

    def _give_up(self, entry: Entry) -> None:
        self.size -= entry.footprint
        if isinstance(entry, HostWrite):
            if isinstance(entry.data, Stash):
                entry.data.drop()
            self.stashed -= entry.stashed
            entry.data = b""
