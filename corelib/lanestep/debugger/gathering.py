"""When one wave hits a breakpoint, the other resident waves get a bounded time to arrive too."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from typing import TYPE_CHECKING

from lanestep.debugger.commands.run_settings import GATHERING
from lanestep.debugger.outcomes import trap_stop
from lanestep.debugger.stoppoints import Stoppoint
from lanestep.debugger.stops import Stop, StopKind
from lanestep.machine.events import Event, EventKind, Steering
from lanestep.wording import counted_plainly

if TYPE_CHECKING:
    from lanestep.debugger.session import Session
    from lanestep.machine.waves import Wave

#: The time, in wave instructions: so many, and so many more for each resident wave.
_BUDGET, _BUDGET_PER_WAVE = 1 << 22, 1 << 13


def gather(session: Session, first: Wave) -> Stop | None:
    """The stop for a wave that has met a trap, and for any that can be brought to theirs."""
    if GATHERING.is_on(session) and all(point.gathers for point, _ in session.breakpoints.firing(first)):
        if not session.is_in_past:
            return _Gathering(session).run(first)
        if stop := regather(session, first):
            return stop
    return trap_stop(session, first)


def regather(session: Session, wave: Wave) -> Stop | None:
    """In the past, waves keep to the course that they took. If this one gathered here, go to that stop."""
    history = session.machine.history
    assert history
    if (end := history.playback.end_of_gather(wave)) is None:
        return None
    history.playback.seek(end)
    return _Gathering(session).report()


class _Gathering:
    def __init__(self, session: Session) -> None:
        self._session = session
        #: The waves that have hit each plain breakpoint. There may be thousands, so they are only counted.
        self._arrived: dict[Stoppoint, list[int]] = defaultdict(list)
        self._staying: set[int] = set()
        self._other_stops: list[Stop] = []
        self._held: list[int] = []
        self._dealt_with: dict[int, int] = {}

    def run(self, first: Wave) -> Stop:
        session = self._session
        # Waves still stand on the traps of earlier stops, and their turn may not come in time.
        self._dealt_with = {wave.id: wave.executed for wave in self._sort_parked()[1] if wave != first}
        resident = sum(each.resident * each.waves_per_group for each in session.machine.dispatches)
        steering = Steering(
            until=session.clock + _BUDGET + _BUDGET_PER_WAVE * resident, admit=False, gather=True
        )
        interruption = None
        try:
            while True:
                outcome = session.control.advance(steering)
                kind = outcome.kind if isinstance(outcome, Event) else None
                is_over = kind in (EventKind.BLOCKED, EventKind.BUDGET)
                if not is_over and (interruption := session.control.interpret(outcome)) is None:
                    continue
                if not self._take_arrivals() or kind is not EventKind.BLOCKED:
                    break
                self._let_the_rest_pass()
        finally:
            for wave in filter(None, map(session.find_wave, self._held)):
                wave.held = False
        return self._stop(interruption)

    def report(self) -> Stop:
        """The stop for the waves that are parked already."""
        self._take_arrivals()
        return self._stop(None)

    def _sort_parked(self) -> tuple[dict[int, list[Stoppoint]], list[Wave]]:
        """The waves that stand on traps: by id those at plain breakpoints, and the rest."""
        table = self._session.machine.wave_table()
        parked = table[(table["trapped"] != 0) & (table["held"] == 0)]
        points_at: dict[tuple[int, int], list[Stoppoint]] = {}
        plain, others = {}, []
        for wave_id, dispatch, pc in parked[["id", "dispatch", "pc"]].tolist():
            if (dispatch, pc) not in points_at:
                points_at[dispatch, pc] = self._session.breakpoints.at(self._wave(wave_id))
            if not all(point.gathers for point in points_at[dispatch, pc]):
                others.append(self._wave(wave_id))
            elif points_at[dispatch, pc]:
                plain[wave_id] = points_at[dispatch, pc]
        return plain, others

    def _take_arrivals(self) -> bool:
        """Count the hits of the waves that are parked. True if some are at traps that do not stop them."""
        plain, others = self._sort_parked()
        for wave_id, points in plain.items():
            for point in points:
                self._arrived[point].append(wave_id)
        self._staying.update(plain)
        passing = False
        for wave in others:
            if self._dealt_with.get(wave.id) == wave.executed:
                continue
            self._dealt_with[wave.id] = wave.executed
            if stop := trap_stop(self._session, wave):
                self._other_stops.append(stop)
                self._staying.add(wave.id)
            else:
                passing = True
        return passing

    def _wave(self, wave_id: int) -> Wave:
        wave = self._session.find_wave(wave_id)
        assert wave
        return wave

    def _let_the_rest_pass(self) -> None:
        """A run that does not gather frees every parked wave, so those that are to stay are held first."""
        for wave_id in self._staying.difference(self._held):
            self._wave(wave_id).held = True
            self._held.append(wave_id)
        self._session.control.advance(Steering(budget=0, admit=False))

    def _stop(self, interruption: Stop | None) -> Stop:
        """The stop at the lowest-numbered wave, with a line for each breakpoint that others have hit."""
        session, stops, lines = self._session, [], []
        for point, ids in self._arrived.items():
            wave = self._wave(ids[0])
            stop = point.trapped(wave, wave.trapped)
            assert stop
            point.hits += len(ids) - 1
            if stop.kind is StopKind.BREAKPOINT and (
                len(ids) > 1 or len(self._arrived) > 1 or self._other_stops
            ):
                waves = counted_plainly(len(ids), "wave")
                lines.append(f"[{waves} stopped at {point.title}: {session.threads.listed(ids)}]")
                stop = replace(stop, summary=f"{stop.summary}, {waves}")
            stops.append(stop)
        stops = [*self._other_stops, *stops]
        if interruption and interruption.kind is not StopKind.PAUSE:
            stops.insert(0, interruption)
        chosen = stops[0]
        also = [
            f"[{stop.lead_in.rstrip(', ') or stop.before}]"
            for stop in self._other_stops
            if stop is not chosen
        ]
        return replace(chosen, after="\n".join(filter(None, [chosen.after, *also, *lines])))
