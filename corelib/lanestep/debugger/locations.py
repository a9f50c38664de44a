"""What the argument of `break`, `until` or `list` names, and where that is in the code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING

from lanestep.debugger.commands.registry import CommandError
from lanestep.debugger.extensions import Extension
from lanestep.debugger.sources import SourceLine, file_label
from lanestep.debugger.stack import focused_frame
from lanestep.errors import LanestepError
from lanestep.ir.names import scope_parts, squeezed
from lanestep.toolchain.demangle import demangle
from lanestep.toolchain.paths import is_user_file
from lanestep.wording import did_you_mean

if TYPE_CHECKING:
    from lanestep.debugger.session import Session
    from lanestep.ir.debuginfo import Subprogram
    from lanestep.ir.model import Instruction
    from lanestep.machine.image import Image, Kernel

_QUOTED_FILE = re.compile(r"""(?:"((?:[^"\\]|\\.)*)"|'([^']*)')\s*:(?!:)\s*(.+)""")
_PLAIN_FILE = re.compile(r"(.*[^:]):(?!:)\s*([^/]+)")
_NUMBER = re.compile(r"[0-9]{1,9}")


@dataclass(frozen=True)
class Location:
    """A line of a file, or a function, perhaps of one file. `file` is as the user wrote it."""

    file: str = ""
    line: int = 0
    function: str = ""

    def __str__(self) -> str:
        return ":".join(str(part) for part in (file_label(self.file), self.function or self.line) if part)


@dataclass(frozen=True)
class Site:
    """A line in one compiled function. `unit` is None in host code."""

    place: SourceLine
    function: str
    symbol: str = ""
    unit: int | None = None


def current_line(session: Session) -> SourceLine:
    """The focused frame's line, or else the top of the main file."""
    frame = focused_frame(session)
    if frame and frame.place:
        return frame.place
    if not session.sources.files:
        raise CommandError("The program has no source files.")
    return SourceLine(session.sources.files[0], 1)


def parse_location(session: Session, text: str) -> Location:
    """`FILE:LINE`, `LINE`, `+N`, `-N`, `FUNCTION` or `FILE:FUNCTION`; nothing is the current line."""
    session.build()
    file = ""
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" and text[0] not in text[1:-1]:
        text = text[1:-1]
    if quoted := _QUOTED_FILE.fullmatch(text):
        file, text = quoted[2] or re.sub(r"\\(.)", r"\1", quoted[1] or ""), quoted[3]
    elif plain := _PLAIN_FILE.fullmatch(text):
        file, text = plain[1].strip(), plain[2]
    if _NUMBER.fullmatch(text):
        return Location(file or current_line(session).file, max(int(text), 1))
    if not text or (text[0] in "+-" and _NUMBER.fullmatch(text[1:])):
        if not session.is_live:
            raise CommandError("No default breakpoint location now selected.")
        here = current_line(session)
        return Location(here.file, max(here.line + int(text or 0), 1))
    return Location(file, function=text.strip("'\""))


class DeviceFunction:
    """A function of the user's that was compiled for the device."""

    def __init__(self, session: Session, unit: int, symbol: str, subprogram: Subprogram) -> None:
        self._session = session
        self.unit, self.symbol, self.subprogram = unit, symbol, subprogram

    @cached_property
    def lines(self) -> list[SourceLine]:
        """The lines that have code, in the order of that code."""
        image = self._session.machine.image
        debug_info, found = image.debug_info(self.unit), []
        for block in image.modules[self.unit].functions[self.symbol].blocks.values():
            for instruction in block:
                location = debug_info.user_location(instruction.dbg) if _is_code(instruction) else None
                if location and location.line:
                    place = SourceLine(location.file, location.line)
                    tidies_up = self._session.sources.is_closing_brace(place, location.column)
                    if not tidies_up or instruction.opcode == "ret":
                        found.append(place)
        return list(dict.fromkeys(found))

    @property
    def is_nested(self) -> bool:
        """Whether it is a lambda, or a member of a local class."""
        debug_info = self._session.machine.image.debug_info(self.unit)
        outer = debug_info.scopes(self.subprogram.number)[1:]
        return any(debug_info.node(scope).kind == "DISubprogram" for scope in outer)

    def site(self, place: SourceLine) -> Site:
        return Site(place, self.subprogram.qualified_name, self.symbol, self.unit)

    def is_called(self, name: str) -> bool:
        """`name` may leave out scopes, template arguments and parameters."""
        if name == self.symbol:
            return True
        name = squeezed(name)
        if name.endswith(")") and not name.endswith("operator()"):
            return bool(
                re.search(
                    rf"(?:^|::){re.escape(name)}(?:const)?$",
                    squeezed(re.sub(r"^[^(<]* ", "::", demangle(self.symbol))),
                )
            )
        return names_function(name, self.subprogram.qualified_name)


def names_function(name: str, qualified_name: str) -> bool:
    """Whether `name` is `qualified_name`, less any outer scopes and trailing template arguments."""
    wanted, parts = scope_parts(squeezed(name).removeprefix("::")), scope_parts(squeezed(qualified_name))
    return len(wanted) <= len(parts) and all(
        part == given or part.startswith(f"{given[:-1]}," if given.endswith(">") else f"{given}<")
        for given, part in zip(reversed(wanted), reversed(parts), strict=False)
    )


def _is_code(instruction: Instruction) -> bool:
    if instruction.opcode == "call":
        return not str(instruction.operands[0].data).startswith("llvm.lifetime")
    return instruction.opcode not in ("alloca", "phi", "declare", "bitcast")


class DeviceFunctions(Extension):
    """Finds device code from the debug information alone, so no kernel has to be lowered for it."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._read: tuple[Image, list[DeviceFunction]] | None = None

    @property
    def all(self) -> list[DeviceFunction]:
        image = self.session.machine.image
        if self._read is None or self._read[0] is not image:
            self._read = image, list(self._functions(image))
        return self._read[1]

    def _functions(self, image: Image) -> Iterator[DeviceFunction]:
        for unit, module in enumerate(image.modules):
            for symbol in filter(module.defines, module.signatures):
                if (number := module.signatures[symbol].dbg) is not None:
                    subprogram = image.debug_info(unit).subprogram(number)
                    if is_user_file(subprogram.file):
                        yield DeviceFunction(self.session, unit, symbol, subprogram)

    def called(self, location: Location) -> list[DeviceFunction]:
        files = self.session.sources.find(location.file) if location.file else None
        return [
            function
            for function in self.all
            if function.is_called(location.function) and (files is None or function.subprogram.file in files)
        ]

    def around(self, place: SourceLine) -> list[Site]:
        """The first line with code at or after `place`, in the functions that hold `place`."""
        started = [f for f in self.all if f.subprogram.file == place.file and f.subprogram.line <= place.line]
        started.sort(key=lambda function: -function.subprogram.line)
        candidates: list[DeviceFunction] = []
        for _, together in groupby(started, lambda function: function.subprogram.line):
            candidates += together
            if not candidates[-1].is_nested:
                break
        return _nearest(candidates, place)

    def following(self, place: SourceLine) -> tuple[int, list[Site]]:
        """The line where the next function after `place` starts, and that function's first code."""
        later = [f for f in self.all if f.subprogram.file == place.file and f.subprogram.line > place.line]
        start = min((function.subprogram.line for function in later), default=0)
        return start, _nearest([function for function in later if function.subprogram.line == start], place)


def _nearest(functions: list[DeviceFunction], place: SourceLine) -> list[Site]:
    lines = (line for function in functions for line in function.lines)
    nearest = min((line for line in lines if line.file == place.file and line >= place), default=None)
    return [function.site(nearest) for function in functions if nearest and nearest in function.lines]


def resolve(session: Session, location: Location) -> list[Site]:
    """Every site that a location means, those on the side that has the focus first."""
    functions = session.extension(DeviceFunctions)
    if location.function:
        sites = [f.site(f.lines[0]) for f in functions.called(location) if f.lines]
        if not (sites := sites or session.host.resolve(location)):
            advice = did_you_mean(location.function, function_names(session))
            raise CommandError(f'Function "{location.function}" not defined.{advice}')
    else:
        places = [SourceLine(file, location.line) for file in session.sources.find(location.file)]
        sites = [site for place in places for site in _resolve_line(session, functions, place)]
    if not sites:
        raise CommandError(f'No code at or after line {location.line} in file "{file_label(location.file)}".')
    twins = _host_twins(session, sites)
    return twins + sites if session.is_live and session.focus.wave is None else sites + twins


def _host_twins(session: Session, sites: list[Site]) -> list[Site]:
    """The host's copies of `__host__ __device__` code. GDB starts slowly, so the symbols are tried first."""
    modules = session.machine.image.modules
    places = {
        site.place
        for site in sites
        if site.unit is not None
        and not modules[site.unit].signatures[site.symbol].is_kernel
        and session.target.host_may_define(_symbol_pattern(site))
    }
    found = (site for place in sorted(places) for site in session.host.resolve(Location(*place)))
    return [site for site in found if site.place in places]


def _symbol_pattern(site: Site) -> str:
    """The host may use other instances of a template than the device does."""
    name = scope_parts(site.function)[-1].partition("<")[0]
    instances = rf"|_Z\w*{len(name)}{re.escape(name)}\w*" if "<" in site.function else ""
    return re.escape(site.symbol) + instances


def _resolve_line(session: Session, functions: DeviceFunctions, place: SourceLine) -> list[Site]:
    if sites := functions.around(place):
        return sites
    if place.line > len(session.sources.lines(place.file)):
        return []
    start, device = functions.following(place)
    host = session.host.resolve(Location(place.file, place.line))
    return host if host and (not device or host[0].place.line < start) else device


def kernel_with(session: Session, site: Site) -> Kernel | None:
    """A kernel that can reach a site: the focused wave's, if it can."""
    if site.unit is None:
        return None
    kernels = session.machine.image.kernels_using(site.unit, site.symbol)
    wave = session.focus.wave
    return (
        wave.dispatch.launch.kernel
        if wave and wave.dispatch.launch.kernel in kernels
        else next(iter(kernels), None)
    )


def check_condition(session: Session, sites: list[Site], condition: str) -> None:
    """Raise the error in a condition, unless it makes sense at one of the sites or cannot be tried yet."""
    failure = None
    for site in sites if condition else ():
        if site.unit is None:
            session.host.check_condition(site, condition)
            return
        if (kernel := kernel_with(session, site)) is None:
            return
        try:
            for pc in session.code(kernel.program).pcs_of([site]):
                session.evaluator.condition(condition, kernel.program, pc)
            return
        except LanestepError as error:
            failure = error
    if failure:
        raise failure


def function_names(session: Session) -> set[str]:
    functions = session.extension(DeviceFunctions).all
    names = {name for f in functions for name in (f.subprogram.name, f.subprogram.qualified_name)}
    return names | {name.partition("<")[0] for name in names}


def complete_location(session: Session, text: str) -> list[str]:
    if " if " in text:
        return list(session.evaluator.complete(text))
    files = [f"{file.rpartition('/')[2]}:" for file in session.sources.files]
    return files + list(function_names(session) if session.is_built else ())
