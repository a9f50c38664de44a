"""Copies of memory that live in the core's journal, where equal pages are kept once."""

from __future__ import annotations

from typing import Any

from lanestep.machine._core import ffi, lib


class Stash:
    """What the pages around a range of the memory file held. It must be dropped before the journal stops."""

    def __init__(self, core: Any, offset: int, size: int) -> None:
        """Raises MemoryError if the journal has no room for it."""
        self._core = core
        self.core = lib.ls_stash(core, offset, size)
        if not self.core:
            raise MemoryError

    def drop(self) -> None:
        lib.ls_drop_stash(self._core, self.core)

    def read_into(self, target: memoryview, offset: int) -> None:
        lib.ls_read_stash(self.core, offset, len(target), ffi.from_buffer("uint8_t[]", target))
