"""What lanestep has to say about a bug: plain data, shared by the command line, the panes and Python."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from lanestep.machine.masks import lowest_lane

FINDING_STATUS = 66


class Kind(StrEnum):
    OUT_OF_BOUNDS = "out-of-bounds"
    USE_AFTER_FREE = "use-after-free"
    BAD_POINTER = "bad-pointer"
    MISALIGNED = "misaligned"
    RACE = "race"
    UNINITIALIZED = "uninitialized"
    BARRIER = "barrier"
    SHUFFLE = "shuffle"
    ASSERT = "assert"
    STACK_OVERFLOW = "stack-overflow"
    HANG = "hang"
    TIMEOUT = "timeout"


@dataclass(frozen=True)
class Place:
    """A line of the user's source, and what happened there."""

    file: str
    line: int
    column: int = 0
    label: str = ""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True)
class Moment:
    """Where on the device a finding first showed: enough for the debugger to focus its lane."""

    clock: int
    wave: int
    lanes: int
    pc: int

    @property
    def lane(self) -> int:
        return lowest_lane(self.lanes)


@dataclass
class Finding:
    """One bug. `places[0]` is where it showed; the other places took part in it."""

    kind: Kind
    message: str
    places: list[Place] = field(default_factory=list)
    details: list[str] = field(default_factory=list)
    fix: str = ""
    kernel: str = ""
    moment: Moment | None = None
    subject: str = ""  # the object concerned: two on one line are two bugs
    count: int = 1
    number: int = 0  # from 1, in order of discovery

    @property
    def identity(self) -> Hashable:
        """What repeats of this finding have in common."""
        return (
            self.kind,
            self.subject,
            frozenset((place.file, place.line) for place in self.places),
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "kind": self.kind.value,
            "message": self.message,
            "locations": [vars(place) for place in self.places],
            "details": self.details,
            "fix": self.fix,
            "kernel": self.kernel,
            "object": self.subject,
            "count": self.count,
            "number": self.number,
        }


@dataclass
class Note:
    """Something worth knowing that is no failure: a leak, or a call that returned an error."""

    message: str
    place: Place | None = None
    count: int = 1

    def to_json(self) -> dict[str, Any]:
        locations = [vars(self.place)] if self.place else []
        return {"message": self.message, "locations": locations, "count": self.count}
