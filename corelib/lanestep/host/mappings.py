"""The memory that host and device both see: managed, pinned and registered."""

import re
from mmap import PAGESIZE, PROT_READ, PROT_WRITE
from typing import TYPE_CHECKING

from lanestep.errors import LanestepError
from lanestep.ir.types import align_up
from lanestep.machine.memory import Allocation, Kind

if TYPE_CHECKING:
    from lanestep.host.channel import Channel
    from lanestep.host.origins import Origin
    from lanestep.host.runtime import Runtime

_NO_ACCESS, _ANY_ACCESS = 0, PROT_READ | PROT_WRITE
# Each first touch of a page costs a signal. After this many, an allocation is left open until new work comes.
_MOST_TOUCHES = 256


class Mapping:
    """An allocation's place in the host's address space.

    A registered range shares its first and last page with other data, so only the pages between are mapped.
    The ends are kept alike by copying whatever either side has changed since they last agreed.
    """

    def __init__(self, allocation: Allocation) -> None:
        self.allocation = allocation
        first, last = allocation.address, allocation.address + allocation.size
        self.ends: dict[int, bytes] = {}
        if allocation.kind is Kind.REGISTERED:
            self.start = min(align_up(first, PAGESIZE), last)
            end = max(last - last % PAGESIZE, self.start)
            self.ends = {at: bytes(to - at) for at, to in ((first, self.start), (end, last)) if at < to}
        else:
            self.start, end = first - first % PAGESIZE, align_up(last, PAGESIZE)
        self.size = end - self.start
        self.offset = allocation.offset + self.start - first
        self.guarded = False
        self.touched: dict[int, int] = {}  # by page, the protection that it has been given back


class Mappings:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._memory = runtime, runtime.machine.memory
        self.live: dict[int, Mapping] = {}
        self.with_ends: list[Mapping] = []
        self.guarding = False
        self._stale = False

    def add(self, thread: Channel, allocation: Allocation) -> bool:
        """Gives the host access to an allocation. False if the host's memory cannot be mapped or read."""
        mapping = Mapping(allocation)
        if allocation.kind is Kind.DEVICE:
            # The program still faults there, but GDB can read through a mapping that allows no access.
            if self._memory.host_maps_buffers:
                thread.share(mapping.start, mapping.size, mapping.offset, _NO_ACCESS)
            return True
        if allocation.kind is Kind.REGISTERED:
            self._memory.will_write(allocation.address, allocation.size, allocation.origin)
            if thread.upload(allocation.address, allocation.offset, allocation.size, None):
                return False
            mapping.ends = {at: self._memory.read(at, len(old)) for at, old in mapping.ends.items()}
        if mapping.size and thread.share(mapping.start, mapping.size, mapping.offset, _ANY_ACCESS):
            return False
        self.live[allocation.address] = mapping
        if mapping.ends:
            self.with_ends.append(mapping)
        return True

    def remove(self, thread: Channel, allocation: Allocation) -> None:
        shown = (
            Mapping(allocation) if self._memory.host_maps_buffers and allocation.kind is Kind.DEVICE else None
        )
        if not (mapping := self.live.pop(allocation.address, shown)):
            return
        if allocation.kind is not Kind.DEVICE and (history := self._memory.history):
            history.host_writes.look()  # while the host's page table still shows where it may have written
        if mapping.ends:
            self.push_ends(thread)
            self.with_ends.remove(mapping)
        if mapping.size and allocation.kind is Kind.REGISTERED:
            thread.unshare(mapping.start, mapping.size, mapping.offset)
        elif mapping.size:
            thread.reserve(mapping.start, mapping.size)

    def before_fork(self, thread: Channel) -> None:
        """A registered range is the program's own memory, so the child gets a copy. It shares the rest."""
        for mapping in self.live.values():
            if mapping.allocation.kind is not Kind.REGISTERED:
                self._memory.inherited.add(mapping.allocation)
            elif mapping.size and thread.bequeath(mapping.start, mapping.size, mapping.offset):
                raise LanestepError("there is no memory left to copy a registered range for a fork")

    def forget_writes(self, thread: Channel, allocation: Allocation) -> None:
        if mapping := self.live.get(allocation.address):
            thread.forget_writes(mapping.start, mapping.size)

    def work_submitted(self) -> None:
        self._stale = True
        if self.with_ends and (thread := self._runtime.idle_thread()):
            self.exchange_ends(thread)

    def exchange_ends(self, thread: Channel) -> None:
        """Gives each side what the other has changed at the ends of registered ranges."""
        self.push_ends(thread)
        for mapping in self.with_ends:
            for at, agreed in mapping.ends.items():
                mapping.ends[at] = present = thread.read(at, len(agreed))
                for start, data in _changes(agreed, present):
                    self._memory.write(at + start, data)

    def push_ends(self, thread: Channel) -> None:
        """Gives the host what the device has changed at those ends."""
        for mapping in self.with_ends:
            for at, agreed in mapping.ends.items():
                mapping.ends[at] = present = self._memory.read(at, len(agreed))
                # Another thread may be the next to read them, and must not find the old bytes.
                changes = _changes(agreed, present)
                for number, (start, data) in enumerate(changes, 1):
                    thread.write(at + start, data, wait=number == len(changes))

    def guard(self, thread: Channel, wanted: bool) -> None:
        """While wanted, the host's first read and first write of each page are reported."""
        if wanted == self.guarding and not (wanted and self._stale):
            return
        self.guarding, self._stale = wanted, False
        for mapping in self.live.values():
            if mapping.size and (mapping.guarded != wanted or mapping.touched):
                thread.protect(mapping.start, mapping.size, _NO_ACCESS if wanted else _ANY_ACCESS)
                mapping.guarded, mapping.touched = wanted, {}

    def admit(self, thread: Channel, address: int, write: bool | None, origin: Origin) -> bool:
        """Reports the access behind a host fault and lets it through. False if no guard caused the fault."""
        mappings = (each for each in self.live.values() if each.start <= address < each.start + each.size)
        if not (mapping := next(mappings, None)):
            return False
        page = address - address % PAGESIZE
        # Where the processor does not say, a second fault on a readable page was a write.
        write = page in mapping.touched if write is None else write
        if mapping.guarded:
            self._runtime.found(self._runtime.inspector.host_touched(address, 1, write, origin), origin)
            mapping.touched[page] = _ANY_ACCESS if write else PROT_READ
        if not mapping.guarded or len(mapping.touched) > _MOST_TOUCHES:
            mapping.guarded = False
            thread.protect(mapping.start, mapping.size, _ANY_ACCESS)
        else:
            thread.protect(page, PAGESIZE, mapping.touched[page])
        return True


def _changes(old: bytes, new: bytes) -> list[tuple[int, bytes]]:
    """The runs of bytes that differ, each with its offset."""
    if old == new:
        return []
    difference = (int.from_bytes(old) ^ int.from_bytes(new)).to_bytes(len(old))
    return [(run.start(), new[run.start() : run.end()]) for run in re.finditer(rb"[^\0]+", difference)]
