"""The Console pane."""

from typing import TYPE_CHECKING

from lanestep.debugger.console import Channel
from lanestep.errors import LanestepError
from lanestep.wording import counted
from lanestep_tui.drawing.spans import Line, Span, wrapped
from lanestep_tui.keys import key
from lanestep_tui.panes.base import Pane
from lanestep_tui.prompt import Prompt
from lanestep_tui.transcript import Entry

if TYPE_CHECKING:
    from lanestep_tui.workbench import Workbench

#: What each kind of line starts with, and its inks.
_LOOKS = {
    None: (Span("› ", "accent"), "accent"),
    Channel.OUTPUT: (Span(""), ""),
    Channel.ERROR: (Span("✗ ", "bad"), "bad"),
    Channel.NOTE: (Span(""), "shape"),
    Channel.STDOUT: (Span("│ ", "active"), "string"),
    Channel.STDERR: (Span("┆ ", "changed"), "changed"),
}
_MOST_OFFERS = 60


class ConsolePane(Pane):
    """ROCgdb's commands, and what each key ran. The program's own output has a bar before it: solid for
    stdout, dotted for stderr."""

    title = "Console"
    hotkey = ":"
    moving = True
    has_cursor = False

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._history: list[str] = []
        self._entries: list[Entry] = []
        self._dropped = 0
        #: The number of the line after the last one shown; None follows the newest.
        self._end: int | None = None
        #: How many rows of that last line are below the pane.
        self._below = 0
        self._room = 1
        self._reading_input = False

    def __len__(self) -> int:
        return len(self._entries)

    def body(self, height: int) -> list[Line]:
        # Lines wrap, so the rows are laid out upwards from the last one in sight.
        self._dropped, self._entries = self.bench.transcript.entries()
        self._room = height
        end = index = self._last_shown() + 1
        rows: list[Line] = []
        while index > 0 and len(rows) < height + self._below:
            index -= 1
            rows[:0] = self._wrap(self._entries[index])
        self.top, self.height = index, max(1, end - index)
        shown = min(len(rows), max(len(rows) - self._below, height))
        return rows[max(0, shown - height) : shown]

    def _last_shown(self) -> int:
        return len(self) - 1 if self._end is None else min(max(self._end - self._dropped, 1), len(self)) - 1

    def _wrap(self, entry: Entry) -> list[Line]:
        mark, ink = _LOOKS[entry.channel]
        return [[mark, Span(piece, ink)] for piece in wrapped(entry.text, self.width - len(mark.text))]

    def scroll(self, rows: int) -> None:
        if not self._entries:
            return
        index, below = self._last_shown(), self._below - rows
        while index > 0 and below >= (size := len(self._wrap(self._entries[index]))):
            index, below = index - 1, below - size
        # Keep the pane full at the top.
        above = sum(len(self._wrap(entry)) for entry in self._entries[: min(index + 1, self._room)])
        below = min(below, above - self._room) if index < self._room else below
        while below < 0 and index + 1 < len(self):
            index += 1
            below += len(self._wrap(self._entries[index]))
        self._below = max(below, 0)
        self._end = None if index + 1 == len(self) and not self._below else self._dropped + index + 1

    @property
    def page(self) -> int:
        return self._room

    def summary(self) -> Line:
        found = len(self.session.inspector.report.findings) if self.session.is_built else 0
        return [Span(f"✗ {counted(found, 'finding')}", "bad")] if found else []

    def legend(self) -> Line:
        if self._end is not None:
            return [Span("↓ more below", "focus")]
        return [Span(f"{counted(self._dropped, 'old line')} dropped", "dim")] if self._dropped else []

    def begin(self, text: str, stay: bool = True) -> None:
        """Open the prompt with `text` typed. Unless it is to `stay`, it closes after one command."""

        def submit(line: str) -> None:
            self._end, self._below = None, 0
            self.bench.enter(line)
            if not stay:
                self.bench.back()

        self.bench.focus("console")
        self._reading_input = False
        label = self.session.interpreter.prompt
        self.bench.prompt = Prompt(
            label, submit, self.bench.back, text, complete=self._complete, history=self._history
        )

    def consult(self, line: str) -> None:
        """Run a command whose answer needs room to be read."""
        self.begin("")
        self.bench.run(line)

    def load(self) -> None:
        if self.focused and self.bench.prompt and not self._reading_input:
            self.bench.prompt.label = self.session.interpreter.prompt

    def _complete(self, line: str) -> list[str]:
        offers = [] if self.bench.worker.busy else self.session.complete(line)
        if len(offers) > 1:
            words = [offer.rpartition(" ")[2] for offer in offers[:_MOST_OFFERS]]
            self.bench.transcript.write(
                Channel.NOTE, "  ".join(words) + " …" * (len(offers) > len(words)) + "\n"
            )
        return [offers[0] + " "] if len(offers) == 1 and offers[0] == line else offers

    def begin_input(self) -> None:
        self.bench.focus("console")
        self._reading_input = True
        self.bench.prompt = Prompt("stdin (ctrl+d ends it) ", self._send, self.bench.back)

    def _send(self, line: str) -> None:
        self._end, self._below = None, 0
        try:
            self.session.send_input(line + "\n")
            self.bench.transcript.write(None, f"input {line}\n")
        except LanestepError as error:
            self.bench.say(str(error), "bad")

    @key("enter", "type", anytime=True)
    def type_command(self) -> None:
        """Open the prompt."""
        self.begin("")

    @key("ctrl+d", anytime=True)
    def end_input(self) -> None:
        """At the stdin prompt, end the program's input."""
        if self._reading_input and self.bench.prompt:
            self.session.close_input()
            self.bench.transcript.write(None, "end-input\n")
            self.bench.back()
