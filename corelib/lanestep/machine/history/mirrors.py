"""Host code writes managed and pinned memory unannounced. Comparing with a copy shows what it wrote."""

from __future__ import annotations

from collections.abc import Iterator
from mmap import PAGESIZE
from typing import TYPE_CHECKING, Any

from lanestep.ir.types import align_up
from lanestep.machine._core import ffi, lib
from lanestep.machine.history.log import HostWrite
from lanestep.machine.memory import Allocation

if TYPE_CHECKING:
    from lanestep.machine.machine import Machine


class Mirror:
    """An allocation's pages as the history knows them."""

    def __init__(self, machine: Machine, allocation: Allocation) -> None:
        self._machine = machine
        lead = allocation.offset % PAGESIZE
        self.address, self.offset = allocation.address - lead, allocation.offset - lead
        self.size = align_up(lead + allocation.size, PAGESIZE)
        self._known = ffi.new("uint8_t[]", self.size)

    def known_at(self, offset: int) -> Any:
        return self._known + (offset - self.offset)

    def learn(self, offset: int, size: int) -> None:
        ffi.memmove(self.known_at(offset), self._machine.memory.base + offset, size)

    def learn_device_writes(self) -> None:
        lib.ls_copy_saved_pages(self._machine.core, self._known, self.offset, self.size)

    def host_writes(self) -> Iterator[HostWrite]:
        """The runs of pages that differ. Their old contents go into the journal."""
        machine, start = self._machine, 0
        while (start := self._find(start, differing=True)) < self.size:
            end = self._find(start + PAGESIZE, differing=False)
            lib.ls_will_write(machine.core, self.offset + start, end - start, self._known + start)
            yield HostWrite(
                machine.clock, self.address + start, self.offset + start, end - start, direct=True
            )
            start = end

    def _find(self, start: int, differing: bool) -> int:
        live = self._machine.memory.base + (self.offset + start)
        return start + int(lib.ls_find_page(live, self._known + start, self.size - start, differing))
