"""A resident wave, as the debugger sees it. Valid only while the machine stands still."""

from collections.abc import Callable, Iterable
from enum import IntEnum
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

lazy import numpy as np

from lanestep.errors import LanestepError
from lanestep.lowering.program import INSTANCE_SHIFT, Frame, Program, Register, Space, Variable, space_of
from lanestep.machine._core import ffi, lib
from lanestep.machine.coordinates import Triple
from lanestep.machine.dispatch import Dispatch, position_in
from lanestep.machine.events import Retirement
from lanestep.machine.memory import BadAddressError

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from lanestep.machine.machine import Machine


class WaveState(IntEnum):
    NEW = 0
    READY = 1
    BARRIER = 2
    SPINNING = 3
    ENDED = 4


class Poll(NamedTuple):
    address: int
    value: int
    pc: int
    lanes: int


class Writer(NamedTuple):
    dispatch: int
    wave: int
    block: Triple
    wave_index: int
    lane: int
    pc: int


def register_lanes(registers: Any, register: Register, lanes: int) -> NDArray[np.uint64]:
    """A register's bits in each lane, given a pointer to its register file."""
    size = register.bits // 8
    data = ffi.buffer(registers + register.offset, size * (lanes if register.is_vector else 1))
    values = np.frombuffer(data, f"<u{size}").astype(np.uint64)
    return values if register.is_vector else values.repeat(lanes)


class Wave:
    def __init__(self, machine: Machine, wave_id: int, group: Any) -> None:
        self.machine = machine
        self.id = wave_id
        self.dispatch: Dispatch = machine.dispatch(group.dispatch.id)
        self.block: Triple = (group.block[0], group.block[1], group.block[2])
        self.index: int = wave_id - group.first_wave
        self.unit: int = group.unit
        self.simd: int = group.simds[self.index]
        self.used: int = lib.ls_used_lanes(group, self.index)
        retired = group.made_room
        # Whose retirement let its workgroup in, if it had to queue.
        self.made_room = Retirement(retired.dispatch, tuple(retired.block)) if retired.dispatch else None
        self._group, self._generation = group, machine.generation

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Wave) and other.id == self.id and other.machine is self.machine

    def __hash__(self) -> int:
        return self.id

    @property
    def group(self) -> Any:
        """The core's Group: NULL once that has retired."""
        if self._generation != self.machine.generation:
            self._group = lib.ls_find_group(self.machine.core, self.id)
            self._generation = self.machine.generation
        return self._group

    @property
    def core(self) -> Any:
        """The core's Wave."""
        wave = self.group and lib.ls_wave(self.machine.core, self.group, self.index)
        if not wave:
            raise LanestepError("The wave has ended.")
        return wave

    @property
    def group_id(self) -> int:
        """A workgroup goes by the id of its first wave."""
        return self.id - self.index

    @property
    def program(self) -> Program:
        return self.dispatch.launch.kernel.program

    def _field(self, name: str, when_gone: int = 0) -> int:
        if not self.group:
            return when_gone
        row = ffi.new("WaveRow *")
        lib.ls_describe_wave(self.group, self.index, row)
        return int(getattr(row, name))

    @property
    def state(self) -> WaveState:
        return WaveState(self._field("state", WaveState.ENDED))

    @property
    def pc(self) -> int:
        return self._field("pc")

    @property
    def exec(self) -> int:
        return self._field("exec")

    @property
    def live(self) -> int:
        return self._field("live")

    @property
    def trapped(self) -> int:
        """The lanes for which the trap that it stands on fired."""
        return self._field("trapped")

    @property
    def executed(self) -> int:
        """How many instructions it has run."""
        return int(self.core.pc + self.core.skew)

    @property
    def held(self) -> bool:
        return bool(self._field("held"))

    @held.setter
    def held(self, hold: bool) -> None:
        if self.group:
            self._will_change(lambda wave: setattr(wave, "held", hold))
            self.group.held = self.group.held & ~(1 << self.index) | hold << self.index

    def stand(self) -> None:
        """Lets it pass any trap on the instruction that it stands on, as if it had stopped there."""
        lib.ls_stand(self.core)

    def _will_change(self, redo: Callable[[Wave], None]) -> None:
        if self.machine.history:
            self.machine.history.will_edit(self.id, redo)

    @property
    def polled(self) -> Poll | None:
        """What its wait loop last read."""
        wave = self.core
        return (
            Poll(wave.poll_address, wave.poll_value, wave.poll_pc, wave.poll_lanes)
            if wave.poll_lanes
            else None
        )

    def last_writer(self, address: int) -> Writer | None:
        """Who last changed `address` by an atomic or volatile write in a kernel with wait loops, if known."""
        write = lib.ls_last_write(self.machine.core, self.group, address) if self.group else None
        return (
            Writer(write.dispatch, write.wave, tuple(write.block), write.index, write.lane, write.pc)
            if write
            else None
        )

    def lane_pcs(self) -> list[int]:
        """-1 for a lane that is unused or has ended."""
        pcs = ffi.new("int32_t[]", [-1] * self.program.lanes)
        if self.group:
            lib.ls_lane_pcs(self.group, self.index, pcs)
        return list(pcs)

    def lane_pc(self, lane: int) -> int | None:
        pc = self.lane_pcs()[lane]
        return pc if pc >= 0 else None

    def thread_idx(self, lane: int) -> Triple:
        return position_in(self.dispatch.size_of(self.block), self.index * self.program.lanes + lane)

    def frames(self, lane: int) -> list[Frame]:
        """A lane's calls, innermost first; none if it is unused or has ended."""
        program, pc = self.program, self.lane_pc(lane)
        if pc is None:
            return []
        function, depth_register = program.function_at(pc), program.depth_register
        depth = (
            self.read_lane(depth_register, lane) >> INSTANCE_SHIFT
            if depth_register and function.return_address
            else 0
        )
        depth -= program.around_recursion.get(pc, False)
        frames = [Frame(function, pc, depth, saved=pc in program.around_recursion)]
        while return_address := function.return_address:
            pc = self.read_lane(return_address, lane, frames[-1]) - 1
            caller = program.function_at(pc)
            recursive = caller.cycle is not None and caller.cycle == function.cycle
            depth -= recursive
            # In the middle of a call's own instructions, the stack can be between two states.
            if (
                depth < 0
                or not 0 <= pc < len(program.instructions)
                or program.instructions[pc].name != "call"
            ):
                break
            frames.append(Frame(caller, pc, depth, saved=recursive))
            function = caller
        return frames

    def _saved_at(self, register: Register, frame: Frame | None) -> int | None:
        slot = frame.function.saved.get(register.offset) if frame and frame.saved else None
        return slot.address + (frame.depth << INSTANCE_SHIFT) if frame and slot else None

    def read(self, register: Register, frame: Frame | None = None) -> NDArray[np.uint64]:
        """A register's bits in every lane."""
        lanes = self.program.lanes
        if self._saved_at(register, frame) is None:
            return register_lanes(lib.ls_registers(self.core), register, lanes)
        return np.array([self.read_lane(register, lane, frame) for lane in range(lanes)], np.uint64)

    def _cell(self, register: Register, lane: int) -> Any:
        size = register.bits // 8
        return ffi.buffer(
            lib.ls_registers(self.core) + register.offset + lane * size * register.is_vector, size
        )

    def read_lanes(self, register: Register) -> list[int]:
        """As `read` in the innermost frame, without NumPy."""
        cells = ffi.cast(f"uint{register.bits}_t *", lib.ls_registers(self.core) + register.offset)
        lanes = self.program.lanes
        return list(ffi.unpack(cells, lanes)) if register.is_vector else [cells[0]] * lanes

    def read_lane(self, register: Register, lane: int, frame: Frame | None = None) -> int:
        saved = self._saved_at(register, frame)
        data = (
            self._cell(register, lane)[:]
            if saved is None
            else self.read_memory(saved, register.bits // 8, lane)
        )
        return int.from_bytes(data, "little")

    def write(self, register: Register, lane: int, bits: int, frame: Frame | None = None) -> None:
        """A scalar register is the same for all lanes, so writing it changes them all."""
        data = (bits % (1 << register.bits)).to_bytes(register.bits // 8, "little")
        if (saved := self._saved_at(register, frame)) is None:
            self._will_change(lambda wave: wave.write(register, lane, bits))
            self._cell(register, lane)[:] = data
        else:
            self.write_memory(saved, data, lane)

    def address_of(self, variable: Variable, lane: int, frame: Frame) -> int:
        """Where a variable that is not in a register lives."""
        if variable.pointer:
            return self.read_lane(variable.pointer, lane, frame)
        assert variable.object
        return variable.object.address + (frame.depth << INSTANCE_SHIFT) * variable.object.recursive

    def _transfer(self, address: int, data: bytearray, lane: int, write: bool) -> None:
        buffer = ffi.from_buffer("uint8_t[]", data)
        if data and not lib.ls_transfer(
            self.machine.core, self.core, lane, address, buffer, len(data), write
        ):
            raise BadAddressError(address)

    def read_memory(self, address: int, size: int, lane: int = 0) -> bytes:
        """Memory of any space, as a lane sees it. All of it must lie in one object."""
        if space_of(address) is Space.GLOBAL:
            return self.machine.memory.read(address, size)
        data = bytearray(size)
        self._transfer(address, data, lane, write=False)
        return bytes(data)

    def write_memory(self, address: int, data: bytes, lane: int = 0) -> None:
        if space_of(address) is Space.GLOBAL:
            self.machine.memory.write(address, data)
        else:
            self._will_change(lambda wave: wave.write_memory(address, data, lane))
            self._transfer(address, bytearray(data), lane, write=True)

    def read_string(self, address: int, lane: int = 0, limit: int = 1 << 16) -> bytes:
        """The bytes up to a NUL or `limit`. Their object must not end before that."""
        text = bytearray()
        if found := self.machine.memory.find(address):
            text += ffi.string(
                ffi.from_buffer(self.machine.memory.view(found)[address - found.address :][:limit])
            )
        while len(text) < limit and (byte := self.read_memory(address + len(text), 1, lane)) != b"\0":
            text += byte
        return bytes(text)


def by_workgroup(waves: Iterable[Wave]) -> list[list[Wave]]:
    """Each workgroup's waves must already be together."""
    return [list(group) for _, group in groupby(waves, lambda wave: wave.group_id)]
