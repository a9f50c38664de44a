"""One launch from Python: its data goes to a machine, the kernel runs, and the data comes back."""

import codecs
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from math import prod
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from lanestep.api.arguments import Arguments
from lanestep.api.compiled import Overload
from lanestep.api.errors import KernelError, LaunchError
from lanestep.findings.finding import Finding
from lanestep.host.machine_run import MachineRun
from lanestep.host.outcomes import Exited, Found, Paused
from lanestep.machine.dispatch import Dispatch, Launch
from lanestep.machine.events import Event, Steering
from lanestep.machine.limits import Request, judge
from lanestep.machine.memory import Allocation, Kind

if TYPE_CHECKING:
    from lanestep.findings.inspector import Inspector
    from lanestep.machine.machine import Machine

#: The bytes of a module's __device__ and __constant__ variables, by symbol, once they may have changed.
Variables = dict[str, NDArray[np.uint8]]

_STREAM = 0
#: A launch that ends within this many wave instructions is not worth a thread.
_BRIEF = 1 << 15


def writable_variables(machine: Machine) -> dict[str, Allocation]:
    """The variables that a kernel or the host may change. The pointer to a managed one is not among them."""
    image = machine.image
    globals_ = image.modules[0].globals
    return {
        name: image.variable(0, name)
        for name in (symbol.name.removesuffix(".managed") for symbol in image.variables)
        if "constant" not in globals_[name].words or "externally_initialized" in globals_[name].words
    }


class Call:
    """A kernel with its arguments, on a machine. Python's data changes only in `collect`."""

    def __init__(
        self,
        inspector: Inspector,
        overload: Overload,
        arguments: Arguments,
        shape: Request,
        variables: Variables,
    ) -> None:
        self.inspector, self.machine = inspector, inspector.machine
        self._build, self._arguments, self._variables = overload.compiled.build, arguments, variables
        self._kernel = kernel = self.machine.image.kernel(0, overload.symbol)
        self._shape = replace(shape, launch_bound=kernel.max_threads, kernel_cluster=kernel.cluster_dims)
        if refusal := judge(self.machine.profile, kernel.usage, self._shape):
            raise LaunchError(f"{overload.name} cannot be launched. {refusal}")
        self._homes = writable_variables(self.machine)
        self._before: dict[str, bytes] = {}
        self._allocations: list[Allocation] = []
        self._addresses: list[int] = []

    def _copy_in(self, address: int, data: NDArray[np.uint8]) -> None:
        if data.size:
            operation = self.inspector.order.submit(_STREAM, "the copy from Python")
            self.inspector.will_copy(operation, address, data.size)
            self.machine.memory.write(address, data.data)
            self.inspector.copied(operation, address, None, data.size)

    def _allocate(self, name: str, size: int) -> Allocation:
        memory = self.machine.memory
        try:
            return memory.allocate(size, Kind.DEVICE, name)
        except MemoryError:
            fits_device = memory.device_used + size <= memory.device_bytes
            where = "this machine" if fits_device else self.machine.profile.name
            raise MemoryError(f"argument '{name}' needs {size:,} bytes, more than {where} has free") from None

    def _place_arrays(self) -> list[bytearray]:
        """The parameters' bytes. Arrays that overlap share an allocation, so that they alias there too."""
        values = [bytearray(value) for value in self._arguments.values]
        self._addresses = []
        for group in self._arguments.overlapping():
            first, end = group[0], max(each.start + each.array.nbytes for each in group)
            self._allocations.append(self._allocate(first.name, end - first.start))
            for each in group:
                self._addresses.append(address := self._allocations[-1].address + each.start - first.start)
                values[each.parameter][each.offset : each.offset + 8] = address.to_bytes(8, "little")
                self._copy_in(address, each.bytes)
        return values

    def _packed(self, values: Sequence[bytearray]) -> bytes:
        packed = bytearray(self._kernel.argument_bytes)
        for (offset, size), value in zip(self._kernel.parameters, values, strict=True):
            packed[offset : offset + size] = value[:size].ljust(size, b"\0")
        return bytes(packed)

    def start(self) -> Dispatch:
        """It can be started again, from the same data."""
        self.release()
        for symbol, home in self._homes.items():
            if symbol in self._variables:
                self._copy_in(home.address, self._variables[symbol])
            elif symbol in self._before:
                self._copy_in(home.address, np.frombuffer(self._before[symbol], np.uint8))
            else:
                self._before[symbol] = bytes(self.machine.memory.view(home))
        shape, arguments = self._shape, self._packed(self._place_arrays())
        cluster = shape.cluster_shape if prod(shape.cluster_shape or ()) > 1 else None
        launch = Launch(self._kernel, shape.grid, shape.block, arguments, shape.dynamic_lds, cluster)
        dispatch = self.machine.launch(replace(launch, cooperative=shape.cooperative))
        self.inspector.launched(self.inspector.order.submit(_STREAM, self._kernel.name), dispatch)
        return dispatch

    def collect(self) -> None:
        """Bring the results back, once the kernel has finished."""
        memory = self.machine.memory
        self.inspector.order.waited_for_all()
        arrays = [each for group in self._arguments.overlapping() for each in group]
        for each, address in zip(arrays, self._addresses, strict=True):
            if each.array.flags.writeable and (allocation := memory.find(address)):
                offset = address - allocation.address
                each.bytes[:] = np.frombuffer(memory.view(allocation), np.uint8, each.array.nbytes, offset)
        for symbol, home in self._homes.items():
            now = np.frombuffer(memory.view(home), np.uint8)
            if symbol in self._variables:
                self._variables[symbol][:] = now
            elif now.tobytes() != self._before[symbol]:
                self._variables[symbol] = now.copy()

    def release(self) -> None:
        while self._allocations:
            self.machine.memory.free(self._allocations.pop())

    def run(self, timeout: float | None) -> None:
        """Run it to its end, or raise KernelError."""
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self.machine.on_output = lambda data: sys.stdout.write(decoder.decode(data))
        runner = MachineRun(self.inspector, self.start)
        try:
            findings = self._findings(runner, timeout)
        finally:
            runner.close()
            self.release()
        if findings:
            self.inspector.finish()
            error = KernelError(findings)
            for warning in self._build.edit_warnings():
                error.add_note(warning)
            raise error

    def _findings(self, runner: MachineRun, timeout: float | None) -> list[Finding]:
        findings: list[Finding] = []

        def advance(steering: Steering | None = None) -> object:
            while isinstance(outcome := runner.advance(steering), Found):
                findings.extend(outcome.findings)
                if outcome.fatal:
                    break
            return outcome

        runner.advance()
        ending = advance(Steering(until=self.machine.clock + _BRIEF))
        if isinstance(ending, Event):
            ending = _on_a_thread(advance, runner.pause, timeout)
        if isinstance(ending, Paused):
            findings.append(self.inspector.timed_out(timeout or 0))
        elif isinstance(ending, Exited):
            self.collect()
        return findings


def _on_a_thread(work: Callable[[], object], stop: Callable[[], None], timeout: float | None) -> object:
    """Python handles Ctrl-C only between calls into C, so the main thread must not be the one in the core."""
    with ThreadPoolExecutor(1, "lanestep") as pool:
        future = pool.submit(work)
        try:
            wait([future], timeout)
        finally:
            if not future.done():
                stop()
    return future.result()
