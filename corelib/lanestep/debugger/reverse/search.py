"""Finds the last time that something happened, by replaying one span after another, the latest first."""

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from lanestep.debugger.commands.registry import CommandError
from lanestep.debugger.reverse.recording import dropped_note
from lanestep.debugger.stops import State, Stop, StopKind
from lanestep.machine.events import Event
from lanestep.machine.history.playback import Lookout

if TYPE_CHECKING:
    from lanestep.debugger.session import Session
    from lanestep.machine.history.log import HostWrite, Moment
    from lanestep.machine.waves import Wave

# Each hit costs far more than an instruction, so after this many a search leaps to the end of its span.
_CROWDED = 64


@dataclass(frozen=True)
class Hit:
    moment: Moment


class Search[AnyHit: Hit]:
    lookout: Lookout
    #: Set by `is_idle` when nothing before the present span can match.
    is_exhausted = False
    #: Set by `judge` when nothing further on in the present replay can match.
    is_complete = False

    def rules_out(self, start: Moment) -> bool:
        """Whether the span from `start` to the next checkpoint can be passed over unseen."""
        return False

    def is_idle(self) -> bool:
        """The same, with the machine at the span's start."""
        return False

    def begin(self) -> None:
        """A replay is about to start from where the machine stands."""

    def judge(self, happening: Event | HostWrite) -> AnyHit | None:
        raise NotImplementedError


class Journey:
    """One command's travels, from the moment at which it was given."""

    def __init__(self, session: Session) -> None:
        session.require_live()
        if session.machine.history is None:
            raise CommandError('No history is being kept. "record" starts one from here.')
        self.session = session
        self.history = history = session.machine.history
        self.playback = history.playback
        if not history.in_past:
            session.host.keep_off_mapped_memory()
            history.mark_present()
        session.breakpoints.arm()
        self.origin = self.playback.moment
        self._marks = self.playback.marks()

    def standing_at_origin(self) -> dict[int, int]:
        """By wave id, the instruction counts of the waves that had stopped where they stood."""
        return {mark.wave: mark.executed for mark in self._marks}

    def return_to_origin(self) -> None:
        self.playback.seek(self.origin)
        self.playback.set_marks(self._marks)

    def land(self, moment: Moment, wave_id: int) -> Wave:
        """Goes to a moment at which a wave is about to run, as if it had just stopped there."""
        self.playback.seek(moment)
        if self.session.find_wave(wave_id) is None:
            self.playback.next_wave()  # it is placed as the run begins
        wave = self.session.find_wave(wave_id)
        if wave is None:
            raise CommandError("The replay went astray: a host thread wrote memory while a kernel read it.")
        wave.stand()
        return wave

    def last[AnyHit: Hit](
        self, search: Search[AnyHit], end: Moment, floor: Moment | None = None
    ) -> AnyHit | None:
        """The last hit from `floor` to `end`. The machine is left anywhere."""
        while (floor is None or floor < end) and not search.is_exhausted:
            if (start := self.playback.checkpoint_before(end)) is None:
                break
            start = max(start, floor or start)
            if not search.rules_out(start):
                self.playback.seek(start)
                if not search.is_idle() and (hit := self._last_in_span(search, start, end)):
                    return hit
            end = start
        return None

    def first[AnyHit: Hit](self, search: Search[AnyHit], end: Moment) -> AnyHit | None:
        """The next hit before `end`, going forward from where the machine stands."""
        with closing(self._hits(search, end)) as hits:
            return next(hits, None)

    def _hits[AnyHit: Hit](self, search: Search[AnyHit], end: Moment) -> Generator[AnyHit]:
        search.begin()
        search.is_complete = False
        with closing(self.playback.play(end, search.lookout)) as happenings:
            for happening in happenings:
                self.session.control.check_interrupt()
                if happening and (hit := search.judge(happening)):
                    yield hit
                if search.is_complete:
                    return

    def _last_in_span[AnyHit: Hit](self, search: Search[AnyHit], start: Moment, end: Moment) -> AnyHit | None:
        self.playback.seek(start)
        found: list[AnyHit] = []
        with closing(self._hits(search, end)) as hits:
            for hit in hits:
                found.append(hit)
                width = hit.moment.clock - found[0].moment.clock + 1
                if len(found) >= _CROWDED and end.clock - hit.moment.clock > 2 * width:
                    break
            else:
                return found[-1] if found else None
        reached, width = self.playback.moment, width // 2 + 1
        while reached < end:
            clock = end.clock - width
            start = self.history.log.moment_at(clock) if clock > reached.clock else reached
            if later := self._last_in_span(search, start, end):
                return later
            end, width = start, width * 4
        return found[-1]

    def no_more_history(self, wave_id: int | None, lane: int | None = None) -> Stop:
        note = dropped_note(self.session) if self.history.has_dropped else ""
        first = "No more reverse-execution history."
        return Stop(StopKind.HISTORY, "start of the history", wave_id, lane, first=first, after=note)


@contextmanager
def going_back(session: Session) -> Iterator[Journey]:
    """If the command fails or is interrupted, the machine returns to where it was."""
    journey = Journey(session)
    session.state = State.RUNNING
    try:
        yield journey
    except CommandError:
        journey.return_to_origin()
        raise
    finally:
        session.state = State.STOPPED
        session.generation += 1
