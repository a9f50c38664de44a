"""Logs what changes global memory from outside the core: announced writes, and those that mirrors show."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from lanestep.machine._core import lib
from lanestep.machine.contents import Recipe
from lanestep.machine.history.log import HostWrite
from lanestep.machine.history.mirrors import Mirror, Mirrors
from lanestep.machine.memory import HOST_VISIBLE

if TYPE_CHECKING:
    from lanestep.machine.history.recorder import History
    from lanestep.machine.machine import Machine
    from lanestep.machine.memory import Allocation

_REDONE_BYTES_PER_SECOND = 16e9
_LEAST_WORTH_A_LOOK = 1 << 20


class HostWrites:
    """What does not fit the budget makes the history forget all that came before."""

    def __init__(self, machine: Machine, history: History) -> None:
        self._machine, self._history = machine, history
        self._log, self._checkpoints = history.log, history.checkpoints
        self.mirrors = Mirrors(machine)
        # Whether host code has run since the mirrors were compared.
        self.are_likely = False
        # False while host code may use mapped memory during a run, which a replay then might not repeat.
        self.host_is_still = True
        self._uncaptured: list[tuple[HostWrite, Mirror | None]] = []

    @property
    def mapped_bytes(self) -> int:
        return sum(self._machine.memory.used[kind] for kind in HOST_VISIBLE)

    def forget(self) -> None:
        self.mirrors.clear()
        self._uncaptured.clear()

    def mirror(self, allocations: Iterable[Allocation]) -> None:
        try:
            if self.mapped_bytes > self._history.budget // 2:
                raise MemoryError
            for allocation in allocations:
                self.mirrors.add(allocation)
        except MemoryError:
            self._history.forget()

    def announce(
        self, allocation: Allocation, address: int, size: int, origin: Any, recipe: Recipe | None
    ) -> None:
        offset = allocation.offset + address - allocation.address
        write = HostWrite(self._machine.clock, address, offset, size, origin)
        if size > self._history.budget // 4:
            self._history.forget()
        if not self._checkpoints.all:
            self._log.opening_writes.append(write)
            return
        write.data = recipe or b""
        self.mirrors.learn_device_writes()
        if mirror := self.mirrors.all.get(allocation):
            lib.ls_save_from_stash(self._machine.core, mirror.stash.core, offset, size)
        else:
            lib.ls_will_write(self._machine.core, offset, size)
        self._uncaptured.append((write, mirror))
        self._history.append(write, by_host=bool(origin))

    def vouch_for(self, source: Allocation, size: int) -> bool:
        """Whether a replay will find there what a copy of `size` bytes is about to read."""
        if source not in self.mirrors.all:
            return True
        if not self.host_is_still or size < max(self.mapped_bytes // 4, _LEAST_WORTH_A_LOOK):
            return False
        self.look()
        return True

    def follow(self, done: int, unchanged: int) -> None:
        """The last announced write has got so far. Its data is taken while the host is busy with the rest."""
        if len(self._uncaptured) != 1:
            return
        write, mirror = self._uncaptured[0]
        if not mirror:  # else the host's own code may have put those bytes there, unseen as yet
            write.unchanged = unchanged
        if write.unchanged < done < write.size:
            self._capture_up_to(write, done)

    def capture_announced(self) -> None:
        """The announced writes are done."""
        if not self._uncaptured:
            return
        uncaptured, self._uncaptured = self._uncaptured, []
        if sum(write.size for write, _ in uncaptured) > self._history.budget // 4:
            self._history.forget()
        for write, mirror in uncaptured:
            self._capture(write, mirror)
        self._history.keep_to_budget()

    def catch_up(self, faults: int | None = None) -> None:
        """Logs what the host has written since the last run. `faults` is its count of page faults."""
        if self._uncaptured:
            self.capture_announced()
        if self.are_likely and self.mirrors.all:
            for write, mirror in self.mirrors.host_writes(faults):
                self._history.append(write, by_host=True)
                self._capture(write, mirror)
                if not self._checkpoints.all:
                    break
        self.are_likely = False

    def look(self) -> None:
        """The same, whether or not the host is known to have run."""
        self.expect()
        self.catch_up()

    def expect(self) -> None:
        """Call before something may write mapped memory while the host waits."""
        self.mirrors.learn_device_writes()
        self.are_likely = True

    def end_device_turn(self) -> None:
        """Call before the host goes on, or its next writes could be taken for the device's."""
        if self.host_is_still:
            self.mirrors.learn_device_writes(host_is_next=True)
        elif self.mirrors.lag:  # there is no telling who wrote what, so all of it is logged
            self.are_likely = True
            self.catch_up()

    def _capture_up_to(self, write: HostWrite, done: int) -> None:
        try:
            if self._checkpoints.all and not isinstance(write.data, Recipe):
                self._log.capture(write, done, self._machine.core)
        except MemoryError:
            self._history.forget()

    def _capture(self, write: HostWrite, mirror: Mirror | None) -> None:
        self._capture_up_to(write, write.size)
        if not self._checkpoints.all:
            return
        self._checkpoints.seconds_since += (write.size - write.unchanged) / _REDONE_BYTES_PER_SECOND
        if mirror:
            mirror.learn_from(write)
