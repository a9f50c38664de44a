"""What all panes share: a frame, a cursor, and rows that are made only when they are in sight."""

import sys
from typing import TYPE_CHECKING

from lanestep_tui.drawing.spans import Line, backed, fit, inked, paragraph
from lanestep_tui.keys import Key, key, keys_of
from lanestep_tui.worker import reporting

if TYPE_CHECKING:
    from lanestep_tui.workbench import Workbench


class Pane:
    """In every pane"""

    title = ""
    #: Its title on a crowded tab.
    short = ""
    #: The key that brings it forward.
    hotkey = ""
    #: Whether `row` needs only what `load` copied, so that it can be drawn while the program runs.
    live = True
    #: Whether it keeps up with a running program. The others fade.
    moving = False
    has_cursor = True
    #: Rows to keep in sight around the cursor.
    margin = 1

    def __init__(self, bench: Workbench) -> None:
        self.bench = bench
        self.session = bench.session
        self.cursor = 0
        self.top = 0
        #: The room for rows, as last drawn.
        self.width = 80
        self.height = 10
        self.stale = True
        self._followed: int | None = None
        self._drawn: list[Line] = []
        self._failed = False
        self._heading_height = 0

    def load(self) -> None:
        """Copy what the rows need from the session. Called after a command, if the pane is in sight."""

    def __len__(self) -> int:
        return 0

    def row(self, index: int) -> Line:
        raise NotImplementedError

    def heading(self) -> list[Line]:
        """Lines pinned above the rows."""
        return []

    def summary(self) -> Line:
        """Set into the top border."""
        return []

    def legend(self) -> Line:
        """Set into the bottom border."""
        return []

    def when_empty(self) -> str:
        return ""

    def hints(self) -> list[Key]:
        """Its keys for the footer."""
        return [each for each in keys_of(type(self)) if each.hint]

    def resized(self) -> None:
        """The width has changed."""

    def clicked(self) -> None:
        """A click on a row, where no span takes it. The cursor is already there."""

    @property
    def focused(self) -> bool:
        return self.bench.active is self

    @property
    def page(self) -> int:
        """How many steps of `scroll` fill the pane."""
        return self.height

    def refresh(self) -> None:
        if self.stale and not self.bench.worker.busy:
            self.stale, self._failed = False, True
            with reporting(self.session):
                self.load()
                self._failed = False

    def draw(self, width: int, height: int) -> list[Line]:
        """Exactly `height` lines of `width` cells."""
        frozen = self.bench.worker.busy and not self.live
        if not frozen:
            resized, self.width = width != self.width, width
            self.refresh()
            self._drawn = paragraph("This cannot be shown: see the console.", width, "bad")
            if not self._failed:
                self._failed = True
                with reporting(self.session):
                    if resized:
                        self.resized()
                    self._drawn, self._failed = self.body(height), False
        lines = [fit(line, width) for line in (self._drawn + [[]] * height)[:height]]
        return [inked(line, "faint") for line in lines] if self.bench.running and not self.moving else lines

    def body(self, height: int) -> list[Line]:
        """The heading and the rows in sight. A pane whose layout depends on its height extends this."""
        heading = self.heading()[: max(0, height - 1)]
        self._heading_height = len(heading)
        if self.height != height - len(heading):
            self.height, self._followed = height - len(heading), None
        if not len(self):
            return heading + paragraph(self.when_empty(), self.width, "dim")
        self._scroll_to_cursor()
        rows = []
        for index in range(self.top, min(len(self), self.top + self.height)):
            row = self.row(index)
            if index == self.cursor and self.has_cursor and self.focused:
                row = backed(fit(row, self.width), "on-cursor")
            rows.append(row)
        return heading + rows

    def _scroll_to_cursor(self) -> None:
        self.cursor = max(0, min(self.cursor, len(self) - 1))
        if self.has_cursor and self._followed != self.cursor:
            self._followed = self.cursor
            margin = min(self.margin, (self.height - 1) // 2)
            if not self.top - 1 <= self.cursor <= self.top + self.height:
                self.top = self.cursor - self.height * 2 // 5
            self.top = max(min(self.top, self.cursor - margin), self.cursor + margin + 1 - self.height)
        self.top = max(0, min(self.top, len(self) - self.height))

    def go_to(self, index: int) -> None:
        """Put the cursor on a row, and bring that into sight."""
        self.cursor, self._followed = max(0, min(index, len(self) - 1)), None

    def move(self, rows: int) -> None:
        if self.has_cursor:
            self.go_to(self.cursor + rows)
        else:
            self.scroll(rows)

    def scroll(self, rows: int) -> None:
        self.top = max(0, min(self.top + rows, len(self) - self.height))

    def click(self, y: int, unclaimed: bool) -> None:
        index = self.top + y - self._heading_height
        if self.top <= index < len(self):
            self.cursor = self._followed = index
            if unclaimed and not self.bench.worker.busy:
                self.clicked()

    @key("up k", anytime=True)
    def up(self) -> None:
        """Up a row."""
        self.move(-1)

    @key("down j", anytime=True)
    def down(self) -> None:
        """Down a row."""
        self.move(1)

    @key("pageup", anytime=True)
    def page_up(self) -> None:
        """Up a page."""
        self._turn(-max(1, self.page - 1))

    @key("pagedown", anytime=True)
    def page_down(self) -> None:
        """Down a page."""
        self._turn(max(1, self.page - 1))

    def _turn(self, rows: int) -> None:
        self.move(rows)
        if self.has_cursor:
            self.scroll(rows)

    @key("home", anytime=True)
    def first(self) -> None:
        """To the first row."""
        self.move(-sys.maxsize)

    @key("end", anytime=True)
    def last(self) -> None:
        """To the last row."""
        self.move(sys.maxsize)


class Listing(Pane):
    """A pane whose few rows are all made at once."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.lines: list[Line] = []

    def __len__(self) -> int:
        return len(self.lines)

    def row(self, index: int) -> Line:
        return self.lines[index]
