"""Records a machine as it runs, within a memory budget."""

from collections.abc import Callable
from functools import lru_cache
from time import process_time
from typing import TYPE_CHECKING, Any

from lanestep.errors import LanestepError
from lanestep.machine._core import ffi, lib
from lanestep.machine.events import EventKind
from lanestep.machine.history.checkpoints import USUAL_GAP, Checkpoints
from lanestep.machine.history.host_writes import HostWrites
from lanestep.machine.history.log import Edit, HostWrite, Launching, Lifetime, Log, Moment, Run, Schedule
from lanestep.machine.history.playback import Playback
from lanestep.machine.memory import HOST_VISIBLE

if TYPE_CHECKING:
    from lanestep.machine.contents import Recipe
    from lanestep.machine.dispatch import Dispatch
    from lanestep.machine.machine import Machine
    from lanestep.machine.memory import Allocation
    from lanestep.machine.waves import Wave

# The least running between checkpoints: what a step back may have to replay.
_LEAST_SECONDS = 0.05
_SECONDS_TO_REDO_A_RUN = 15e-6
# The most memory that changes between checkpoints, which a step back has to put back.
_MOST_CHANGED = 36 << 20
# A gather of fewer instructions is quick to replay, and a checkpoint in it would hold every wave twice.
_SHORT_GATHER = 1 << 24
# Of the budget, the part that is filled before old history goes. The rest is room for the next run.
_FILL = 0.75

_STUCK = (EventKind.STALLED, EventKind.BLOCKED)
_AFTER_CHOOSING = (*_STUCK, EventKind.TRAP, EventKind.FAULT, EventKind.REPORT, EventKind.SERVICE)
_SEEN_BY_HOST = (EventKind.FINISHED, EventKind.SERVICE, EventKind.STALLED)
# Runs share these, which spares the garbage collector one object in each.
_schedule = lru_cache(Schedule)


class PastError(LanestepError):
    """A change that the past cannot take."""

    def __init__(self, reason: str) -> None:
        super().__init__(f'Cannot change the past: {reason}. "record goto end" returns to the present.')


class History:
    """Hears of every change to its machine from the moment it is made. Checkpoints are taken between runs,
    so run in budgets of a few milliseconds. `playback` moves the machine through what has been recorded."""

    def __init__(self, machine: Machine, budget: int) -> None:
        self._machine, self._core, self._memory = machine, machine.core, machine.memory
        self.log = Log(machine.memory)
        self.checkpoints = Checkpoints(machine)
        self.playback = Playback(machine, self)
        # Whether instructions have been run that can no longer be gone back to.
        self.has_dropped = False
        self.host_writes = HostWrites(machine, self)
        self.mirrors = self.host_writes.mirrors
        # The last run during which the host was not still.
        self._unsure_entry = -1
        # The entry that the next run may extend.
        self._open_run: Run | None = None
        # The log's length when the host last acted, or saw something of the device.
        self._host_entry = 0
        machine.history = machine.memory.history = self
        self.set_budget(budget)

    def close(self) -> None:
        """Returns to the present, and stops recording."""
        self.forget()
        self.checkpoints.close()
        self._machine.history = self._memory.history = None

    @property
    def in_past(self) -> bool:
        return bool(self._core.replaying)

    @property
    def present(self) -> Moment:
        return self.checkpoints.all[-1].moment if self.in_past else Moment(self.log.end, self._machine.clock)

    @property
    def start(self) -> Moment:
        """The earliest moment that can be gone back to."""
        return self.checkpoints.all[0].moment if self.checkpoints.all else self.present

    @property
    def behind(self) -> int:
        """The wave instructions between the machine's moment and the present."""
        return self.present.clock - self._machine.clock

    @property
    def size(self) -> int:
        return self.checkpoints.size + self.log.size

    def set_budget(self, budget: int) -> None:
        """In the past, a smaller budget takes effect on return to the present."""
        self.budget = budget
        if not self.in_past:
            self.keep_to_budget()
            lib.ls_journal_trim(self._core)

    # What the machine, its memory and the host tell.

    def run(self) -> Any:
        """Stands in for the core's ls_run."""
        if self._core.replaying:
            return self.playback.run()
        while (event := self._record_run()) is None:
            pass
        return event

    def host_has_run(self) -> None:
        """Host code may have written mapped memory, or acted on what the device has done."""
        self.host_writes.are_likely = True
        self._host_entry, self._open_run = self.log.end, None

    def host_called(self) -> None:
        if self.mirrors.lag:
            self.host_writes.end_device_turn()
        self.host_has_run()

    def launched(self, dispatch: Dispatch, description: Any, registers: bytearray) -> None:
        if self.checkpoints.all:
            self.log.append(Launching(self._core.state.clock, dispatch, description, registers))
        self.host_has_run()

    def will_edit(self, wave: int, redo: Callable[[Wave], None]) -> None:
        if not self.playback.is_redoing:
            self._own_the_present()
            self.append(Edit(self._machine.clock, wave, redo))

    def will_write(
        self, allocation: Allocation, address: int, size: int, origin: Any, recipe: Recipe | None
    ) -> None:
        if size and not self.playback.is_redoing:
            self._own_the_present()
            self.host_writes.announce(allocation, address, size, origin, recipe)

    def allocated(self, allocation: Allocation) -> None:
        self.append(Lifetime(self._machine.clock, allocation, begins=True), by_host=True)
        if self.checkpoints.all and allocation.kind in HOST_VISIBLE:
            self.host_writes.mirror([allocation])

    def freed(self, allocation: Allocation) -> None:
        """Takes over the duty to release its bytes."""
        if allocation in self.mirrors.all:
            self.host_writes.catch_up()
            self.mirrors.remove(allocation)
        if not self.checkpoints.all:
            self._memory.release(allocation)
            return
        self.append(Lifetime(self._machine.clock, allocation, begins=False), by_host=True)
        if self.size > self.budget * _FILL:
            self.keep_to_budget()

    def forget(self) -> None:
        """Returns to the present, and drops all that came before."""
        if self.in_past:
            self.playback.seek(self.present)
        self.has_dropped |= self.start.clock < self._machine.clock
        while self.checkpoints.all:
            self.checkpoints.drop(0)
        self.log.forget_before(self.log.end)
        self.host_writes.forget()
        self._open_run = None

    def mark_present(self) -> None:
        """Takes the checkpoint by which the machine will return from the past."""
        self.host_writes.look()
        if self.checkpoints.all and self.checkpoints.all[-1].moment != self.present:
            self._take_checkpoint(needed=True)
        self._open_run = None

    # Recording.

    def _record_run(self) -> Any:
        """The core's event; None if the run had to be taken back."""
        core, checkpoints = self._core, self.checkpoints
        steering, state = core.steering, core.state
        schedule = _schedule(steering.focus, steering.alone, steering.admit, steering.gather)
        self.host_writes.catch_up()
        if checkpoints.all and self._wants_checkpoint(schedule):
            self._take_checkpoint()
        if not checkpoints.all:
            self._begin()
        if not (self.host_writes.host_is_still and self._can_redo_last_span()):
            steering.serial = True
        # Processor time, since a replay does the work of all threads.
        clock, started = state.clock, process_time()
        event = lib.ls_run(core)
        checkpoints.seconds_since += process_time() - started + _SECONDS_TO_REDO_A_RUN
        if checkpoints.all:
            self._log_run(clock, schedule, event)
        elif state.clock > clock:
            self.has_dropped = True
            self.log.opening_writes.clear()
        if event.kind == EventKind.SPOILT:
            event = None
            self._take_back(clock)
        if self.size > self.budget * _FILL or lib.ls_journal_broken(core):
            self.keep_to_budget()
        return event

    def _can_redo_last_span(self) -> bool:
        return bool(self.checkpoints.all) and self.checkpoints.all[-1].moment.entry > self._unsure_entry

    def _take_back(self, clock: int) -> None:
        """Undoes the last entry, a run from `clock`, for one thread to do. Failing that, the history goes."""
        core, moment = self._core, Moment(self.log.end - 1, clock)
        steering, is_serial = ffi.new("Steering *", core.steering), core.state.dispatches.serial_only
        # Unlike `mark_present`, this spares the last checkpoint, however full the history is.
        while lib.ls_journal_broken(core) or not self.checkpoints.take(self.present):
            self._drop_oldest()
            if not self.checkpoints.all:
                return
        self.playback.go_to(moment)
        self._discard_future(moment.entry)
        core.steering, core.state.dispatches.serial_only = steering[0], is_serial

    def append(self, entry: Launching | Edit | HostWrite | Lifetime, by_host: bool = False) -> None:
        self._open_run = None
        if self.checkpoints.all:
            self.log.append(entry)
        if by_host:
            self._note_host()

    def _note_host(self) -> None:
        self._host_entry, self._open_run = self.log.end, None

    def _log_run(self, clock: int, schedule: Schedule, event: Any) -> None:
        end, kind, run = self._core.state.clock, event.kind, self._open_run
        settles = kind in _AFTER_CHOOSING or (kind == EventKind.STEPPED and event.dispatch != 0)
        if run and run.schedule == schedule and kind != EventKind.SPOILT:
            run.settles, run.end = settles or (run.settles and run.end == end), end
        else:
            parks = self.playback.marks(parked=True) if schedule.gather else ()
            self.log.append(run := Run(clock, end, schedule, settles, parks))
        self._open_run = None if schedule.gather or kind in _STUCK else run
        if not self.host_writes.host_is_still:
            self._unsure_entry = self.log.end - 1
        self.mirrors.lag = bool(self.mirrors.all)
        if kind in _SEEN_BY_HOST:
            self._note_host()
            if self.mirrors.lag:
                self.host_writes.end_device_turn()

    # Checkpoints and the budget.

    def _begin(self) -> None:
        """Takes the first checkpoint, if the budget leaves room for more to follow."""
        if self._core.state.arena_used + self.host_writes.mapped_bytes > self.budget // 2:
            return
        lib.ls_journal_limit(self._core, self.budget)
        if self.checkpoints.take(self.present):
            self.host_writes.mirror(each for each in self._memory.allocations if each.kind in HOST_VISIBLE)

    def _wants_checkpoint(self, schedule: Schedule) -> bool:
        checkpoints = self.checkpoints
        if schedule.gather and self._open_run:
            # A step back will want to start from here, and it is cheap before thousands of waves start.
            return checkpoints.is_due(0, 1)
        if schedule.gather and self._machine.clock - checkpoints.all[-1].moment.clock < _SHORT_GATHER:
            return False
        is_full = checkpoints.changed_bytes > min(self.budget // 5, _MOST_CHANGED)
        # Once the host is still again, one mends any replay that it has led astray, and lets threads run.
        mends = self.host_writes.host_is_still and not self._can_redo_last_span()
        return checkpoints.is_due(0 if mends else _LEAST_SECONDS) or (is_full and not checkpoints.has_failed)

    def _take_checkpoint(self, needed: bool = False) -> None:
        self.mirrors.learn_all()
        self._open_run = None
        self.keep_to_budget()
        if needed:
            while self.checkpoints.all and not self.checkpoints.take(self.present):
                self._drop_oldest()
        elif self.checkpoints.all:
            # One that only just fitted would push all the others out, and then have to go itself.
            self._limit_journal(min(self.size + self.budget // 2, self.budget))
            self.checkpoints.take(self.present)
            self._limit_journal(self.budget)

    def keep_to_budget(self) -> None:
        checkpoints, gap = self.checkpoints, USUAL_GAP
        if lib.ls_journal_broken(self._core):
            self.forget()
        while checkpoints.all and self.size > self.budget * _FILL:
            if self.size > 2 * (self.log.size + self.log.stashed) and gap < 4 * USUAL_GAP:
                checkpoints.thin(gap := gap * 2)
            else:
                self._drop_oldest()
        self._limit_journal(self.budget)

    def _limit_journal(self, total: int) -> None:
        lib.ls_journal_limit(self._core, max(total - self.log.size, 0))

    def _drop_oldest(self) -> None:
        if len(self.checkpoints.all) == 1:
            self.forget()
            return
        self.checkpoints.drop(0)
        self.log.forget_before(self.start.entry)
        self.has_dropped = True

    def _own_the_present(self) -> None:
        """A change in the past discards the future, which is sound only if nothing else has seen that."""
        if not self.in_past:
            return
        moment = self.playback.moment
        if moment.entry < self._host_entry:
            raise PastError("the host program has already moved on from here")
        if self._core.observer:
            raise PastError("checks or profiling are on, and have seen what came next")
        entry = self.log[moment.entry]
        if isinstance(entry, Run):
            self.playback.next_wave()
            entry.end, entry.settles = moment.clock, True
        self._discard_future(moment.entry + isinstance(entry, Run))

    def _discard_future(self, entry: int) -> None:
        while self.checkpoints.current < len(self.checkpoints.all) - 1:
            self.checkpoints.drop(len(self.checkpoints.all) - 1)
        self.log.forget_from(entry)
        self._open_run = None
        self.playback.leave_past()
        self.mirrors.learn_all()
