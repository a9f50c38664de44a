"""A runtime call in progress, and the registry of the functions that answer them.

A handler takes the Call, then the words of its row in csrc/include/lanestep/api/calls.h. It succeeds by
returning and fails by raising ApiError. One that must wait for the device is a generator of Waits.
"""

import struct
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from lanestep.host.channel import Channel
    from lanestep.host.origins import Origin
    from lanestep.host.runtime import Runtime


class ApiError(Exception):
    """The call returns an error. `name` is what follows hipError; a `reason` becomes a note."""

    def __init__(self, name: str, reason: str = "", subject: str = "") -> None:
        self.name, self.reason = name, reason
        self.subject = subject  # what failed, if the call's name would not tell


class Wait(NamedTuple):
    """Holds the calling thread while the device runs.

    With `until`, the thread is only polling: it goes on at that clock, or when the device stalls.
    """

    ready: Callable[[], bool]
    until: int | None = None


Waits = Iterator[Wait]
Handler = Callable[..., Waits | None]

HANDLERS: dict[str, Handler] = {}


def answers[AnyHandler: Handler](*names: str) -> Callable[[AnyHandler], AnyHandler]:
    """Registers the handler of the calls with these names, less their prefix."""

    def register(handler: AnyHandler) -> AnyHandler:
        HANDLERS.update(dict.fromkeys(names, handler))
        return handler

    return register


class Call:
    __slots__ = ("channel", "origin", "payload", "result", "runtime", "steps", "wait")

    def __init__(self, runtime: Runtime, channel: Channel, origin: Origin, payload: bytes) -> None:
        self.runtime, self.channel, self.origin, self.payload = runtime, channel, origin, payload
        self.result = 0
        self.steps: Waits | None = None
        self.wait: Wait | None = None

    def put(self, address: int, layout: str, *values: object) -> None:
        """Stores results where a parameter points. `layout` is in the struct module's notation."""
        self.channel.write(needed(address), struct.pack(layout, *values))

    def get(self, address: int, layout: str) -> tuple[Any, ...]:
        """The values that a parameter points to."""
        return struct.unpack(layout, self.channel.read(needed(address), struct.calcsize(layout)))

    def note(self, message: str) -> None:
        """Says something about this call, once for each place that it is made from."""
        self.runtime.note(message, self.origin)


def needed(address: int) -> int:
    """A pointer that may not be null."""
    if not address:
        raise ApiError("InvalidValue", "A pointer that it needs is null.")
    return address


def check_flags(flags: int, known: int) -> None:
    if flags & ~known:
        raise ApiError("InvalidValue", f"The flags {flags:#x} are not valid here.")
