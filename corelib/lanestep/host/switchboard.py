"""Waits for the program's threads to call, and interrupts the device when one does."""

import contextlib
import select
import signal
import socket
import threading
import time
from collections.abc import Callable, Iterator

from lanestep.host.channel import Channel, accept

_TICK = 0.02


class Switchboard:
    """All that can ask for attention: the channels, a signal, another thread, and the deadline."""

    def __init__(self, pause_device: Callable[[], None]) -> None:
        self.deadline: float | None = None
        self.device_running = False
        self.knocked = False  # whether the device was interrupted for something that is still unheard
        self._pause_device = pause_device
        self._channels: dict[int, Channel] = {}
        self._control: socket.socket | None = None
        self._bell, self._button = socket.socketpair()
        self._button.setblocking(False)
        # A poll object serves one thread at a time, and the sentry has its own.
        self._pollers = select.poll(), select.poll()
        self._watch(self._bell.fileno())
        self._attended = threading.Event()
        self._closed = False
        threading.Thread(target=self._stand_sentry, name="device sentry", daemon=True).start()

    def listen(self, control: socket.socket) -> None:
        self._control = control
        self._watch(control.fileno())

    def channels(self) -> list[Channel]:
        return list(self._channels.values())

    def wake(self) -> None:
        """Ends the present or next wait. Safe from any thread."""
        with contextlib.suppress(OSError):
            self._button.send(b"\0")

    @contextlib.contextmanager
    def attending(self) -> Iterator[None]:
        """Meanwhile the sentry watches. It sees signals too, whose handlers wait for the core to return."""
        on_main_thread = threading.current_thread() is threading.main_thread() and not self._closed
        previous = (
            signal.set_wakeup_fd(self._button.fileno(), warn_on_full_buffer=False) if on_main_thread else -1
        )
        self._attended.set()
        try:
            yield
        finally:
            self._attended.clear()
            if on_main_thread:
                signal.set_wakeup_fd(previous)

    def callers(self, seconds: float | None) -> list[Channel]:
        """The channels with something to read, after waiting at most that long for one."""
        self.knocked = False
        if self.deadline is not None:
            left = max(self.deadline - time.monotonic(), 0)
            seconds = min(left, 1 if seconds is None else seconds)
        ready = []
        for file, _ in self._pollers[0].poll(None if seconds is None else seconds * 1000):
            if file in self._channels:
                ready.append(self._channels[file])
            elif file == self._bell.fileno():
                self._bell.recv(4096)
            elif self._control and (channel := accept(self._control)):
                self._channels[channel.fileno()] = channel
                self._watch(channel.fileno())
            else:
                self._unwatch(file)
        return ready

    def hang_up(self, channel: Channel) -> None:
        self._unwatch(channel.fileno())
        del self._channels[channel.fileno()]
        channel.close()

    def close(self) -> None:
        self._closed = True
        self._attended.set()
        for channel in self.channels():
            self.hang_up(channel)
        self._bell.close()
        self._button.close()

    def _watch(self, file: int) -> None:
        for poller in self._pollers:
            poller.register(file, select.POLLIN)

    def _unwatch(self, file: int) -> None:
        for poller in self._pollers:
            poller.unregister(file)

    def _stand_sentry(self) -> None:
        while self._attended.wait() and not self._closed:
            time.sleep(_TICK)
            deadline = self.deadline
            if self.device_running and (
                self._pollers[1].poll(0) or (deadline and time.monotonic() >= deadline)
            ):
                self.knocked = True
                self._pause_device()
