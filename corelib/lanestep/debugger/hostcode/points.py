"""Keeps GDB's breakpoints and watchpoints equal to the session's host ones."""

import contextlib
from typing import TYPE_CHECKING

from lanestep.debugger.points.stoppoints import Breakpoint, Stoppoint
from lanestep.host.gdb import function_named, line_at
from lanestep.host.gdb_mi import GdbError, quoted

if TYPE_CHECKING:
    from lanestep.debugger.locations import Location
    from lanestep.debugger.session import Session
    from lanestep.host.gdb import Gdb

_WATCH_KINDS = {
    "watch": ("watchpoint", ""),
    "rwatch": ("read watchpoint", "-r"),
    "awatch": ("acc watchpoint", "-a"),
}


class HostWatchpoint(Stoppoint):
    """A processor's own watchpoint, set by GDB on host memory. It ends with its frame, or with the run."""

    def __init__(self, session: Session, expression: str, kind: str, in_gdb: str) -> None:
        super().__init__(session, expression)
        self.kind, self.in_gdb = kind, in_gdb


def gdb_location(session: Session, location: Location) -> str:
    file = session.sources.find(location.file)[0] if location.file else ""
    return function_named(location.function, file) if location.function else line_at(file, location.line)


class HostPoints:
    def __init__(self, session: Session, gdb: Gdb) -> None:
        self._session, self._gdb = session, gdb
        # GDB's number for each stoppoint and the MI command that made it; None if GDB refused.
        self._inserted: dict[tuple[Stoppoint, str], str | None] = {}
        self._watched: dict[HostWatchpoint, tuple[bool, str, int]] = {}

    def owner(self, in_gdb: str) -> Stoppoint | None:
        """The stoppoint behind one of GDB's numbers, unless it has since been deleted or disabled."""
        points = [point for (point, _), number in self._inserted.items() if number == in_gdb]
        points += [point for point in self._watched if point.in_gdb == in_gdb]
        return next(
            (point for point in points if point in self._session.breakpoints.enabled(Stoppoint)), None
        )

    def watch(self, command: str, expression: str, condition: str, frame: str) -> HostWatchpoint:
        kind, option = _WATCH_KINDS[command]
        (made,) = self._gdb.mi.request(f"-break-watch {frame} {option} {quoted(expression)}").results.values()
        self._gdb.mi.console("set variable *(char *) &__lanestep_watched = 1")
        point = HostWatchpoint(self._session, expression, kind, made["number"])
        point.condition = condition
        self._watched[point] = True, "", 0
        return self._session.breakpoints.add(point)

    def update(self) -> None:
        wanted = [
            (point, command)
            for point in self._session.breakpoints.enabled(Breakpoint)
            for command in self._commands(point)
        ]
        for key in self._inserted.keys() - wanted:
            if number := self._inserted.pop(key):
                self._gdb.mi.request(f"-break-delete {number}")
        for key in wanted:
            if key not in self._inserted:
                self._inserted[key] = self._insert(*key)
        for point in list(self._watched):
            self._update_watch(point)

    def _commands(self, point: Breakpoint) -> list[str]:
        """GDB tests conditions and counts ignored hits by itself, which is quicker."""
        places = dict.fromkeys(site.place for site in point.enabled_sites if site.unit is None)
        options = f"-i {point.ignore}" + (f" -c {quoted(point.condition)}" if point.condition else "")
        locations = [line_at(*place) for place in places]
        if places and point.location.function and all(site.unit is not None for site in point.disabled_sites):
            locations = [gdb_location(self._session, point.location)]
        return [f"-break-insert {options} {location}" for location in locations]

    def _insert(self, point: Stoppoint, command: str) -> str | None:
        try:
            return str(self._gdb.mi.request(command).results["bkpt"]["number"])
        except GdbError as error:
            self._session.console.warn(f"{point.title} is left out of the host's code. {error}")
            return None

    def _update_watch(self, point: HostWatchpoint) -> None:
        mi, state = self._gdb.mi, (point.enabled, point.condition, point.ignore)
        if point not in self._session.breakpoints:
            del self._watched[point]
            self._gdb.halt()
            with contextlib.suppress(GdbError):  # GDB deletes one that has left its scope.
                mi.request(f"-break-delete {point.in_gdb}")
        elif state != self._watched[point]:
            self._watched[point] = state
            self._gdb.halt()
            mi.request(f"-break-{'enable' if point.enabled else 'disable'} {point.in_gdb}")
            mi.request(f"-break-after {point.in_gdb} {point.ignore}")
            mi.console(f"condition {point.in_gdb} {point.condition}")

    def forget_watches(self) -> None:
        for point in self._watched:
            self._session.breakpoints.delete(point)
