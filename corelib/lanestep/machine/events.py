"""How a run of the machine is steered, and why it stops."""

from collections.abc import Collection
from dataclasses import dataclass, field
from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple

from lanestep.machine.coordinates import Triple
from lanestep.machine.masks import ALL_LANES

if TYPE_CHECKING:
    from lanestep.machine.dispatch import Dispatch
    from lanestep.machine.waves import Wave

#: A clock or a count of instructions that is not reached.
NEVER = (1 << 64) - 1


class EventKind(IntEnum):
    """In the order of the core's EventKind."""

    IDLE = 0
    FINISHED = 1
    PAUSED = 2
    BUDGET = 3
    TRAP = 4
    STEPPED = 5
    WATCH = 6
    PLACED = 7
    FAULT = 8
    # No wave can get anywhere unless the host acts.
    STALLED = 9
    # Only held, parked or queued waves could move, or the focus cannot on its own.
    BLOCKED = 10
    REPORT = 11
    SERVICE = 12
    # Only a History sees this: threads did what its replay might not repeat.
    SPOILT = 13


class Fault(IntEnum):
    """In the order of the ISA's FAULT."""

    BAD_ADDRESS = 0
    MISALIGNED = 1
    STACK_OVERFLOW = 2
    ASSERT = 3
    TRAP = 4
    UNREACHABLE = 5
    BAD_FREE = 6
    BAD_CALL = 7
    NO_MEMORY = 8


@dataclass(frozen=True)
class Steering:
    # Stop after so many instructions, or at that clock. Neither changes the schedule.
    budget: int | None = None
    until: int | None = None
    # Threads may run a little past that. A history uses them only then, to keep runs alike.
    roughly: bool = False
    # Run this wave, and others (which pass their traps) only while it cannot move; never, if `alone`.
    focus: int | None = None
    alone: bool = False
    # Stop when the focus is about to run one of these pcs with `lane` active, or after so many instructions.
    stop_at: Collection[int] | None = None
    lane: int | None = None
    instructions: int | None = None
    # Place queued workgroups as others retire.
    admit: bool = True
    # A wave that meets a trap parks there while the others go on.
    gather: bool = False


@dataclass(frozen=True)
class Watch:
    address: int
    size: int
    read: bool = False
    write: bool = True
    # Only the shared memory of the workgroup whose first wave has this id, or only this wave's accesses.
    group: int | None = None
    wave: int | None = None
    lanes: int = ALL_LANES


class Retirement(NamedTuple):
    dispatch: int
    block: Triple


@dataclass
class Event:
    kind: EventKind
    dispatch: Dispatch | None = None
    # For STEPPED it may have ended; for PLACED it is the workgroup's first.
    wave: Wave | None = None
    lanes: int = 0
    pc: int = 0
    fault: Fault | None = None
    # The expression of a failed assert.
    assertion: str = ""
    # Of a faulty or watched access: each of `lanes` has its address.
    addresses: dict[int, int] = field(default_factory=dict)
    size: int = 0
    write: bool = False
    watch: Watch | None = None

    @property
    def address(self) -> int:
        """The lowest lane's."""
        return next(iter(self.addresses.values()), 0)
