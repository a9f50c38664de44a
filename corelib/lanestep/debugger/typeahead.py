"""The program's standard input, as a front end supplies it."""

import threading
from typing import TYPE_CHECKING

from lanestep.debugger.commands.registry import CommandError

if TYPE_CHECKING:
    from lanestep.debugger.session import Session


class TypeAhead:
    """What is typed before the program has started waits here for it. Safe from any thread."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._waiting: list[bytes | None] = []
        self._lock = threading.Lock()

    def send(self, data: bytes | None) -> None:
        """None ends the input."""
        if not self._session.target.takes_input:
            raise CommandError(
                'The program reads lanestep\'s own standard input here. Pipe it in, or use "run < FILE".'
            )
        with self._lock:
            self._waiting.append(data)
        self.flush()

    def flush(self) -> None:
        with self._lock:
            while self._waiting and self._session.is_live:
                if (data := self._waiting.pop(0)) is None:
                    self._session.runner.close_input()
                else:
                    self._session.runner.send_input(data)
