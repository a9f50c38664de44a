"""Showing the source."""

import re
from typing import TYPE_CHECKING

from lanestep.debugger.commands.arguments import search_pattern
from lanestep.debugger.commands.registry import CommandError, command
from lanestep.debugger.extensions import Extension
from lanestep.debugger.locations import (
    DeviceFunctions,
    complete_location,
    current_line,
    parse_location,
    resolve,
)
from lanestep.debugger.settings import setting
from lanestep.debugger.sources import SourceLine, file_label
from lanestep.toolchain.demangle import demangle

if TYPE_CHECKING:
    from lanestep.debugger.session import Session

LIST_SIZE = setting(
    "listsize", "10", "How many lines `list` shows.", group="Source", choices=(), may_be_unlimited=True
)


class Listing(Extension):
    """The lines last listed, which the next `list` carries on from unless the focus has moved."""

    shown: tuple[SourceLine, int] | None = None
    around: SourceLine | None = None

    def last(self) -> tuple[SourceLine, int] | None:
        """The first line, and the number of the last."""
        return self.shown if self.around == current_line(self.session) else None

    def show(self, file: str, first: int, last: int) -> None:
        sources = self.session.sources
        length, first = len(sources.lines(file)), max(first, 1)
        if first > length:
            raise CommandError(f'Line number {first} out of range; "{file_label(file)}" has {length} lines.')
        last = min(last, length)
        self.shown, self.around = (SourceLine(file, first), last), current_line(self.session)
        self.session.warn_of_edits()
        for line in range(first, last + 1):
            self.session.console.say(sources.numbered(SourceLine(file, line)))


def _place(session: Session, text: str, file: str) -> SourceLine:
    """Where a location is, whether or not it has code. A bare number is a line of `file`."""
    if re.fullmatch("[0-9]{1,9}", text):
        return SourceLine(file, int(text))
    location = parse_location(session, text)
    if not location.function:
        return SourceLine(session.sources.find(location.file)[0], location.line)
    if functions := session.extension(DeviceFunctions).called(location):
        return SourceLine(functions[0].subprogram.file, functions[0].subprogram.line)
    return resolve(session, location)[0].place


@command(
    "list",
    group="Source",
    usage="[LOCATION | FIRST,LAST | - | .]",
    aliases=("l",),
    complete=complete_location,
    repeats=True,
)
def list_(session: Session, text: str) -> None:
    """Show source lines: around a location, the next ten, the ten before (`-`), or around the focus (`.`).
    It shows the text that was built, even if the file has been edited since."""
    listing, size = session.extension(Listing), LIST_SIZE.number(session) or 1 << 30
    previous, here = listing.last(), current_line(session)
    file = previous[0].file if previous else here.file
    if previous and text in ("", "+"):
        listing.show(file, previous[1] + 1, previous[1] + size)
    elif text == "-":
        end = previous[0].line if previous else here.line - size // 2
        if end <= 1:
            raise CommandError(f'Already at the start of "{file_label(file)}".')
        listing.show(file, end - size, end - 1)
    elif span := re.fullmatch(r"(.*?)\s*,\s*([0-9]{0,9})", text):
        start = (
            _place(session, span[1], file) if span[1] else SourceLine(file, int(span[2] or size) - size + 1)
        )
        listing.show(start.file, start.line, int(span[2] or start.line + size - 1))
    else:
        centre = here if text in ("", "+", ".") else _place(session, text, file)
        first = max(centre.line - size // 2, 1)
        listing.show(centre.file, first, first + size - 1)


@command("search", group="Source", usage="REGEX", aliases=("forward-search",))
def search(session: Session, text: str) -> None:
    """Show the next line that matches, after the last one listed."""
    pattern, listing, here = search_pattern(text), session.extension(Listing), current_line(session)
    start, after = listing.last() or (here, here.line if session.is_live else 0)
    for number, line in enumerate(session.sources.lines(start.file)[after:], after + 1):
        if pattern.search(line):
            return listing.show(start.file, number, number)
    raise CommandError("Expression not found")


@command("info source", group="Source")
def info_source(session: Session, text: str) -> None:
    """Describe the current source file."""
    file = current_line(session).file
    length = len(session.sources.lines(file))
    session.console.say(
        f"Current source file is {file_label(file)}\nLocated in {file}\nContains {length} lines."
    )
    session.warn_of_edits()


@command("info sources", group="Source")
def info_sources(session: Session, text: str) -> None:
    """List the program's own source files, headers included."""
    session.build()
    session.console.say("\n".join(session.sources.files))


@command("info line", group="Source", usage="[LOCATION]", complete=complete_location)
def info_line(session: Session, text: str) -> None:
    """Say which functions have code for a line."""
    location = parse_location(session, text)
    sites = resolve(session, location)
    if location.line and location.line != sites[0].place.line:
        session.console.say(f'Line {location.line} of "{file_label(sites[0].place.file)}" contains no code.')
    for site in sites:
        side = "host" if site.unit is None else "device"
        session.console.say(
            f'Line {site.place.line} of "{file_label(site.place.file)}" is {side} code in {site.function}.'
        )


@command("info functions", group="Source", usage="[REGEX]")
def info_functions(session: Session, text: str) -> None:
    """List the program's device functions, with each instance of a template."""
    pattern = search_pattern(text or ".")
    found = {
        (SourceLine(function.subprogram.file, function.subprogram.line), demangle(function.symbol))
        for function in session.extension(DeviceFunctions).all
    }
    lines = [f"{place}:\t{name}" for place, name in sorted(found) if pattern.search(name)]
    session.console.say("\n".join(lines) or f"No device functions match '{text}'.")
