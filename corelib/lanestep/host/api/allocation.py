"""Allocating and freeing: device, managed, pinned, registered and stream-ordered memory."""

from typing import TYPE_CHECKING

from lanestep.host.api.devices import DeviceState, check_device, pitch_alignment, synchronize
from lanestep.host.calls import ApiError, Call, Waits, answers, check_flags, needed
from lanestep.host.queues import MARKER, Action, Work
from lanestep.ir.types import align_up, signed
from lanestep.machine.memory import WINDOW_END, WINDOW_START, Allocation, Kind

if TYPE_CHECKING:
    from lanestep.host.channel import Channel
    from lanestep.host.origins import Origin
    from lanestep.host.runtime import Runtime

_HOST_ALLOC_FLAGS = 0xE000_0007
_RESETS = ("DeviceReset", "ThreadExit")
_ON_DEVICE = (Kind.DEVICE, Kind.MANAGED)
_POINTER_TYPES = {Kind.PINNED: 1, Kind.REGISTERED: 1, Kind.MANAGED: 3}
_DEVICE_POINTER, _NO_DEVICE, _CPU = 2, -2, -1
_RELEASE_THRESHOLD, _RESERVED_HIGH, _USED_HIGH = 4, 6, 8


class Pool:
    """Freed memory is never reused soon, so a pool only keeps its settings and its counts."""

    def __init__(self) -> None:
        self.settings = {1: 1, 2: 1, 3: 1, _RELEASE_THRESHOLD: 0}
        self.used = self.most_used = 0


def _available(runtime: Runtime) -> int:
    return runtime.profile.memory_bytes - runtime.machine.memory.device_used


def _allocate(call: Call, out: int, size: int, kind: Kind) -> Allocation | None:
    """Allocates, and stores the address where `out` points. Nothing is allocated for 0 bytes."""
    runtime = call.runtime
    call.put(out, "Q", 0)
    if not size:
        return None
    available = _available(runtime)
    if kind is Kind.DEVICE and size > available:
        reason = f"It asks for {size:,} bytes, and {runtime.profile.name} has {available:,} free."
        raise ApiError("OutOfMemory", reason)
    allocation = _create(call, size, kind)
    if allocation is None:
        raise ApiError("OutOfMemory", "The host process cannot map any more memory.")
    call.put(out, "Q", allocation.address)
    return allocation


def _create(call: Call, size: int, kind: Kind, address: int | None = None) -> Allocation | None:
    """None if the host cannot map what it is meant to see."""
    runtime, memory = call.runtime, call.runtime.machine.memory
    try:
        allocation = memory.allocate(size, kind, origin=call.origin, address=address)
    except MemoryError:
        reason = f"It asks for {size:,} bytes, more than the machine that runs the simulator can give."
        raise ApiError("OutOfMemory", reason) from None
    if not runtime.mappings.add(call.channel, allocation):
        memory.free(allocation, call.origin)
        return None
    runtime.device.allocations[allocation.address] = allocation
    return allocation


def _release(runtime: Runtime, thread: Channel | None, allocation: Allocation, origin: Origin) -> None:
    if thread:
        runtime.mappings.remove(thread, allocation)
    runtime.device.host_flags.pop(allocation.address, None)
    if pool := runtime.device.pool_of.pop(allocation.address, None):
        pool.used -= allocation.size
    runtime.machine.memory.free(allocation, origin)


def _claim(call: Call, address: int, kinds: tuple[Kind, ...]) -> Allocation:
    """The allocation that a call is to free. From now on, freeing it again is a finding."""
    runtime = call.runtime
    if allocation := runtime.device.allocations.get(address):
        if allocation.kind not in kinds:
            raise ApiError("InvalidValue", f"It cannot free {allocation.kind.name.lower()} memory.")
        return runtime.device.allocations.pop(address)
    allocation = runtime.machine.memory.nearest(address) if WINDOW_START <= address < WINDOW_END else None
    if allocation is None or allocation.kind in (Kind.VARIABLE, Kind.HEAP):
        raise ApiError("InvalidValue", f"{address:#x} did not come from one of the runtime's allocations.")
    # Destructors that run after a reset are common, and their frees do no harm.
    if allocation.freed_at and allocation.freed_at.call.endswith(_RESETS):
        raise ApiError("InvalidValue", f"{allocation.freed_at.call} has freed that memory already.")
    findings = runtime.inspector.bad_free(call.origin.call, allocation, address, call.origin)
    runtime.found(findings, call.origin, fault=True)
    raise ApiError("InvalidValue")


def _free(call: Call, address: int, kinds: tuple[Kind, ...]) -> Waits:
    if address:
        call.runtime.refuse_during_capture(call)
        allocation = _claim(call, address, kinds)
        yield from call.runtime.queues.wait_for_all()
        _release(call.runtime, call.channel, allocation, call.origin)


@answers("Malloc", "ExtMallocWithFlags")
def malloc(call: Call, out: int, size: int) -> None:
    call.runtime.refuse_during_capture(call)
    _allocate(call, out, size, Kind.DEVICE)


@answers("MallocPitch")
def malloc_pitch(call: Call, out: int, pitch_out: int, width: int, height: int) -> None:
    pitch = align_up(width, pitch_alignment(call.runtime.profile))
    malloc(call, out, pitch * height)
    call.put(pitch_out, "Q", pitch % 2**64)


@answers("Malloc3D")
def malloc_3d(call: Call, out: int, width: int, height: int, depth: int) -> None:
    malloc_pitch(call, needed(out), out + 8, width, height * depth)
    call.put(out + 16, "2Q", width, height)


@answers("MallocManaged")
def malloc_managed(call: Call, out: int, size: int, flags: int) -> None:
    call.runtime.refuse_during_capture(call)
    if flags not in (1, 2):
        raise ApiError("InvalidValue", "The flags must be MemAttachGlobal or MemAttachHost.")
    _allocate(call, out, size, Kind.MANAGED)


@answers("HostAlloc", "HostMalloc", "MallocHost")
def malloc_host(call: Call, out: int, size: int, flags: int) -> None:
    call.runtime.refuse_during_capture(call)
    check_flags(flags, _HOST_ALLOC_FLAGS)
    if allocation := _allocate(call, out, size, Kind.PINNED):
        call.runtime.device.host_flags[allocation.address] = flags


@answers("Free")
def free(call: Call, address: int) -> Waits:
    # AMD's runtime has one way of freeing for all that it allocates.
    lenient = call.runtime.profile.vendor == "amd"
    return _free(call, address, (*_ON_DEVICE, Kind.PINNED) if lenient else _ON_DEVICE)


@answers("FreeHost", "HostFree")
def free_host(call: Call, address: int) -> Waits:
    return (
        free(call, address) if call.runtime.profile.vendor == "amd" else _free(call, address, (Kind.PINNED,))
    )


@answers("HostRegister")
def register(call: Call, address: int, size: int, flags: int) -> None:
    runtime = call.runtime
    check_flags(flags, 0xF)
    if not size or WINDOW_START <= needed(address) < WINDOW_END:
        raise ApiError("InvalidValue", "It takes a range of plain host memory that is not empty.")
    for mapping in runtime.mappings.live.values():
        if address - mapping.allocation.size < mapping.allocation.address < address + size:
            raise ApiError("HostMemoryAlreadyRegistered", "Part of that range is registered already.")
    if _create(call, size, Kind.REGISTERED, address) is None:
        raise ApiError("InvalidValue", f"The host cannot read all {size:,} bytes at {address:#x}.")
    runtime.device.host_flags[address] = flags
    runtime.helper.start(call)  # it carries the range's ends to a host that polls them


@answers("HostUnregister")
def unregister(call: Call, address: int) -> Waits:
    allocation = call.runtime.device.allocations.get(address)
    if allocation is None or allocation.kind is not Kind.REGISTERED:
        raise ApiError("HostMemoryNotRegistered", f"No registered range starts at {address:#x}.")
    return _free(call, address, (Kind.REGISTERED,))


def _host_visible(call: Call, address: int) -> Allocation:
    allocation = call.runtime.machine.memory.find(address)
    if allocation is None or allocation.address not in call.runtime.mappings.live:
        raise ApiError("InvalidValue", f"{address:#x} is not in pinned, registered or managed memory.")
    return allocation


@answers("HostGetDevicePointer")
def device_pointer(call: Call, out: int, address: int, flags: int) -> None:
    check_flags(flags, 0)
    _host_visible(call, address)
    call.put(out, "Q", address)


@answers("HostGetFlags")
def host_flags(call: Call, out: int, address: int) -> None:
    call.put(out, "I", call.runtime.device.host_flags.get(_host_visible(call, address).address, 0))


@answers("PointerGetAttributes")
def pointer_attributes(call: Call, out: int, address: int) -> None:
    allocation = call.runtime.machine.memory.find(address)
    if allocation is None:
        call.put(out, "2i2Q2i", 0, _NO_DEVICE, 0, address, 0, 0)
        return
    kind = _POINTER_TYPES.get(allocation.kind, _DEVICE_POINTER)
    on_host = 0 if kind == _DEVICE_POINTER else address
    flags = call.runtime.device.host_flags.get(allocation.address, 0)
    call.put(out, "2i2QiI", kind, 0, address, on_host, allocation.kind is Kind.MANAGED, flags)


@answers("MemGetAddressRange")
def address_range(call: Call, base: int, size: int, address: int) -> None:
    if (allocation := call.runtime.machine.memory.find(address)) is None:
        raise ApiError("NotFound", f"{address:#x} is in no allocation.")
    for out, value in ((base, allocation.address), (size, allocation.size)):
        if out:
            call.put(out, "Q", value)


@answers("MemGetInfo")
def memory_info(call: Call, available: int, total: int) -> None:
    size = call.runtime.profile.memory_bytes
    for out, value in ((available, _available(call.runtime)), (total, size)):
        if out:
            call.put(out, "Q", value)


def _check_managed(call: Call, address: int, size: int, device: int = 0) -> None:
    """Managed memory never moves here, so a hint about it is only checked."""
    if signed(device) != _CPU:
        check_device(device)
    allocation = call.runtime.machine.memory.find(address)
    if not allocation or allocation.kind is not Kind.MANAGED:
        raise ApiError("InvalidValue", f"{address:#x} is not in managed memory.")
    if address + size > allocation.address + allocation.size:
        raise ApiError("InvalidValue", f"Its {size:,} bytes pass the end of the allocation.")


@answers("MemPrefetchAsync")
def prefetch(call: Call, address: int, size: int, device: int, stream: int) -> None:
    call.runtime.queues.stream(call, stream)
    _check_managed(call, address, size, device)


@answers("MemAdvise")
def advise(call: Call, address: int, size: int, advice: int, device: int) -> None:
    _check_managed(call, address, size, device if 3 <= advice <= 6 else 0)


@answers("StreamAttachMemAsync")
def attach(call: Call, stream: int, address: int, size: int) -> None:
    prefetch(call, address, size, 0, stream)


class _Release(Action):
    def __init__(self, allocation: Allocation) -> None:
        self.allocation = allocation

    def can_start(self, runtime: Runtime) -> bool:
        return self.allocation.kind is Kind.DEVICE or runtime.idle_thread() is not None

    def start(self, runtime: Runtime, work: Work) -> None:
        # To other streams a free is a write of the whole allocation.
        allocation = self.allocation
        if races := runtime.inspector.copied(work.operation, allocation.address, None, allocation.size):
            runtime.found(races, work.origin)
        _release(runtime, runtime.idle_thread(), allocation, work.origin)
        runtime.queues.finish(work)


def _default_pool(call: Call) -> int:
    device = call.runtime.device
    device.default_pool = device.default_pool or call.runtime.handles.add(Pool())
    return device.default_pool


@answers("MallocFromPoolAsync")
def malloc_from_pool(call: Call, out: int, size: int, handle: int, stream: int) -> None:
    pool = call.runtime.handles.get(handle, Pool)
    call.runtime.queues.stream(call, stream)
    if allocation := _allocate(call, out, size, Kind.DEVICE):
        call.runtime.device.pool_of[allocation.address] = pool
        pool.used += size
        pool.most_used = max(pool.most_used, pool.used)


@answers("MallocAsync")
def malloc_async(call: Call, out: int, size: int, stream: int) -> None:
    malloc_from_pool(call, out, size, call.runtime.device.current_pool or _default_pool(call), stream)


@answers("FreeAsync")
def free_async(call: Call, address: int, handle: int) -> None:
    queues = call.runtime.queues
    stream = queues.stream(call, handle)
    if address:
        allocation = _claim(call, address, _ON_DEVICE)
        # A graph uses the same address each time it is launched, so what it frees has to stay.
        queues.submit(call, stream, MARKER if stream.capture else _Release(allocation))


@answers("DeviceGetDefaultMemPool")
def default_pool(call: Call, out: int, device: int) -> None:
    check_device(device)
    call.put(out, "Q", _default_pool(call))


@answers("DeviceGetMemPool")
def current_pool(call: Call, out: int, device: int) -> None:
    check_device(device)
    call.put(out, "Q", call.runtime.device.current_pool or _default_pool(call))


@answers("DeviceSetMemPool")
def set_pool(call: Call, device: int, handle: int) -> None:
    check_device(device)
    call.runtime.handles.get(handle, Pool)
    call.runtime.device.current_pool = handle


@answers("MemPoolCreate")
def create_pool(call: Call, out: int, properties: int) -> None:
    check_device(call.get(properties, "4I")[3])
    call.put(out, "Q", call.runtime.handles.add(Pool()))


@answers("MemPoolDestroy")
def destroy_pool(call: Call, handle: int) -> None:
    device = call.runtime.device
    if handle == _default_pool(call):
        raise ApiError("InvalidValue", "The default pool cannot be destroyed.")
    call.runtime.handles.remove(handle, Pool)
    if device.current_pool == handle:
        device.current_pool = 0


def _pool_value_layout(attribute: int) -> str:
    if not 1 <= attribute <= _USED_HIGH:
        raise ApiError("InvalidValue", f"There is no pool attribute {signed(attribute)}.")
    return "i" if attribute < _RELEASE_THRESHOLD else "Q"


@answers("MemPoolSetAttribute")
def set_pool_attribute(call: Call, handle: int, attribute: int, source: int) -> None:
    pool = call.runtime.handles.get(handle, Pool)
    (value,) = call.get(source, _pool_value_layout(attribute))
    if attribute in pool.settings:
        pool.settings[attribute] = value
    elif attribute in (_RESERVED_HIGH, _USED_HIGH) and not value:
        pool.most_used = 0
    else:
        raise ApiError("InvalidValue", "Of a pool's counts, only the high marks can be set, and only to 0.")


@answers("MemPoolGetAttribute")
def get_pool_attribute(call: Call, handle: int, attribute: int, out: int) -> None:
    pool = call.runtime.handles.get(handle, Pool)
    count = pool.most_used if attribute in (_RESERVED_HIGH, _USED_HIGH) else pool.used
    call.put(out, _pool_value_layout(attribute), pool.settings.get(attribute, count))


@answers("MemPoolTrimTo")
def trim_pool(call: Call, handle: int) -> None:
    call.runtime.handles.get(handle, Pool)


@answers(*_RESETS)
def reset(call: Call) -> Waits:
    runtime = call.runtime
    yield from synchronize(call)
    for allocation in runtime.device.allocations.values():
        _release(runtime, call.channel, allocation, call.origin)
    runtime.device = DeviceState(runtime.profile)
    runtime.device.impose_limits(runtime.machine)
    runtime.handles.clear()
    runtime.machine.image.reset_variables(call.origin)
