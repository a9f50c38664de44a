"""Listing breakpoints, watchpoints and catchpoints."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING

from lanestep.debugger.commands.arguments import take_ids
from lanestep.debugger.commands.registry import command
from lanestep.debugger.commands.tables import Row, table
from lanestep.debugger.points.stoppoints import Breakpoint, Catchpoint, Dprintf, Stoppoint
from lanestep.debugger.points.watchpoints import Watchpoint
from lanestep.wording import counted_plainly

if TYPE_CHECKING:
    from lanestep.debugger.locations import Site
    from lanestep.debugger.session import Session


@command("info breakpoints", group="Breakpoints", usage="[NUMBERS]", aliases=("info b",))
def info_breakpoints(session: Session, text: str) -> None:
    """List breakpoints, watchpoints and catchpoints."""
    ids, _ = take_ids(text)
    points = [point for point in session.breakpoints if point.number in ids]
    nothing = f"No breakpoint or watchpoint matching '{text}'." if text else "No breakpoints or watchpoints."
    session.console.say(_listing(points) if points else nothing)


@command("info watchpoints", group="Breakpoints")
def info_watchpoints(session: Session, text: str) -> None:
    """List watchpoints."""
    points: list[Stoppoint] = [point for point in session.breakpoints if isinstance(point, Watchpoint)]
    session.console.say(_listing(points) if points else "No watchpoints.")


def _listing(points: list[Stoppoint]) -> str:
    """A point's details go under its first row, above those of its several locations."""
    rows = {point: list(_rows(point)) for point in points}
    headers = ("Num    ", "Type          ", "Disp", "Enb", "Address   ", "What")
    lines = iter(table(headers, chain(*rows.values()), marks=False).split("\n"))
    output = [next(lines)]
    for point, own in rows.items():
        output += [next(lines), *_details(point), *islice(lines, len(own) - 1)]
    return "\n".join(output)


def _rows(point: Stoppoint) -> Iterator[Row]:
    afterwards = "del" if point.temporary else "dis" if point.once else "keep"
    opening = (point.number, point.kind, afterwards, "y" if point.enabled else "n")
    if not isinstance(point, Breakpoint):
        yield False, (*opening, "", point.what)
    elif len(point.sites) == 1 and not point.disabled_sites:
        yield False, (*opening, *_site_cells(point.sites[0]))
    else:
        yield False, (*opening, "<MULTIPLE>" if point.sites else "<PENDING>", point.what)
        for number, site in enumerate(point.sites, 1):
            enabled = "n" if site in point.disabled_sites else "y" if point.enabled else "y-"
            yield False, (f"{point.number}.{number}", "", "", enabled, *_site_cells(site))


def _site_cells(site: Site) -> tuple[str, str]:
    return "host" if site.unit is None else "device", f"in {site.function} at {site.place}"


def _details(point: Stoppoint) -> Iterator[str]:
    if point.condition:
        yield f"\tstop only if {point.condition}"
    if isinstance(point, Breakpoint):
        narrowed = {"thread": point.thread, "lane": point.lane}
        yield from (
            f"\tstop only in {word} {number}" for word, number in narrowed.items() if number is not None
        )
    if point.hits:
        noun = "catchpoint" if isinstance(point, Catchpoint) else "breakpoint"
        yield f"\t{noun} already hit {counted_plainly(point.hits, 'time')}"
    if point.ignore:
        yield f"\tignore next {point.ignore} hits"
    lines = [f"printf {point.arguments}"] if isinstance(point, Dprintf) else point.commands
    yield from (f"        {line}" for line in lines)
