"""A list to choose from by typing a few letters."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from lanestep.wording import counted
from lanestep_tui.drawing.spans import Line, Span, spread
from lanestep_tui.keys import key
from lanestep_tui.panes.base import Pane
from lanestep_tui.prompt import Prompt

if TYPE_CHECKING:
    from lanestep_tui.workbench import Workbench


class Choice(NamedTuple):
    name: str
    detail: str
    shortcut: str
    choose: Callable[[], object]


class Picker(Pane):
    moving = True

    def __init__(self, bench: Workbench, title: str, choices: list[Choice]) -> None:
        super().__init__(bench)
        self.title = title
        self._choices = self._found = choices

    def open(self) -> None:
        self.bench.overlay = self
        self.bench.prompt = Prompt(" › ", lambda text: None, self.close, changed=self._narrow)

    def _narrow(self, text: str) -> None:
        words = text.lower().split()
        found = [each for each in self._choices if all(word in " ".join(each[:2]).lower() for word in words)]
        self._found = sorted(found, key=lambda each: not each.name.lower().startswith(text.lower()))
        self.go_to(0)

    def __len__(self) -> int:
        return len(self._found)

    def row(self, index: int) -> Line:
        choice = self._found[index]
        left = [Span(f" {choice.name}  "), Span(choice.detail, "dim")]
        return spread(left, [Span(f" {choice.shortcut} ", "accent bold")], self.width)

    def summary(self) -> Line:
        return [Span(counted(len(self), "choice"), "dim")]

    def when_empty(self) -> str:
        return " Nothing matches."

    def clicked(self) -> None:
        self.choose()

    @key("enter", "choose", anytime=True)
    def choose(self) -> None:
        """Take the choice under the cursor."""
        if self._found:
            self.close()
            self._found[self.cursor].choose()

    @key("escape", "close", anytime=True)
    def close(self) -> None:
        """Close the list."""
        self.bench.focus(self.bench.focused)
