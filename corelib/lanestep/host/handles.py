"""The opaque pointers by which the program names streams, events, graphs and pools."""

from lanestep.host.calls import ApiError

# Handles look like pointers, lead nowhere, and are never used twice, so a stale one is always noticed.
_FIRST, _STEP = 0x0FFF_0000_0000, 16


class Handles:
    def __init__(self) -> None:
        self._things: dict[int, object] = {}
        self._next = _FIRST

    def add(self, thing: object) -> int:
        self._next += _STEP
        self._things[self._next] = thing
        return self._next

    def get[Thing](self, handle: int, kind: type[Thing]) -> Thing:
        thing = self._things.get(handle)
        if isinstance(thing, kind):
            return thing
        destroyed = thing is None and handle in range(_FIRST + _STEP, self._next + 1, _STEP)
        fault = "has been destroyed" if destroyed else f"({handle:#x}) was never created"
        raise ApiError("InvalidHandle", f"The {kind.__name__.lower()} {fault}.")

    def remove[Thing](self, handle: int, kind: type[Thing]) -> Thing:
        thing = self.get(handle, kind)
        del self._things[handle]
        return thing

    def clear(self) -> None:
        self._things.clear()
