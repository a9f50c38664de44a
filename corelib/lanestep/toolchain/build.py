"""From source files to a host executable and the device code that it launches."""

import enum
import functools
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

from lanestep.errors import BuildError
from lanestep.toolchain import cache
from lanestep.toolchain.compilation import Compilation, Product
from lanestep.toolchain.inputs import file_digest
from lanestep.toolchain.link import link_in_cache, runtime_passes
from lanestep.toolchain.passes import DEBUGGABLE_HOST, FAST_HOST, device_pass, host_pass
from lanestep.toolchain.source import Source, Target, open_source
from lanestep.toolchain.tools import side_by_side
from lanestep.toolchain.unit import DeviceUnit

__all__ = ["Build", "DeviceUnit", "Progress", "Purpose", "Target", "build", "language_of"]

File = str | os.PathLike[str]
# Told what is being done, in a few words, from any thread. A build found in the cache reports nothing.
Progress = Callable[[str], None]


class Purpose(enum.Enum):
    """What a build is for. It decides how host code is compiled, and which IR is made in advance."""

    RUN = enum.auto()  # fast host code, optimised IR
    CHECK = enum.auto()  # fast host code, unoptimised IR
    DEBUG = enum.auto()  # host code for GDB, unoptimised IR


class Build:
    """A built program. Its files stay in the cache for as long as this object lives."""

    def __init__(
        self,
        executable: Path | None,
        units: list[DeviceUnit],
        files: dict[str, str],
        holder: cache.Entry | None = None,
    ) -> None:
        self._executable, self._files, self._holder = executable, files, holder
        self.units = units
        self.language: Literal["hip", "cuda"] = _program_language([unit.language for unit in units])
        # The user's files that were read, headers too; the first source comes first.
        self.sources = [Path(path) for path in files]

    @property
    def executable(self) -> Path:
        """The host program. A build with `host=False` has none."""
        if self._executable is None:
            raise BuildError("only the device code was built")
        return self._executable

    def changed_sources(self) -> list[Path]:
        """The user's files that no longer hold what was compiled."""
        return [Path(path) for path, digest in self._files.items() if file_digest(path) != digest]


def language_of(files: Sequence[File], flags: Sequence[str] = ()) -> Literal["hip", "cuda"]:
    """The language that a build of these files would have. It decides the default device."""
    compile_flags, _ = _split_flags(flags)
    return _program_language([open_source(file, compile_flags).language for file in files])


def _program_language(languages: Sequence[str]) -> Literal["hip", "cuda"]:
    return "cuda" if "cuda" in languages and "hip" not in languages else "hip"


def build(
    files: Sequence[File],
    target: Target,
    flags: Sequence[str] = (),
    host: bool = True,
    progress: Progress | None = None,
    purpose: Purpose = Purpose.RUN,
) -> Build:
    """Builds a program, or with `host=False` only its device code. Raises BuildError.

    `flags` are clang's (`-Idir`, `-DNAME=1`, `-std=c++20`, `-fgpu-rdc`), with `-lNAME` and `-Ldir` for the link.
    """
    report = progress or (lambda message: None)
    compile_flags, link_flags = _split_flags(flags)
    sources = [open_source(file, compile_flags) for file in dict.fromkeys(map(os.fspath, files))]
    for source in sources:
        if len(sources) == 1 and source.path.stat().st_size == 0:
            raise BuildError(f"{source.name} is empty")
    if not host:
        sources = [each if each.has_device_code else each._replace(language="hip") for each in sources]
    gpu_sources = [source for source in sources if source.has_device_code]
    device_passes = [device_pass(source, target) for source in gpu_sources]
    optimisation = DEBUGGABLE_HOST if purpose is Purpose.DEBUG else FAST_HOST
    host_passes = [host_pass(source, target, optimisation) for source in sources] if host else []
    runtime = runtime_passes(target) if host else []

    units: list[DeviceUnit] = []
    linked: list[cache.Entry] = []

    def device_side() -> None:
        units.extend(device_units(gpu_sources, device_passes, target, purpose, report))

    def host_side() -> None:
        objects = compile_all(host_passes + runtime)
        linked.append(link_in_cache(objects, link_flags, sources[0].path.stem))

    sides = [device_side, host_side] if host else [device_side]
    if all(each.cached for each in device_passes + host_passes + runtime):
        for side in sides:
            side()
    else:
        report("compiling " + ", ".join(source.name for source in sources))
        side_by_side(sides)
    read = {
        path: digest
        for each in host_passes + device_passes
        for path, digest in each.product().user_files.items()
    }
    if not host:
        return Build(None, units, read)
    return Build(linked[0].path / sources[0].path.stem, units, read, linked[0])


def compile_all(passes: Sequence[Compilation]) -> list[Product]:
    """The passes' products; those that are not cached are compiled side by side."""
    side_by_side([each.product for each in passes if not each.cached])
    return [each.product() for each in passes]


def device_units(
    sources: Sequence[Source],
    passes: Sequence[Compilation],
    target: Target,
    purpose: Purpose,
    report: Progress,
) -> list[DeviceUnit]:
    """The units of these device passes, each with all that a launch will ask of it."""
    products = compile_all(passes)
    units = [DeviceUnit(index, sources[index], target, product) for index, product in enumerate(products)]
    optimised = purpose is Purpose.RUN
    tasks: list[Callable[[], object]] = []
    tasks += [functools.partial(unit.ir, optimised) for unit in units if not unit.has_ir(optimised)]
    tasks += [functools.partial(unit.resources, "") for unit in units if not unit.has_resources()]
    if tasks:
        report("preparing the kernels")
        side_by_side(tasks)
    return units


def _split_flags(flags: Sequence[str]) -> tuple[list[str], list[str]]:
    linking = [flag for flag in flags if flag.startswith(("-l", "-L"))]
    return [flag for flag in flags if flag not in linking], linking
