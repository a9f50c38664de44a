"""Where in the host's source a runtime call was made. Return addresses become lines only when asked."""

import os
import re
import threading
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from lanestep.findings.finding import Place
from lanestep.text import read_lines
from lanestep.toolchain.paths import is_user_file
from lanestep.toolchain.tools import run_tool

# `hipMalloc((void **)&name[i], ...`, or `&name` inside a C++ cast.
_ADDRESS_OF = (
    r"\s*\((?:\s*\([\w\s*]+\)|\s*\w+_cast\s*<[^>]*>)?[\s(]*&[\s(]*([A-Za-z_](?:[\w.]|->|\[[^\]]*\])*)"
)
_LINES_OF_A_CALL = 3
# Clang's function behind <<<...>>> claims the kernel's own lines.
LAUNCH_STUB = "__device_stub__"


class Frame(NamedTuple):
    """A function of the host program, and the line that it stands on."""

    function: str
    place: Place


class Origin:
    """One place from which the host calls the runtime: the call's name and the stack at that moment."""

    def __init__(self, call: str, addresses: tuple[int, ...], origins: Origins) -> None:
        self.call, self.addresses, self._origins = call, addresses, origins

    @cached_property
    def frames(self) -> list[Frame]:
        """The frames in the user's own code, innermost first."""
        return self._origins.frames(self.addresses)

    @property
    def location(self) -> Place | None:
        return self.frames[0].place if self.frames else None

    @cached_property
    def variable(self) -> str | None:
        """The variable that an allocating call stores into, where the source line leaves no doubt."""
        if not (place := self.location):
            return None
        try:
            first, *rest = read_lines(place.file)[place.line - 1 :][:_LINES_OF_A_CALL]
        except OSError, ValueError:
            return None
        # Line tables give no column here, so of several calls on a line the code's order tells which.
        calls = [found.start() for found in re.finditer(rf"\b{self.call}\b", first)]
        siblings = self._origins.calls_on_line(self) if len(calls) > 1 else [self.addresses]
        if len(siblings) != len(calls):
            return None
        text = " ".join([first, *rest])[calls[siblings.index(self.addresses)] + len(self.call) :]
        named = re.match(_ADDRESS_OF, text)
        return named[1] if named else None


class Origins:
    """All the origins of one process. Asking for one line looks up all that are known, in one go."""

    def __init__(self, executable: Path) -> None:
        self.executable = executable
        self.load_address = 0
        self._origins: dict[tuple[str, bytes], Origin] = {}
        self._frames: dict[int, list[Frame]] = {}
        self._lock = threading.Lock()

    def of(self, call: str, stack: bytes) -> Origin:
        """The origin of a call with these packed return addresses."""
        origin = self._origins.get((call, stack))
        if origin is None:
            addresses = tuple(filter(None, memoryview(stack).cast("Q")))
            origin = self._origins[call, stack] = Origin(call, addresses, self)
        return origin

    def frames(self, addresses: tuple[int, ...]) -> list[Frame]:
        with self._lock:
            if not all(address in self._frames for address in addresses):
                known = {address for origin in list(self._origins.values()) for address in origin.addresses}
                self._look_up(sorted(known - self._frames.keys()))
        return [frame for address in addresses for frame in self._frames[address]]

    def calls_on_line(self, origin: Origin) -> list[tuple[int, ...]]:
        """The stacks of the calls of that name from the same line and caller, in the order first made."""
        origins = list(self._origins.values())
        return [
            each.addresses for each in origins if (each.call, each.frames) == (origin.call, origin.frames)
        ]

    def _look_up(self, addresses: list[int]) -> None:
        # A return address lies just after its call, and perhaps on the next line.
        offsets = "".join(f"{(address - 1 - self.load_address) % 2**64:#x}\n" for address in addresses)
        listing = run_tool(["addr2line", "-aifC", "-e", self.executable], stdin=offsets.encode()).output
        entries = re.split(r"^0x[0-9a-f]+\n", os.fsdecode(listing), flags=re.MULTILINE)[1:]
        self._frames |= {address: [] for address in addresses}
        self._frames |= dict(zip(addresses, map(_user_frames, entries), strict=False))


def _user_frames(entry: str) -> list[Frame]:
    frames = re.findall(r"^(.*)\n(/.*):([1-9]\d*)(?: \(discriminator \d+\))?$", entry, re.MULTILINE)
    return [
        Frame(function, Place(os.path.normpath(file), int(line)))
        for function, file, line in frames
        if is_user_file(file) and LAUNCH_STUB not in function
    ]
