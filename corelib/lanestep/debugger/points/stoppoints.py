"""What breakpoints, watchpoints and catchpoints have in common, and the two simple kinds."""

from dataclasses import replace
from typing import TYPE_CHECKING

from lanestep.debugger.codemap import kernel_name
from lanestep.debugger.locations import Location, Site, names_function, resolve
from lanestep.debugger.sources import SourceLine, Sources
from lanestep.debugger.stops import Stop, StopKind
from lanestep.errors import LanestepError
from lanestep.machine.masks import lanes_of, lanes_text, lowest_lane

if TYPE_CHECKING:
    from lanestep.debugger.codemap import CodeMap
    from lanestep.debugger.session import Session
    from lanestep.machine.waves import Wave


class Stoppoint:
    """A numbered reason to stop. After changing one, call `session.breakpoints.changed()`."""

    #: The Type column of `info breakpoints`.
    kind = ""
    #: Whether a step passes it when only other lanes than the one being stepped hit it.
    yields_to_steps = False

    def __init__(self, session: Session, what: str, temporary: bool = False) -> None:
        self.session = session
        self.number = 0
        self.what = what
        self.temporary = temporary
        self.enabled = True
        #: Whether its next stop disables it.
        self.once = False
        self.condition = ""
        self.ignore = 0
        self.hits = 0
        self.commands: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        """`Breakpoint 1`, `Temporary catchpoint 2`."""
        return f"{'temporary ' * self.temporary}{self.kind} {self.number}".capitalize()

    @property
    def places(self) -> tuple[SourceLine, ...]:
        return ()

    @property
    def gathers(self) -> bool:
        """Whether other waves should be let run up to it, once one has hit it."""
        return False

    def traps(self, code: CodeMap) -> dict[int, str]:
        """The pcs of a kernel that need a trap, each with its condition, which may be empty."""
        return {}

    def trapped(self, wave: Wave, lanes: int) -> Stop | None:
        """`lanes` are at one of its traps, and meet the condition."""
        return None

    def rebuilt(self, old: Sources) -> None:
        """Find its place again in a new build, or raise a LanestepError."""

    def count_hit(self) -> bool:
        """Count one hit, and say whether it stops the program."""
        self.hits += 1
        if self.ignore:
            self.ignore -= 1
            return False
        if self.temporary:
            self.session.breakpoints.delete(self)
        elif self.once:
            self.enabled = False
            self.session.breakpoints.changed()
        return True

    def hit_by(self, wave: Wave) -> str:
        """`Thread 6 "scale" hit Breakpoint 1`."""
        return f"{self.session.threads.title(wave)} hit {self.title}"


class Breakpoint(Stoppoint):
    """Stops at a line. `thread` and `lane` narrow it to one wave or to one lane of each."""

    kind = "breakpoint"
    yields_to_steps = True

    def __init__(self, session: Session, location: Location, temporary: bool = False) -> None:
        super().__init__(session, str(location), temporary)
        self.location = location
        self.sites: list[Site] = resolve(session, location)
        self.disabled_sites: set[Site] = set()
        self.thread: int | None = None
        self.lane: int | None = None

    @property
    def places(self) -> tuple[SourceLine, ...]:
        return tuple(dict.fromkeys(site.place for site in self.sites))

    @property
    def enabled_sites(self) -> list[Site]:
        return [site for site in self.sites if site not in self.disabled_sites]

    @property
    def gathers(self) -> bool:
        return not (self.temporary or self.once or self.ignore or self.commands or self.lane_test)

    @property
    def lane_test(self) -> str:
        """The condition, with `thread` and `lane` as part of it."""
        tests = [f"$_thread == {self.thread}"] if self.thread is not None else []
        tests += [f"$_lane == {self.lane}"] if self.lane is not None else []
        tests += [f"({self.condition})"] if self.condition else []
        return " && ".join(tests)

    def traps(self, code: CodeMap) -> dict[int, str]:
        return dict.fromkeys(code.pcs_of(self.enabled_sites), self.lane_test)

    def trapped(self, wave: Wave, lanes: int) -> Stop | None:
        if not self.count_hit():
            return None
        return Stop(
            StopKind.BREAKPOINT,
            self.title.lower(),
            wave.id,
            lowest_lane(lanes),
            lead_in=f"{self.hit_by(wave)}, with {lanes_text(lanes)}, ",
            commands=self.commands,
        )

    def rebuilt(self, old: Sources) -> None:
        self.sites, disabled = [], {(site.function, site.unit) for site in self.disabled_sites}
        if self.location.line:
            file = old.find(self.location.file)[0]
            line = self.session.sources.line_since(old, SourceLine(file, self.location.line))
            self.location = replace(self.location, line=line)
            self.what = str(self.location)
        self.sites = resolve(self.session, self.location)
        self.disabled_sites = {site for site in self.sites if (site.function, site.unit) in disabled}


class Dprintf(Breakpoint):
    """Prints once for each lane that passes a line, and stops only if that fails."""

    kind = "dprintf"
    yields_to_steps = False

    def __init__(self, session: Session, location: Location, arguments: str) -> None:
        super().__init__(session, location)
        self.arguments = arguments

    @property
    def gathers(self) -> bool:
        return False

    def trapped(self, wave: Wave, lanes: int) -> Stop | None:
        if self.count_hit():
            evaluator = self.session.evaluator
            for lane in lanes_of(lanes):
                try:
                    text = evaluator.printf(self.arguments, evaluator.viewpoint(wave, lane))
                except LanestepError as error:
                    return self.failure(error, wave.id, lane)
                self.session.console.show(text)
        return None

    def failure(self, error: LanestepError, wave: int | None = None, lane: int | None = None) -> Stop:
        return Stop(StopKind.BREAKPOINT, self.title.lower(), wave, lane, f"{self.title} failed: {error}")


class Catchpoint(Stoppoint):
    """Stops at an `event`: "dispatch" or "workgroup", perhaps of one kernel only, or "hiperr"."""

    kind = "catchpoint"

    def __init__(self, session: Session, event: str, kernel: str, temporary: bool) -> None:
        super().__init__(session, f"{event} {kernel}".rstrip(), temporary)
        self.event = event
        self.kernel = kernel

    def catches(self, event: str, kernel: str = "") -> bool:
        return event == self.event and (not self.kernel or names_function(self.kernel, kernel))


def kernel_names(session: Session) -> list[str]:
    return [kernel_name(kernel) for kernel in session.machine.image.kernels()] if session.is_built else []
