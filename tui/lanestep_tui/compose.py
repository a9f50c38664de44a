"""Puts the bars, the panes and any overlay together into one frame, and finds what a click landed on."""

from collections.abc import Callable
from functools import partial

from textual.geometry import Region

from lanestep_tui.bars import footer, header
from lanestep_tui.drawing.frames import framed, overlaid, thumb_of
from lanestep_tui.drawing.spans import Line, Span, clickable, first_fitting, fit, inked, paragraph, span_at
from lanestep_tui.panes.base import Pane
from lanestep_tui.workbench import Workbench

SMALLEST = (40, 15)


def compose(bench: Workbench) -> list[Line]:
    width, height = bench.size
    if width < SMALLEST[0] or height < SMALLEST[1]:
        message = paragraph(f"lanestep needs {SMALLEST[0]}x{SMALLEST[1]} characters. q quits.", width)
        return [fit(line, width) for line in (message + [[]] * height)[:height]]
    lines: list[Line] = [[] for _ in range(height)]
    for slot in sorted(bench.slots(), key=lambda slot: slot.region.x):
        if slot.region.area:
            siblings = [bench.panes[name] for name in slot.panes]
            for y, line in enumerate(_box(bench, bench.front(slot), siblings, slot.region), slot.region.y):
                lines[y] += line
    if bench.overlay is not None:
        region = _overlay_region(bench)
        box = _box(bench, bench.overlay, [bench.overlay], region)
        lines = overlaid([inked(line, "frame on-page") for line in lines], box, region.x, region.y)
    top = header(bench)
    return [*top, *lines[len(top) : -1], footer(bench)]


def pane_at(bench: Workbench, x: int, y: int) -> tuple[Pane, Region] | None:
    if bench.overlay is not None:
        boxes = [(bench.overlay, _overlay_region(bench))]
    else:
        boxes = [(bench.front(slot), slot.region) for slot in bench.slots()]
    return next((box for box in boxes if box[1].contains(x, y)), None)


def click(bench: Workbench, frame: list[Line], x: int, y: int) -> None:
    """Act on a click in `frame`: the pane there gets the keys and the row, and the span there its say."""
    bench.notice = None
    found = pane_at(bench, x, y)
    if found is None and bench.overlay is not None:
        bench.focus(bench.focused)
        return
    span, column = (span_at(frame[y], x) if 0 <= y < len(frame) else None) or (Span(""), 0)
    in_body = False
    if found:
        pane, region = found
        in_body = region.y < y < region.bottom - 1
        if not pane.focused:
            bench.actions.show(pane.title.lower())
        if in_body and (pane.live or not bench.worker.busy):
            pane.click(y - region.y - 1 - (pane is bench.overlay and bool(bench.prompt)), span.click is None)
    if span.click and not (in_body and bench.worker.busy):
        span.click(column)


def _overlay_region(bench: Workbench) -> Region:
    width, height = bench.size
    wide, high = min(width - 4, 104), min(height - 3, 44)
    return Region((width - wide) // 2, 2 + (height - 3 - high) // 3, wide, high)


def _box(bench: Workbench, pane: Pane, siblings: list[Pane], region: Region) -> list[Line]:
    width, height = region.width - 2, max(0, region.height - 2)
    prompt = bench.prompt if pane.focused and height else None
    body = pane.draw(width, height - bool(prompt))
    if prompt:
        body.insert(0 if pane is bench.overlay else len(body), prompt.draw(width))
    namings = (
        lambda each: each.title,
        lambda each: each.title if each is pane else each.short or each.title,
        lambda each: each.short or each.title,
        lambda each: "",
    )
    tabs = first_fitting(region.width - 4, *(_tabs(bench, pane, siblings, naming) for naming in namings))
    cursor = None
    if pane.focused and pane.has_cursor and len(pane) and 0 <= pane.cursor - pane.top < pane.height:
        cursor = pane.cursor - pane.top + height - pane.height - bool(prompt and pane is not bench.overlay)
    thumb = thumb_of(pane.top, pane.height, len(pane), height)
    box = framed(body, region.width, tabs, pane.summary(), pane.legend(), pane.focused, thumb, cursor)
    return box[: region.height]


def _tabs(bench: Workbench, front: Pane, panes: list[Pane], name_of: Callable[[Pane], str]) -> Line:
    """The titles of a slot's panes; `name_of` may shorten them, or hide those behind the front one."""
    tabs: Line = []
    for pane in panes:
        if pane is front:
            ink = "page on-accent bold" if pane.focused else "text bold"
            tab = [
                Span(f" {pane.hotkey}".rstrip(), ink if pane.focused else "accent"),
                Span(f" {name_of(pane) or pane.title} ", ink),
            ]
        else:
            tab = [
                Span(f" {pane.hotkey}", "accent"),
                Span(f" {name_of(pane)}".rstrip() + " ", "dim"),
            ]
        tabs += clickable(tab, partial(bench.actions.show, pane.title.lower())) if pane.hotkey else tab
    return tabs
