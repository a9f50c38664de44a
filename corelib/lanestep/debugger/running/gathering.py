"""When one wave hits a breakpoint, the other resident waves get a bounded time to arrive too."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress
from typing import TYPE_CHECKING

from lanestep.debugger.commands.run_settings import GATHERING
from lanestep.debugger.points.stoppoints import Stoppoint
from lanestep.debugger.running.outcomes import trap_stop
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
    if (recorded := history.playback.end_of_gather(wave)) is None:
        return None
    end, came = recorded
    history.playback.seek(end)
    return _Gathering(session).report(came)


class _Gathering:
    def __init__(self, session: Session) -> None:
        self._session = session
        #: The waves that have hit each plain breakpoint. There may be thousands, so they are only counted.
        self._arrived: dict[Stoppoint, list[int]] = defaultdict(list)
        self._staying: set[int] = set()
        self._other_stops: list[Stop] = []
        self._held: list[int] = []
        #: For the waves whose hit has been counted, how many instructions they had run then.
        self._dealt_with: dict[int, int] = {}

    def run(self, first: Wave) -> Stop:
        session = self._session
        self._pass_over_all_but({first.id})
        resident = session.machine.placed_waves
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

    def report(self, came: set[int]) -> Stop:
        """The stop for these waves, which are parked already."""
        self._pass_over_all_but(came)
        self._take_arrivals()
        return self._stop(None)

    def _pass_over_all_but(self, ids: set[int]) -> None:
        """Waves still stand on the traps of earlier stops, if their turn has not come since."""
        self._dealt_with = {wave.id: wave.executed for wave, _, _ in self._arrivals() if wave.id not in ids}

    def _arrivals(self) -> Iterator[tuple[Wave, int, int]]:
        """The waves that stand on traps and have not been dealt with, each with its dispatch and pc."""
        machine = self._session.machine
        table = machine.wave_table()
        is_parked = (table["trapped"] != 0) & (table["held"] == 0)
        waves = compress(machine.waves(), is_parked.tolist())
        for wave, (dispatch, pc) in zip(waves, table[is_parked][["dispatch", "pc"]].tolist(), strict=True):
            if wave.id not in self._dealt_with or self._dealt_with[wave.id] != wave.executed:
                yield wave, dispatch, pc

    def _take_arrivals(self) -> bool:
        """Count the hits of the waves that are parked. True if some are at traps that do not stop them."""
        points_at: dict[tuple[int, int], list[Stoppoint]] = {}
        passing = False
        for wave, dispatch, pc in list(self._arrivals()):
            if (dispatch, pc) not in points_at:
                points_at[dispatch, pc] = self._session.breakpoints.at(wave)
            if all(point.gathers for point in points_at[dispatch, pc]):
                for point in points_at[dispatch, pc]:
                    self._arrived[point].append(wave.id)
                    self._staying.add(wave.id)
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
