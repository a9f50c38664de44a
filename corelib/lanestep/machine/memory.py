"""Global memory: one sparse file that holds every object, each at an address far from all others."""

import gc
import mmap
import os
from bisect import bisect_left, bisect_right, insort
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Any

from lanestep.errors import LanestepError
from lanestep.ir.types import align_up
from lanestep.machine._core import ffi, lib
from lanestep.toolchain.demangle import demangle

if TYPE_CHECKING:
    from lanestep.machine.contents import Recipe
    from lanestep.machine.history.recorder import History

# Addresses that no host process uses by itself. Variables have the first part, allocations the rest.
WINDOW_START = 0x1000_0000_0000
HEAP_START = 0x1800_0000_0000
WINDOW_END = 0x4000_0000_0000
# The file is this many times the machine's memory, since freed blocks wait for takers of their own size.
_FILE_SPREAD = 16
# An index of 32 bits cannot carry an access out of a gap this wide. Gaps narrow as addresses run short.
WIDEST_GAP = 1 << 36
_NARROWEST_GAP = 1 << 20
_REMEMBERED_FREES = 1 << 16
_LARGEST_POPULATED = 1 << 30
_MADV_POPULATE_WRITE = 23
_SMALLEST_KEPT = 1 << 18
_WRITE_PROTECTED = 2
_MAY_BE_WRITTEN = bytes(bool(flags) and not flags & _WRITE_PROTECTED for flags in range(256))


class Kind(StrEnum):
    DEVICE = "device"
    MANAGED = "managed"
    PINNED = "pinned"
    REGISTERED = "registered"
    VARIABLE = "variable"
    HEAP = "heap"


HOST_VISIBLE = (Kind.MANAGED, Kind.PINNED, Kind.REGISTERED)
_ON_DEVICE = (Kind.DEVICE, Kind.VARIABLE, Kind.HEAP)


@dataclass(eq=False)
class Allocation:
    id: int
    address: int
    size: int
    # In the file.
    offset: int
    kind: Kind
    origin: Any = None
    label: str | None = None
    # A stray address up to this far from either end is taken to be meant for this object.
    margin: int = 0
    live: bool = True
    freed_at: Any = None
    # Kernels may not write it.
    read_only: bool = False

    @property
    def name(self) -> str | None:
        return demangle(self.label) if self.label else getattr(self.origin, "variable", None)

    def distance(self, address: int) -> int:
        return max(self.address - address, address - self.address - self.size + 1, 0)


def _block_size(size: int) -> int:
    """Sizes are rounded to an eighth of a doubling, so that freed blocks find takers."""
    return align_up(
        max(size, 1), max(256, 1 << size.bit_length() >> 4, mmap.PAGESIZE * (size >= mmap.PAGESIZE))
    )


def _machine_bytes() -> int:
    with open("/proc/meminfo", encoding="ascii") as lines:
        return sum(
            int(line.split()[1]) << 10 for line in lines if line.startswith(("MemTotal:", "SwapTotal:"))
        )


class Memory:
    def __init__(self, core: Any, device_bytes: int) -> None:
        self._core = core
        self.device_bytes = device_bytes
        self.fd = lib.ls_memory_file()
        self._file = open(self.fd, "rb", buffering=0)  # noqa: SIM115 (closes the descriptor with this object)
        self._machine_bytes = _machine_bytes()
        os.ftruncate(self.fd, align_up(_FILE_SPREAD * self._machine_bytes, 1 << 30))
        try:
            self._mapping = mmap.mmap(self.fd, 0)
        except OSError:  # Hundreds of machines that nobody uses any more may still hold the address space.
            gc.collect()
            self._mapping = mmap.mmap(self.fd, 0)
        self.bytes = memoryview(self._mapping)
        core.memory = self.base = ffi.from_buffer("uint8_t[]", self._mapping)
        self.history: History | None = None
        # Set before the first allocation if the host maps device buffers too, for GDB to read.
        self.host_maps_buffers = False
        self.host_process = 0
        # The live allocations that processes forked from it can write too, at any time.
        self.inherited: set[Allocation] = set()
        # Live bytes, by kind.
        self.used: dict[Kind, int] = dict.fromkeys(Kind, 0)
        self._live: dict[int, Allocation] = {}
        self._starts: list[int] = []
        self._freed: deque[Allocation] = deque(maxlen=_REMEMBERED_FREES)
        self._spare_blocks: dict[int, list[int]] = defaultdict(list)
        # Freed blocks keep their pages up to this many bytes in all: zeroing is far cheaper than new pages.
        self.most_kept = 0
        # The sizes of those blocks, by offset.
        self._kept: dict[int, int] = {}
        self._file_end = 0
        self._next_address = HEAP_START
        self._next_id = 1
        # For the checks, whose shadows come and go with the objects.
        self.on_allocate: Callable[[Allocation], None] | None = None
        self.on_free: Callable[[Allocation], None] | None = None

    @property
    def allocations(self) -> list[Allocation]:
        """The live ones, oldest first."""
        return list(self._live.values())

    @property
    def device_used(self) -> int:
        return sum(self.used[kind] for kind in _ON_DEVICE)

    def host_pages(self, allocation: Allocation) -> bytes | None:
        """For each of its pages, 1 if the host's page table lets it write there. None if that is unknown."""
        if allocation in self.inherited:
            return None
        first, lead = divmod(allocation.address, mmap.PAGESIZE)
        pages = -(-(lead + allocation.size) // mmap.PAGESIZE)
        try:
            with open(f"/proc/{self.host_process}/pagemap", "rb", buffering=0) as table:
                entries = os.pread(table.fileno(), 8 * pages, 8 * first)
        except OSError:
            return None
        # Linux gives 8 bytes a page, flags last; and none once the process has ended.
        return entries[7::8].translate(_MAY_BE_WRITTEN) or None

    def host_may_have_used(self, allocation: Allocation) -> bool:
        pages = self.host_pages(allocation)
        return pages is None or 1 in pages

    def _choose_address(self, size: int) -> tuple[int, int]:
        """The next window and its margin. Addresses come round again only when all have been used."""
        for _ in range(2 * len(self._live) + 2):
            halvings = ((WINDOW_END - HEAP_START) // max(WINDOW_END - self._next_address, 1)).bit_length() - 1
            gap = max(WIDEST_GAP >> 4 * halvings, _NARROWEST_GAP)
            address = align_up(self._next_address + gap // 2, gap)
            end = address + size + gap // 2
            before = bisect_left(self._starts, end)
            last = self._live[self._starts[before - 1]] if before else None
            if end > WINDOW_END:
                self._next_address = HEAP_START
            elif last and last.address + last.size > self._next_address:
                self._next_address = last.address + last.size
            else:
                self._next_address = address + max(size, 1)
                return address, gap // 2
        raise MemoryError

    def _extent(self, kind: Kind, address: int, size: int) -> tuple[int, int]:
        """An object's offset in its block, and the block's size. What the host maps has whole pages."""
        if kind in (Kind.VARIABLE, Kind.HEAP) or (kind is Kind.DEVICE and not self.host_maps_buffers):
            return 0, _block_size(size)
        lead = address % mmap.PAGESIZE
        return lead, _block_size(max(lead + size, mmap.PAGESIZE))

    def allocate(
        self, size: int, kind: Kind, name: str | None = None, origin: Any = None, address: int | None = None
    ) -> Allocation:
        """New memory holds zeros."""
        total = sum(self.used.values()) + size
        on_device = kind in _ON_DEVICE
        if total > self._machine_bytes or (on_device and self.device_used + size > self.device_bytes):
            raise MemoryError
        margin = WIDEST_GAP // 2 if address is not None and WINDOW_START <= address < WINDOW_END else 0
        if address is None:
            address, margin = self._choose_address(size)
        lead, block = self._extent(kind, address, size)
        if self._spare_blocks[block]:
            offset = self._spare_blocks[block].pop()
        else:
            offset = align_up(self._file_end, mmap.PAGESIZE if block >= mmap.PAGESIZE else 256)
            if offset + block > len(self.bytes):
                raise MemoryError
            self._file_end = offset + block
        if (
            not self._kept.pop(offset, 0)
            and kind is not Kind.VARIABLE
            and 4 * mmap.PAGESIZE <= size <= _LARGEST_POPULATED
            and total < self._machine_bytes // 4
        ):
            lib.ls_advise(self.base + offset, size, _MADV_POPULATE_WRITE)
        allocation = Allocation(self._next_id, address, size, offset + lead, kind, origin, name, margin)
        self._next_id += 1
        self.attach(allocation)
        if self.history:
            self.history.allocated(allocation)
        if self.on_allocate:
            self.on_allocate(allocation)
        return allocation

    def attach(self, allocation: Allocation) -> None:
        """Makes an object reachable."""
        if not lib.ls_map(
            self._core, allocation.address, allocation.size, self.base + allocation.offset, allocation.id
        ):
            raise MemoryError
        allocation.live = True
        self._live[allocation.address] = allocation
        insort(self._starts, allocation.address)
        self.used[allocation.kind] += allocation.size

    def detach(self, allocation: Allocation) -> None:
        lib.ls_unmap(self._core, allocation.address)
        allocation.live = False
        del self._live[allocation.address]
        del self._starts[bisect_left(self._starts, allocation.address)]
        self.used[allocation.kind] -= allocation.size

    def free(self, allocation: Allocation, origin: Any = None) -> None:
        self.detach(allocation)
        self.inherited.discard(allocation)
        allocation.freed_at = origin
        self._freed.append(allocation)
        if self.on_free:
            self.on_free(allocation)
        (self.history.freed if self.history else self.release)(allocation)

    def release(self, allocation: Allocation) -> None:
        """Lets a freed object's bytes be used again."""
        start, block = self._block_of(allocation)
        if block >= _SMALLEST_KEPT and sum(self._kept.values()) + block <= self.most_kept:
            lib.memset(self.base + start, 0, block)
            self._kept[start] = block
        else:
            self.clear(allocation)
        self._spare_blocks[block].append(start)

    def clear(self, allocation: Allocation) -> None:
        """Fills an object's block with zeros."""
        start, block = self._block_of(allocation)
        if block >= mmap.PAGESIZE:
            self._mapping.madvise(mmap.MADV_REMOVE, start, block)
        else:
            lib.memset(self.base + start, 0, block)

    def _block_of(self, allocation: Allocation) -> tuple[int, int]:
        """Its offset and size."""
        lead, block = self._extent(allocation.kind, allocation.address, allocation.size)
        return allocation.offset - lead, block

    def find(self, address: int) -> Allocation | None:
        """The live object that holds `address`, or starts there and is empty."""
        index = bisect_right(self._starts, address)
        found = self._live[self._starts[index - 1]] if index else None
        return found if found and address - found.address < max(found.size, 1) else None

    def nearest(self, address: int) -> Allocation | None:
        """The object, live or freed, in whose window `address` lies."""
        if found := self.find(address):
            return found
        index = bisect_right(self._starts, address)
        neighbours = [self._live[start] for start in self._starts[max(index - 1, 0) : index + 1]]
        near = [
            each for each in (*neighbours, *reversed(self._freed)) if each.distance(address) <= each.margin
        ]
        return min(near, key=lambda each: each.distance(address), default=None)

    def view(self, allocation: Allocation) -> memoryview:
        return self.bytes[allocation.offset : allocation.offset + allocation.size]

    def _range(self, address: int, size: int) -> memoryview:
        found = self.find(address)
        if not found or address + size > found.address + found.size:
            raise BadAddressError(address)
        return self.view(found)[address - found.address :][:size]

    def read(self, address: int, size: int) -> bytes:
        return bytes(self._range(address, size))

    def write(self, address: int, data: bytes | memoryview, origin: Any = None) -> None:
        target = self._range(address, len(data))
        self.will_write(address, len(data), origin)
        target[:] = data
        self.has_written()

    def will_write(self, address: int, size: int, origin: Any = None, recipe: Recipe | None = None) -> None:
        """Must be called before anything but a kernel changes an object's bytes.

        A `recipe` spares the history a copy of the new ones.
        """
        if self.history and (allocation := self.find(address)):
            self.history.will_write(allocation, address, size, origin, recipe)

    def has_written(self) -> None:
        """Should follow such a change, or several. Else their data is read when the device next runs."""
        if self.history:
            self.history.host_writes.capture_announced()


class BadAddressError(LanestepError):
    def __init__(self, address: int) -> None:
        super().__init__(f"Cannot access memory at address {address:#x}")
        self.address = address
