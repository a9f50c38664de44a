"""The lane and frame from which values are seen, and their way to the machine's memory."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from lanestep.debugger.values.errors import ExpressionError, cannot_access
from lanestep.errors import LanestepError
from lanestep.findings.objects import allocation_name, local_object
from lanestep.lowering.program import FIELD_MASK, INSTANCE_SHIFT
from lanestep.toolchain.demangle import demangle

if TYPE_CHECKING:
    from lanestep.ir.debuginfo import Location
    from lanestep.lowering.program import Frame, Program
    from lanestep.machine.machine import Machine
    from lanestep.machine.waves import Wave

#: A larger read is checked before room is made for it.
_SMALL_READ = 1 << 16
#: The name of every string literal's region.
LITERAL = "literal"


@dataclass(frozen=True)
class Region:
    """An object in the device's memory. `space` is ROCgdb's name for where it lies."""

    name: str
    address: int
    size: int
    space: str
    freed: bool = False


@dataclass
class Viewpoint:
    """Valid until the machine next runs. With no wave there is one lane, and only global memory."""

    machine: Machine | None = None
    wave: Wave | None = None
    lane: int = 0
    frame: Frame | None = None

    @property
    def width(self) -> int:
        return self.machine.profile.wave_size if self.machine and self.wave else 1

    @property
    def program(self) -> Program | None:
        return self.wave.program if self.wave else None

    @cached_property
    def live(self) -> int:
        return self.wave.live | 1 << self.lane if self.wave else 1

    def require_wave(self) -> Wave:
        if self.wave is None:
            raise ExpressionError("That needs a wave to be in focus.")
        return self.wave

    @cached_property
    def _lanes_by_scope(self) -> dict[int, int]:
        """Where in this frame's function each lane stands, or waits for a call to return."""
        assert self.machine and self.wave and self.frame
        function, program = self.frame.function, self.wave.program
        by_pc = {self.frame.pc: 1 << self.lane}
        for lane, pc in enumerate(self.wave.lane_pcs()):
            if pc >= 0 and not function.entry <= pc < function.end:
                pc = next((frame.pc for frame in self.wave.frames(lane) if frame.function is function), -1)
            by_pc[pc] = by_pc.get(pc, 0) | 1 << lane
        by_pc.pop(-1, None)
        info = self.machine.image.debug_info(function.unit)
        by_scope: dict[int, int] = {}
        for pc, lanes in by_pc.items():
            location = location_at(self.machine, program, pc)
            for scope in info.scopes(location.scope if location else function.subprogram):
                by_scope[scope] = by_scope.get(scope, 0) | lanes
        return by_scope

    def lanes_within(self, scopes: frozenset[int]) -> int:
        """The live lanes for which the variables of all these scopes exist."""
        lanes = self.live
        for scope in scopes:
            lanes &= self._lanes_by_scope.get(scope, 0) | 1 << self.lane
        return lanes

    def region(self, address: int) -> Region | None:
        """The object that an address lies in, or nearest to."""
        if self.wave and (item := self.wave.program.object_at(address)):
            found, instance = local_object(self.wave.dispatch, item), address >> INSTANCE_SHIFT & FIELD_MASK
            name = found.name or "a temporary"
            if item.shared and instance:
                name += f"@rank{instance - 1}"
            start = item.address + (instance << INSTANCE_SHIFT)
            return Region(name, start, found.size, "local" if item.shared else "private_lane")
        if self.machine and (allocation := self.machine.memory.nearest(address)):
            name = allocation_name(allocation)
            name = LITERAL if name.startswith(".str") else name
            return Region(name, allocation.address, allocation.size, "global", not allocation.live)
        return None

    def function_name(self, address: int) -> str:
        """The function that a pointer to one names, if any."""
        linker = self.machine.image.linker if self.machine else None
        for unit, module in enumerate(linker.modules if linker else ()):
            for name in module.address_taken:
                if linker and linker.function_address(unit, name) == address:
                    return demangle(name)
        return ""

    def read(self, address: int, size: int, lane: int) -> bytes:
        if not size:
            return b""
        if size > _SMALL_READ and not ((region := self.region(address)) and size <= region.size):
            raise ExpressionError(self.explain_access(address))
        try:
            if self.wave:
                return bytes(self.wave.read_memory(address, size, lane))
            if self.machine:
                return bytes(self.machine.memory.read(address, size))
        except LanestepError, OverflowError:
            pass
        raise ExpressionError(self.explain_access(address))

    def write(self, address: int, data: bytes, lane: int) -> None:
        self.read(address, len(data), lane)
        if self.wave:
            self.wave.write_memory(address, data, lane)
        elif self.machine:
            self.machine.memory.write(address, data)

    def explain_access(self, address: int) -> str:
        """Why a read that starts here failed."""
        region = self.region(address)
        if region is None:
            return cannot_access(address)
        if region.freed:
            return f"{cannot_access(address)}: {region.name} has been freed"
        first_bad = address if address < region.address else max(address, region.address + region.size)
        offset = first_bad - region.address
        return f"{cannot_access(first_bad)}: offset {offset} of {region.name}, which has {region.size} bytes"


def location_at(machine: Machine, program: Program, pc: int) -> Location | None:
    """The user's location of an instruction, or else of the nearest one before it."""
    function = program.function_at(pc)
    info = machine.image.debug_info(function.unit)
    for earlier in range(pc, function.entry - 1, -1):
        if (location := info.user_location(program.instructions[earlier].location)) and location.line:
            return location
    return None
