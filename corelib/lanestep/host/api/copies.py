"""Copies and fills, to and from pointers and device variables."""

from lanestep.host.api.devices import check_device
from lanestep.host.calls import ApiError, Call, Waits, answers
from lanestep.host.queues import MARKER, Action
from lanestep.host.transfers import Copy, Extent, Fill, Side, bad_range, locate
from lanestep.ir.types import signed
from lanestep.machine.memory import Allocation

_HOST_TO_HOST, _HOST_TO_DEVICE, _DEVICE_TO_HOST, _DEVICE_TO_DEVICE, _DEFAULT = range(5)
_DIRECTIONS = ("HostToHost", "HostToDevice", "DeviceToHost", "DeviceToDevice")
# An asynchronous copy from plain host memory is buffered up to this size. A larger one waits for its stream.
_MOST_STAGED = 64 << 10


def plan_copy(call: Call, target: Side, source: Side, extent: Extent, direction: int) -> Action:
    """The checked copy. Its pointers decide what it does; the direction only has to be possible."""
    if direction > _DEFAULT:
        raise ApiError("InvalidMemcpyDirection", f"There is no direction {signed(direction)}.")
    if not extent.size:
        return MARKER
    source = locate(call.runtime, call.origin, source, extent, write=False)
    target = locate(call.runtime, call.origin, target, extent, write=True)
    if direction != _DEFAULT:
        actual = (source.allocation is not None) << 1 | (target.allocation is not None)
        if direction & ~actual:
            _wrong_direction(call, direction, actual)
    if target.pitch == source.pitch == extent.width and extent.planes == 1:
        extent = Extent(extent.size)
    return Copy(target, source, extent)


def _wrong_direction(call: Call, stated: int, actual: int) -> None:
    which = "source" if stated & ~actual & _DEVICE_TO_HOST else "destination"
    reason = f"The direction is {_DIRECTIONS[stated]}, but the {which} is plain host memory."
    reason += f" The pointers call for {_DIRECTIONS[actual]}."
    if call.runtime.profile.vendor == "nvidia" or actual == _HOST_TO_HOST:
        raise ApiError("InvalidValue", reason)
    call.note(f"{call.origin.call} names the wrong direction\n{reason} AMD's runtime copies all the same.")


def plan_copy_3d(call: Call, parameters: int) -> Action:
    *fields, width, rows, planes, direction = call.get(parameters, "19QI")
    sides = []
    for array, x, y, z, address, pitch, _, height in (fields[8:], fields[:8]):
        if array:
            raise ApiError("NotSupported", "lanestep does not support arrays, which belong to textures.")
        sides.append(Side(address and address + (z * height + y) * pitch + x, pitch, pitch * height))
    return plan_copy(call, sides[0], sides[1], Extent(width, rows, planes), direction)


def plan_fill(call: Call, target: Side, value: int, value_bytes: int, extent: Extent) -> Action:
    if not extent.size:
        return MARKER
    target = locate(call.runtime, call.origin, target, extent, write=True)
    if target.allocation is None:
        raise ApiError("InvalidValue", f"{target.address:#x} is plain host memory: use memset for that.")
    if target.pitch == extent.width and extent.planes == 1:
        extent = Extent(extent.size)
    return Fill(target, value.to_bytes(8, "little")[:value_bytes], extent)


def _carry_out(call: Call, action: Action, handle: int | None, wait: bool = False) -> Waits:
    """Without a stream's handle, it goes into the legacy stream and the call waits for it."""
    queues = call.runtime.queues
    stream = queues.stream(call, handle or 0)
    wait = wait or handle is None
    if isinstance(action, Copy) and action.needs_host:
        span = action.source.span(action.extent)
        if stream.capture:
            call.runtime.helper.start(call)
        elif not wait and action.target.allocation and span <= _MOST_STAGED:
            action.staged = call.channel.read(action.source.address, span)
        else:
            wait = True
    work = queues.submit(call, stream, action)
    yield from queues.wait_for([work]) if work and wait else queues.make_room(stream)
    if isinstance(action, Copy) and action.failed:
        raise ApiError("InvalidValue")


@answers("MemcpyAsync")
def copy_async(call: Call, to: int, of: int, size: int, direction: int, stream: int | None) -> Waits:
    return _carry_out(call, plan_copy(call, Side(to), Side(of), Extent(size), direction), stream)


@answers("Memcpy")
def copy(call: Call, to: int, of: int, size: int, direction: int) -> Waits:
    return copy_async(call, to, of, size, direction, None)


@answers("MemcpyWithStream")
def copy_with_stream(call: Call, to: int, of: int, size: int, direction: int, stream: int) -> Waits:
    return _carry_out(call, plan_copy(call, Side(to), Side(of), Extent(size), direction), stream, wait=True)


def _stream(call: Call, word: int) -> int | None:
    """For handlers that answer a call and its Async twin, whose last word is the stream."""
    return word if call.origin.call.endswith("Async") else None


@answers("MemcpyHtoD", "MemcpyDtoH", "MemcpyDtoD", "MemcpyHtoDAsync", "MemcpyDtoHAsync", "MemcpyDtoDAsync")
def copy_named_direction(call: Call, to: int, of: int, size: int, stream: int) -> Waits:
    direction = ("HtoH", "HtoD", "DtoH", "DtoD").index(call.origin.call.removesuffix("Async")[-4:])
    return copy_async(call, to, of, size, direction, _stream(call, stream))


@answers("MemcpyPeer", "MemcpyPeerAsync")
def copy_peer(call: Call, to: int, to_device: int, of: int, of_device: int, size: int, stream: int) -> Waits:
    check_device(to_device or of_device)
    return copy_async(call, to, of, size, _DEVICE_TO_DEVICE, _stream(call, stream))


@answers("Memcpy2D", "Memcpy2DAsync")
def copy_2d(
    call: Call,
    to: int,
    to_pitch: int,
    of: int,
    of_pitch: int,
    width: int,
    rows: int,
    direction: int,
    stream: int,
) -> Waits:
    action = plan_copy(call, Side(to, to_pitch), Side(of, of_pitch), Extent(width, rows), direction)
    return _carry_out(call, action, _stream(call, stream))


@answers("Memcpy3D", "Memcpy3DAsync")
def copy_3d(call: Call, parameters: int, stream: int) -> Waits:
    return _carry_out(call, plan_copy_3d(call, parameters), _stream(call, stream))


def _variable(call: Call, shadow: int) -> Allocation:
    if shadow not in call.runtime.variables:
        reason = (
            "The symbol must be a __device__, __constant__ or __managed__ variable itself, not its address."
        )
        raise ApiError("InvalidSymbol", reason)
    return call.runtime.variables[shadow]()


def _in_variable(call: Call, shadow: int, offset: int, size: int, direction: int, write: bool) -> int:
    variable = _variable(call, shadow)
    if direction < _DEFAULT and not direction & (_HOST_TO_DEVICE if write else _DEVICE_TO_HOST):
        raise ApiError(
            "InvalidMemcpyDirection", f"A device variable cannot be the host in {_DIRECTIONS[direction]}."
        )
    if offset + size > variable.size:
        raise bad_range(call.runtime, call.origin, variable.address + min(offset, variable.size), size, write)
    return variable.address + offset


@answers("MemcpyToSymbol", "MemcpyToSymbolAsync")
def copy_to_symbol(
    call: Call, shadow: int, of: int, size: int, offset: int, direction: int, stream: int
) -> Waits:
    to = _in_variable(call, shadow, offset, size, direction, write=True)
    return copy_async(call, to, of, size, direction, _stream(call, stream))


@answers("MemcpyFromSymbol", "MemcpyFromSymbolAsync")
def copy_from_symbol(
    call: Call, to: int, shadow: int, size: int, offset: int, direction: int, stream: int
) -> Waits:
    of = _in_variable(call, shadow, offset, size, direction, write=False)
    return copy_async(call, to, of, size, direction, _stream(call, stream))


@answers("GetSymbolAddress")
def symbol_address(call: Call, out: int, shadow: int) -> None:
    variable = _variable(call, shadow)
    # Programs hand this address to a kernel that fills a __constant__ variable for later ones.
    variable.read_only = False
    call.put(out, "Q", variable.address)


@answers("GetSymbolSize")
def symbol_size(call: Call, out: int, shadow: int) -> None:
    call.put(out, "Q", _variable(call, shadow).size)


@answers("Memset", "MemsetD8", "MemsetD16", "MemsetD32")
@answers("MemsetAsync", "MemsetD8Async", "MemsetD16Async", "MemsetD32Async")
def fill(call: Call, to: int, value: int, count: int, stream: int) -> Waits:
    each = 4 if "D32" in call.origin.call else 2 if "D16" in call.origin.call else 1
    return _carry_out(
        call, plan_fill(call, Side(to), value, each, Extent(count * each)), _stream(call, stream)
    )


@answers("Memset2D", "Memset2DAsync")
def fill_2d(call: Call, to: int, pitch: int, value: int, width: int, rows: int, stream: int) -> Waits:
    return _carry_out(
        call, plan_fill(call, Side(to, pitch), value, 1, Extent(width, rows)), _stream(call, stream)
    )


@answers("Memset3D", "Memset3DAsync")
def fill_3d(
    call: Call, to: int, pitch: int, height: int, value: int, width: int, rows: int, planes: int, stream: int
) -> Waits:
    action = plan_fill(call, Side(to, pitch, pitch * height), value, 1, Extent(width, rows, planes))
    return _carry_out(call, action, _stream(call, stream))
