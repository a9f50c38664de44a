"""Launching kernels, and asking what they need and how many of them fit."""

from functools import cached_property
from math import prod
from typing import TYPE_CHECKING, NamedTuple

from lanestep.host.api.streams import record_event
from lanestep.host.calls import ApiError, Call, Waits, answers, needed
from lanestep.host.outcomes import Launched
from lanestep.host.queues import Action, Work
from lanestep.ir.types import signed
from lanestep.machine import limits, occupancy
from lanestep.machine.coordinates import Triple
from lanestep.machine.dispatch import Launch
from lanestep.machine.limits import Refusal, Request

if TYPE_CHECKING:
    from lanestep.host.runtime import Runtime
    from lanestep.machine.image import Kernel

_MAX_DYNAMIC_SHARED, _CARVEOUT, _LARGE_CLUSTERS, _CLUSTER_POLICY = 8, 9, 14, 15
_COOPERATIVE_ATTRIBUTE, _CLUSTER_ATTRIBUTE, _ATTRIBUTE_BYTES = 2, 4, 72
_BUFFER_POINTER, _BUFFER_SIZE = 1, 2


class Shape(NamedTuple):
    """All of a launch but its kernel, arguments and stream."""

    grid: Triple
    block: Triple
    shared: int = 0
    cluster: Triple | None = None
    cooperative: bool = False
    work_items: Triple | None = None
    module_api: bool = False


class Function:
    """A kernel as the host knows it, with the attributes that the program has set."""

    def __init__(self, runtime: Runtime, unit: int, symbol: str) -> None:
        self._runtime, self._unit, self._symbol = runtime, unit, symbol
        self.max_dynamic_shared: int | None = None
        self.large_clusters = False
        self.carveout = -1
        self.verdicts: dict[Shape, tuple[Refusal | None, str | None]] = {}

    @cached_property
    def kernel(self) -> Kernel:
        return self._runtime.machine.image.kernel(self._unit, self._symbol)

    @cached_property
    def sizes(self) -> list[int]:
        return [parameter.size for parameter in self.kernel.parameters]

    @property
    def max_threads(self) -> int:
        profile = self._runtime.profile
        fitting = occupancy.largest_workgroup(profile, self.kernel.usage)
        return min(fitting, self.kernel.max_threads or profile.max_threads)

    def request(self, shape: Shape) -> Request:
        return Request(
            shape.grid,
            shape.block,
            shape.shared,
            shape.cluster,
            shape.cooperative,
            shape.module_api,
            launch_bound=self.kernel.max_threads,
            kernel_cluster=self.kernel.cluster_dims,
            max_dynamic_lds=self.max_dynamic_shared,
            large_clusters=self.large_clusters,
        )

    def refusal(self, shape: Shape) -> Refusal | None:
        return limits.judge(self._runtime.profile, self.kernel.usage, self.request(shape))

    def admit(self, call: Call, shape: Shape) -> None:
        """Raises the vendor's error, with the explanation, if the launch cannot run."""
        if shape not in self.verdicts:
            self.verdicts[shape] = (
                self.refusal(shape),
                limits.caution(call.runtime.profile, self.request(shape)),
            )
        refusal, caution = self.verdicts[shape]
        if refusal:
            raise ApiError(refusal.error.name, str(refusal), f"the launch of {self.kernel.name}")
        if caution:
            call.note(f"the launch of {self.kernel.name} is too large for a real device\n{caution}")


class KernelRun(Action):
    on_device = True

    def __init__(self, kernel: Kernel, shape: Shape, arguments: bytes) -> None:
        self.kernel, self.shape, self.arguments = kernel, shape, arguments
        self.title = kernel.name

    def start(self, runtime: Runtime, work: Work) -> None:
        shape = self.shape
        cluster = shape.cluster or self.kernel.cluster_dims
        dispatch = runtime.machine.launch(
            Launch(
                self.kernel,
                shape.grid,
                shape.block,
                self.arguments,
                dynamic_shared=shape.shared,
                cluster=cluster if runtime.profile.max_cluster else None,
                work_items=shape.work_items,
                cooperative=shape.cooperative,
                queue=work.stream.number,
                origin=work.origin,
            )
        )
        runtime.running[dispatch.id] = work
        runtime.inspector.launched(work.operation, dispatch)
        if runtime.report_launches:
            runtime.outcomes.append(Launched(dispatch))


def _function(call: Call, shadow: int) -> Function:
    if function := call.runtime.functions.get(shadow):
        return function
    error = "InvalidHandle" if shadow and call.runtime.profile.vendor == "nvidia" else "InvalidDeviceFunction"
    raise ApiError(error, f"{shadow:#x} is not a __global__ function, or is used before main has begun.")


def plan_launch(call: Call, shadow: int, shape: Shape, pointers: int, extra: int = 0) -> KernelRun:
    """The admitted launch, with a copy of its arguments from `pointers`, or from the buffer in `extra`."""
    function = _function(call, shadow)
    function.admit(call, shape)
    kernel = function.kernel
    if extra and not pointers:
        return KernelRun(kernel, shape, _argument_buffer(call, extra, kernel))
    values = call.payload
    if function.sizes and not values:
        values = call.channel.gather(shadow, needed(pointers), function.sizes)
    if len(values) == kernel.argument_bytes:
        return KernelRun(kernel, shape, values)
    padded, taken = bytearray(kernel.argument_bytes), 0
    for parameter in kernel.parameters:
        padded[parameter.offset : parameter.offset + parameter.size] = values[taken : taken + parameter.size]
        taken += parameter.size
    return KernelRun(kernel, shape, bytes(padded))


def _argument_buffer(call: Call, extra: int, kernel: Kernel) -> bytes:
    words = call.get(extra, "4Q")
    given = {words[0]: words[1], words[2]: words[3]}
    if given.keys() != {_BUFFER_POINTER, _BUFFER_SIZE}:
        raise ApiError("InvalidValue", "`extra` must give the argument buffer's pointer and size.")
    (size,) = call.get(given[_BUFFER_SIZE], "Q")
    data = call.channel.read(needed(given[_BUFFER_POINTER]), min(size, kernel.argument_bytes))
    return data.ljust(kernel.argument_bytes, b"\0")


def _submit(call: Call, run: KernelRun, handle: int, start: int = 0, stop: int = 0) -> Waits | None:
    queues = call.runtime.queues
    stream = queues.stream(call, handle)
    if start:
        record_event(call, start, handle)
    queues.submit(call, stream, run)
    if stop:
        record_event(call, stop, handle)
    return queues.make_room(stream)


@answers("LaunchKernel", "LaunchCooperativeKernel", "ExtLaunchKernel")
def launch(call: Call, *words: int) -> Waits | None:
    shadow, gx, gy, gz, bx, by, bz, pointers, shared, stream, start, stop = words[:12]
    shape = Shape((gx, gy, gz), (bx, by, bz), shared, cooperative="Cooperative" in call.origin.call)
    return _submit(call, plan_launch(call, shadow, shape, pointers), stream, start, stop)


@answers("ModuleLaunchKernel")
def launch_module(call: Call, *words: int) -> Waits | None:
    shadow, gx, gy, gz, bx, by, bz, shared, stream, pointers, extra = words[:11]
    shape = Shape((gx, gy, gz), (bx, by, bz), shared, module_api=True)
    return _submit(call, plan_launch(call, shadow, shape, pointers, extra), stream)


@answers("ExtModuleLaunchKernel")
def launch_work_items(call: Call, *words: int) -> Waits | None:
    shadow, ix, iy, iz, bx, by, bz, shared, stream, pointers, extra, start, stop = words[:13]
    items, block = (ix, iy, iz), (bx, by, bz)
    gx, gy, gz = (occupancy.ceil_div(count, size or 1) for count, size in zip(items, block, strict=True))
    shape = Shape((gx, gy, gz), block, shared, work_items=items)
    return _submit(call, plan_launch(call, shadow, shape, pointers, extra), stream, start, stop)


def _configuration(call: Call, address: int) -> tuple[Shape, int]:
    """The shape and the stream in a hipLaunchConfig_t."""
    gx, gy, gz, bx, by, bz, shared, stream, attributes, count = call.get(address, "6I3QI")
    shape = Shape((gx, gy, gz), (bx, by, bz), shared)
    for index in range(count):
        kind, x, y, z = call.get(needed(attributes) + index * _ATTRIBUTE_BYTES, "I4x3I")
        if kind == _CLUSTER_ATTRIBUTE:
            shape = shape._replace(cluster=(x, y, z))
        elif kind == _COOPERATIVE_ATTRIBUTE:
            shape = shape._replace(cooperative=bool(x))
    return shape, stream


@answers("LaunchKernelExC")
def launch_configured(call: Call, configuration: int, shadow: int, pointers: int) -> Waits | None:
    shape, stream = _configuration(call, configuration)
    return _submit(call, plan_launch(call, shadow, shape, pointers), stream)


@answers("GetFuncBySymbol")
def function_by_symbol(call: Call, out: int, shadow: int) -> None:
    _function(call, shadow)
    call.put(out, "Q", shadow)


@answers("FuncSetCacheConfig", "FuncSetSharedMemConfig")
def set_hint(call: Call, shadow: int) -> None:
    _function(call, shadow)


def _dynamic_shared_limit(call: Call, function: Function) -> int:
    profile = call.runtime.profile
    if function.max_dynamic_shared is None or profile.default_lds_bytes == profile.max_lds_bytes:
        return max(profile.default_lds_bytes - function.kernel.usage.lds_bytes, 0)
    return function.max_dynamic_shared


@answers("FuncGetAttributes")
def get_attributes(call: Call, out: int, shadow: int) -> None:
    function = _function(call, shadow)
    usage, (major, minor) = function.kernel.usage, call.runtime.profile.version
    sizes = usage.lds_bytes, 0, usage.scratch_bytes
    counts = function.max_threads, usage.vgprs, major * 10 + minor, major * 10 + minor, 0
    shared = _dynamic_shared_limit(call, function), function.carveout
    cluster = *(function.kernel.cluster_dims or (0, 0, 0)), function.large_clusters
    call.put(out, "3Q11i", *sizes, *counts, *shared, *cluster)


@answers("FuncSetAttribute")
def set_attribute(call: Call, shadow: int, attribute: int, word: int) -> None:
    function, value = _function(call, shadow), signed(word)
    if attribute == _MAX_DYNAMIC_SHARED:
        most = call.runtime.profile.max_lds_bytes - function.kernel.usage.lds_bytes
        if not 0 <= value <= most:
            raise ApiError("InvalidValue", f"This kernel can have {most} dynamic shared bytes, not {value}.")
        function.max_dynamic_shared = value
    elif attribute == _CARVEOUT and -1 <= value <= 100:
        function.carveout = value
    elif attribute == _LARGE_CLUSTERS:
        function.large_clusters = bool(value)
    elif attribute != _CLUSTER_POLICY:
        raise ApiError("InvalidValue", f"Attribute {signed(attribute)} cannot be set to {value}.")
    function.verdicts.clear()


def _fit(call: Call, function: Function, threads: int, shared: int, cluster: int = 1) -> occupancy.Occupancy:
    if signed(threads) < 1:
        raise ApiError("InvalidValue", f"A workgroup cannot have {signed(threads)} threads.")
    return occupancy.occupancy(call.runtime.profile, function.kernel.usage, threads, shared, cluster)


@answers("OccupancyMaxActiveBlocksPerMultiprocessor", "OccupancyMaxActiveBlocksPerMultiprocessorWithFlags")
def active_blocks(call: Call, out: int, shadow: int, threads: int, shared: int) -> None:
    function = _function(call, shadow)
    active = _fit(call, function, threads, shared).active_workgroups_per_unit
    call.put(out, "i", active if shared <= _dynamic_shared_limit(call, function) else 0)


@answers("OccupancyMaxPotentialBlockSize")
def best_block_size(call: Call, grid_out: int, block_out: int, shadow: int, shared: int, most: int) -> None:
    function = _function(call, shadow)
    most = max(min(function.max_threads, most or function.max_threads), 1)
    block, grid = occupancy.best_block_size(call.runtime.profile, function.kernel.usage, shared, most)
    call.put(grid_out, "i", grid)
    call.put(block_out, "i", block)


@answers("OccupancyAvailableDynamicSMemPerBlock")
def available_shared(call: Call, out: int, shadow: int, blocks: int, threads: int) -> None:
    function = _function(call, shadow)
    if not 1 <= blocks <= (most := _fit(call, function, threads, 0).active_workgroups_per_unit):
        raise ApiError(
            "InvalidValue", f"From 1 to {most} such workgroups fit on a unit, not {signed(blocks)}."
        )
    available = occupancy.available_dynamic_lds(call.runtime.profile, function.kernel.usage, blocks)
    call.put(out, "Q", min(available, _dynamic_shared_limit(call, function)))


@answers("OccupancyMaxActiveClusters")
def active_clusters(call: Call, out: int, shadow: int, configuration: int) -> None:
    function, (shape, _) = _function(call, shadow), _configuration(call, configuration)
    if not (cluster := shape.cluster or function.kernel.cluster_dims):
        raise ApiError("InvalidClusterSize", "Neither the kernel nor the configuration gives a cluster size.")
    if refusal := function.refusal(shape):
        raise ApiError(refusal.error.name, str(refusal))
    fit = _fit(call, function, prod(shape.block), shape.shared, prod(cluster))
    call.put(out, "i", fit.resident_workgroups // prod(cluster))


@answers("OccupancyMaxPotentialClusterSize")
def largest_cluster(call: Call, out: int, shadow: int, configuration: int) -> None:
    function, (shape, _) = _function(call, shadow), _configuration(call, configuration)
    _fit(call, function, prod(shape.block), shape.shared)
    largest = limits.largest_cluster(call.runtime.profile, function.kernel.usage, function.request(shape))
    call.put(out, "i", prod(function.kernel.cluster_dims or (largest,)))
