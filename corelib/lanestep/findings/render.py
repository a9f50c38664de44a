"""Findings and notes as text, laid out like a compiler's errors."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import Literal

from lanestep.findings.finding import Finding, Note, Place
from lanestep.text import printable, read_lines

Role = Literal["plain", "place", "error", "note", "gutter", "mark"]
Line = list[tuple[Role, str]]
#: Gives a file's lines. Whoever has kept the text that was built should quote that, not the disk's.
Reader = Callable[[str], Sequence[str]]

_ANSI: dict[Role, str] = {
    "place": "1",
    "error": "1;31",
    "note": "1;36",
    "gutter": "2",
    "mark": "1;32",
}
_SOURCE_WIDTH = 160


def lines_on_disk(file: str) -> list[str]:
    """Empty if the file has gone."""
    try:
        return read_lines(file)
    except OSError:
        return []


def finding_lines(finding: Finding, reopen: str = "", read: Reader = lines_on_disk) -> list[Line]:
    """A finding as lines of (role, printable text), for any medium to style."""
    first = finding.places[0] if finding.places else None
    lines = [_heading(first, "error", f"error[{finding.kind}]", with_repeats(finding))]
    shown = first
    for place in finding.places:
        if shown and place.file != shown.file:
            lines.append([("gutter", "      --> "), ("place", _position(place))])
        lines += _excerpt(place, source_line(place, read))
        shown = place
    lines += [[("note", "  note: "), ("plain", detail)] for detail in finding.details]
    if finding.fix:
        lines.append([("mark", "   fix: "), ("plain", finding.fix)])
    if reopen:
        lines.append([("note", " debug: "), ("plain", reopen)])
    return [[(role, printable(text)) for role, text in line] for line in lines]


def render_finding(
    finding: Finding, reopen: str = "", color: bool = False, read: Reader = lines_on_disk
) -> str:
    """A finding as text with no final newline. `reopen` is the command that debugs it."""
    return "\n".join(_paint(line, color) for line in finding_lines(finding, reopen, read))


def render_note(note: Note, color: bool = False) -> str:
    first, *rest = with_repeats(note).split("\n")
    heading = [(role, printable(text)) for role, text in _heading(note.place, "note", "note", first)]
    return "\n".join([_paint(heading, color), *(f"  {printable(text)}" for text in rest)])


def short_path(file: str) -> str:
    """A path relative to the working directory, if it lies below that."""
    return file.removeprefix(os.path.join(os.getcwd(), ""))


def source_line(place: Place, read: Reader) -> str:
    lines = read(place.file)
    return lines[place.line - 1] if 0 < place.line <= len(lines) else ""


def _position(place: Place) -> str:
    return f"{short_path(place.file)}:{place.line}" + (f":{place.column}" if place.column else "")


def _heading(place: Place | None, role: Role, title: str, message: str) -> Line:
    where = _position(place) if place else "lanestep"
    return [("place", f"{where}: "), (role, f"{title}: "), ("place", message)]


def _excerpt(place: Place, text: str) -> Iterator[Line]:
    # clang counts columns in bytes
    before = text.encode()[: place.column - 1].decode(errors="ignore") if place.column else ""
    indent = len(printable((before or text[: len(text) - len(text.lstrip())]).expandtabs(4)))
    text = printable(text.expandtabs(4)).rstrip()
    start = max(0, indent - _SOURCE_WIDTH // 2) if len(text) > _SOURCE_WIDTH else 0
    yield [
        ("gutter", f"{place.line:>6} | "),
        ("plain", text[start : start + _SOURCE_WIDTH]),
    ]
    yield [
        ("gutter", "       | "),
        ("mark", f"{' ' * (indent - start)}^ {place.label}".rstrip()),
    ]


def _paint(line: Line, color: bool) -> str:
    return "".join(
        f"\x1b[{_ANSI[role]}m{text}\x1b[0m" if color and role in _ANSI else text for role, text in line
    )


def with_repeats(item: Finding | Note) -> str:
    """Its message, and how often it came if that was more than once."""
    return f"{item.message} ({item.count:,} times)" if item.count > 1 else item.message
