"""Copies of memory that live in the core's journal, where equal pages are kept once."""

from typing import Any

from lanestep.machine._core import ffi, lib


class Stash:
    """What the pages around a range of the memory file held. It must be dropped before the journal stops."""

    def __init__(self, core: Any, offset: int, size: int) -> None:
        """It holds nothing until `take`."""
        self._core, self._taken, self._end = core, offset, offset + size
        self.core = lib.ls_new_stash(offset, size)
        if not self.core:
            raise MemoryError

    def take(self, end: int | None = None) -> int:
        """Takes the pages that it still lacks, or those before an offset.

        Gives the bytes that this adds to the journal, or raises MemoryError if there is no room.
        """
        end = self._end if end is None or end == self._end else end - end % lib.JOURNAL_PAGE
        before = lib.ls_journal_bytes(self._core)
        if end > self._taken:
            if not lib.ls_fill_stash(self._core, self.core, self._taken, end - self._taken):
                raise MemoryError
            self._taken = end
        return int(lib.ls_journal_bytes(self._core) - before)

    def drop(self) -> None:
        lib.ls_drop_stash(self._core, self.core)

    def read_into(self, target: memoryview, offset: int) -> None:
        lib.ls_read_stash(self.core, offset, len(target), ffi.from_buffer("uint8_t[]", target))
