"""A source file's kernels and their parameters, with the template instances that calls ask for."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lanestep.debugger.locations import names_function
from lanestep.errors import BuildError
from lanestep.ir.debuginfo import DebugInfo
from lanestep.ir.reader import Module
from lanestep.ir.source_types import Signature, SourceType
from lanestep.toolchain import cache
from lanestep.toolchain.build import Build, Purpose, build, preprocessed
from lanestep.toolchain.carried import is_binary
from lanestep.toolchain.source import Target, anchored

# Up to the body or the semicolon. A default argument may have braces of its own.
_TEMPLATE_HEADING = re.compile(rb"\btemplate\s*<(?:[^{;]++|\{[^{};]*\}(?=\s*[,>)]))*+")
_C_TYPES = {
    "b1": "bool",
    "f2": "__half",
    "f4": "float",
    "f8": "double",
    "S1": "char",
    "i1": "signed char",
    "i2": "short",
    "i4": "int",
    "i8": "long",
    "u1": "unsigned char",
    "u2": "unsigned short",
    "u4": "unsigned",
    "u8": "unsigned long",
}


@dataclass(frozen=True)
class Overload:
    """One kernel. `name` has its namespaces and template arguments."""

    compiled: Compiled
    symbol: str
    name: str
    parameters: tuple[tuple[str, SourceType], ...]

    def __str__(self) -> str:
        return f"{self.name}({', '.join(type_.declare(name) for name, type_ in self.parameters)})"

    def answers_to(self, name: str) -> bool:
        return names_function(name, self.name)


class Compiled:
    """One build of the file. `holder` keeps its generated source in the cache."""

    def __init__(self, built: Build, holder: cache.Entry | None = None) -> None:
        self.build = built
        self._holder = holder

    @cached_property
    def module(self) -> Module:
        return Module(self.build.units[0].ir(optimised=False))

    @cached_property
    def info(self) -> DebugInfo:
        return DebugInfo(self.module)

    @cached_property
    def overloads(self) -> list[Overload]:
        return [self._overload(symbol) for symbol in self.module.kernel_names()]

    def _overload(self, symbol: str) -> Overload:
        info, number = self.info, self.module.signatures[symbol].dbg
        if number is None:
            raise BuildError(f"the kernel {symbol} has no debug information, so its parameters are not known")
        node = info.node(number)
        signature = info.type(node.link("type"))
        assert isinstance(signature, Signature)
        names = {each.integer("arg"): each.text("name") for each in info.nodes(node.link("retainedNodes"))}
        parameters = [
            (names.get(place) or f"#{place}", type_) for place, type_ in enumerate(signature.parameters, 1)
        ]
        return Overload(self, symbol, info.subprogram(number).qualified_name, tuple(parameters))


class SourceFile:
    def __init__(self, path: str, target: Target, flags: Sequence[str]) -> None:
        self.path, self._target, self._flags = path, target, anchored(flags)
        self.plain = Compiled(build([path], target, self._flags, host=False, purpose=Purpose.DEBUG))
        self._templates = self._find_templates()

    def _find_templates(self) -> list[str]:
        """A template has no code until it is used, so only the source can tell that it is there."""
        if is_binary(self.path) or not any(
            b"template" in each.read_bytes() for each in self.plain.build.sources
        ):
            return []
        text = preprocessed(self.path, self._target, self._flags)
        return (
            text.entry.derived("templates", lambda: _kernel_templates(text.path.read_bytes()))
            .decode()
            .split()
        )

    def has_template(self, name: str) -> bool:
        is_a_name = re.fullmatch(r"([\w:]+)(<[^;{}#\"\n]*>)?", name.strip())
        return is_a_name is not None and is_a_name[1].rpartition("::")[2] in self._templates

    def instantiate(self, name: str, spelled: Sequence[str]) -> list[Overload]:
        """The kernels that a call of `name` may mean, in the first of these spellings that compiles."""
        if changed := self.plain.build.changed_sources():
            raise BuildError(f"{changed[0]} has changed since it was loaded: load it again")
        reasons: list[str] = []
        for arguments in dict.fromkeys(spelled):
            try:
                compiled = self._with(f"void lanestep_instance() {{ {name}<<<1, 1>>>({arguments}); }}\n")
            except BuildError as error:
                if f"undeclared identifier '{_base(name)}'" in str(error):
                    raise TypeError(f'name the namespace of {name}, as in module["ns::{name}"]') from None
                if f"no matching function for call to '{_base(name).rpartition('::')[2]}'" not in str(error):
                    raise
                reasons = re.findall(r"note: (candidate .*)", str(error))
                continue
            return self._meant(name, compiled)
        raise TypeError("\n  ".join([f"no instance of {name} takes these arguments:", *reasons]))

    def _meant(self, name: str, compiled: Compiled) -> list[Overload]:
        """If the call made no new kernel, it meant one that the file has already."""
        known = {overload.symbol for overload in self.plain.overloads}
        new = [overload for overload in compiled.overloads if overload.symbol not in known]
        found = [overload for overload in new or self.plain.overloads if overload.answers_to(_base(name))]
        if not new and "<" in name and len(found) > 1:
            raise TypeError(f"write {name} as the compiler does: {', '.join(each.name for each in found)}")
        return found

    def _with(self, code: str) -> Compiled:
        is_cuda = self.plain.build.language == "cuda"
        file, prefix = ("instance.cu", "cuda") if is_cuda else ("instance.hip", "hip/hip")
        headers = [f"{prefix}_runtime.h", *([f"{prefix}_fp16.h"] if "__half" in code else [])]
        flags = self._flags
        if '"' in self.path:  # Clang puts the path of an -include in quotes, and escapes nothing.
            headers.insert(0, self.path)
        else:
            flags = [*flags, "-include", self.path]
        text = os.fsencode("".join(f"#include <{header}>\n" for header in headers) + code)
        entry = cache.obtain(cache.digest(file, text), lambda folder: (folder / file).write_bytes(text))
        return Compiled(
            build([entry.path / file], self._target, flags, host=False, purpose=Purpose.DEBUG), entry
        )


def _kernel_templates(text: bytes) -> bytes:
    """The names that may be those of kernel templates, with spaces between."""
    headings = [each for each in _TEMPLATE_HEADING.findall(text) if b"__attribute__((global))" in each]
    return b" ".join(name for heading in headings for name in re.findall(rb"(\w+)\s*\(", heading))


def _base(name: str) -> str:
    return name.partition("<")[0].strip()


def spellings(name: str, values: Sequence[object]) -> tuple[str, ...]:
    """Arguments from which the compiler can deduce a template's parameters; `{}` takes no part in that.

    A name with template arguments may need no help. Numbers count last, so 2.0 suits an array of float32.
    """
    ways = [", ".join(_spelling(value, counts) for value in values) for counts in (False, True)]
    return (", ".join("{}" for _ in values), *ways) if "<" in name else tuple(ways)


def _spelling(value: object, numbers_count: bool) -> str:
    if isinstance(value, np.ndarray) and (element := _C_TYPES.get(value.dtype.str[1:])):
        return f"({element} *)0"
    if not numbers_count:
        return "{}"
    if isinstance(value, np.generic) and (element := _C_TYPES.get(value.dtype.str[1:])):
        return f"({element})0"
    if type(value) is int and not -(2**31) <= value < 2**31:
        return "0L" if value < 2**63 else "0UL"
    return {bool: "false", int: "0", float: "0.0"}.get(type(value), "{}")
