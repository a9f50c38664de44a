"""A session's breakpoints, watchpoints and catchpoints, and their way into the machine."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from lanestep.debugger.commands.registry import CommandError
from lanestep.debugger.points.stoppoints import Catchpoint, Stoppoint
from lanestep.debugger.points.watchpoints import LEFT_BLOCK, Watchpoint
from lanestep.errors import LanestepError
from lanestep.machine.masks import mask_of

if TYPE_CHECKING:
    from lanestep.debugger.session import Session
    from lanestep.debugger.sources import Sources
    from lanestep.debugger.stops import Stop
    from lanestep.lowering.program import Program
    from lanestep.machine.events import Event, Watch
    from lanestep.machine.loading import Probe
    from lanestep.machine.waves import Wave

#: By pc, each stoppoint with a trap there and its compiled condition.
Owners = dict[int, list[tuple[Stoppoint, "Probe | None"]]]


class Breakpoints:
    """Iterates in order of number."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._points: dict[int, Stoppoint] = {}
        self._own: list[Stoppoint] = []
        self._keeps_users = True
        self.last_number = 0
        self._armed: dict[Program, Owners] = {}
        self._programs: set[Program] = set()
        self._watched: dict[Watchpoint, Watch] | None = None

    def __iter__(self) -> Iterator[Stoppoint]:
        return iter(list(self._points.values()))

    def __getitem__(self, number: int) -> Stoppoint:
        if number not in self._points:
            raise CommandError(f"No breakpoint number {number}.")
        return self._points[number]

    def add[AnyStoppoint: Stoppoint](self, point: AnyStoppoint) -> AnyStoppoint:
        point.number = self.last_number = self.last_number + 1
        self._points[point.number] = point
        self._session.evaluator.set_number("bpnum", point.number)
        self.changed()
        return point

    def delete(self, point: Stoppoint) -> None:
        self._points.pop(point.number, None)
        self.changed()

    def changed(self) -> None:
        self._armed, self._watched = {}, None

    def enabled[AnyStoppoint: Stoppoint](self, kind: type[AnyStoppoint]) -> list[AnyStoppoint]:
        points = [*self._points.values()] if self._keeps_users else []
        return [point for point in points + self._own if point.enabled and isinstance(point, kind)]

    @contextmanager
    def standing_in(self, *points: Stoppoint, beside_users: bool = False) -> Iterator[None]:
        """For a while, stop at `points`, and at none of the user's unless `beside_users`."""
        self._own, self._keeps_users = list(points), beside_users
        self.changed()
        try:
            yield
        finally:
            self._own, self._keeps_users = [], True
            self.changed()

    def rebuilt(self, old: Sources) -> None:
        """Carry everything over to a new run, from one that was built from `old`."""
        self.changed()
        self._programs.clear()
        for point in self:
            point.hits = 0
            try:
                point.rebuilt(old)
            except LanestepError as error:
                if isinstance(point, Watchpoint):
                    self._expire(point)
                else:
                    self._session.console.warn(f"{point.title} has no place in this build. {error}")

    def _expire(self, point: Watchpoint, why: str = LEFT_BLOCK) -> None:
        self.delete(point)
        self._session.console.say(f"Watchpoint {point.number} {why}")

    def arm(self) -> None:
        """Bring the machine up to date, for the dispatches that it has now."""
        machine = self._session.machine
        for point in self.enabled(Watchpoint):
            if point.has_ended:
                self._expire(point)
            elif not point.is_readable:
                self._expire(point, "deleted because its memory has been freed.")
            else:
                point.refresh()
        if self._watched is None:
            watches = {point: watch for point in self.enabled(Watchpoint) if (watch := point.watch())}
            machine.set_watches(list(watches.values()))
            machine.catch_placement = any(point.event == "workgroup" for point in self.enabled(Catchpoint))
            self._watched = watches
        # Kernels that have finished stay armed, since going back can bring them to life again.
        self._programs.update(dispatch.launch.kernel.program for dispatch in machine.dispatches)
        for program in self._programs.difference(self._armed):
            self._arm(program)

    def _arm(self, program: Program) -> None:
        session, code = self._session, self._session.code(program)
        owners: Owners = {}
        tests: dict[int, list[str]] = {}
        for point in self.enabled(Stoppoint):
            for pc, test in point.traps(code).items():
                try:
                    probe = session.evaluator.condition(test, program, pc) if test else None
                except LanestepError as error:
                    where = code.function_name(program.function_at(pc))
                    session.console.warn(
                        f"{point.title} is left out of {where}: its condition fails. {error}"
                    )
                    continue
                owners.setdefault(pc, []).append((point, probe))
                tests.setdefault(pc, []).append(test)
        traps = {
            pc: owners[pc][0][1] if len(here) == 1 else self._any_of(here, program, pc)
            for pc, here in tests.items()
        }
        session.machine.set_traps(program, traps)
        self._armed[program] = owners

    def _any_of(self, tests: list[str], program: Program, pc: int) -> Probe | None:
        either = " || ".join(f"({test})" for test in tests)
        return self._session.evaluator.condition(either, program, pc) if all(tests) else None

    def firing(self, wave: Wave) -> list[tuple[Stoppoint, int]]:
        """The stoppoints with a trap where a wave stands, each with the lanes that it fires for."""
        found = [(point, self._passing(wave, probe)) for point, probe in self._owners(wave)]
        return [(point, lanes) for point, lanes in found if lanes]

    def at(self, wave: Wave) -> list[Stoppoint]:
        """Those with a trap where a wave stands, whatever their conditions."""
        return [point for point, _ in self._owners(wave)]

    def _owners(self, wave: Wave) -> list[tuple[Stoppoint, Probe | None]]:
        program = wave.program
        if program not in self._armed:
            self._arm(program)
        return self._armed[program].get(wave.pc, [])

    def _passing(self, wave: Wave, probe: Probe | None) -> int:
        if probe is None:
            return wave.exec
        holds = self._session.machine.evaluate(probe, [wave])[0, 0].tolist()
        return wave.exec & mask_of(lane for lane, value in enumerate(holds) if value)

    def watch_stops(self, event: Event, wave: Wave) -> list[Stop]:
        """What a WATCH event means. The core names one watch, but an access can touch several."""
        stops = []
        for point, watch in (self._watched or {}).items():
            lanes = _lanes_touching(watch, event, wave)
            if lanes and (stop := point.accessed(wave, lanes, event.pc, event.write)):
                stops.append(stop)
        return stops


def _lanes_touching(watch: Watch, event: Event, wave: Wave) -> int:
    if watch.wave not in (None, wave.id) or watch.group not in (None, wave.group_id):
        return 0
    reach = range(watch.address - event.size + 1, watch.address + watch.size)
    lanes = mask_of(lane for lane, address in event.addresses.items() if address in reach)
    return lanes & watch.lanes or event.lanes * (watch == event.watch)
