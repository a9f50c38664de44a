"""The line that shows, on a terminal, how far a long run has got."""

import os
import threading
import time
from typing import Self

from lanestep.host.execution import Execution
from lanestep.text import printable
from lanestep.toolchain.demangle import without_signature

_DELAY, _INTERVAL = 1.0, 0.1  # seconds before it first shows, and between updates
_SHORTEST_TURN = 0.0005  # it is drawn again at once only between turns at least this long
# It is drawn from the cursor, which stays put, so a line that the program has begun survives.
_DRAW = "\x1b7\x1b[?7l\x1b[K\x1b[2m{}\x1b[0m\x1b[?7h\x1b8"
_ERASE = "\x1b[K"


class ProgressLine:
    """Shows only during the device's turns, when the program is waiting and prints nothing."""

    def __init__(self, execution: Execution) -> None:
        self._execution = execution
        self._lock = threading.Lock()
        self._finished = threading.Event()
        self._device_running = self._shown = False
        self._text = ""
        self._turn_began = self._turn_length = 0.0
        self._first_seen: dict[int, tuple[float, int]] = {}  # by dispatch: when, and how far it had got

    def __enter__(self) -> Self:
        self._execution.on_turn = self._turn_changed
        threading.Thread(target=self._keep_current, name="progress", daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._finished.set()
        self._execution.on_turn = None
        self._turn_changed(False)

    def _turn_changed(self, device_running: bool) -> None:
        with self._lock:
            self._device_running, now = device_running, time.monotonic()
            if device_running:
                self._turn_began = now
                if self._text and self._turn_length >= _SHORTEST_TURN:
                    self._draw()
            else:
                self._turn_length = now - self._turn_began
                if self._shown:
                    os.write(2, _ERASE.encode())
                    self._shown = False

    def _keep_current(self) -> None:
        wait = _DELAY
        while not self._finished.wait(wait):
            wait = _INTERVAL
            with self._lock:
                if self._device_running:
                    self._text = self._describe() or self._text
                    self._draw()

    def _draw(self) -> None:
        if not _in_background():
            os.write(2, _DRAW.format(self._text).encode())
            self._shown = True

    def _describe(self) -> str:
        dispatches = list(self._execution.machine.dispatches)
        if not dispatches:
            return ""
        dispatch, now = dispatches[0], time.monotonic()
        done, total = dispatch.finished, dispatch.total
        since, done_then = self._first_seen.get(dispatch.id, (now, done))
        self._first_seen = {dispatch.id: (since, done_then)}
        name = printable(without_signature(dispatch.launch.kernel.name))[:32]
        text = f"{name} (launch {dispatch.id}): {done:,} of {total:,} workgroups"
        if done > done_then:
            text += f", about {_duration((total - done) * (now - since) / (done - done_then))} left"
        return text + f", and {len(dispatches) - 1} more running" * (len(dispatches) > 1)


def _in_background() -> bool:
    """Whether the terminal is now the shell's, or another job's."""
    try:
        return os.tcgetpgrp(2) != os.getpgrp()
    except OSError:
        return False


def _duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{max(seconds, 1):.0f} s"
