"""Setting and changing breakpoints, watchpoints and catchpoints."""

import re
from typing import TYPE_CHECKING

from lanestep.debugger.commands.arguments import integer, no_arguments, parse_ids
from lanestep.debugger.commands.data import complete_expression
from lanestep.debugger.commands.registry import CommandError, Handler, command
from lanestep.debugger.locations import check_condition, complete_location, parse_location, resolve
from lanestep.debugger.points.stoppoints import Breakpoint, Catchpoint, Dprintf, Stoppoint, kernel_names
from lanestep.debugger.points.watchpoints import Watchpoint
from lanestep.debugger.sources import file_label
from lanestep.wording import plural

if TYPE_CHECKING:
    from lanestep.debugger.locations import Site
    from lanestep.debugger.session import Session

_QUOTED = r"""(?:"(?:[^"\\]|\\.)*"|'[^']*')"""
_CONDITION = re.compile(rf"({_QUOTED}?.*?)(?:(?:^|\s)if(?=[\s(]|$)(.*))?", re.DOTALL)
_QUALIFIER = re.compile(r"(?:^|\s)-?(thread|lane)\s+([0-9]{1,18})(?=\s|$)")
_BREAK_USAGE = "[LOCATION] [thread N] [lane N] [if CONDITION]"


def split_condition(text: str) -> tuple[str, str]:
    found = _CONDITION.fullmatch(text)
    assert found
    if found[2] is not None and not found[2].strip():
        raise CommandError("Argument required (boolean expression).")
    return found[1].strip(), (found[2] or "").strip()


@command("break", group="Breakpoints", usage=_BREAK_USAGE, aliases=("b", "br"), complete=complete_location)
def break_(session: Session, text: str, temporary: bool = False) -> None:
    """Stop at a line or function.
    LOCATION is `FILE:LINE`, `LINE`, `+N`, `FUNCTION`, `FUNCTION<ARGS>` or `FILE:FUNCTION`; the default
    is the current line. When one wave hits a plain breakpoint, the other resident waves get a bounded
    time to arrive too, and one stop reports them all. A condition is tested in each active lane, and
    stops at once."""
    where, condition = split_condition(text)
    narrowed = {word: int(number) for word, number in _QUALIFIER.findall(where)}
    point = Breakpoint(session, parse_location(session, _QUALIFIER.sub("", where).strip()), temporary)
    point.thread, point.lane, point.condition = narrowed.get("thread"), narrowed.get("lane"), condition
    if point.lane is not None and point.lane >= session.profile.wave_size:
        raise CommandError(f"Lane {point.lane} does not exist: waves have {session.profile.wave_size} lanes.")
    check_condition(session, point.sites, condition)
    _add(session, point)


@command("tbreak", group="Breakpoints", usage=_BREAK_USAGE, aliases=("tb",), complete=complete_location)
def temporary_break(session: Session, text: str) -> None:
    """Like `break`, but stop once, for one wave."""
    break_(session, text, temporary=True)


@command("dprintf", group="Breakpoints", usage='LOCATION,"FORMAT",ARGS', complete=complete_location)
def dprintf(session: Session, text: str) -> None:
    """Print once for each lane that passes a location, without stopping.
    `condition` chooses the lanes."""
    found = re.fullmatch(rf'({_QUOTED}?[^"]*?)(?:\s*,\s*|\s+)(".*)', text)
    if not found:
        raise CommandError('Format string required, as in: dprintf 12,"i = %d\\n", i')
    point = Dprintf(session, parse_location(session, found[1]), found[2])
    check_condition(session, [site for site in point.sites if site.unit is not None], f"{found[2]}, 1")
    _add(session, point)


def _add(session: Session, point: Breakpoint) -> None:
    session.breakpoints.add(point)
    first, asked = point.sites[0], point.location.line
    several = f" ({len(point.sites)} locations)" if point.sites[1:] else ""
    file = file_label(first.place.file)
    session.console.say(f"{point.title} at {_in(first)}: file {file}, line {first.place.line}.{several}")
    if asked and asked != first.place.line:
        session.console.say(f"Line {asked} has no code, so it moved to line {first.place.line}.")
    session.warn_of_edits()


def _in(site: Site) -> str:
    return site.function + " (host)" * (site.unit is None)


def split_watch(text: str) -> tuple[str, str]:
    """A watchpoint's expression and condition. Every watchpoint is on a place, so `-l` adds nothing."""
    expression, condition = split_condition(re.sub(r"^-(l|location)\s+", "", text))
    if not expression:
        raise CommandError("Argument required (expression to watch).")
    return expression, condition


def _watch_command(name: str, read: bool, write: bool, help: str) -> None:
    def watch(session: Session, text: str) -> None:
        expression, condition = split_watch(text)
        point = Watchpoint(session, expression, read, write)
        _set_condition(session, point, condition)
        session.breakpoints.add(point)
        session.console.say(f"{point.title}: {expression}")

    watch.__doc__ = help
    command(name, group="Breakpoints", usage="EXPR [if CONDITION]", complete=complete_expression, host=True)(
        watch
    )


_watch_command(
    "watch",
    False,
    True,
    """Stop right after a lane changes a value, and focus that lane.
    It watches the place that EXPR names now: global memory, the focused workgroup's shared memory, or
    the focused lane's local. There is no limit on their number or size.""",
)
_watch_command("rwatch", True, False, "Stop when a lane reads a value.")
_watch_command("awatch", True, True, "Stop when a lane reads or writes a value.")


def _catch_command(event: str, usage: str, help: str) -> None:
    def handler(temporary: bool) -> Handler:
        def catch(session: Session, text: str) -> None:
            if not usage:
                no_arguments(text)
            point = Catchpoint(session, event, text.strip("'\""), temporary)
            if point.kernel:
                session.build()
                if not any(point.catches(event, name) for name in kernel_names(session)):
                    raise CommandError(f'No kernel is named "{point.kernel}". "info functions" lists them.')
            session.breakpoints.add(point)
            session.console.say(f"{point.title} ({point.what})")

        catch.__doc__ = "" if temporary else f"{help}\n`tcatch` does so once."
        return catch

    for name, temporary in ("catch", False), ("tcatch", True):
        register = command(
            f"{name} {event}", group="Breakpoints", usage=usage, complete=lambda s, _: kernel_names(s)
        )
        register(handler(temporary))


_catch_command("dispatch", "[KERNEL]", "Stop at a launch, before any of it runs.")
_catch_command(
    "workgroup",
    "[KERNEL]",
    "Stop when a queued workgroup is placed, and say on which unit and whose retirement made room.",
)
_catch_command("hiperr", "", "Stop when a runtime call returns an error.")


def _chosen(session: Session, text: str) -> list[Stoppoint]:
    points = {point.number: point for point in session.breakpoints}

    def missing(number: int) -> None:
        raise CommandError(f"No breakpoint number {number}.")

    text = re.sub(r"\$\w+", lambda found: str(integer(session, found[0])), text)
    return [points[number] for number in parse_ids(text).pick(points, missing)]


def _take_point(session: Session, text: str) -> tuple[Stoppoint, str]:
    number, _, rest = text.replace("\t", " ").partition(" ")
    if not number:
        raise CommandError("Argument required (a breakpoint number).")
    return session.breakpoints[integer(session, number)], rest.strip()


@command("delete", group="Breakpoints", usage="[NUMBERS]", aliases=("d", "del"))
def delete(session: Session, text: str) -> None:
    """Delete breakpoints, watchpoints or catchpoints; with no numbers, all of them."""
    for point in _chosen(session, text.removeprefix("breakpoints").strip()):
        session.breakpoints.delete(point)


@command("clear", group="Breakpoints", usage="[LOCATION]", aliases=("cl",), complete=complete_location)
def clear(session: Session, text: str) -> None:
    """Delete the breakpoints at a location."""
    location = parse_location(session, text)
    places = {site.place for site in resolve(session, location)}
    points = [point for point in session.breakpoints if places.intersection(point.places)]
    if not points:
        raise CommandError(f"No breakpoint at {location}.")
    for point in points:
        session.breakpoints.delete(point)
    session.console.say(
        f"Deleted {plural(len(points), 'breakpoint')} {' '.join(str(p.number) for p in points)}"
    )


@command("enable", group="Breakpoints", usage="[once | delete] [NUMBERS]", aliases=("en",))
def enable(session: Session, text: str, enabled: bool = True) -> None:
    """Switch breakpoints back on.
    With `once` the next stop disables them again, and with `delete` it deletes them."""
    words = text.removeprefix("breakpoints").split()
    afterwards = words.pop(0) if enabled and words[:1] in (["once"], ["delete"]) else ""
    session.breakpoints.changed()
    for word in words or [""]:
        if "." in word:
            point, site = _site(session, word)
            point.disabled_sites = point.disabled_sites - {site} if enabled else point.disabled_sites | {site}
            continue
        for each in _chosen(session, word):
            each.enabled = enabled
            each.once |= afterwards == "once"
            each.temporary |= afterwards == "delete"


def _site(session: Session, name: str) -> tuple[Breakpoint, Site]:
    for point in (point for point in session.breakpoints if isinstance(point, Breakpoint)):
        for number, site in enumerate(point.sites, 1):
            if name == f"{point.number}.{number}":
                return point, site
    raise CommandError(f"No breakpoint location {name}.")


@command("disable", group="Breakpoints", usage="[NUMBERS]", aliases=("dis", "disa"))
def disable(session: Session, text: str) -> None:
    """Switch breakpoints off, without deleting them. `1.2` is one location of several."""
    enable(session, text, enabled=False)


@command("condition", group="Breakpoints", usage="NUMBER [CONDITION]", complete=complete_expression)
def condition(session: Session, text: str) -> None:
    """Give a breakpoint or watchpoint a condition, or take its condition away."""
    point, test = _take_point(session, text)
    _set_condition(session, point, test)
    if not test:
        session.console.say(f"Breakpoint {point.number} now unconditional.")


def _set_condition(session: Session, point: Stoppoint, test: str) -> None:
    if isinstance(point, Breakpoint):
        check_condition(session, point.sites, test)
    elif test and isinstance(point, Watchpoint):
        session.evaluator.evaluate(f"!!({test})")
    elif test:
        raise CommandError("A catchpoint takes no condition.")
    point.condition = test
    session.breakpoints.changed()


@command("ignore", group="Breakpoints", usage="NUMBER COUNT")
def ignore(session: Session, text: str) -> None:
    """Pass the next COUNT hits of a breakpoint. Each wave that arrives is one hit."""
    point, times = _take_point(session, text)
    if not times:
        raise CommandError("Second argument (specified ignore-count) is missing.")
    point.ignore = max(integer(session, times), 0)
    if point.ignore:
        crossings = "crossing" if point.ignore == 1 else f"{point.ignore} crossings"
        session.console.say(f"Will ignore next {crossings} of breakpoint {point.number}.")
    else:
        session.console.say(f"Will stop next time breakpoint {point.number} is reached.")


@command("commands", group="Breakpoints", usage="[NUMBERS]")
def commands(session: Session, text: str) -> None:
    """Give breakpoints the commands that follow, up to `end`, to run at each hit.
    They run for one lane of each wave that hits. `silent` as the first of them hides the stop."""
    if not text and not session.breakpoints.last_number:
        raise CommandError("No breakpoints specified.")
    points = _chosen(session, text or str(session.breakpoints.last_number))

    def attach(lines: list[str]) -> None:
        for point in points:
            point.commands = tuple(lines)

    session.interpreter.read_block(attach)
