"""All that steered the machine or changed it from outside, in order. With a snapshot, that fixes a run."""

from __future__ import annotations

from bisect import bisect_right
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from mmap import PAGESIZE
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from lanestep.machine._core import ffi, lib

if TYPE_CHECKING:
    from lanestep.machine.dispatch import Dispatch
    from lanestep.machine.memory import Allocation, Memory
    from lanestep.machine.waves import Wave

_ENTRY_BYTES = 400
_MOST_OPENING_WRITES = 1 << 14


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
        return _ENTRY_BYTES + len(self.parks) * int(ffi.sizeof("Mark"))


@dataclass(slots=True)
class Launching(Entry):
    dispatch: Dispatch
    description: Any  # the core's Launch
    registers: Any  # which it points to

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
    # Repeated to make up the size.
    data: bytes = b""

    @property
    def footprint(self) -> int:
        return _ENTRY_BYTES + len(self.data)

    def capture(self, memory: Memory) -> None:
        written = memory.bytes[self.offset : self.offset + self.size]
        start, rest = memory.base + self.offset, self.size - PAGESIZE
        is_fill = rest > 0 and lib.ls_find_page(start, start + PAGESIZE, rest, True) == rest
        self.data = (written[:PAGESIZE] if is_fill else written).tobytes()

    def redo(self, memory: Memory) -> None:
        end, data = self.offset + self.size, memoryview(self.data)
        for start in range(self.offset, end, len(data)):
            piece = data[: end - start]
            memory.bytes[start : start + len(piece)] = piece

    def applied_to(self, address: int, old: bytes) -> bytes:
        """What it makes of these bytes."""
        offsets = enumerate(old, address - self.address)
        return bytes(self.data[at % len(self.data)] if 0 <= at < self.size else byte for at, byte in offsets)

    def overlaps(self, address: int, size: int) -> bool:
        return address < self.address + self.size and self.address < address + size


class Log:
    """Entries keep their numbers when older ones are forgotten."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._entries: list[Entry] = []
        self.first = 0
        self.size = 0
        # The host's writes just before the first entry, without their data. No wave has run since.
        self.opening_writes: deque[HostWrite] = deque(maxlen=_MOST_OPENING_WRITES)

    @property
    def end(self) -> int:
        return self.first + len(self._entries)

    def __getitem__(self, number: int) -> Entry:
        return self._entries[number - self.first]

    def between(self, start: int, end: int) -> list[Entry]:
        return self._entries[start - self.first : end - self.first]

    def append(self, entry: Entry) -> None:
        self._entries.append(entry)
        self.size += entry.footprint

    def moment_at(self, clock: int) -> Moment:
        """The moment just before the instruction with this clock."""
        return Moment(self.first + bisect_right(self._entries, clock, key=attrgetter("clock")) - 1, clock)

    def forget_before(self, number: int) -> None:
        for entry in self.between(self.first, number):
            self.size -= entry.footprint
            if isinstance(entry, Run):
                self.opening_writes.clear()
            elif isinstance(entry, HostWrite):
                entry.data = b""
                self.opening_writes.append(entry)
            elif isinstance(entry, Lifetime) and not entry.begins:
                self._memory.release(entry.allocation)
        del self._entries[: number - self.first]
        self.first = number

    def forget_from(self, number: int) -> None:
        self.size -= sum(entry.footprint for entry in self.between(number, self.end))
        del self._entries[number - self.first :]
