"""The device as a whole: its properties, its limits, waiting for it and resetting it."""

from typing import TYPE_CHECKING

from lanestep.host import tables
from lanestep.host.calls import ApiError, Call, Waits, answers, check_flags, needed
from lanestep.ir.types import signed

if TYPE_CHECKING:
    from lanestep.host.api.allocation import Pool
    from lanestep.machine.machine import Machine
    from lanestep.machine.memory import Allocation
    from lanestep.machine.profiles import Profile

_STACK_LIMIT, _HEAP_LIMIT, _SYNC_DEPTH_LIMIT = 0, 2, 3
_DEFAULT_LIMITS = (1024, 8650752, 8 << 20, 0, 2048, 64, 0)
_MOST_STACK = 512 << 10
_VERSIONS = {"hip": 70000000, "cud": 13000}
_ARCH_FEATURES = 0x7FFF  # every bit of hipDeviceArch_t before surfaces and dynamic parallelism
_ALWAYS = """deviceOverlap concurrentKernels streamPrioritiesSupported cooperativeLaunch unifiedAddressing
    canMapHostMemory managedMemory concurrentManagedAccess hostRegisterSupported hostRegisterReadOnlySupported
    canUseHostPointerForRegisteredMem memoryPoolsSupported globalL1CacheSupported localL1CacheSupported
    computePreemptionSupported ECCEnabled"""


class DeviceState:
    """What the program has set or taken on the device."""

    def __init__(self, profile: Profile) -> None:
        self.flags = self.cache_config = 0
        self.limits = list(_DEFAULT_LIMITS)
        self.allocations: dict[int, Allocation] = {}  # the live ones that it asked for, by address
        self.host_flags: dict[int, int] = {}
        self.pool_of: dict[int, Pool] = {}
        self.default_pool = self.current_pool = 0
        self.greatest_priority, self.least_priority = (-5, 0) if profile.vendor == "nvidia" else (-1, 1)

    def impose_limits(self, machine: Machine) -> None:
        machine.stack_limit, machine.heap_limit = self.limits[_STACK_LIMIT], self.limits[_HEAP_LIMIT]


def _properties(call: Call) -> dict[str, int | bytes | tuple[int, ...]]:
    """The fields of csrc/include/lanestep/api/properties.h that are not zero."""
    profile = call.runtime.profile
    nvidia = profile.vendor == "nvidia"
    registers = profile.simds * profile.vgprs * profile.wave_size
    return {
        **dict.fromkeys(_ALWAYS.split(), 1),
        "name": profile.title.encode()[:255],
        "gcnArchName": profile.target.encode(),
        "totalGlobalMem": profile.memory_bytes,
        "totalConstMem": 1 << 16 if nvidia else 2**31 - 1,
        "sharedMemPerBlock": profile.default_lds_bytes,
        "sharedMemPerBlockOptin": profile.max_lds_bytes,
        "sharedMemPerMultiprocessor": profile.lds_bytes,
        "maxSharedMemoryPerMultiProcessor": profile.lds_bytes,
        "reservedSharedMemPerBlock": profile.reserved_lds_bytes,
        "memPitch": 2**31 - 1,
        "textureAlignment": pitch_alignment(profile),
        "texturePitchAlignment": 32 if nvidia else 256,
        "surfaceAlignment": pitch_alignment(profile),
        "major": profile.version[0],
        "minor": profile.version[1],
        "multiProcessorCount": profile.units,
        # To CUDA code, each half of a 64-lane wave is a warp.
        "warpSize": 32 if call.runtime.build.language == "cuda" else profile.wave_size,
        "hostNativeAtomicSupported": not nvidia,
        "regsPerBlock": registers,
        "regsPerMultiprocessor": registers,
        "maxThreadsPerBlock": profile.max_threads,
        "maxThreadsPerMultiProcessor": profile.threads_per_unit,
        "maxBlocksPerMultiProcessor": profile.groups or profile.waves_per_unit,
        "maxThreadsDim": profile.max_block,
        "maxGridSize": profile.max_grid,
        "clockRate": profile.clock_mhz * 1000,
        "clockInstructionRate": profile.clock_mhz * 1000,
        "memoryClockRate": profile.memory_clock_mhz * 1000,
        "memoryBusWidth": profile.memory_bus_bits,
        "l2CacheSize": profile.l2_bytes,
        "persistingL2CacheMaxSize": profile.l2_bytes * 5 // 8 * nvidia,
        "accessPolicyMaxWindowSize": (128 << 20) * nvidia,
        "singleToDoublePrecisionPerfRatio": 2,
        "asyncEngineCount": 3 if nvidia else 2,
        "clusterLaunch": int(profile.max_cluster > 0),
    }


def pitch_alignment(profile: Profile) -> int:
    return 512 if profile.vendor == "nvidia" else 256


def check_device(device: int) -> None:
    if device:
        raise ApiError("InvalidDevice", f"There is no device {signed(device)}: the only one is device 0.")


@answers("Init", "ProfilerStart", "ProfilerStop", "CtxResetPersistingL2Cache")
def nothing_to_do(call: Call) -> None:
    """These change only how fast a real device is, or what its profiler records."""


@answers("GetDeviceCount")
def count_devices(call: Call, count: int) -> None:
    call.put(count, "i", 1)


@answers("GetDevice", "ChooseDevice")
def get_device(call: Call, device: int) -> None:
    call.put(device, "i", 0)


@answers("DeviceGet")
def device_by_ordinal(call: Call, device: int, ordinal: int) -> None:
    check_device(ordinal)
    call.put(device, "i", 0)


@answers("SetDevice")
def set_device(call: Call, device: int) -> None:
    check_device(device)


@answers("GetDeviceProperties")
def get_properties(call: Call, out: int, device: int) -> None:
    check_device(device)
    known = _properties(call)
    layout, values = "", list[object]()
    for name, kind, count in tables.properties():
        layout += f"{count}{kind}"
        value = known.get(name, (0,) * count)
        values += value if isinstance(value, tuple) else [value]
    call.put(out, layout + "I16s", *values, _ARCH_FEATURES, call.runtime.profile.name.encode())


@answers("DeviceGetAttribute")
def get_attribute(call: Call, out: int, attribute: int, device: int) -> None:
    check_device(device)
    if attribute not in tables.attributes():
        raise ApiError("InvalidValue", f"There is no device attribute {signed(attribute)}.")
    name, index = tables.attributes()[attribute]
    value = _properties(call).get(name, 0)
    call.put(out, "i", value[index] if isinstance(value, tuple) else value)


def _put_text(call: Call, out: int, length: int, text: str) -> None:
    if signed(length) < 1:
        raise ApiError("InvalidValue", "The buffer has no room.")
    call.channel.write(needed(out), text.encode()[: length - 1] + b"\0")


@answers("DeviceGetName")
def get_name(call: Call, out: int, length: int, device: int) -> None:
    check_device(device)
    _put_text(call, out, length, call.runtime.profile.title)


@answers("DeviceGetPCIBusId")
def get_bus_id(call: Call, out: int, length: int, device: int) -> None:
    check_device(device)
    _put_text(call, out, length, "0000:00:00.0")


@answers("DeviceTotalMem")
def total_memory(call: Call, out: int, device: int) -> None:
    check_device(device)
    call.put(out, "Q", call.runtime.profile.memory_bytes)


@answers("DeviceComputeCapability")
def compute_capability(call: Call, major: int, minor: int, device: int) -> None:
    check_device(device)
    for out, part in zip((major, minor), call.runtime.profile.version, strict=True):
        call.put(out, "i", part)


@answers("DriverGetVersion", "RuntimeGetVersion")
def get_version(call: Call, out: int) -> None:
    call.put(out, "i", _VERSIONS[call.origin.call[:3]])


@answers("SetDeviceFlags")
def set_flags(call: Call, flags: int) -> None:
    schedule = flags & 7
    check_flags(flags, 0x98 | schedule & -schedule)  # at most one way of waiting
    call.runtime.device.flags = flags


@answers("GetDeviceFlags")
def get_flags(call: Call, out: int) -> None:
    call.put(out, "I", call.runtime.device.flags)


def _check_limit(limit: int) -> None:
    if limit == _SYNC_DEPTH_LIMIT:
        raise ApiError("UnsupportedLimit", "Kernels cannot wait for other kernels.")
    if limit >= len(_DEFAULT_LIMITS):
        raise ApiError("InvalidValue", f"There is no limit {signed(limit)}.")


@answers("DeviceSetLimit", "ThreadSetLimit")
def set_limit(call: Call, limit: int, value: int) -> None:
    _check_limit(limit)
    most = {_STACK_LIMIT: _MOST_STACK, _HEAP_LIMIT: call.runtime.profile.memory_bytes}.get(limit, value)
    if value > most:
        raise ApiError("InvalidValue", f"That limit can be at most {most:,} bytes, not {value:,}.")
    call.runtime.device.limits[limit] = value
    call.runtime.device.impose_limits(call.runtime.machine)


@answers("DeviceGetLimit", "ThreadGetLimit")
def get_limit(call: Call, out: int, limit: int) -> None:
    _check_limit(limit)
    call.put(out, "Q", call.runtime.device.limits[limit])


@answers("DeviceSetCacheConfig", "ThreadSetCacheConfig")
def set_cache_config(call: Call, preference: int) -> None:
    check_flags(preference, 3)
    call.runtime.device.cache_config = preference


@answers("DeviceGetCacheConfig")
def get_cache_config(call: Call, out: int) -> None:
    call.put(out, "i", call.runtime.device.cache_config)


@answers("DeviceSetSharedMemConfig")
def set_bank_config(call: Call, banks: int) -> None:
    check_flags(banks, 3)


@answers("DeviceGetSharedMemConfig")
def get_bank_config(call: Call, out: int) -> None:
    call.put(out, "i", 1)  # banks are always four bytes wide


@answers("DeviceCanAccessPeer")
def can_access_peer(call: Call, out: int, device: int, peer: int) -> None:
    check_device(device or peer)
    call.put(out, "i", 0)


@answers("DeviceEnablePeerAccess")
def enable_peer_access(call: Call, peer: int) -> None:
    check_device(peer)
    raise ApiError("PeerAccessUnsupported", "A device cannot be its own peer.")


@answers("DeviceDisablePeerAccess")
def disable_peer_access(call: Call, peer: int) -> None:
    check_device(peer)
    raise ApiError("PeerAccessNotEnabled", "A device cannot be its own peer.")


@answers("DeviceGetStreamPriorityRange")
def priority_range(call: Call, least: int, greatest: int) -> None:
    device = call.runtime.device
    for out, priority in ((least, device.least_priority), (greatest, device.greatest_priority)):
        if out:
            call.put(out, "i", priority)


@answers("DeviceSynchronize", "ThreadSynchronize")
def synchronize(call: Call) -> Waits:
    queues = call.runtime.queues
    if queues.captures:
        raise queues.captures[0].refuse()
    return queues.wait_for_all()
