"""Carries out a `lanestep cc` command line."""

import functools
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from lanestep.errors import BuildError, UsageError
from lanestep.text import printable
from lanestep.toolchain import cache
from lanestep.toolchain.build import compile_all
from lanestep.toolchain.carried import SECTION, archived_records, program_record, source_record
from lanestep.toolchain.cc.arguments import Invocation
from lanestep.toolchain.compilation import Product
from lanestep.toolchain.inputs import dependency_rule, for_make
from lanestep.toolchain.link import OPENMP_LIBRARY, files_named_by, link, runtime_passes
from lanestep.toolchain.passes import DEBUGGABLE_HOST, FAST_HOST, device_pass, host_pass
from lanestep.toolchain.paths import is_user_file
from lanestep.toolchain.source import Language, Source, Target, open_source
from lanestep.toolchain.system import system_compiler
from lanestep.toolchain.tools import Argument, clang, run_tool, side_by_side

CMAKE_TOOLCHAIN = Path(__file__).with_name("cmake") / "toolchain.cmake"


class Driver:
    """`target_for` gives the device that a language is checked against; `launcher` starts lanestep."""

    def __init__(
        self, invocation: Invocation, target_for: Callable[[Language], Target], launcher: Sequence[str]
    ) -> None:
        self._asked, self._target_for, self._launcher = invocation, target_for, launcher

    def run(self) -> None:
        """Raises BuildError with the compiler's or the linker's messages."""
        asked = self._asked
        if asked.action == "device link":  # Device code is linked when the program starts.
            _compile_c("", asked.output or "a_dlink.o")
            return
        if all(name.startswith("-") for name, _ in asked.inputs):
            raise UsageError("no input files")
        sources = {name: self._open(name, language) for name, language in asked.inputs if language}
        if asked.action in ("compile", "preprocess", "dependencies"):
            self._translate(list(sources.values()))
            return
        with cache.workspace() as folder:
            objects = {
                name: str(folder / f"{number}-{Path(name).stem}.o") for number, name in enumerate(sources)
            }
            side_by_side([functools.partial(self._compile, sources[name], objects[name]) for name in sources])
            inputs = [objects.get(name, name) for name, _ in asked.inputs]
            self._combine(inputs, asked.output or ("a.a" if asked.action == "archive" else "a.out"), folder)

    def _open(self, name: str, language: Language) -> Source:
        flags = [*self._asked.flags, *(["-fopenmp"] if self._asked.openmp else [])]
        return open_source(name, flags, language, self._asked.for_nvcc)

    def _translate(self, sources: list[Source]) -> None:
        asked = self._asked
        if not sources:
            raise UsageError("no source files; name the language of an unusual suffix with -x")
        if asked.action == "compile":
            if asked.output and len(sources) > 1:
                raise UsageError("-o cannot name the objects of several sources")
            side_by_side(
                [
                    functools.partial(self._compile, each, asked.output or _object_name(each))
                    for each in sources
                ]
            )
        elif asked.action == "preprocess":
            _write(asked.output, b"".join(map(self._preprocess, sources)))
        else:
            rules = [self._rule(_object_name(source), self._products(source)) for source in sources]
            _write(asked.dependency_file or asked.output, b"".join(rules))

    def _products(self, source: Source) -> list[Product]:
        """The host object, then the device code, whose errors must show now and not at the first run."""
        target = self._target_for(source.language)
        level = self._asked.optimisation or ("-O0" if self._asked.debug else "-O2")
        passes = [host_pass(source, target, [*FAST_HOST, *DEBUGGABLE_HOST, level])]
        return compile_all([*passes, device_pass(source, target)] if source.has_device_code else passes)

    def _preprocess(self, source: Source) -> bytes:
        compilation = host_pass(source, self._target_for(source.language), ["-E"])
        return run_tool(clang(*compilation.arguments)).checked().output

    def _compile(self, source: Source, output: str) -> None:
        products = self._products(source)
        _warn(products[0].warnings or products[-1].warnings)
        digests = {path: digest for product in products for path, digest in product.user_files.items()}
        _attach(source_record(source, digests), products[0].path, output)
        asked = self._asked
        if asked.dependencies:
            made = output if asked.action == "compile" else asked.output or _object_name(source)
            _write(asked.dependency_file or os.path.splitext(made)[0] + ".d", self._rule(made, products))

    def _rule(self, made: str, products: list[Product]) -> bytes:
        asked = self._asked
        files = dict.fromkeys(path for product in products for path in product.prerequisites)
        listed = [path for path in files if asked.dependencies == "all" or is_user_file(path)]
        phony = [dependency_rule([for_make(path)], []) for path in listed[1:] if asked.phony_targets]
        return b"\n".join([dependency_rule(asked.dependency_targets or [for_make(made)], listed), *phony])

    def _combine(self, inputs: list[str], output: str, folder: Path) -> None:
        if self._asked.action == "archive":
            _archive([name for name in inputs if not name.startswith("-")], output)
            return
        if self._asked.action == "shared":  # The program that loads it holds the one runtime.
            _warn(link(["-shared", *inputs], output))
            return
        # From an archive the runtime is linked only if it is called, so a plain C++ tool stays plain.
        runtime = compile_all(runtime_passes(openmp=True))
        _archive([product.path for product in runtime], folder / "runtime.a")
        words = b"".join(os.fsencode(word) + b"\0" for word in (*self._launcher, ""))
        _compile_c(
            f"const char __lanestep_launcher[] = {{{','.join(map(str, words))}}};", folder / "launcher.o"
        )
        uses_libraries = any(name.startswith("-l") or ".so" in name for name in inputs)
        archives = [path for path in files_named_by(inputs) if path.suffix == ".a" and path.is_file()]
        records = [program_record(uses_libraries), *map(archived_records, archives)]
        _attach(b"".join(records), folder / "launcher.o", folder / "program.o")
        _warn(link([*inputs, folder / "program.o", folder / "runtime.a", OPENMP_LIBRARY], output))


def _object_name(source: Source) -> str:
    return f"{source.path.stem}.o"


def _warn(messages: str) -> None:
    sys.stderr.write(printable(messages))


def _write(path: str | None, contents: bytes) -> None:
    if path in (None, "-"):
        sys.stdout.buffer.write(contents)
        return
    try:
        Path(str(path)).write_bytes(contents)
    except OSError as error:
        raise BuildError(f"cannot write {path}: {error.strerror}") from None


def _compile_c(text: str, output: Argument) -> None:
    command = clang(f"--target={system_compiler().triple}", "-w", "-c", "-x", "c", "-", "-o", output)
    run_tool(command, stdin=text.encode()).checked()


def _attach(record: bytes, compiled: Path, output: Argument) -> None:
    with cache.workspace() as folder:
        (folder / "record").write_bytes(record)
        run_tool(
            ["objcopy", f"--add-section={SECTION}={folder / 'record'}", compiled, folder / "object"]
        ).checked()
        _write(os.fspath(output), (folder / "object").read_bytes())


def _archive(objects: Sequence[Argument], output: Argument) -> None:
    Path(output).unlink(missing_ok=True)
    run_tool(["ar", "qcs", os.path.abspath(output), *objects]).checked()
