"""Moves a machine through its history: a checkpoint, and then the log."""

from collections.abc import Collection, Generator, Iterator
from contextlib import contextmanager, suppress
from time import perf_counter
from typing import TYPE_CHECKING, Any, NamedTuple

from lanestep.errors import LanestepError
from lanestep.machine._core import ffi, lib
from lanestep.machine.events import NEVER, Event, EventKind
from lanestep.machine.history.log import Edit, Entry, HostWrite, Launching, Lifetime, Moment, Run
from lanestep.machine.masks import ALL_LANES

if TYPE_CHECKING:
    from lanestep.lowering.program import Program
    from lanestep.machine.history.recorder import History
    from lanestep.machine.machine import Machine
    from lanestep.machine.waves import Wave

_BEAT = 1 << 19
# Whoever has gone back once will go back again, so a replay takes checkpoints as soon as they pay.
_LEAST_SECONDS = 0.002
_NOTICED = (EventKind.TRAP, EventKind.WATCH, EventKind.PLACED)


class Lookout(NamedTuple):
    """What a replay reports. Nothing here alters its course."""

    traps: bool = False
    watches: bool = False
    placements: bool = False
    # Only this wave's traps; and STEPPED when it is about to run one of `pcs` of `program` with `lanes`.
    wave: int = 0
    program: Program | None = None
    pcs: Collection[int] = ()
    lanes: int = ALL_LANES
    # The wave's count of instructions from which `pcs` are looked for.
    from_count: int = 0


class Playback:
    def __init__(self, machine: Machine, history: History) -> None:
        self._machine, self._core, self._history = machine, machine.core, history
        self._log, self._checkpoints = history.log, history.checkpoints
        self.is_redoing = False
        self._budget_event = ffi.new("Event *", {"kind": EventKind.BUDGET})
        self._entry = 0

    @property
    def in_past(self) -> bool:
        return self._history.in_past

    @property
    def moment(self) -> Moment:
        return Moment(self._entry if self.in_past else self._log.end, self._machine.clock)

    def checkpoint_before(self, moment: Moment) -> Moment | None:
        earlier = [each.moment for each in self._checkpoints.all if each.moment < moment]
        return earlier[-1] if earlier else None

    def may_have_changed(self, start: Moment, offset: int, size: int) -> bool:
        """False if nothing wrote near those bytes of memory from `start` to the next checkpoint."""
        checkpoint = self._checkpoints.all[self._checkpoints.index_at(start)]
        return bool(lib.ls_may_have_changed(checkpoint.snapshot, offset, size))

    def seek(self, moment: Moment) -> None:
        """Puts the machine at a moment of its history. In the past, no wave has then stopped there yet."""
        if not self.in_past and moment == self.moment:
            return
        if not self.in_past:
            self._history.mark_present()
        self.go_to(moment)

    def go_to(self, moment: Moment) -> None:
        """The same, once the present has a checkpoint."""
        if not self.in_past:
            self._entry = self._log.end
        index = self._checkpoints.index_at(moment)
        if index < 0:
            raise LanestepError("That moment has been dropped from the history.")
        if not (self.in_past and self._checkpoints.all[index].moment <= self.moment <= moment):
            self._restore(index)
        for _ in self.play(moment, Lookout()):
            pass
        if self.in_past:
            lib.ls_forget_stops(self._core)

    def play(self, end: Moment, lookout: Lookout) -> Generator[Event | HostWrite | None]:
        """Replays up to `end`. Yields what is looked out for, each host write just before it is redone,
        a BUDGET that names its dispatch after each launch, and None now and then."""
        core = self._core
        stop_at = self._machine.pc_set(lookout.program, lookout.pcs) if lookout.program else ffi.NULL
        saved = core.watch_count, core.catch_placement
        core.watch_count, core.catch_placement = core.watch_count * lookout.watches, lookout.placements
        core.epoch += 1
        try:
            while self.in_past and not self._has_reached(end):
                if isinstance(entry := self._log[self._entry], HostWrite):
                    yield entry
                steering = core.steering
                steering.traps, steering.lanes = lookout.traps, lookout.lanes
                steering.stop_at, steering.focus_until = stop_at, NEVER
                until = core.state.clock + _BEAT
                raw = self._advance(lookout, min(until, end.clock), end)
                if isinstance(entry, Launching):
                    yield Event(EventKind.BUDGET, entry.dispatch)
                yield self._machine.event_of(raw) if raw else None
        finally:
            core.watch_count, core.catch_placement = saved
            core.announced_wave = core.state.next_wave - 1
            core.epoch += 1

    def run(self) -> Any:
        """Stands in for the core's ls_run in the past. The steering only says where to stop.

        The result is BUDGET on reaching the present, and also after a launch, whose dispatch it names.
        """
        steering, present = self._core.steering, self._history.present
        lookout, until, launched = Lookout(wave=steering.focus), steering.until, 0
        while self.in_past and not launched:
            entry = self._log[self._entry]
            launched = entry.dispatch.id if isinstance(entry, Launching) else 0
            if raw := self._advance(lookout, min(until, self._machine.clock + _BEAT), present):
                return raw
            if self._machine.clock >= until:
                break
        self._budget_event.dispatch = launched
        return self._budget_event

    def next_wave(self) -> int:
        """The wave that is about to run; 0 if the machine stands in no run, or none can."""
        if not (self.in_past and isinstance(entry := self._log[self._entry], Run)):
            return 0
        steering = self._core.steering
        traps, steering.traps = steering.traps, False
        raw = self._run(entry, Lookout(), self._machine.clock, settle=True)
        steering.traps = traps
        return int(raw.wave) if raw.kind == EventKind.BUDGET else 0

    def end_of_gather(self, wave: Wave) -> tuple[Moment, set[int]] | None:
        """If the wave stands where it stayed parked in a recorded gather: its end, and who came."""
        end, parks, came = self.moment, (), set[int]()
        while end.entry < self._log.end:
            entry = self._log[end.entry]
            if isinstance(entry, Run) and not entry.schedule.admit:
                end, parks = Moment(end.entry + 1, entry.end), entry.parks
                came.update(mark.wave for mark in entry.parks)
            elif isinstance(entry, Edit):  # a gather may hold and release waves
                end = Moment(end.entry + 1, entry.clock)
            else:
                break
        stayed = parks and lib.ls_parks_at(parks, len(parks), wave.id) == wave.executed
        return (end, came) if stayed else None

    def marks(self, parked: bool = False) -> Any:
        """The waves that have stopped where they stand, or only those parked in the present gather."""
        marks = ffi.new("Mark[]", lib.ls_list_marks(self._core, ffi.NULL, parked))
        lib.ls_list_marks(self._core, marks, parked)
        return marks

    def set_marks(self, marks: Any) -> None:
        lib.ls_set_marks(self._core, marks, len(marks))

    @contextmanager
    def redoing(self) -> Iterator[None]:
        """Changes made meanwhile are neither logged nor refused."""
        self.is_redoing = True
        try:
            yield
        finally:
            self.is_redoing = False

    def leave_past(self) -> None:
        self._core.replaying = False
        self._core.epoch += 1

    def _has_reached(self, end: Moment) -> bool:
        return self._entry > end.entry or (self._entry == end.entry and self._machine.clock >= end.clock)

    def _restore(self, index: int) -> None:
        self._checkpoints.restore(index)
        self._core.replaying = index < len(self._checkpoints.all) - 1
        target = self._checkpoints.all[index].moment.entry
        forwards = target > self._entry
        entries = self._log.between(*sorted((target, self._entry)))
        for entry in entries if forwards else reversed(entries):
            if isinstance(entry, Lifetime):
                memory = self._machine.memory
                (memory.attach if entry.begins == forwards else memory.detach)(entry.allocation)
        self._entry = target
        self._core.announced_wave = self._core.state.next_wave - 1
        if self.in_past:
            lib.ls_forget_stops(self._core)

    def _advance(self, lookout: Lookout, until: int, end: Moment) -> Any:
        """Redoes one entry, or part of a run. Returns the core's event, if that is one to report."""
        checkpoints, entry, started = self._checkpoints, self._log[self._entry], perf_counter()
        following = checkpoints.all[checkpoints.current + 1].moment
        if self._has_reached(following):
            self._pass_checkpoint()
            return None
        raw = None
        if not isinstance(entry, Run):
            self._redo(entry)
            self._entry += 1
        else:
            inside = [each.clock for each in (end, following) if each.entry == self._entry]
            raw = self._run(entry, lookout, min(until, entry.end, *inside))
            if not raw and not inside and self._machine.clock >= entry.end:
                raw = self._settle(entry, lookout) if entry.settles else None
                self._entry += not raw
        checkpoints.seconds_since += perf_counter() - started
        self._machine.generation += 1
        if raw:
            return raw
        if self._has_reached(following):
            self._pass_checkpoint()
        elif checkpoints.is_due(_LEAST_SECONDS) and self.moment > checkpoints.all[checkpoints.current].moment:
            checkpoints.take(self.moment)
        return None

    def _pass_checkpoint(self) -> None:
        """Takes on its state, which mends any replay that a racing host thread has led astray."""
        marks, announced = self.marks(), self._core.announced_wave
        self._restore(self._checkpoints.current + 1)
        lib.ls_forget_stops(self._core)
        self.set_marks(marks)
        self._core.announced_wave = announced

    def _run(self, run: Run, lookout: Lookout, until: int, settle: bool = False) -> Any:
        core, steering = self._core, self._core.steering
        steering.until = until
        steering.focus, steering.alone, steering.admit, steering.gather = run.schedule
        core.replay = (lookout.wave, lookout.from_count, run.parks or ffi.NULL, len(run.parks), settle)
        while True:
            clock = core.state.clock
            raw = lib.ls_run(core)
            kind, has_moved = raw.kind, core.state.clock > clock
            # A wave's end has no dispatch, and the recorded focus reports it over and over.
            has_arrived = (
                kind == EventKind.STEPPED and raw.wave == lookout.wave and (raw.dispatch or has_moved)
            )
            if kind == EventKind.FINISHED:
                self._machine.event_of(raw)
            elif kind == EventKind.SERVICE:  # what it did has entries of its own
                served = self._machine.event_of(raw).wave
                assert served
                served.core.served_at = served.executed
            elif kind == EventKind.PAUSED:
                continue
            elif settle or kind in _NOTICED or has_arrived:
                return raw
            elif core.state.clock >= until:
                return None
            elif not has_moved:
                core.state.clock = until  # astray, and unable to go on: the next checkpoint will mend it

    def _settle(self, run: Run, lookout: Lookout) -> Any:
        """Settles a run, unless a trap is to be reported first: a gather's last wave parks only now."""
        while (raw := self._run(run, Lookout(), self._machine.clock, settle=True)).kind == EventKind.TRAP:
            if lookout.wave in (0, raw.wave):
                return raw
        return None

    def _redo(self, entry: Entry) -> None:
        machine, memory = self._machine, self._machine.memory
        if isinstance(entry, Launching):
            lib.ls_launch(self._core, entry.description)
            machine.find_dispatches([*machine.dispatches, entry.dispatch])
        elif isinstance(entry, HostWrite):
            entry.redo(memory)
        elif isinstance(entry, Lifetime) and entry.begins:
            memory.clear(entry.allocation)
            memory.attach(entry.allocation)
        elif isinstance(entry, Lifetime):
            memory.detach(entry.allocation)
        elif isinstance(entry, Edit) and (wave := machine.wave(entry.wave)):
            with self.redoing(), suppress(LanestepError):  # it may have failed the first time too
                entry.redo(wave)
