"""Going back to the last breakpoint or watched access, and finding who wrote a value."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from lanestep.debugger.codemap import kernel_name
from lanestep.debugger.numbering import MAIN_THREAD
from lanestep.debugger.points.stoppoints import Breakpoint, Catchpoint, Dprintf, Stoppoint
from lanestep.debugger.points.watchpoints import LEFT_BLOCK, Watchpoint
from lanestep.debugger.reverse.lanes import Lane, move_to_first_line, stop_at_start
from lanestep.debugger.reverse.recording import dropped_note
from lanestep.debugger.reverse.search import Hit, Journey, Search
from lanestep.debugger.reverse.watches import Access, BackwardWatch
from lanestep.debugger.running.gathering import regather
from lanestep.debugger.sources import SourceLine
from lanestep.debugger.stops import Stop, StopKind
from lanestep.host.outcomes import Launched
from lanestep.machine.events import Event, EventKind
from lanestep.machine.history.playback import Lookout
from lanestep.machine.masks import has_lane, lanes_text

if TYPE_CHECKING:
    from lanestep.debugger.session import Session
    from lanestep.machine.history.log import HostWrite, Moment
    from lanestep.machine.waves import Wave


@dataclass(frozen=True)
class BreakpointHit(Hit):
    point: Stoppoint
    wave: int
    lanes: int


@dataclass(frozen=True)
class LaneAccess(Hit):
    watch: BackwardWatch
    wave: int
    access: Access


@dataclass(frozen=True)
class HostAccess(Hit):
    """`access` is None for a write from before the history began."""

    watch: BackwardWatch
    write: HostWrite
    access: Access | None


@dataclass(frozen=True)
class CatchpointHit(Hit):
    event: Event


StoppointHit = BreakpointHit | LaneAccess | HostAccess | CatchpointHit


class StoppointSearch(Search[StoppointHit]):
    """While `lane` is being stepped, only its own breakpoint hits count."""

    def __init__(self, journey: Journey, points: Sequence[Stoppoint], lane: Lane | None = None) -> None:
        self._journey, self._lane = journey, lane
        self._watches = [BackwardWatch(each, journey) for each in points if isinstance(each, Watchpoint)]
        self._breakpoints = [each for each in points if _is_breakpoint(each)]
        self._catchpoints = [each for each in points if isinstance(each, Catchpoint) and not lane]
        self._standing = journey.standing_at_origin()
        self._only_watches = not (self._breakpoints or self._catchpoints)
        placements = any(point.event == "workgroup" for point in self._catchpoints)
        self.lookout = Lookout(traps=True, watches=True, placements=placements, wave=lane.wave if lane else 0)

    def last(self, end: Moment, floor: Moment | None = None) -> StoppointHit | None:
        journey, breakpoints = self._journey, self._journey.session.breakpoints
        if self._only_watches and not self._watches:
            return None
        self.is_exhausted = False
        if self._watches:  # they can be armed only where their places exist
            journey.return_to_origin()
        with breakpoints.standing_in(*self._breakpoints, *self._watches):
            breakpoints.arm()
            return journey.last(self, end, floor)

    def opening_write(self) -> HostAccess | None:
        """The last of the host's writes from just before the history that touched a watched place."""
        history = self._journey.history
        for write in reversed(history.log.opening_writes):
            for watch in self._watches:
                if watch.is_hit_by(write) and not watch.condition:
                    return HostAccess(history.start, watch, write, None)
        return None

    def rules_out(self, start: Moment) -> bool:
        return self._only_watches and all(watch.is_untouched(start) for watch in self._watches)

    def is_idle(self) -> bool:
        self.is_exhausted = self._only_watches and not any(watch.is_readable for watch in self._watches)
        return False

    def begin(self) -> None:
        for watch in self._watches:
            watch.begin()

    def judge(self, happening: Event | HostWrite) -> StoppointHit | None:
        moment, breakpoints = self._journey.playback.moment, self._journey.session.breakpoints
        if not isinstance(happening, Event):
            accesses = [(watch, watch.host_access(happening)) for watch in self._watches]
            return next(
                (HostAccess(moment, watch, happening, each) for watch, each in accesses if each), None
            )
        if happening.kind in (EventKind.BUDGET, EventKind.PLACED):
            return self._caught(moment, happening)
        if (wave := happening.wave) is None:
            return None
        if happening.kind is EventKind.WATCH:
            breakpoints.watch_stops(happening, wave)
            return self._noted_access(moment._replace(clock=moment.clock - 1), wave)
        if happening.kind is not EventKind.TRAP or self._standing.get(wave.id) == wave.executed:
            return None
        hit = None
        for point, lanes in breakpoints.firing(wave):
            if isinstance(point, BackwardWatch):
                point.trapped(wave, lanes)
            elif not (self._lane and self._lane.number is not None) or has_lane(lanes, self._lane.number):
                hit = hit or BreakpointHit(moment, point, wave.id, lanes)
        return self._noted_access(moment, wave) or hit

    def _caught(self, moment: Moment, event: Event) -> CatchpointHit | None:
        if event.dispatch is None or moment.clock == self._journey.origin.clock:
            return None
        what, kernel = "workgroup" if event.wave else "dispatch", kernel_name(event.dispatch.launch.kernel)
        is_caught = any(point.catches(what, kernel) for point in self._catchpoints)
        return CatchpointHit(moment, event) if is_caught else None

    def _noted_access(self, moment: Moment, wave: Wave) -> LaneAccess | None:
        hit = None
        for watch in self._watches:
            access, watch.access = watch.access, None
            if access and not hit:
                hit = LaneAccess(moment, watch, wave.id, access)
        return hit


def _is_breakpoint(point: Stoppoint) -> bool:
    return isinstance(point, Breakpoint) and not isinstance(point, Dprintf)


def last_stop(journey: Journey, floor: Moment | None = None, lane: Lane | None = None) -> Stop | None:
    """Goes back to the last of the user's stoppoints to fire, if one has since `floor`."""
    search = StoppointSearch(journey, journey.session.breakpoints.enabled(Stoppoint), lane)
    end = journey.origin
    while hit := search.last(end, floor):
        if stop := _stop_at(journey, hit, lane):
            return stop
        end = hit.moment
        if isinstance(hit, CatchpointHit):  # it comes after the fact, so it would be found again
            end = journey.history.log.moment_at(max(end.clock - 1, journey.history.start.clock))
            if end >= hit.moment:
                break
    if floor is None and journey.history.start < journey.origin and (opening := search.opening_write()):
        return _stop_at(journey, opening, None)
    return None


def reverse_continue(journey: Journey) -> Stop:
    return last_stop(journey) or stop_at_start(journey)


def _stop_at(journey: Journey, hit: StoppointHit, lane: Lane | None) -> Stop | None:
    """Goes to a hit and counts it. None if it is to be ignored."""
    session = journey.session
    if isinstance(hit, CatchpointHit):
        journey.playback.seek(hit.moment)
        assert hit.event.dispatch
        return session.control.interpret(hit.event if hit.event.wave else Launched(hit.event.dispatch))
    if isinstance(hit, BreakpointHit):
        wave = journey.land(hit.moment, hit.wave)
        if lane is None and hit.point.gathers and (gathered := regather(session, wave)):
            return gathered
        stop = hit.point.trapped(wave, hit.lanes)
        return replace(stop, lane=lane.number) if stop and lane and lane.number is not None else stop
    watch, point = hit.watch, hit.watch.original
    if isinstance(hit, LaneAccess) and hit.access.is_birth:
        move_to_first_line(journey, journey.land(hit.moment, hit.wave))
        session.breakpoints.delete(point)
        message = f"Watchpoint {point.number} {LEFT_BLOCK}"
        return Stop(StopKind.WATCHPOINT, f"{point.what} left its scope", hit.wave, hit.access.lane, message)
    if not point.count_hit():
        return None
    if isinstance(hit, HostAccess):
        journey.playback.seek(hit.moment)
        session.host.origin = hit.write.origin
        lines = [f"{point.title}: {point.what}", "", *_values(watch, hit.access)]
        shown = next(iter(session.host.frames(MAIN_THREAD)), None)
        shows_call = shown is not None and shown.place == _place_of(hit.write)
        lines.append(f"It was written {_by_host(session, hit.write, quoting=not shows_call)}")
        if shown and not shows_call:
            lines.append("The host has not gone back. It waits in")
        summary = f"watchpoint {point.number}, {point.what} written by the host"
        return Stop(StopKind.WATCHPOINT, summary, before="\n".join(lines), commands=point.commands)
    wave, access = _land_on_access(journey, hit)
    heading = f"{point.hit_by(wave)}, with {lanes_text(access.lanes)}: {point.what}"
    before = "\n".join([*access.problem, heading, "", *_values(watch, access)])
    summary = f"watchpoint {point.number}, {point.what} about to be {'written' if access.write else 'read'}"
    return Stop(StopKind.WATCHPOINT, summary, wave.id, access.lane, before, commands=point.commands)


def _land_on_access(journey: Journey, hit: LaneAccess) -> tuple[Wave, Access]:
    access = hit.access
    if access.new is None:
        access = replace(access, new=hit.watch.value_written(journey.land(hit.moment, hit.wave)))
    return journey.land(hit.moment, hit.wave), access


def _values(watch: BackwardWatch, access: Access | None) -> list[str]:
    """As in GDB, "old" is the value that going back has left behind."""
    if access is None or access.new is None:
        return []
    if access.old == access.new:
        return [f"Value = {watch.text(access.old)}"]
    return [f"Old value = {watch.text(access.new)}", f"New value = {watch.text(access.old)}"]


def _place_of(write: HostWrite) -> SourceLine | None:
    location = write.origin.location if write.origin else None
    return SourceLine(location.file, location.line) if location else None


def _by_host(session: Session, write: HostWrite, quoting: bool) -> str:
    if write.direct:
        return "by the host's own code, through its pointer to this memory."
    if write.origin is None:
        return "from the debugger."
    if (place := _place_of(write)) is None:
        return f"by the host, in {write.origin.call}."
    ending = f":\n{session.sources.numbered(place)}" if quoting else "."
    return f"by the host, in {write.origin.call} at {place}{ending}"


def _change(watch: BackwardWatch, access: Access | None) -> str:
    if access is None or access.new is None:
        return ""
    if access.old == access.new:
        return f"It stored {watch.text(access.new)}, which was there already."
    return f"It changed from {watch.text(access.old)} to {watch.text(access.new)}."


def who_wrote(journey: Journey, expression: str) -> Stop | str:
    """The stop at the lane that last wrote a value; or, with the machine back where it was, what else did."""
    session = journey.session
    point = Watchpoint(session, expression, read=False, write=True)
    search = StoppointSearch(journey, [point])
    hit = search.last(journey.origin) or search.opening_write()
    if isinstance(hit, LaneAccess) and not hit.access.is_birth:
        wave, access = _land_on_access(journey, hit)
        who = f"{session.threads.title(wave).replace('Thread', 'thread', 1)}, lane {access.lane}"
        before = f"{expression} was last written here, by {who}. {_change(hit.watch, access)}"
        return Stop(StopKind.HISTORY, f"last write of {expression}", wave.id, access.lane, before)
    journey.return_to_origin()
    if isinstance(hit, HostAccess):
        written = f"{expression} was last written {_by_host(session, hit.write, quoting=True)}"
        return f"{written}\n{_change(hit.watch, hit.access)}".rstrip()
    if not (hit or search.is_exhausted) and journey.history.has_dropped:
        return f"Nothing in the history wrote {expression}. {dropped_note(session)}"
    return BackwardWatch(point, journey).unwritten_text()
