"""What names mean at one instruction of a kernel, or outside all kernels."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import TYPE_CHECKING

from lanestep.debugger.expressions import dynamic_shared
from lanestep.debugger.expressions.parser import parse_type
from lanestep.debugger.expressions.stock_types import INTEGERS, stock_type
from lanestep.debugger.expressions.syntax import Name
from lanestep.debugger.values.errors import ExpressionError
from lanestep.debugger.values.viewpoint import Viewpoint, location_at
from lanestep.ir.debuginfo import SourceVariable, Subprogram
from lanestep.ir.names import Constant, Names
from lanestep.ir.source_types import Array, Member, Pointer, Record, SourceType
from lanestep.toolchain.demangle import demangle
from lanestep.toolchain.paths import is_user_file

if TYPE_CHECKING:
    from lanestep.lowering.program import Function, Program, Variable
    from lanestep.machine.machine import Machine

_STEP = re.compile(r"DW_OP_deref|DW_OP_plus_uconst,? (\d+)")


@dataclass(frozen=True)
class Symbol:
    """A variable: `home` is a local, or a fixed address. From there, `members` lead through `this`."""

    name: str
    type: SourceType
    #: "argument", "capture", "local", "shared" or "global".
    role: str
    home: Variable | int
    #: The block that a local belongs to.
    scope: int | None = None
    #: False if a lane here has yet to pass its declaration.
    ready: bool = True
    #: The type of the variable at `home`, if that is not this one.
    owner_type: SourceType | None = None
    members: tuple[Member, ...] = ()

    @property
    def steps(self) -> list[int | None]:
        """The way from its home to a structured binding: offsets, and None for a pointer to follow."""
        operations = "" if isinstance(self.home, int) else self.home.expression
        return [int(offset) if offset else None for offset in _STEP.findall(operations)]

    def type_at(self, at: Viewpoint | None) -> SourceType:
        """The length of an `extern __shared__` array is the launch's to say."""
        array = self.type
        if self.role == "shared" and isinstance(array, Array) and array.count is None and at and at.wave:
            return Array.of(
                array.element, at.wave.dispatch.launch.dynamic_shared // max(array.element.size, 1)
            )
        return self.type


Meaning = Symbol | Constant | SourceType | Subprogram


class Catalog:
    """What all the scopes of one machine share."""

    def __init__(self, machine: Machine, source_lines: Callable[[str], Sequence[str]]) -> None:
        self.machine = machine
        self.names = cache(lambda unit: Names(machine.image.debug_info(unit)))
        self._source_lines = source_lines
        self.scope_at = cache(lambda program, pc: KernelScope(self, program, pc))

    @cached_property
    def dynamic_arrays(self) -> list[dynamic_shared.Declaration]:
        files = map(str, self.machine.image.build.sources)
        return [
            each for file in files for each in dynamic_shared.declarations(file, self._source_lines(file))
        ]

    def device_variable(self, unit: int, variable: SourceVariable) -> Symbol | None:
        """A variable in global or constant memory."""
        image = self.machine.image
        info, module = image.debug_info(unit), image.modules[unit]
        symbol = info.node(variable.number).text("linkageName") or variable.name
        # Only a function's static variable is not given its linker symbol.
        for name in (
            f"{symbol}.managed",
            symbol,
            *(name for name in module.globals if variable.name in name),
        ):
            found = module.globals.get(name)
            if found and found.dbg is not None and info.variable(found.dbg) == variable:
                if found.section == "shared":
                    return None
                address = image.variable(unit, name).address
                return Symbol(variable.name, info.type(variable.type), "global", address)
        return None


class Scope:
    """Outside any kernel: the device's globals and types, or with no program, the language's own."""

    pc: int | None = None

    def __init__(self, catalog: Catalog | None = None, program: Program | None = None) -> None:
        self.catalog = catalog
        self.program = program

    def _places(self) -> list[tuple[int, int | None]]:
        """The units to look in, each with the scope to start from."""
        return (
            [(unit, None) for unit in range(len(self.catalog.machine.image.modules))] if self.catalog else []
        )

    @property
    def variables(self) -> Sequence[Symbol]:
        """Those of the function, innermost block first."""
        return ()

    def find_local(self, name: str) -> Symbol | None:
        return None

    def _static(self, unit: int, variable: SourceVariable) -> Symbol | None:
        assert self.catalog
        return self.catalog.device_variable(unit, variable)

    def find(self, name: Name) -> Meaning | None:
        if len(name.path) == 1 and (local := self.find_local(name.path[0])):
            return local
        for unit, scope in self._places():
            assert self.catalog
            path = name.path if name.path[0] else name.path[1:]
            meaning = self.catalog.names(unit).find(path, scope if name.path[0] else None)
            if found := self._static(unit, meaning) if isinstance(meaning, SourceVariable) else meaning:
                return found
        if (
            len(name.path) > 1
            and name.path[0]
            and isinstance(owner := self.find(Name(name.path[:1])), SourceType)
        ):
            # A typedef or a template parameter stands for a class: `Traits::size`.
            spelled = tuple(str(owner.resolved).split("::"))
            if spelled != name.path[:1] and spelled[-1:] != name.path[:1]:
                return self.find(Name(("", *spelled, *name.path[1:])))
        return stock_type(name.path[-1]) if name.path[:-1] in ((), ("std",)) else None

    def find_type(self, name: Name) -> SourceType | None:
        meaning = self.find(name)
        return meaning if isinstance(meaning, SourceType) else None

    def is_template(self, name: str) -> bool:
        if self.catalog is None or self.find_local(name):
            return False
        return any(self.catalog.names(unit).is_template(name) for unit, _ in self._places())

    def global_variables(self) -> Iterator[Symbol]:
        """The user's variables that have storage and lie outside any function."""
        for unit, _ in self._places():
            assert self.catalog
            info = self.catalog.machine.image.debug_info(unit)
            for variable in self.catalog.names(unit).global_variables():
                outside = all(
                    info.node(scope).kind != "DISubprogram" for scope in info.scopes(variable.scope)
                )
                if outside and is_user_file(variable.file) and (symbol := self._static(unit, variable)):
                    yield replace(symbol, name=info.qualified_name(variable.number))


class KernelScope(Scope):
    catalog: Catalog
    program: Program
    pc: int

    def __init__(self, catalog: Catalog, program: Program, pc: int) -> None:
        super().__init__(catalog, program)
        self.pc = pc
        self.function = program.function_at(pc)
        self.info = catalog.machine.image.debug_info(self.function.unit)
        self.location = location_at(catalog.machine, program, pc)
        self._innermost = self.location.scope if self.location else self.function.subprogram
        self._chain = self.info.scopes(self._innermost)
        self._is_before_start = self.location is None and self.function is program.functions[-1]

    def _places(self) -> list[tuple[int, int | None]]:
        others = [place for place in super()._places() if place[0] != self.function.unit]
        return [(self.function.unit, self._innermost), *others]

    def _has_passed(self, variable: SourceVariable) -> bool:
        """On a line such as `for (int i = 0; i < n; i++)`, all but the declaration lies in inner blocks."""
        here = self.location
        if here is None or variable.argument:
            return here is not None or (self._is_before_start and variable.argument > 0)
        if variable.file != here.file:
            return True
        return variable.line < here.line or (variable.line == here.line and variable.scope != here.scope)

    @cached_property
    def _locals(self) -> list[tuple[SourceVariable, Symbol]]:
        return self._declared_in(self.function)

    def _declared_in(self, function: Function) -> list[tuple[SourceVariable, Symbol]]:
        """Those of a function's variables that are in view."""
        found = []
        for variable in function.variables if function.unit == self.function.unit else ():
            source = self.info.variable(variable.metadata)
            if self._is_before_start and 0 < source.argument <= len(self.program.arguments):
                launched = self.program.arguments[source.argument - 1]
                variable = variable._replace(expression="", register=None, pointer=None, object=launched)
            if source.scope in self._chain and source.name and (source.argument or not source.artificial):
                role, type_ = "argument" if source.argument else "local", self.info.type(source.type)
                found.append(
                    (
                        source,
                        Symbol(source.name, type_, role, variable, source.scope, self._has_passed(source)),
                    )
                )
        return list({source.number: (source, symbol) for source, symbol in found}.values())

    @cached_property
    def arguments(self) -> list[Symbol]:
        """A lambda's closure is left out: its captures stand for it."""
        ordered = sorted(self._locals, key=lambda pair: pair[0].argument)
        hidden = self._this if self._closure else None
        return [symbol for source, symbol in ordered if source.argument and symbol is not hidden]

    @cached_property
    def variables(self) -> Sequence[Symbol]:
        declared = [pair for pair in self._locals if not pair[0].argument] + self._statics()
        declared.sort(key=lambda pair: (self._chain.index(pair[0].scope), pair[0].line))
        dynamic = [symbol for symbol, is_local in self._dynamic_arrays if is_local]
        return [*(symbol for _, symbol in declared), *dynamic, *self.arguments, *self._captures()]

    def _statics(self) -> list[tuple[SourceVariable, Symbol]]:
        unit = self.function.unit
        blocks = [scope for scope in self._chain if self.info.node(scope).kind != "DINamespace"]
        return [
            (variable, replace(symbol, role="local") if symbol.role == "global" else symbol)
            for variable in self.catalog.names(unit).global_variables()
            if variable.scope in blocks and (symbol := self._static(unit, variable))
        ]

    def _static(self, unit: int, variable: SourceVariable) -> Symbol | None:
        info = self.catalog.machine.image.debug_info(unit)
        for item in self.program.objects:
            is_candidate = item.shared and item.unit == unit and item.metadata is not None
            if is_candidate and info.variable(item.metadata) == variable:
                return Symbol(variable.name, info.type(variable.type), "shared", item.address)
        return super()._static(unit, variable)

    def shared_arrays(self) -> list[Symbol]:
        """All that the kernel has, in scope or not, by names that reach them from here."""
        found = [symbol for symbol, is_local in self._dynamic_arrays if is_local]
        found = found or [symbol for symbol, _ in self._dynamic_arrays[:1]]
        for item in self.program.objects:
            if item.shared and item.metadata is not None:
                info = self.catalog.machine.image.debug_info(item.unit)
                variable = info.variable(item.metadata)
                in_view = not info.scopes(variable.scope) or variable.scope in self._chain
                name = variable.name if in_view else f"{info.qualified_name(variable.scope)}::{variable.name}"
                found.append(Symbol(name, info.type(variable.type), "shared", item.address))
        return found

    @cached_property
    def _dynamic_arrays(self) -> list[tuple[Symbol, bool]]:
        """The names for the launch's shared memory, nearest first, and whether each is this function's."""
        item = next((item for item in self.program.objects if item.dynamic), None)
        if item is None or self.location is None:
            return []
        here, first_line = self.location, self.info.subprogram(self.location.scope).line
        earlier = [
            each for each in self.catalog.dynamic_arrays if each.file == here.file and each.line <= here.line
        ]
        found: dict[str, tuple[SourceType | None, bool]] = {}
        for each in (*reversed(earlier), *self.catalog.dynamic_arrays):
            if each.name not in found:
                found[each.name] = (
                    self._written_type(each.element),
                    each in earlier and each.line >= first_line,
                )
        found.setdefault(demangle(item.name).rpartition("::")[2], (None, False))
        return [
            (
                Symbol(name, Array.of(element or INTEGERS["unsigned char"], None), "shared", item.address),
                is_local,
            )
            for name, (element, is_local) in found.items()
        ]

    def _written_type(self, text: str) -> SourceType | None:
        try:
            return parse_type(text, _TypesOnly(self))
        except ExpressionError:
            return None

    @cached_property
    def _this(self) -> Symbol | None:
        return next((symbol for _, symbol in self._locals if symbol.name == "this"), None)

    @cached_property
    def _closure(self) -> Record | None:
        """In a lambda, the struct that holds its captures."""
        record = _record_behind(self._this.type) if self._this else None
        return record if record and record.name == "class {...}" else None

    def _captures(self) -> list[Symbol]:
        if self._this is None or self._closure is None:
            return []
        captures = [_member_of(self._this, (member,), "capture") for member in self._closure.members]
        return [
            replace(capture, name="this") if capture.name == "__this" else capture for capture in captures
        ]

    def find_local(self, name: str) -> Symbol | None:
        """A variable that is declared further down does not yet hide an outer one."""
        if named := [symbol for symbol in self.variables if symbol.name == name]:
            return next((symbol for symbol in named if symbol.ready), named[0])
        this = next((symbol for symbol in self.variables if symbol.name == "this"), None)
        record = _record_behind(this.type) if this else None
        if this and record and (path := record.path_to(name)):
            return _member_of(this, path, "local")
        # A lambda may use its kernel's constants without capturing them.
        kernel = self.program.functions[-1]
        outer = [symbol for _, symbol in self._declared_in(kernel)] if self._closure else []
        return next((symbol for symbol in reversed(outer) if symbol.name == name), None)

    def find(self, name: Name) -> Meaning | None:
        """An `extern __shared__` array may be another function's, so any other meaning comes first."""
        dynamic = (symbol for symbol, _ in self._dynamic_arrays if symbol.name == str(name))
        return super().find(name) or next(dynamic, None)


class _TypesOnly(Scope):
    """A kernel scope without its variables, for reading the declaration of one of them."""

    def __init__(self, scope: KernelScope) -> None:
        super().__init__(scope.catalog)
        self._scope = scope

    def _places(self) -> list[tuple[int, int | None]]:
        return self._scope._places()


def _record_behind(type_: SourceType) -> Record | None:
    resolved = type_.resolved
    resolved = resolved.target.resolved if isinstance(resolved, Pointer) else resolved
    return resolved if isinstance(resolved, Record) else None


def _member_of(owner: Symbol, path: tuple[Member, ...], role: str) -> Symbol:
    return replace(
        owner,
        name=path[-1].name,
        type=path[-1].type,
        role=role,
        owner_type=owner.owner_type or owner.type,
        members=(*owner.members, *path),
    )
