"""Searches for the times when one lane was about to run certain instructions."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING

from lanestep.debugger.reverse.search import Hit, Journey, Search
from lanestep.machine.events import Event, EventKind
from lanestep.machine.history.playback import Lookout
from lanestep.machine.masks import ALL_LANES, lowest_lane

if TYPE_CHECKING:
    from lanestep.debugger.codemap import CodeMap
    from lanestep.debugger.stops import Stop
    from lanestep.lowering.program import Frame
    from lanestep.machine.history.log import HostWrite
    from lanestep.machine.waves import Wave


@dataclass(frozen=True)
class Visit(Hit):
    """`executed` is the wave's count of instructions, and `frames` the lane's stack, innermost first."""

    executed: int
    frames: list[Frame]

    @property
    def depth(self) -> int:
        return len(self.frames)

    @property
    def pc(self) -> int:
        return self.frames[0].pc


@dataclass(frozen=True)
class Lane:
    """With no number, whichever lanes are active."""

    wave: int
    number: int | None
    code: CodeMap


class LaneSearch(Search[Visit]):
    """For the visits to `pcs` that `accept` takes, among those with an instruction count in `counts`."""

    def __init__(
        self,
        journey: Journey,
        lane: Lane,
        pcs: Collection[int],
        counts: range,
        accept: Callable[[Visit], bool] = lambda _: True,
    ) -> None:
        self._journey, self._lane, self._counts, self._accept = journey, lane, counts, accept
        lanes = ALL_LANES if lane.number is None else 1 << lane.number
        self.lookout = Lookout(
            wave=lane.wave, program=lane.code.program, pcs=pcs, lanes=lanes, from_count=counts.start
        )
        self._count_later = counts.stop
        self.is_exhausted = not (counts and pcs)

    def is_idle(self) -> bool:
        wave = self._journey.session.find_wave(self._lane.wave)
        count, later = wave.executed if wave else 0, self._count_later
        self._count_later = count
        self.is_exhausted = wave is None or count < self._counts.start
        if wave is None or count < later:
            return False
        return not (count in self._counts and wave.pc in self.lookout.pcs)

    def judge(self, happening: Event | HostWrite) -> Visit | None:
        if not (isinstance(happening, Event) and happening.kind is EventKind.STEPPED):
            return None
        wave = happening.wave
        count = wave.executed if wave else self._counts.stop
        self.is_complete = count >= self._counts.stop - 1
        if wave is None or count not in self._counts:
            return None
        lane = lowest_lane(wave.exec) if self._lane.number is None else self._lane.number
        visit = Visit(self._journey.playback.moment, count, wave.frames(lane))
        return visit if self._accept(visit) else None


def counts_from(executed: int) -> range:
    return range(executed, 1 << 62)


def move_to_first_line(journey: Journey, wave: Wave) -> Wave:
    """Takes a wave that is at the entry of a function on to where its arguments have values."""
    code, moment = journey.session.code_of(wave), journey.playback.moment
    if wave.pc in code.statements:
        return wave
    search = LaneSearch(journey, Lane(wave.id, None, code), code.statements, counts_from(wave.executed))
    visit = journey.first(search, journey.origin)
    return journey.land(visit.moment if visit else moment, wave.id)


def stop_at_start(journey: Journey) -> Stop:
    """Goes to the start of the history, and focuses the first wave that ran."""
    history, session = journey.history, journey.session
    start = history.start
    if start.clock < history.present.clock:
        start = history.log.moment_at(start.clock)
        journey.playback.seek(start)
        if wave_id := journey.playback.next_wave():
            wave = journey.land(start, wave_id)
            if session.code_of(wave).is_before_start(wave.pc):
                move_to_first_line(journey, wave)
            return journey.no_more_history(wave_id)
    journey.return_to_origin()
    return journey.no_more_history(session.focus.wave_id, session.focus.lane)
