"""New contents for a range of the memory file, told without holding their bytes."""

from typing import NamedTuple

_CHUNK = 1 << 20


class Repeated(NamedTuple):
    """A fill, whose `pattern` first stands at the offset `start`."""

    pattern: bytes
    start: int

    def read_into(self, target: memoryview, offset: int) -> None:
        turn = (offset - self.start) % len(self.pattern)
        pattern = self.pattern[turn:] + self.pattern[:turn]
        chunk = memoryview(pattern * -(-min(len(target), _CHUNK) // len(pattern)))
        for start in range(0, len(target), _CHUNK):
            part = target[start : start + _CHUNK]
            part[:] = chunk[: len(part)]


class Copied(NamedTuple):
    """What the file itself holds `distance` bytes further on, just before the write."""

    file: memoryview
    distance: int

    def read_into(self, target: memoryview, offset: int) -> None:
        target[:] = self.file[offset + self.distance :][: len(target)]


Recipe = Repeated | Copied
