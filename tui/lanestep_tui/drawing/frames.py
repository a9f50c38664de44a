"""The box around a pane: tabs and a summary above, a legend below, the scroll position on the right."""

from lanestep_tui.drawing.spans import Line, Span, between, fit, width_of


def _border(corners: str, left: Line, right: Line, width: int, ink: str) -> Line:
    room = width - 4
    if width_of(left) > room:
        left = fit(left, room)
    room -= width_of(left)
    if right and room >= min(width_of(right) + 3, 14):
        right = [Span(" "), *fit(right, min(width_of(right), room - 3)), Span(" ")]
    else:
        right = []
    rule = Span(corners[1] * (room - width_of(right)), ink)
    return [Span(corners[:2], ink), *left, rule, *right, Span(corners[1:], ink)]


def framed(
    body: list[Line],
    width: int,
    tabs: Line,
    summary: Line,
    legend: Line,
    focused: bool,
    thumb: range,
    cursor: int | None,
) -> list[Line]:
    """`body`, which is `width` - 2 wide, in a box. The focused box is heavier, and marks its `cursor`."""
    ink = "accent" if focused else "frame"
    top, bottom, side = ("┏━┓", "┗━┛", "┃") if focused else ("╭─╮", "╰─╯", "│")
    edge, bar = Span(side, ink), Span("▐", "accent" if focused else "faint")
    pointer = Span("┣", "accent bold")
    return [
        _border(top, tabs, summary, width, ink),
        *(
            [pointer if y == cursor else edge, *line, bar if y in thumb else edge]
            for y, line in enumerate(body)
        ),
        _border(bottom, [], legend, width, ink),
    ]


def thumb_of(top: int, shown: int, total: int, track: int) -> range:
    """The rows of a scroll bar's thumb; none if all is in sight."""
    if total <= shown:
        return range(0)
    size = max(1, track * shown // total)
    start = round((track - size) * top / (total - shown))
    return range(start, start + size)


def overlaid(under: list[Line], over: list[Line], x: int, y: int) -> list[Line]:
    """`over` on top of `under`, with its corner at column `x` of line `y`."""
    lines = list(under)
    for row, line in enumerate(over, y):
        lines[row] = between(under[row], 0, x) + line + between(under[row], x + width_of(line))
    return lines
