"""`lanestep.load`: a source file's kernels as Python callables."""

import difflib
import operator
import os
import threading
from collections.abc import Iterator, Sequence
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from lanestep.api.arguments import Arguments, Size, axes_of, words_of
from lanestep.api.compiled import Compiled, Overload, SourceFile, spellings
from lanestep.api.launching import Call, Variables, writable_variables
from lanestep.debugger.values.scalars import storage_dtype
from lanestep.findings.inspector import Inspector
from lanestep.machine.coordinates import Triple
from lanestep.machine.limits import Request
from lanestep.machine.machine import Machine
from lanestep.machine.profiles import Profile, profile_for
from lanestep.toolchain.build import File
from lanestep.toolchain.demangle import demangle
lazy from lanestep.api.debugging import LaunchDebugger

#: A machine that is launched on again and again keeps this much of its arrays' memory between launches.
_KEPT_BYTES = 1 << 27


def load(
    path: File,
    *,
    device: File | None = None,
    flags: Sequence[File] = (),
    check: bool = False,
    timeout: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
) -> Module:
    """Compile a HIP or CUDA file, which needs no `main`. Raises BuildError.

    `flags` are the compiler's, such as `["-DTILE=16", "-Iinclude"]`. `check` and `timeout` are the defaults
    of its launches. `seed` chooses another schedule, and `jobs` limits the threads used.
    """
    options = words_of("flags", flags)
    _check_timeout(timeout)
    profile = profile_for(device, [path], options)
    source = SourceFile(os.path.abspath(path), profile.build_target, options)
    return Module(source, _Device(profile, seed, jobs or len(os.sched_getaffinity(0))), check, timeout)


def _check_timeout(timeout: float | None) -> None:
    if timeout is not None and not 0 < timeout <= threading.TIMEOUT_MAX:
        raise ValueError(f"timeout must be a positive number of seconds, or None, not {timeout}")


class _Device:
    """The machines that one module's launches run on, and the variables that they all share."""

    def __init__(self, profile: Profile, seed: int, jobs: int) -> None:
        self.profile, self._seed, self._jobs = profile, seed, max(jobs, 1)
        self.variables: Variables = {}
        self.lock = threading.Lock()
        self._fast: dict[tuple[Compiled, int], Inspector] = {}

    def watchful(self, compiled: Compiled, checks: bool) -> Inspector:
        """A new machine for unoptimised code, in which every access and variable can be seen."""
        return Inspector(Machine(self.profile, compiled.build, seed=self._seed), checks)

    def take_fast(self, compiled: Compiled) -> Inspector:
        """A forked process gets its own, since it would share the memory of its parent's."""
        if known := self._fast.pop((compiled, os.getpid()), None):
            known.machine.memory.most_kept = _KEPT_BYTES
        return known or Inspector(Machine(self.profile, compiled.build, True, self._seed, self._jobs))

    def put_back(self, compiled: Compiled, inspector: Inspector) -> None:
        """Only a machine on which nothing went wrong is used again."""
        self._fast[compiled, os.getpid()] = inspector


class Module:
    """`module.saxpy` is a kernel, and so is `module["ns::reduce<float, 256>"]`."""

    def __init__(self, source: SourceFile, device: _Device, check: bool, timeout: float | None) -> None:
        self._source, self._device, self._check, self._timeout = source, device, check, timeout
        self._kernels: dict[str, Kernel] = {}

    def __getitem__(self, name: str) -> Kernel:
        if name not in self._kernels:
            if name not in self:
                names = list(self)
                close = difflib.get_close_matches(name, names, n=1)
                advice = f"did you mean {close[0]}?" if close else f"it has {', '.join(names) or 'none'}"
                raise KeyError(f"{os.path.basename(self._source.path)} has no kernel {name}: {advice}")
            self._kernels[name] = Kernel(self, name)
        return self._kernels[name]

    def __contains__(self, name: str) -> bool:
        known = self._source.plain.overloads
        return any(overload.answers_to(name) for overload in known) or self._source.has_template(name)

    def __iter__(self) -> Iterator[str]:
        """The names of the kernels that have code. A template has none until the file instantiates it."""
        return iter(dict.fromkeys(overload.name for overload in self._source.plain.overloads))

    def __getattr__(self, name: str) -> Kernel:
        if name.startswith("__") or "_source" not in vars(self):
            raise AttributeError(name)
        try:
            return self[name]
        except KeyError as error:
            raise AttributeError(error.args[0]) from None

    def __dir__(self) -> list[str]:
        return sorted({"variable", *(name.partition("<")[0].rpartition("::")[2] for name in self)})

    def __repr__(self) -> str:
        return f"<lanestep module {self._source.path!r} on {self._device.profile.name}>"

    def variable(self, name: str) -> NDArray[Any]:
        """A `__device__`, `__constant__` or `__managed__` variable, as an array that launches share."""
        plain, device = self._source.plain, self._device
        machine = device.watchful(plain, checks=False).machine
        for symbol, home in writable_variables(machine).items():
            declared = plain.module.globals.get(f"{symbol}.managed") or plain.module.globals[symbol]
            if declared.dbg is not None and f"::{demangle(symbol)}".endswith(f"::{name}"):
                initial = np.frombuffer(machine.memory.view(home), np.uint8)
                data = device.variables.setdefault(symbol, initial.copy())
                dtype = storage_dtype(plain.info.type(plain.info.variable(declared.dbg).type))
                return np.ndarray(dtype.shape, dtype.base, data)
        raise KeyError(f"{os.path.basename(self._source.path)} has no device variable {name}")


class Kernel:
    """`kernel[grid, block]` or `kernel[grid, block, shared_bytes]` is ready to call."""

    def __init__(self, module: Module, name: str) -> None:
        self._module, self.name = module, name
        self._source = module._source
        self._declared = [each for each in self._source.plain.overloads if each.answers_to(name)]
        self._instances: dict[tuple[str, ...], list[Overload]] = {}

    def __repr__(self) -> str:
        return f"<lanestep kernel {'; '.join(map(str, self._declared)) or self.name}>"

    def __getitem__(self, shape: tuple[Size, Size] | tuple[Size, Size, SupportsIndex]) -> Launcher:
        if not isinstance(shape, tuple) or len(shape) not in (2, 3):
            raise TypeError(f"write {self.name}[grid, block] or {self.name}[grid, block, shared_bytes]")
        shared = operator.index(shape[2]) if len(shape) == 3 else 0
        if shared < 0:
            raise ValueError("shared_bytes must not be negative")
        return Launcher(self, _dim3("grid", shape[0]), _dim3("block", shape[1]), shared)

    def __call__(self, *arguments: object) -> None:
        raise TypeError(f"a launch needs a shape: write {self.name}[grid, block](...)")

    def _bind(self, values: Sequence[object]) -> tuple[Overload, Arguments]:
        """The overload that takes these values. A template is instantiated if none that exists does."""
        fitting, errors = _fitting(self._declared, values)
        if not fitting and self._source.has_template(self.name):
            key = spellings(self.name, values)
            if key not in self._instances:
                self._instances[key] = self._source.instantiate(self.name, key)
            fitting, errors = _fitting(self._instances[key], values)
        if not fitting:
            raise TypeError("\n".join(errors) or f"{self.name} is not a kernel")
        fewest = min(arguments.conversions for _, arguments in fitting)
        best, *others = (each for each in fitting if each[1].conversions == fewest)
        if others:
            listing = "".join(f"\n  {overload}" for overload, _ in (best, *others))
            raise TypeError(f'several kernels fit. Name one, as in module["{best[0].name}"]:{listing}')
        return best


def _fitting(
    overloads: Sequence[Overload], values: Sequence[object]
) -> tuple[list[tuple[Overload, Arguments]], list[str]]:
    """The overloads that take the values, and why the others do not."""
    fitting, errors = [], []
    for overload in overloads:
        try:
            fitting.append((overload, Arguments.of(overload.parameters, values)))
        except TypeError as error:
            errors.append(f"{overload}: {error}")
    return fitting, errors


def _dim3(what: str, size: Size) -> Triple:
    x, y, z = (*axes_of(what, size), 1, 1)[:3]
    return x, y, z


class Launcher:
    """A kernel with its grid and block. Call it with the kernel's arguments."""

    def __init__(self, kernel: Kernel, grid: Triple, block: Triple, shared_bytes: int) -> None:
        self._kernel, self._module = kernel, kernel._module
        self._shape = grid, block, shared_bytes

    def _request(self, cluster: Size | None, cooperative: bool) -> Request:
        grid, block, shared = self._shape
        clusters = None if cluster is None else _dim3("cluster", cluster)
        # Python has no attributes to set, so the kernel counts as having opted in to all that it asks for.
        return Request(
            grid, block, shared, clusters, cooperative, max_dynamic_lds=shared, large_clusters=True
        )

    def __call__(
        self,
        *values: object,
        check: bool | None = None,
        timeout: float | None = None,
        screen: bool = False,
        cluster: Size | None = None,
        cooperative: bool = False,
    ) -> None:
        """Run the kernel to its end, changing the arrays in place. A bug raises KernelError.

        `check` looks for races, uninitialised values and bad barriers too. `timeout` is in seconds.
        `screen` opens the full-screen debugger at the kernel's first line.
        """
        _check_timeout(timeout)
        if screen:
            with self.debug(*values, check=check, cluster=cluster, cooperative=cooperative) as debugger:
                debugger.open_screen()
                debugger.require_finished()
            return
        module, device = self._module, self._module._device
        check = module._check if check is None else check
        with device.lock:
            overload, arguments = self._kernel._bind(values)
            compiled = overload.compiled
            inspector = device.watchful(compiled, checks=True) if check else device.take_fast(compiled)
            call = Call(inspector, overload, arguments, self._request(cluster, cooperative), device.variables)
            call.run(module._timeout if timeout is None else timeout)
            if not check:
                device.put_back(compiled, inspector)

    def debug(
        self,
        *values: object,
        check: bool | None = None,
        cluster: Size | None = None,
        cooperative: bool = False,
    ) -> LaunchDebugger:
        """The launch under a debugger, stopped at its first line. The arrays change if it finishes."""
        device = self._module._device
        overload, arguments = self._kernel._bind(values)
        check = self._module._check if check is None else check
        inspector = device.watchful(overload.compiled, check)
        call = Call(inspector, overload, arguments, self._request(cluster, cooperative), device.variables)
        return LaunchDebugger(call, self._module._source.plain.build.sources, check)
