"""The thread that runs commands, so that the screen stays alive while the program runs."""

import queue
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from lanestep.debugger.console import Channel
from lanestep.debugger.session import Session
from lanestep.errors import BuildError, LanestepError


@contextmanager
def reporting(session: Session) -> Iterator[None]:
    """Send a failure to the console. Not even a bug of ours should cost the user the session."""
    try:
        yield
    except LanestepError as error:
        session.console.say(str(error), Channel.ERROR)
    except Exception:
        session.console.say(f"Internal error:\n{traceback.format_exc()}", Channel.ERROR)


class Worker:
    """Its methods are for the screen's thread, which may read the session only while nothing is `busy`.

    `announce` is called on the worker's thread after each job, and must lead to a call of `finished`.
    """

    def __init__(self, session: Session, announce: Callable[[], object]) -> None:
        self._session = session
        self._announce = announce
        self._jobs: queue.SimpleQueue[Callable[[], object] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._work, name="commands", daemon=True)
        self._unfinished = 0
        self._since = 0.0
        self.pausing = False
        #: Why the program could not be built or started, if the last attempt failed.
        self.build_error: BuildError | None = None

    @property
    def busy(self) -> bool:
        return self._unfinished > 0

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._since if self.busy else 0.0

    def start(self) -> None:
        self._thread.start()

    def submit(self, job: Callable[[], object]) -> None:
        if not self.busy:
            self._since = time.monotonic()
        self._unfinished += 1
        self._jobs.put(job)

    def finished(self) -> None:
        self._unfinished -= 1
        self.pausing &= self.busy

    def pause(self) -> None:
        """Stop the running job and drop the waiting ones. Repeat while `pausing`: a new job may miss it."""
        self.pausing = self.busy
        if self.busy:
            self._session.pause()

    def stop(self) -> None:
        self._jobs.put(None)
        while self._thread.is_alive():
            self.pause()
            self._thread.join(0.05)

    def _work(self) -> None:
        while job := self._jobs.get():
            with reporting(self._session):
                try:
                    if not self.pausing:
                        job()
                except BuildError as error:
                    self.build_error = error
                    raise
                if self._session.is_live:
                    self.build_error = None
            self._announce()
