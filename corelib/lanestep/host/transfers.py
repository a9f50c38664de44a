"""Copies and fills: checking their ranges, and moving the bytes."""

from collections.abc import Iterator
from itertools import repeat
from typing import TYPE_CHECKING, NamedTuple

from lanestep.host.calls import ApiError
from lanestep.host.queues import Action, Work
from lanestep.machine.contents import Copied, Recipe, Repeated
from lanestep.machine.memory import WINDOW_END, WINDOW_START, Allocation, Kind

if TYPE_CHECKING:
    from lanestep.host.channel import Channel
    from lanestep.host.origins import Origin
    from lanestep.host.runtime import Runtime

_BYTES_PER_TICK = 16  # of simulated time


class Extent(NamedTuple):
    width: int  # in bytes
    rows: int = 1
    planes: int = 1

    @property
    def size(self) -> int:
        return self.width * self.rows * self.planes


class Side(NamedTuple):
    """The source or target of a copy. Without an allocation it is plain host memory."""

    address: int
    pitch: int = 0
    plane_pitch: int = 0
    allocation: Allocation | None = None

    @property
    def shift(self) -> int:
        """What turns one of its addresses into an offset in the device's memory file."""
        assert self.allocation
        return self.allocation.offset - self.allocation.address

    def span(self, extent: Extent) -> int:
        return (extent.planes - 1) * self.plane_pitch + (extent.rows - 1) * self.pitch + extent.width

    def rows(self, extent: Extent) -> Iterator[int]:
        for plane in range(extent.planes):
            for row in range(extent.rows):
                yield self.address + plane * self.plane_pitch + row * self.pitch


def locate(runtime: Runtime, origin: Origin, side: Side, extent: Extent, write: bool) -> Side:
    """The side with its allocation, if it has one. A range that overruns or was freed is a finding."""
    address, span = side.address, side.span(extent)
    if not address:
        raise ApiError("InvalidValue", f"Its {'destination' if write else 'source'} is null.")
    if extent.rows > 1 and side.pitch < extent.width:
        raise ApiError("InvalidPitchValue", f"Rows of {extent.width} bytes exceed the pitch of {side.pitch}.")
    allocation = runtime.machine.memory.find(address)
    if allocation and address + span <= allocation.address + allocation.size:
        return Side(address, side.pitch, side.plane_pitch, allocation)
    if WINDOW_START <= address < WINDOW_END:
        raise bad_range(runtime, origin, address, span, write)
    return side


def bad_range(runtime: Runtime, origin: Origin, address: int, size: int, write: bool) -> ApiError:
    runtime.found(runtime.inspector.bad_range(origin.call, address, size, write, origin), origin, fault=True)
    return ApiError("InvalidValue")


class _Transfer(Action):
    """What copies and fills share: the checks' and the history's view of the bytes that change."""

    def __init__(self, target: Side, source: Side | None, extent: Extent) -> None:
        self.target, self.source, self.extent = target, source, extent
        self.reaches_host = not target.allocation or target.allocation.kind is not Kind.DEVICE
        self.failed = False

    def start(self, runtime: Runtime, work: Work) -> None:
        try:
            # A graph, or a free in another stream, can leave a range stale after it was checked.
            for side, write in ((self.source, False), (self.target, True)):
                if side and side.allocation and not side.allocation.live:
                    raise bad_range(runtime, work.origin, side.address, side.span(self.extent), write)
            self._announce_and_move(runtime, work)
        except ApiError:
            self.failed = True
        finally:
            runtime.queues.finish(work, self.extent.size // _BYTES_PER_TICK)

    def _announce_and_move(self, runtime: Runtime, work: Work) -> None:
        target, source, extent, inspector = self.target, self.source, self.extent, runtime.inspector
        if not (inspector.checks or runtime.machine.history):
            self.move(runtime, work.origin)
            return
        if target.allocation:
            for row, recipe in zip(target.rows(extent), self.recipes(runtime), strict=False):
                runtime.machine.memory.will_write(row, extent.width, work.origin, recipe)
                inspector.will_copy(work.operation, row, extent.width)
        self.move(runtime, work.origin)
        runtime.machine.memory.has_written()
        for to, of in zip(target.rows(extent), (source or target).rows(extent), strict=True):
            findings = inspector.copied(
                work.operation,
                to if target.allocation else None,
                of if source and source.allocation else None,
                extent.width,
            )
            if findings:
                runtime.found(findings, work.origin)

    def recipes(self, runtime: Runtime) -> Iterator[Recipe | None]:
        """For each row, how the history can make its new bytes again, if it can."""
        raise NotImplementedError

    def move(self, runtime: Runtime, origin: Origin) -> None:
        raise NotImplementedError


class Copy(_Transfer):
    source: Side
    staged: bytes | None = None  # a plain host source, as it was when the call was made

    @property
    def needs_host(self) -> bool:
        """Whether only a thread of the program can do it."""
        return not self.target.allocation or (not self.source.allocation and self.staged is None)

    def can_start(self, runtime: Runtime) -> bool:
        return not self.needs_host or runtime.idle_thread() is not None

    def recipes(self, runtime: Runtime) -> Iterator[Recipe | None]:
        target, source, extent, history = self.target, self.source, self.extent, runtime.machine.history
        if not (
            history and source.allocation and history.host_writes.vouch_for(source.allocation, extent.size)
        ):
            return repeat(None)
        file, rows = runtime.machine.memory.bytes, zip(target.rows(extent), source.rows(extent), strict=True)
        return (Copied(file, of + source.shift - to - target.shift) for to, of in rows)

    def move(self, runtime: Runtime, origin: Origin) -> None:
        target, source, extent = self.target, self.source, self.extent
        width, thread = extent.width, runtime.idle_thread() if self.needs_host else None
        if thread is None:
            memory = runtime.machine.memory.bytes
            data = memory if self.staged is None else memoryview(self.staged)
            to_shift, of_shift = target.shift, source.shift if self.staged is None else -source.address
            for to, of in zip(target.rows(extent), source.rows(extent), strict=True):
                memory[to + to_shift : to + to_shift + width] = data[of + of_shift : of + of_shift + width]
        elif target.allocation or source.allocation:
            device, host = (target, source) if target.allocation else (source, target)
            if self._transfer(runtime, thread, device, host):
                raise bad_range(runtime, origin, host.address, host.span(extent), host is target)
        else:
            for to, of in zip(target.rows(extent), source.rows(extent), strict=True):
                thread.move(to, of, width)

    def _transfer(self, runtime: Runtime, thread: Channel, device: Side, host: Side) -> int:
        """Gives an errno, or 0."""
        extent, is_upload, history = self.extent, device is self.target, runtime.machine.history
        offset = device.address + device.shift
        if is_upload and extent.size == extent.width:
            follow = history.host_writes.follow if history else None
            return thread.upload(host.address, offset, extent.width, follow)
        for plane in range(extent.planes):
            address, start = host.address + plane * host.plane_pitch, offset + plane * device.plane_pitch
            if error := thread.transfer(is_upload, address, host.pitch, start, device.pitch, *extent[:2]):
                return error
        return 0


class Fill(_Transfer):
    def __init__(self, target: Side, pattern: bytes, extent: Extent) -> None:
        super().__init__(target, None, extent)
        self.pattern = pattern

    def recipes(self, runtime: Runtime) -> Iterator[Repeated]:
        return (Repeated(self.pattern, row + self.target.shift) for row in self.target.rows(self.extent))

    def move(self, runtime: Runtime, origin: Origin) -> None:
        file = runtime.machine.memory.bytes
        for row in self.recipes(runtime):
            row.read_into(file[row.start : row.start + self.extent.width], row.start)
