"""The snapshots that replay starts from: close together near the user, ever further apart beyond."""

from bisect import bisect_right
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from lanestep.errors import LanestepError
from lanestep.machine._core import lib
from lanestep.machine.history.log import Moment

if TYPE_CHECKING:
    from lanestep.machine.dispatch import Dispatch
    from lanestep.machine.machine import Machine

# Rough rates, which only decide how often a snapshot is worth its cost.
_ARENA_BYTES_PER_SECOND, _SAVED_BYTES_PER_SECOND = 8e9, 16e9
_PAYBACK = 12
_INSTRUCTIONS_PER_ENTRY = 1000
# The gap that dropping a checkpoint leaves may be this many times its distance from the user.
USUAL_GAP = 3.0
_NEAR = 2

_NO_MEMORY = "There is not enough memory to keep a history."


class Checkpoint(NamedTuple):
    moment: Moment
    snapshot: Any
    dispatches: list[Dispatch]


def _work(moment: Moment) -> int:
    return moment.clock + moment.entry * _INSTRUCTIONS_PER_ENTRY


class Checkpoints:
    def __init__(self, machine: Machine) -> None:
        self._machine, self._core = machine, machine.core
        if not lib.ls_journal_start(machine.core, len(machine.memory.bytes)):
            raise LanestepError(_NO_MEMORY)
        self.all: list[Checkpoint] = []
        # The last one that the machine has passed, and the seconds for which it has run since.
        self.current = -1
        self.seconds_since = 0.0
        # Whether the last one that was tried did not fit.
        self.has_failed = False

    def close(self) -> None:
        self.all.clear()
        lib.ls_journal_stop(self._core)

    @property
    def size(self) -> int:
        return int(lib.ls_journal_bytes(self._core))

    @property
    def changed_bytes(self) -> int:
        """Of global memory, in the current checkpoint's span."""
        return int(lib.ls_changed_pages(self.all[self.current].snapshot) * lib.JOURNAL_PAGE)

    def is_due(self, least_seconds: float, payback: float = _PAYBACK) -> bool:
        """Whether the machine has run that long, and `payback` times as long as a checkpoint costs."""
        if self.seconds_since < least_seconds:
            return False
        arena: int = self._core.state.arena_used
        cost = arena / _ARENA_BYTES_PER_SECOND + self.changed_bytes / _SAVED_BYTES_PER_SECOND
        return self.seconds_since >= payback * cost

    def index_at(self, moment: Moment) -> int:
        """The last one at or before `moment`."""
        return bisect_right(self.all, moment, key=attrgetter("moment")) - 1

    def take(self, moment: Moment) -> bool:
        """False if there is no room."""
        self.seconds_since = 0
        snapshot = lib.ls_snapshot(self._core)
        self.has_failed = not snapshot
        if self.has_failed:
            return False
        self.current += 1
        self.all.insert(self.current, Checkpoint(moment, snapshot, self._machine.dispatches))
        self.thin(USUAL_GAP)
        return True

    def restore(self, index: int) -> None:
        if not lib.ls_restore(self._core, self.all[index].snapshot):
            raise LanestepError(_NO_MEMORY)
        self.current, self.seconds_since = index, 0
        self._machine.find_dispatches(self.all[index].dispatches)

    def drop(self, index: int) -> None:
        lib.ls_drop_snapshot(self._core, self.all.pop(index).snapshot)
        self.current -= index <= self.current

    def thin(self, gap: float) -> None:
        """Drops those whose neighbours are near, for their distance from both the machine and the present."""
        here, present = _work(self.all[self.current].moment), _work(self.all[-1].moment)
        for index in reversed(range(1, len(self.all) - 1)):
            before, this, after = (_work(each.moment) for each in self.all[index - 1 : index + 2])
            if after - before <= gap * min(abs(this - here), present - this) and self._may_drop(index, gap):
                self.drop(index)

    def _may_drop(self, index: int, gap: float) -> bool:
        """A step back starts from one of the last few, so they go only when that makes needed room."""
        if not 0 <= self.current - index <= _NEAR:
            return True
        if index == self.current or gap == USUAL_GAP:
            return False
        snapshot = self.all[index].snapshot
        return bool(2 * lib.ls_pages_changed_again(self._core, snapshot) >= lib.ls_changed_pages(snapshot))
