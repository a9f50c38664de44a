"""A line being typed. It takes keys as they come, so that text typed ahead never acts as shortcuts."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from lanestep_tui.drawing.spans import Line, Span, fit, width_of
from lanestep_tui.keys import key


@dataclass
class Prompt:
    """Typing a line"""

    label: str
    submit: Callable[[str], None]
    close: Callable[[], None]
    text: str = ""
    changed: Callable[[str], None] = lambda text: None
    complete: Callable[[str], Sequence[str]] = lambda text: ()
    history: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._caret = len(self.text)
        self._recalled = len(self.history)

    def insert(self, text: str) -> None:
        self._edit(self._caret, self._caret, text)

    def replace(self, text: str) -> None:
        self._edit(0, len(self.text), text)

    def _edit(self, start: int, end: int, text: str = "") -> None:
        start = max(start, 0)
        self.text = self.text[:start] + text + self.text[end:]
        self._caret = start + len(text)
        self.changed(self.text)

    def draw(self, width: int) -> Line:
        label = Span(self.label, "accent bold")
        before = self.text[max(0, self._caret - width) : self._caret]
        while before and width_of([label, Span(before)]) > width - 3:
            before = before[1:]
        caret = Span(self.text[self._caret : self._caret + 1] or " ", "page on-text")
        return fit([label, Span(before), caret, Span(self.text[self._caret + 1 :])], width)

    @key("enter", "send")
    def accept(self) -> None:
        """Send the line. In the console, an empty one repeats the last step."""
        text = self.text
        if text.strip() and self.history[-1:] != [text]:
            self.history.append(text)
        self._recalled = len(self.history)
        self.text, self._caret = "", 0
        self.submit(text)

    @key("escape", "back to the keys")
    def leave(self) -> None:
        """Leave the prompt."""
        self.close()

    @key("tab")
    def finish_word(self) -> None:
        """Complete a command, a variable or a file."""
        offers = self.complete(self.text)
        if offers:
            shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*offers, strict=False))
            self.replace("".join(letters[0] for letters in shared))

    @key("up")
    def earlier(self) -> None:
        """Recall the line before."""
        self._recall(-1)

    @key("down")
    def later(self) -> None:
        """Recall the line after."""
        self._recall(1)

    def _recall(self, step: int) -> None:
        self._recalled = max(0, min(len(self.history), self._recalled + step))
        self.replace([*self.history, ""][self._recalled])

    @key("left")
    def back(self) -> None:
        """Move left."""
        self._caret = max(0, self._caret - 1)

    @key("right")
    def forward(self) -> None:
        """Move right."""
        self._caret = min(len(self.text), self._caret + 1)

    @key("home ctrl+a")
    def to_start(self) -> None:
        """Move to the start."""
        self._caret = 0

    @key("end ctrl+e")
    def to_end(self) -> None:
        """Move to the end."""
        self._caret = len(self.text)

    @key("backspace")
    def delete_before(self) -> None:
        """Delete the character before the caret."""
        self._edit(self._caret - 1, self._caret)

    @key("delete")
    def delete_under(self) -> None:
        """Delete the character under it."""
        self._edit(self._caret, self._caret + 1)

    @key("ctrl+w")
    def delete_word(self) -> None:
        """Delete the word before it."""
        self._edit(len(re.sub(r"\S*\s*$", "", self.text[: self._caret])), self._caret)

    @key("ctrl+u")
    def delete_start(self) -> None:
        """Delete all before it."""
        self._edit(0, self._caret)

    @key("ctrl+k")
    def delete_end(self) -> None:
        """Delete all after it."""
        self._edit(self._caret, len(self.text))
