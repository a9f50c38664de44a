"""The one widget. It paints the lines that it is given, and only those that differ from the last frame."""

from rich.segment import Segment
from textual.color import Color
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from lanestep_tui.drawing.inks import style_of
from lanestep_tui.drawing.spans import Line


class Canvas(Widget):
    ALLOW_SELECT = False
    DEFAULT_CSS = "Canvas { width: 100%; height: 100%; }"

    def __init__(self) -> None:
        super().__init__()
        self._rows: dict[int, tuple[object, Strip]] = {}

    def paint(self, lines: list[Line], theme: str) -> None:
        changed = []
        for y, line in enumerate(lines):
            look = (theme, [span[:2] for span in line])
            if y not in self._rows or self._rows[y][0] != look:
                strip = Strip([Segment(span.text, style_of(theme, span.ink)) for span in line])
                for line_filter in self.get_line_filters():
                    strip = strip.apply_filter(line_filter, Color(0, 0, 0))
                self._rows[y] = (look, strip)
                changed.append(Region(0, y, strip.cell_length, 1))
        if changed:
            self.refresh(*changed)

    def render_lines(self, crop: Region) -> list[Strip]:
        blank = (None, Strip.blank(crop.right))
        return [self._rows.get(y, blank)[1].crop_extend(crop.x, crop.right, None) for y in crop.line_range]
