"""The keys and symbols, as `?` shows them."""

from typing import TYPE_CHECKING

from lanestep_tui.drawing.spans import Line, Span, cell, paragraph, side_by_side
from lanestep_tui.keys import Key, key, keys_of
from lanestep_tui.panes.base import Listing, Pane
from lanestep_tui.panes.catalog import PANES
from lanestep_tui.prompt import Prompt

if TYPE_CHECKING:
    from lanestep_tui.workbench import Workbench

SYMBOLS = (
    ("■ □ ·", "active", "A lane that is active, masked off, or ended; ◧ is some of each"),
    ("◆ ◇", "focus", "The focused lane: active, or masked off"),
    ("▶", "focus", "The focused lane's line, wave or frame"),
    ("● ◐ ○", "bad", "A breakpoint: plain, with a condition, disabled"),
    ("‖ ↻", "waiting", "Waiting at a barrier; spinning on memory"),
    ("*", "changed", "Changed since the last stop"),
    ("▁▃▆█ !", "shape", "A value across the lanes; ! is NaN or infinity"),
    ("✗", "bad", "A finding"),
)
#: The symbols come early, after the focused pane's keys and three more sections.
_SYMBOLS_AFTER = 3


def key_sections(actions: type) -> list[tuple[str, str, list[Key]]]:
    """The title, description and keys of each group of keys."""
    groups = [(group.__doc__ or "", "", keys_of(group)) for group in (*actions.__bases__, Pane, Prompt)]
    return groups + [(kind.title, " ".join((kind.__doc__ or "").split()), keys_of(kind)) for kind in PANES]


class Help(Listing):
    title = "Help"
    has_cursor = False
    moving = True

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.resized()

    def resized(self) -> None:
        sections = key_sections(type(self.bench.actions))
        own = self.bench.panes[self.bench.focused].title
        sections.sort(key=lambda section: section[0] != own)
        self.lines = []
        for number, (title, about, keys) in enumerate(sections):
            self.lines += [[Span(f" {title}", "focus bold")]]
            self.lines += [[Span(" "), *line] for line in paragraph(about, self.width - 2, "dim") if about]
            for each in keys:
                self._entry(" ".join(each.shown), "accent bold", each.help.replace("`", ""))
            self.lines.append([])
            if number == _SYMBOLS_AFTER:
                self.lines.append([Span(" Symbols", "focus bold")])
                for symbol in SYMBOLS:
                    self._entry(*symbol)
                self.lines.append([])

    def _entry(self, name: str, ink: str, text: str) -> None:
        self.lines += side_by_side([[Span("  "), *cell(name, 12, ink)]], paragraph(text, self.width - 16), 15)

    def legend(self) -> Line:
        return [Span("↑↓ pgup pgdn scroll", "dim")]

    @key("escape ? q f1 enter", "close", anytime=True)
    def close(self) -> None:
        """Close the help."""
        self.bench.overlay = None
