"""Resolves names across a program's units, and gives constant data its bytes."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from lanestep.errors import BuildError, UnsupportedError
from lanestep.ir.model import Function, Global, Instruction, Value
from lanestep.ir.reader import Module
from lanestep.ir.types import Type, align_up, signed
from lanestep.lowering.program import Symbol

# Below every object's window, so that a function's address is never valid as data.
_FUNCTION_BASE = 0x0800_0000_0000
_PRIVATE_LINKAGE = {"internal", "private"}


class Parameter(NamedTuple):
    """A kernel parameter's place among the argument bytes."""

    offset: int
    size: int


def kernel_parameters(kernel: Function) -> list[Parameter]:
    parameters, end = [], 0
    for parameter in kernel.parameters:
        kind = parameter.pointee or parameter.type
        alignment = parameter.alignment if parameter.pointee and parameter.alignment else kind.alignment
        parameters.append(Parameter(align_up(end, alignment), kind.size))
        end = parameters[-1].offset + kind.size
    return parameters


def address_steps(gep: Instruction) -> Iterator[tuple[Value | None, int]]:
    """A getelementptr's terms: an index and its scale, or None and a constant offset."""
    kind: Type | None = None
    for index in gep.operands[1:]:
        assert gep.pointee
        if kind and kind.kind == "struct":
            offset, kind = kind.part(index.data)
            yield None, offset
            continue
        kind = kind.element if kind else gep.pointee
        if index.kind == "number":
            yield None, signed(index.data, index.type.bits) * kind.size
        else:
            yield index, kind.size


class Linker:
    def __init__(self, modules: Sequence[Module]) -> None:
        self.modules = modules

    def function(self, symbol: Symbol) -> Function:
        return self.modules[symbol.unit].functions[symbol.name]

    def signature(self, symbol: Symbol) -> Function:
        return self.modules[symbol.unit].signatures[symbol.name]

    def variable(self, symbol: Symbol) -> Global:
        return self.modules[symbol.unit].globals[symbol.name]

    def find_function(self, unit: int, name: str) -> Symbol | None:
        if self.modules[unit].defines(name):
            return Symbol(unit, name)
        for other, module in enumerate(self.modules):
            if module.defines(name) and not _PRIVATE_LINKAGE & {*module.signatures[name].words}:
                return Symbol(other, name)
        return None

    def find_variable(self, unit: int, name: str) -> Symbol:
        own = self.modules[unit].globals[name]
        # Each unit defines the inline variables that it uses, and all must write the same one.
        is_common = "linkonce_odr" in own.words and {"global", "externally_initialized"} & {*own.words}
        if (own.initializer and not is_common) or own.section == "shared":
            return Symbol(unit, name)
        for other, module in enumerate(self.modules):
            found = module.globals.get(name)
            if found and found.initializer and not _PRIVATE_LINKAGE & {*found.words}:
                return Symbol(other, name)
        raise BuildError(f"undefined device variable {name}")

    def function_address(self, unit: int, name: str) -> int:
        """The same in every kernel, since one may call through a pointer that another stored. It is aligned,
        since an odd pointer to a member function means a virtual one."""
        unit, name = self.find_function(unit, name) or (unit, name)
        return _FUNCTION_BASE + (unit << 32) + 4 * self.modules[unit].functions.positions[name]

    @cached_property
    def _pointed_to(self) -> list[Symbol]:
        mentioned = (
            (unit, name) for unit, module in enumerate(self.modules) for name in module.address_taken
        )
        found = dict.fromkeys(self.find_function(unit, name) for unit, name in mentioned)
        return [symbol for symbol in found if symbol and not self.signature(symbol).is_kernel]

    def call_targets(self, unit: int, call: Instruction) -> list[Symbol]:
        """The functions that a call may reach."""
        callee = call.operands[0]
        if callee.kind == "assembly":
            return []
        if callee.kind == "global":
            found = self.find_function(unit, callee.data)
            return [found] if found else []

        def fits(function: Function) -> bool:
            declared = [function.type, *(parameter.type for parameter in function.parameters)]
            given = [call.type, *(argument.type for argument in call.operands[1:])]
            return [kind.leaves for kind in declared] == [kind.leaves for kind in given]

        return [symbol for symbol in self._pointed_to if fits(self.signature(symbol))]

    def callees(self, symbol: Symbol) -> list[Symbol]:
        calls = (i for block in self.function(symbol).blocks.values() for i in block if i.opcode == "call")
        return list(
            dict.fromkeys(target for call in calls for target in self.call_targets(symbol.unit, call))
        )

    def write_initial_value(
        self, symbol: Symbol, into: memoryview, address_of: Callable[[Symbol], int]
    ) -> None:
        """Fills zeroed memory with a variable's initial value."""

        def number(value: Value) -> int:
            if value.kind == "global":
                if value.data in self.modules[symbol.unit].functions:
                    return self.function_address(symbol.unit, value.data)
                return address_of(self.find_variable(symbol.unit, value.data))
            if value.kind != "expression":
                return int(value.data or 0)
            first, *others = map(number, value.data.operands)
            match value.data.opcode:
                case "getelementptr":
                    return first + sum(offset for _, offset in address_steps(value.data))
                case "add":
                    return first + others[0]
                case "sub":
                    return first - others[0]
                case "bitcast" | "ptrtoint" | "inttoptr" | "trunc":
                    return first
            raise UnsupportedError(
                f"{value.data.opcode} in the initial value of {symbol.name} is not supported"
            )

        def write(value: Value, at: int) -> None:
            if value.kind == "aggregate":
                for index, member in enumerate(value.data):
                    write(member, at + value.type.part(index)[0])
            elif value.kind == "string":
                into[at : at + len(value.data)] = value.data
            elif value.kind not in ("zero", "undef"):
                size = value.type.stored_size
                into[at : at + size] = (number(value) % (1 << 8 * size)).to_bytes(size, "little")

        if initializer := self.variable(symbol).initializer:
            write(initializer, 0)
