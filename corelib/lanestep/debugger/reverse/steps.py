"""Stepping backwards. Each step ends where a forward step of the same kind would have."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import TYPE_CHECKING

from lanestep.debugger.commands.registry import CommandError
from lanestep.debugger.reverse.lanes import Lane, LaneSearch, Visit, counts_from, stop_at_start
from lanestep.debugger.reverse.stoppoints import last_stop
from lanestep.debugger.stops import Stop, StopKind
from lanestep.machine.masks import has_lane, lowest_lane

if TYPE_CHECKING:
    from lanestep.debugger.reverse.search import Journey

_ANY_DEPTH = 1 << 30
_FIRST_WIDTH = 48


class BackStepper:
    """Moves the focused lane. Before its wave began, or from the host, it takes up the wave that ran last."""

    def __init__(self, journey: Journey) -> None:
        self._journey, self._session = journey, journey.session
        focus = self._session.focus
        self._lane: Lane | None = None
        self._now = Visit(journey.origin, 0, [])
        self._note = ""
        if wave := focus.wave:
            self._lane = Lane(wave.id, focus.lane, self._session.code_of(wave))
            self._now = Visit(journey.origin, wave.executed, focus.frames()[focus.level :])
            if not has_lane(wave.used, focus.lane):
                raise CommandError(f"Lane {focus.lane} is unused: it has never run.")

    def line(self, into_calls: bool) -> Stop:
        return self._step(lambda lane: self._previous_line(lane, into_calls))

    def instruction(self) -> Stop:
        def previous(lane: Lane) -> Visit | None:
            everywhere, count = range(len(lane.code.program.instructions)), self._now.executed
            search = LaneSearch(self._journey, replace(lane, number=None), everywhere, range(count)[-1:])
            return self._journey.last(search, self._now.moment)

        return self._step(previous)

    def finish(self) -> Stop:
        self._session.focus.frame()
        callers = self._now.frames[1:]
        if not (self._lane and callers):
            raise CommandError('"reverse-finish" not meaningful in the outermost frame.')
        call = self._last(self._lane, [callers[0].pc], self._now, lambda visit: visit.depth == len(callers))
        return self._arrive(self._lane, call) if call else self._run_out()

    def _step(self, previous: Callable[[Lane], Visit | None]) -> Stop:
        while self._lane or self._take_up_earlier_wave():
            assert self._lane
            if visit := previous(self._lane):
                return self._arrive(self._lane, visit)
            if not self._leave_lane(self._lane):
                break
        return self._run_out()

    def _arrive(self, lane: Lane, visit: Visit) -> Stop:
        if stop := last_stop(self._journey, visit.moment, lane):
            return stop
        self._journey.land(visit.moment, lane.wave)
        return Stop(StopKind.STEP, "step back", lane.wave, lane.number, first=self._note)

    def _run_out(self) -> Stop:
        journey = self._journey
        if stop := last_stop(journey, journey.history.start, self._lane):
            return stop
        stop, focus = stop_at_start(journey), self._session.focus
        return replace(stop, lane=focus.lane) if stop.wave == focus.wave_id else stop

    def _last(
        self, lane: Lane, pcs: Collection[int], before: Visit, accept: Callable[[Visit], bool]
    ) -> Visit | None:
        """Looks among the wave's last few instructions first, since each visit takes time to report."""
        stop, width = before.executed, _FIRST_WIDTH
        while stop > 0:
            search = LaneSearch(self._journey, lane, pcs, range(max(stop - width, 0), stop), accept)
            if (visit := self._journey.last(search, before.moment)) or not search.is_exhausted:
                return visit
            stop, width = stop - width, width * 32
        return None

    def _leave_lane(self, lane: Lane) -> bool:
        """Goes back to the wave's first instruction. False if that is not in the history."""
        start = self._now
        if start.executed:
            search = LaneSearch(
                self._journey, replace(lane, number=None), [lane.code.program.entry], range(1)
            )
            if (first := self._journey.last(search, start.moment)) is None:
                return False
            start = first
        self._note = self._note or f"[Thread {self._session.threads.number(lane.wave)} had not begun before]"
        self._lane, self._now = None, start
        return True

    def _take_up_earlier_wave(self) -> bool:
        journey, clock = self._journey, self._now.moment.clock
        if clock <= journey.history.start.clock:
            return False
        journey.playback.seek(journey.history.log.moment_at(clock - 1))
        if (wave := self._session.find_wave(journey.playback.next_wave())) is None:
            return False
        self._lane = Lane(wave.id, lowest_lane(wave.exec), self._session.code_of(wave))
        self._now = Visit(self._now.moment, wave.executed + 1, wave.frames(lowest_lane(wave.exec)))
        return True

    def _previous_line(self, lane: Lane, into_calls: bool) -> Visit | None:
        code, frames = lane.code, self._now.frames
        pcs, depth = set(code.statements), _ANY_DEPTH
        if not into_calls:
            functions = [frame.function for frame in frames] or code.program.functions[-1:]
            pcs = {pc for function in functions for pc in code.statements_of(function)}
            depth = max(len(frames), 1)
        last = self._last(lane, pcs, self._now, lambda visit: visit.depth <= depth)
        while last:
            start, before = self._start_of_line(lane, last, pcs, _ANY_DEPTH if into_calls else last.depth)
            # The rest of a line after a call has returned is no place where a step stops.
            is_rest = before and before.depth > last.depth
            if not (
                before and is_rest and code.places[before.frames[-last.depth].pc] == code.places[last.pc]
            ):
                return start
            last = before
        return None

    def _start_of_line(
        self, lane: Lane, last: Visit, pcs: set[int], depth: int
    ) -> tuple[Visit, Visit | None]:
        """Where the lane came onto the line that `last` is on, and its last visit to another before that."""
        journey, code = self._journey, lane.code
        place = code.places[last.pc]
        line = {pc for pc, other in code.statements_of(last.frames[0].function).items() if other == place}
        # Its own calls count too, for a function that calls itself on one line.
        elsewhere = (pcs - line) | {frame.pc for frame in last.frames[1:2]}

        def is_elsewhere(visit: Visit) -> bool:
            return visit.depth <= depth and (visit.pc not in line or visit.depth != last.depth)

        if before := self._last(lane, elsewhere, last, is_elsewhere):
            journey.playback.seek(before.moment)
        else:
            search = LaneSearch(journey, replace(lane, number=None), [code.program.entry], range(1))
            first = journey.last(search, last.moment)
            journey.playback.seek(first.moment if first else journey.history.start)
        counts = counts_from(before.executed + 1 if before else 0)
        search = LaneSearch(journey, lane, line, counts, lambda visit: visit.depth == last.depth)
        return journey.first(search, last.moment) or last, before
