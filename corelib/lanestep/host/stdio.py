"""The program's standard streams, for a debugger that shows them itself."""

import contextlib
import os
import queue
import select
import threading
from collections.abc import Callable

# Given the bytes, and 1 for stdout or 2 for stderr. Called from any thread, but one at a time.
OnOutput = Callable[[bytes, int], None]

_PIPE_BYTES = 1 << 16


class CapturedStreams:
    """Pipes in place of stdin, stdout and stderr, with a thread on each side so that neither blocks."""

    def __init__(self, on_output: OnOutput) -> None:
        self.on_output = on_output
        (stdin, self._stdin), (out, stdout), (err, stderr) = os.pipe(), os.pipe(), os.pipe()
        self.program_ends = stdin, stdout, stderr
        self._outputs = {out: 1, err: 2}
        for pipe in self._outputs:
            os.set_blocking(pipe, False)
        self._reading = threading.Lock()
        self._closed = False
        self._input: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        threading.Thread(target=self._feed, name="program input", daemon=True).start()
        threading.Thread(target=self._listen, name="program output", daemon=True).start()

    def release_program_ends(self) -> None:
        """Call once the program has its own copies."""
        for pipe in self.program_ends:
            os.close(pipe)

    def send(self, data: bytes | None) -> None:
        """Queues input. None ends it."""
        self._input.put(data)

    def drain(self) -> None:
        """Hands over all that the program has written so far."""
        with self._reading:
            for pipe, stream in list(self._outputs.items()):
                try:
                    data = os.read(pipe, _PIPE_BYTES)
                except BlockingIOError:
                    continue
                if not data:
                    del self._outputs[pipe]
                elif not self._closed:
                    self.on_output(data, stream)

    def close(self) -> None:
        self.drain()
        self._closed = True
        self.send(None)

    def _feed(self) -> None:
        with contextlib.suppress(BrokenPipeError), open(self._stdin, "wb") as pipe:
            for data in iter(self._input.get, None):
                pipe.write(data)
                pipe.flush()

    def _listen(self) -> None:
        pipes = list(self._outputs)
        while open_pipes := list(self._outputs):
            poller = select.poll()
            for pipe in open_pipes:
                poller.register(pipe, select.POLLIN)
            poller.poll()
            self.drain()
        for pipe in pipes:
            os.close(pipe)
