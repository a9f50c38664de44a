"""Lines of styled text. They name inks, not colours, and nothing in them is ever parsed as markup."""

from collections.abc import Callable, Iterator
from itertools import zip_longest
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment

from lanestep.text import printable


class Span(NamedTuple):
    """A run of text. `ink` holds words of drawing.inks; `click` is given the column within the run."""

    text: str
    ink: str = ""
    click: Callable[[int], object] | None = None


Line = list[Span]


def _visible(text: str) -> str:
    return text if text.isprintable() else printable(text).replace("\t", " ").replace("\n", " ")


def _cells(text: str) -> int:
    return len(text) if text.isascii() else cell_len(text)


def width_of(line: Line) -> int:
    return sum(_cells(_visible(span.text)) for span in line)


def fit(line: Line, width: int) -> Line:
    """Exactly `width` cells: padded, or cut with an ellipsis. All that is painted passes through here."""
    fitted: Line = []
    room = width
    for span in line:
        text = _visible(span.text)
        cells = _cells(text)
        if cells > room:
            if room > 0:
                fitted.append(Span(set_cell_size(text, room - 1) + "…", span.ink, span.click))
            elif fitted:
                last = fitted[-1]
                fitted[-1] = last._replace(text=set_cell_size(last.text, _cells(last.text) - 1) + "…")
            return fitted
        if cells:
            fitted.append(span if text is span.text else span._replace(text=text))
            room -= cells
    if room > 0:
        fitted.append(Span(" " * room))
    return fitted


def cell(text: str, width: int, ink: str = "") -> Line:
    """A table cell: `width` cells and a space."""
    return [*fit([Span(text, ink)], width), Span(" ")]


def spread(left: Line, right: Line, width: int) -> Line:
    """`right` against the right edge; `left` gives way to it."""
    right_width = min(width_of(right), width)
    return fit(left, width - right_width) + fit(right, right_width)


def first_fitting(width: int, *choices: Line) -> Line:
    """The first of `choices` that is not too wide, or else the last."""
    return next((line for line in choices if width_of(line) <= width), choices[-1])


def inked(line: Line, ink: str) -> Line:
    """`line` with `ink` laid over each span's own."""
    return [Span(span.text, f"{span.ink} {ink}", span.click) for span in line]


def backed(line: Line, ink: str) -> Line:
    """`line` with `ink` laid under each span's own."""
    return [Span(span.text, f"{ink} {span.ink}", span.click) for span in line]


def clickable(line: Line, action: Callable[[], object]) -> Line:
    return [span._replace(click=lambda _: action()) for span in line]


def between(line: Line, start: int, end: int = 1 << 30) -> Line:
    """The cells from `start` up to `end`."""
    part: Line = []
    position = 0
    for span in line:
        text = _visible(span.text)
        cells = _cells(text)
        if start < position + cells and position < end:
            head = Segment(text).split_cells(end - position)[0]
            part.append(span._replace(text=head.split_cells(max(0, start - position))[1].text))
        position += cells
    return part


def side_by_side(left: list[Line], right: list[Line], left_width: int) -> list[Line]:
    blank: Line = []
    return [fit(one, left_width) + other for one, other in zip_longest(left, right, fillvalue=blank)]


def span_at(line: Line, column: int) -> tuple[Span, int] | None:
    """The span of a fitted line that covers `column`, and the column within it."""
    for span in line:
        cells = _cells(span.text)
        if column < cells:
            return span, column
        column -= cells
    return None


def wrapped(text: str, width: int) -> Iterator[str]:
    """`text` in pieces of at most `width` cells, broken after a space where there is one."""
    text = _visible(text.expandtabs())
    width = max(width, 2)
    while _cells(text[: width + 1]) > width:
        end = width
        while _cells(text[:end]) > width:
            end -= 1
        space = text.rfind(" ", width // 2, end)
        end = space + 1 if space >= 0 else end
        yield text[:end]
        text = text[end:]
    yield text


def paragraph(text: str, width: int, ink: str = "") -> list[Line]:
    return [[Span(piece, ink)] for line in text.split("\n") for piece in wrapped(line, width)]


def brief(number: float) -> str:
    """A count in at most four cells."""
    if number < 10_000:
        return str(int(number))
    for suffix in "kMGTP":
        number /= 1000
        if number < 999.5:
            return f"{number:.1f}{suffix}" if number < 9.95 else f"{number:.0f}{suffix}"
    return "many"
