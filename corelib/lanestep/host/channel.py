"""One host thread's line to lanestep. csrc/runtime/channel.h is the other end, and has the layouts."""

import errno
import socket
import struct
from collections.abc import Callable, Sequence
from typing import NamedTuple

_REQUEST = struct.Struct("56s2Q128s96s")
_WORDS = struct.Struct("16Q")
_ORDER = struct.Struct("9Q")
_PROGRESS = struct.Struct("2Q")
_NO_WORDS = (0,) * 7
_RETURN, _WRITE, _READ, _GATHER, _MOVE, _TRANSFER, _UPLOAD = range(7)
_RESERVE, _SHARE, _UNSHARE, _BEQUEATH, _PROTECT, _FORGET, _PRINT, _SPAWN, _CALL = range(7, 16)
_RECEIVE_BYTES = 1 << 16
_UPLOAD_PIECE = 1 << 20


class Disconnected(Exception):
    """The thread has ended or crashed, so the call that it was in will never be answered."""


class Request(NamedTuple):
    name: bytes  # padded with NULs; all NULs in the answer to an order
    words: tuple[int, ...]
    stack: bytes
    payload: bytes


class Channel:
    """The orders below may be given only while the thread waits for the answer to a call.

    Those that return an int return an errno, or 0.
    """

    def __init__(self, connection: socket.socket, process: int, thread: int) -> None:
        self.process, self.thread = process, thread
        self._connection = connection
        self._received = b""
        self._unsent = b""
        self.broken = False  # since the last Disconnected
        # Set this to have later calls bring the process's count of page faults, if it has only one thread.
        self.counts_faults = False
        self.faults = 0  # 0 if unknown, as it is after any order
        self._interruption: Request | None = None
        # Set while pages may be guarded. Given a signal that came in mid-order, it says whether to try again.
        self.on_signal: Callable[[Channel, Request], bool] | None = None

    def fileno(self) -> int:
        return self._connection.fileno()

    def close(self) -> None:
        self._connection.close()

    def receive(self) -> Request:
        """The thread's next message."""
        name, size, self.faults, words, stack = _REQUEST.unpack(self._take(_REQUEST.size))
        return Request(name, _WORDS.unpack(words), stack, self._take(size) if size else b"")

    def take_interruption(self) -> Request | None:
        """The fatal signal that came in place of an answer, if one did. The channel then works again."""
        request, self._interruption = self._interruption, None
        self.broken = request is None
        return request

    def reply(self, value: int) -> None:
        """Ends the call."""
        self._order(_RETURN, (value, self.counts_faults))
        self._flush()

    def write(self, address: int, data: bytes, wait: bool = False) -> None:
        # A thread that faults would take the orders behind this one for its answer.
        if wait or self.on_signal:
            self._ask(_WRITE, (address, True), data)
        else:
            self._order(_WRITE, (address,), data)

    def read(self, address: int, size: int) -> bytes:
        return self._ask(_READ, (address, size)).payload

    def gather(self, kernel: int, pointers: int, sizes: Sequence[int]) -> bytes:
        """A kernel's arguments, joined. The thread's later launches of it may bring them as their payload."""
        return self._ask(_GATHER, (pointers, kernel), struct.pack(f"{len(sizes)}Q", *sizes)).payload

    def move(self, target: int, source: int, size: int) -> None:
        """Copies within plain host memory."""
        self._ask(_MOVE, (target, source, size))

    def transfer(
        self, to_device: bool, host: int, host_pitch: int, offset: int, pitch: int, width: int, rows: int
    ) -> int:
        """Copies rows between plain host memory and an offset in the device's memory file."""
        return self._ask(_TRANSFER, (to_device, host, host_pitch, offset, pitch, width, rows)).words[0]

    def upload(self, host: int, offset: int, size: int, follow: Callable[[int, int], None] | None) -> int:
        """The same for one row to the device. Meanwhile and at the end, `follow` hears how many leading
        bytes are in place, and how many of those were there already."""
        answer = self._ask(_UPLOAD, (host, offset, size, _UPLOAD_PIECE if follow else size))
        while follow and answer.words[0] == errno.EINPROGRESS:
            if not self._received:  # else there is later news
                follow(*_PROGRESS.unpack(answer.payload))
            answer = self._answer()
        if follow:
            follow(*_PROGRESS.unpack(answer.payload))
        return answer.words[0]

    def reserve(self, address: int, size: int) -> int:
        """Makes pages fault on any access, and keeps other mappings out of them."""
        return self._ask(_RESERVE, (address, size)).words[0]

    def share(self, address: int, size: int, offset: int, protection: int) -> int:
        """Maps pages of the device's memory file."""
        return self._ask(_SHARE, (address, size, offset, protection)).words[0]

    def unshare(self, address: int, size: int, offset: int) -> int:
        """Turns shared pages into plain memory with the same contents."""
        return self._ask(_UNSHARE, (address, size, offset)).words[0]

    def bequeath(self, address: int, size: int, offset: int) -> int:
        """The same, for the child of the fork that the thread is about to make."""
        return self._ask(_BEQUEATH, (address, size, offset)).words[0]

    def protect(self, address: int, size: int, protection: int) -> int:
        return self._ask(_PROTECT, (address, size, protection)).words[0]

    def forget_writes(self, address: int, size: int) -> None:
        """Makes the page table show shared pages as unwritten. A write undoes that, and a read may."""
        self._ask(_FORGET, (address, size))

    def print(self, text: bytes) -> None:
        """Writes to the program's stdout, after what it has buffered there, and flushes it."""
        self._ask(_PRINT, (), text)

    def spawn_helper(self) -> int:
        """Starts a thread that calls "serve" again and again."""
        return self._ask(_SPAWN, ()).words[0]

    def call(self, function: int, *arguments: int) -> None:
        """Ends the call by having the thread run a function."""
        self._order(_CALL, (function, *arguments))
        self._flush()

    def _break(self) -> Disconnected:
        self.broken = True
        return Disconnected()

    def _order(self, what: int, words: tuple[int, ...], payload: bytes = b"") -> None:
        self.faults = 0
        self._unsent += _ORDER.pack(what, len(payload), *words, *_NO_WORDS[len(words) :]) + payload

    def _flush(self) -> None:
        unsent, self._unsent = self._unsent, b""
        try:
            self._connection.sendall(unsent, socket.MSG_NOSIGNAL)
        except ConnectionError:
            raise self._break() from None

    def _ask(self, what: int, words: tuple[int, ...], payload: bytes = b"") -> Request:
        self._order(what, words, payload)
        self._flush()
        return self._answer()

    def _answer(self) -> Request:
        while (answer := self.receive()).name[0]:
            if not (self.on_signal and self.on_signal(self, answer)):
                self._interruption = answer
                raise self._break()
            self.reply(0)
        return answer

    def _take(self, size: int) -> bytes:
        parts, have = [self._received], len(self._received)
        while have < size:
            try:
                part = self._connection.recv(_RECEIVE_BYTES)
            except ConnectionError:
                part = b""
            if not part:
                raise self._break()
            parts.append(part)
            have += len(part)
        data = b"".join(parts)
        self._received = data[size:]
        return data[:size]


def accept(control: socket.socket) -> Channel | None:
    """The channel that a thread has sent over the control socket; None once the program has closed that."""
    who, files, _, _ = socket.recv_fds(control, 8, 1)
    if not files:
        return None
    connection = socket.socket(fileno=files[0])
    connection.set_inheritable(False)
    return Channel(connection, *struct.unpack("2i", who))
