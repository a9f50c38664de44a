"""Everything a session has to say, and its program's output, on the way to a front end."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import Enum

from lanestep.text import printable


class Channel(Enum):
    """Who speaks."""

    OUTPUT = "output"
    ERROR = "error"
    NOTE = "note"
    STDOUT = "stdout"
    STDERR = "stderr"


Listener = Callable[[Channel, str], None]


class Console:
    """Hands text to listeners, on whichever thread produced it.

    The debugger's own text has its controls made visible, and comes in whole lines unless the user's
    `printf` or `echo` left one open. The program's (STDOUT, STDERR) comes raw and in arbitrary pieces.
    """

    def __init__(self) -> None:
        self.listeners: list[Listener] = []
        self._captured: list[str] | None = None

    def say(self, text: str, channel: Channel = Channel.OUTPUT) -> None:
        """Write `text` and a newline."""
        self.show(text + "\n", channel)

    def show(self, text: str, channel: Channel = Channel.OUTPUT) -> None:
        """Write `text` alone."""
        self.write(channel, printable(text))

    def warn(self, text: str) -> None:
        self.say(f"warning: {text}")

    def write(self, channel: Channel, text: str) -> None:
        """Pass `text` on as it is."""
        if self._captured is not None and channel is Channel.OUTPUT:
            self._captured.append(text)
            return
        for listener in self.listeners:
            listener(channel, text)

    @contextmanager
    def capture(self) -> Iterator[list[str]]:
        """Collect command output in a list, instead of showing it."""
        outer, self._captured = self._captured, []
        try:
            yield self._captured
        finally:
            self._captured = outer
