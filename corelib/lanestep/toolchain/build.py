"""From source files to a host executable and the device code that it launches."""

import enum
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal

from lanestep.errors import BuildError, UsageError
from lanestep.toolchain import cache
from lanestep.toolchain.carried import calls_runtime, is_binary, read_program
from lanestep.toolchain.compilation import Compilation, Product
from lanestep.toolchain.inputs import file_digest
from lanestep.toolchain.link import OPENMP_LIBRARY, link_in_cache, runtime_passes
from lanestep.toolchain.passes import DEBUGGABLE_HOST, FAST_HOST, device_pass, host_pass
from lanestep.toolchain.source import Source, Target, calls_cuda, open_source
from lanestep.toolchain.tools import side_by_side
from lanestep.toolchain.unit import DeviceUnit, share_symbols

_LINK_OPTIONS = ("-l", "-L")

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
        # For a program from `lanestep cc`, its GPU sources as they were compiled.
        self.carried: dict[str, bytes] = {}

    @property
    def executable(self) -> Path:
        """The host program. A build with `host=False` has none."""
        if self._executable is None:
            raise BuildError("only the device code was built")
        return self._executable

    def changed_sources(self) -> list[Path]:
        """The user's files that no longer hold what was compiled."""
        return [Path(path) for path, digest in self._files.items() if file_digest(path) != digest]

    def edit_warnings(self) -> list[str]:
        """What to say beside a report that names lines."""
        return [
            f"{path} has changed since it was built, and the line numbers are the build's"
            for path in self.changed_sources()
        ]


def language_of(files: Sequence[File], flags: Sequence[str] = ()) -> Literal["hip", "cuda"]:
    """The language that a build of these files would have. It decides the default device."""
    if program := _linked_program(files, flags):
        return _program_language([each.source.language for each in read_program(program)])
    return _program_language([source.language for source in _open_sources(files, flags)])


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

    `files` are sources, or one program that `lanestep cc` linked. `flags` are clang's (`-Idir`, `-DNAME=1`,
    `-std=c++20`, `-fgpu-rdc`, `-fopenmp`), with `-lNAME` and `-Ldir` for the link.
    """
    report = progress or (lambda message: None)
    if program := _linked_program(files, flags):
        return _open_program(program, target, purpose, report)
    sources = _open_sources(files, flags)
    if not host:
        sources = [_with_device_code(source) for source in sources]
    gpu_sources = [source for source in sources if source.has_device_code]
    device_passes = [device_pass(source, target) for source in gpu_sources]
    if len(gpu_sources) > 1 and "-fgpu-rdc" not in flags:
        if not all(each.cached for each in device_passes):
            report("compiling " + ", ".join(source.name for source in gpu_sources))
        if share_symbols(compile_all(device_passes)):
            return build(files, target, [*flags, "-fgpu-rdc"], host, progress, purpose)
    optimisation = DEBUGGABLE_HOST if purpose is Purpose.DEBUG else FAST_HOST
    host_passes = [host_pass(source, target, optimisation) for source in sources] if host else []
    runtime = runtime_passes("-fopenmp" in flags) if host else []
    libraries = [flag for flag in flags if flag.startswith(_LINK_OPTIONS)]
    libraries += [OPENMP_LIBRARY] if "-fopenmp" in flags else []
    name = sources[0].path.stem

    units: list[DeviceUnit] = []
    linked: list[cache.Entry] = []

    def device_side() -> None:
        units.extend(_device_units(gpu_sources, device_passes, target, purpose, report))

    def host_side() -> None:
        if host:
            linked.append(link_in_cache(compile_all(host_passes + runtime), libraries, name))

    if all(each.cached for each in device_passes + host_passes + runtime):
        device_side()
        host_side()
    else:
        report("compiling " + ", ".join(source.name for source in sources))
        side_by_side([device_side, host_side])
    read = dict(item for each in host_passes + device_passes for item in each.product().user_files.items())
    return Build(linked[0].path / name, units, read, linked[0]) if host else Build(None, units, read)


def preprocessed(file: File, target: Target, flags: Sequence[str]) -> Product:
    """The text that a build of the file's device code compiles."""
    (source,) = map(_with_device_code, _open_sources([file], flags))
    return Compilation(["-E", "-P", *device_pass(source, target).arguments], source.cwd).product()


def _with_device_code(source: Source) -> Source:
    return source if source.has_device_code else source._replace(language="hip")


def _linked_program(files: Sequence[File], flags: Sequence[str]) -> str | None:
    program = next((os.fspath(file) for file in files if is_binary(file)), None)
    if program and len(files) > 1:
        raise UsageError(
            f"{program} is already built, so no other file can join it; its arguments follow `--`"
        )
    if program and flags:
        raise UsageError(f"{program} is already built, so {flags[0]} would change nothing")
    return program


def _open_sources(files: Sequence[File], flags: Sequence[str]) -> list[Source]:
    compile_flags = [flag for flag in flags if not flag.startswith(_LINK_OPTIONS)]
    for_nvcc = any(calls_cuda(file) for file in files if os.path.isfile(file) and os.access(file, os.R_OK))
    sources = [open_source(file, compile_flags, for_nvcc=for_nvcc) for file in dict.fromkeys(files)]
    if all(source.path.stat().st_size == 0 for source in sources):
        raise BuildError(f"{sources[0].name} is empty")
    return sources


def _open_program(program: str, target: Target, purpose: Purpose, report: Progress) -> Build:
    carried = read_program(program)
    if purpose is Purpose.DEBUG and not calls_runtime(program):
        raise BuildError(f"{program} never uses a GPU, so it runs without lanestep: debug it with gdb")
    with_kernels = [each for each in carried if each.source.has_device_code]
    passes = [each.device_pass(target) for each in with_kernels]
    if not all(each.cached for each in passes):
        report(f"compiling the kernels of {program} for {target.arch}")
    units = _device_units([each.source for each in with_kernels], passes, target, purpose, report)
    digests = dict(item for each in carried for item in each.digests.items())
    built = Build(Path(program).absolute(), units, digests)
    built.carried = {path: text.encode("latin-1") for each in carried for path, text in each.contents.items()}
    return built


def compile_all(passes: Sequence[Compilation]) -> list[Product]:
    """The passes' products; those that are not cached are compiled side by side."""
    side_by_side([each.product for each in passes if not each.cached])
    return [each.product() for each in passes]


def _device_units(
    sources: Sequence[Source],
    passes: Sequence[Compilation],
    target: Target,
    purpose: Purpose,
    report: Progress,
) -> list[DeviceUnit]:
    """The units of these device passes, each with all that a launch will ask of it."""
    products = compile_all(passes)
    units = [DeviceUnit(index, sources[index], target, product) for index, product in enumerate(products)]
    tasks = [task for unit in units for task in unit.preparations(optimised=purpose is Purpose.RUN)]
    if tasks:
        report("preparing the kernels")
        side_by_side(tasks)
    return units
