"""What the console has shown: the debugger's words and the program's, within fixed bounds."""

import threading
from collections import deque
from typing import NamedTuple

from lanestep.debugger.console import Channel

KEPT_LINES = 10_000
LONGEST_LINE = 2_000


class Entry(NamedTuple):
    """A line. `channel` is None for a command that the user gave."""

    channel: Channel | None
    text: str


class Transcript:
    """Written from any thread. Old lines fall off the top, so endless output costs no more than a little."""

    def __init__(self) -> None:
        self._entries: deque[Entry] = deque(maxlen=KEPT_LINES)
        self._unfinished = False
        self._lock = threading.Lock()
        self.total = 0
        self.version = 0

    def write(self, channel: Channel | None, text: str) -> None:
        if not text:
            return
        with self._lock:
            if self._unfinished and self._entries[-1].channel is channel:
                text = self._entries.pop().text + text
                self.total -= 1
            self._unfinished = not text.endswith("\n")
            lines = text.replace("\r\n", "\n").removesuffix("\n").split("\n")
            entries = [
                Entry(channel, line[start : start + LONGEST_LINE])
                for line in lines[-KEPT_LINES:]
                for start in range(0, len(line) or 1, LONGEST_LINE)
            ]
            self._entries.extend(entries)
            self.total += len(entries) + max(0, len(lines) - KEPT_LINES)
            self.version += 1

    def entries(self) -> tuple[int, list[Entry]]:
        """How many lines have been dropped, and those that are left."""
        with self._lock:
            return self.total - len(self._entries), list(self._entries)
