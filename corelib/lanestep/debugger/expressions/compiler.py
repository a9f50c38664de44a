"""Gives a parsed expression its types, and writes the probe that computes it."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from lanestep.debugger.expressions import functions, syntax
from lanestep.debugger.expressions.builtin_variables import BUILTINS, MACROS, Builtins
from lanestep.debugger.expressions.emitter import Operand, bits_type, constant
from lanestep.debugger.expressions.operations import Operations
from lanestep.debugger.expressions.scope import Scope, Symbol
from lanestep.debugger.expressions.syntax import Expression
from lanestep.debugger.expressions.terms import Memory, Slot, Term, Wording
from lanestep.debugger.values.errors import ExpressionError, UnknownNameError
from lanestep.debugger.values.scalars import scalar_of
from lanestep.debugger.values.viewpoint import Viewpoint
from lanestep.ir.debuginfo import Subprogram
from lanestep.ir.names import Constant, scope_parts
from lanestep.ir.source_types import (
    BOOL,
    INT,
    LONG,
    UNSIGNED_LONG,
    VOID,
    Array,
    Integer,
    Pointer,
    Record,
    Reference,
    SourceType,
)
from lanestep.lowering.program import Space
from lanestep.wording import did_you_mean

if TYPE_CHECKING:
    from lanestep.lowering.program import Register, Variable

SPACES = ("global", "generic", "local", "private_lane")
#: No object's address is this low, so after `local#` such a number is an offset.
_LARGEST_OFFSET = 2**32
#: What CUDA sources are told, whatever the device.
_CUDA_WARP_SIZE = 32


@dataclass(frozen=True)
class Environment:
    """All that an expression can see."""

    scope: Scope
    #: None for a condition, which will run on any wave at any time.
    at: Viewpoint | None
    history: Sequence[Term]
    convenience: Mapping[str, Term]
    hosts_after: Sequence[int]
    #: `$_thread` while no wave has the focus.
    host_thread: int
    #: Evaluates an expression for the focused lane: the `n` of `a[i]@n`.
    count: Callable[[Expression], int]


class Compiler(Operations):
    def __init__(self, environment: Environment) -> None:
        super().__init__(environment.at)
        self._environment = environment
        self._scope = environment.scope
        self.inputs: dict[str, Variable | Register] = {}
        #: The variables that the expression has used.
        self.symbols: list[Symbol] = []

    def term(self, expression: Expression) -> Term:
        match expression:
            case syntax.Literal(type_, value):
                return Term.of(constant(type_, value))
            case syntax.String(data):
                return Term.text(Wording((data,)))
            case syntax.Name():
                return self._named(expression)
            case syntax.Dollar(name):
                return self._dollar(name)
            case syntax.Unary("sizeof", operand):
                return Term.of(Operand(UNSIGNED_LONG, Compiler(self._environment).term(operand).type.size))
            case syntax.Unary(symbol, operand):
                return self.unary(symbol, self.term(operand))
            case syntax.Binary(symbol, left, right):
                return self._binary(symbol, left, right)
            case syntax.Conditional(condition, if_true, if_false):
                truth = self.truth(self.term(condition))
                with self.emit.only_if(truth):
                    one = self.number(self.term(if_true))
                with self.emit.only_if(self.emit.opposite(truth)):
                    other = self.number(self.term(if_false))
                return self.choose(truth, one, other)
            case syntax.Cast(type_, operand):
                return self.cast(self.term(operand), type_)
            case syntax.Field(owner, name):
                return self._field(self.term(owner), name)
            case syntax.Index(array, index):
                return self.index(self.all_lanes_of(array) or self.term(array), self.term(index))
            case syntax.Call():
                return self._call(expression)
            case syntax.InSpace(space, address):
                return self._in_space(space, self.term(address))
        raise ExpressionError("An assignment must be the whole expression. To compare, write ==.")

    def _binary(self, symbol: str, left: Expression, right: Expression) -> Term:
        emit, first = self.emit, self.term(left)
        if symbol == "@":
            return self._repeated(first, right)
        if symbol in ("&&", "||"):
            truth = self.truth(first)
            with emit.only_if(truth if symbol == "&&" else emit.opposite(truth)):
                other = self.truth(self.term(right))
            return Term.of(emit.both(truth, other) if symbol == "&&" else emit.either(truth, other))
        second = self.term(right)
        if symbol == ",":
            return second
        if symbol in ("==", "!=") and functions.is_string(first) and functions.is_string(second):
            equal = functions.strings_equal(self, first, second)
            return Term.of(equal if symbol == "==" else emit.opposite(equal))
        return self.binary(symbol, first, second)

    def _field(self, owner: Term, name: str) -> Term:
        """A static member has no place in its object, so it is looked up by its class."""
        type_ = owner.type.resolved
        record = type_.target.resolved if isinstance(type_, Pointer) else type_
        if isinstance(record, Record) and record.path_to(name) is None:
            static = syntax.Name((*scope_parts(record.name), name))
            if isinstance(self._scope.find(static), Symbol | Constant):
                return self._named(static)
        return self.field(owner, name)

    def _repeated(self, first: Term, times: Expression) -> Term:
        if not isinstance(first.place, Memory) or first.place.bit_size:
            raise ExpressionError("Only values in memory can be extended with '@'.")
        count = self._environment.count(times)
        if not 0 < count * max(first.type.size, 1) < 2**63:
            raise ExpressionError(f"Invalid number {count} of repetitions.")
        return Term(Array.of(first.type, count), first.place)

    def _call(self, call: syntax.Call) -> Term:
        name = call.function.removeprefix("std::").removeprefix("::")
        if name in functions.FUNCTIONS:
            return functions.call(self, name, [self.term(argument) for argument in call.arguments])
        if name.startswith("$") or self._scope.find(syntax.Name(tuple(name.split("::")))) is None:
            raise UnknownNameError(name, did_you_mean(name, functions.FUNCTIONS))
        raise ExpressionError(f"Expressions cannot call the program's functions, such as {name}.")

    def _builtin(self, name: str) -> Term:
        catalog = self._scope.catalog
        if self._scope.program is None or catalog is None:
            if name in ("$_lane", "$_lane_count"):
                return Term.of(Operand(INT, 0))
            if name in ("$_thread", "$_gthread"):
                return Term.of(Operand(INT, self._environment.host_thread))
            raise ExpressionError(f"{name} is <unavailable>: no wave is in focus.")
        if name == "warpSize" and catalog.machine.image.build.language == "cuda":
            return Term.of(Operand(INT, _CUDA_WARP_SIZE))
        return BUILTINS[name](
            Builtins(self.emit, catalog.machine.profile.wave_size, self._environment.hosts_after)
        )

    def _named(self, name: syntax.Name) -> Term:
        spelled = str(name)
        if spelled in BUILTINS and not self._scope.find_local(spelled):
            return self._builtin(spelled)
        match self._scope.find(name):
            case Symbol() as symbol:
                return self._variable(symbol)
            case Constant(type_, data):
                return Term(type_, data)
            case Subprogram():
                raise ExpressionError(f'"{name}" is a function: it has no value to show.')
            case SourceType():
                raise ExpressionError("Attempt to use a type name as an expression.")
        if spelled in MACROS:
            return Term.of(MACROS[spelled])
        known = [*(symbol.name for symbol in self._scope.variables), *BUILTINS]
        raise UnknownNameError(spelled, did_you_mean(spelled, known))

    def _input(self, source: Variable | Register) -> str:
        known = next((name for name, bound in self.inputs.items() if bound is source), None)
        name = known or f"%in{len(self.inputs)}"
        self.inputs[name] = source
        return name

    def _variable(self, symbol: Symbol) -> Term:
        self.symbols.append(symbol)
        type_, home = symbol.owner_type or symbol.type_at(self.at), symbol.home
        place: Memory | Slot
        if isinstance(home, int):
            place = Memory(Operand(UNSIGNED_LONG, home))
        elif home.register is None:
            place = Memory(self.emit.from_pointer(self._input(home), UNSIGNED_LONG))
        else:
            held = Pointer(VOID) if None in symbol.steps else type_
            place = Slot(home.register, self._held(held, self._input(home)))
        for offset in symbol.steps:
            if offset is None:
                place = Memory(self.number(Term(UNSIGNED_LONG, place)))
            elif isinstance(place, Memory):
                place = Memory(self.offset(place.address, offset))
        term = self.followed(Term(type_, place))
        for member in symbol.members:
            term = self.member(
                self.dereference(term) if isinstance(term.type.resolved, Pointer) else term, member
            )
        return term

    def _held(self, type_: SourceType, name: str) -> Operand:
        scalar = scalar_of(type_)
        if isinstance(type_.resolved, Pointer | Reference):
            return self.emit.from_pointer(name, scalar or UNSIGNED_LONG)
        if scalar == BOOL:
            return self.emit.convert(Operand(bits_type(1), name), BOOL)
        return Operand(scalar or bits_type(type_.size), name)

    def _register(self, name: str) -> Register | None:
        program = self._scope.program
        return next((each for each in program.registers if each.name == name), None) if program else None

    def all_lanes_of(self, expression: Expression) -> Term | None:
        """`$v3` alone or under an index is an array with an element for each lane, as in ROCgdb."""
        register = self._register(expression.name) if isinstance(expression, syntax.Dollar) else None
        if not (register and register.is_vector and self.at and self.at.wave):
            return None
        element = _register_type(register)
        bits = self.at.wave.read(register, self.at.frame)
        return Term(Array.of(element, len(bits)), bits.astype(f"u{element.size}").tobytes())

    def _dollar(self, name: str) -> Term:
        if f"${name}" in BUILTINS:
            return self._builtin(f"${name}")
        if position := re.fullmatch(r"(\$?)([0-9]{0,18})", name):
            return self._from_history(bool(position[1]), position[2])
        if register := self._register(name):
            type_ = _register_type(register)
            return Term(type_, Slot(register, Operand(type_, self._input(register))))
        if name == "pc" and self._scope.pc is not None:
            return Term.of(Operand(INT, self._scope.pc))
        if re.fullmatch(r"pc|[svwp][0-9]+", name):
            raise ExpressionError(
                f"This kernel has no register ${name}." if self._scope.program else "No registers."
            )
        return self._environment.convenience.get(name, Term(VOID, b""))

    def _from_history(self, from_end: bool, digits: str) -> Term:
        """`$` is the last value, `$$` the one before it, `$$n` the nth before it, and `$n` the nth of all."""
        history = self._environment.history
        number = len(history) - int(digits or 1) if from_end else int(digits or 0) or len(history)
        if not history and not digits:
            return Term(VOID, b"")
        if not 0 < number <= len(history):
            raise ExpressionError(f"History has not yet reached ${'$' * from_end}{digits}.")
        return history[number - 1]

    def _in_space(self, space: str, term: Term) -> Term:
        """Objects have windows of their own here, so `local#16` is found as if they lay end to end."""
        if space not in SPACES:
            raise ExpressionError(f"Address space {space} is not known. There are: {', '.join(SPACES)}.")
        emit, given = self.emit, self.number(term)
        address = offset = self.integer(Term.of(given), UNSIGNED_LONG)
        if space in ("local", "private_lane"):
            if self._scope.program is None:
                raise ExpressionError(f"The {space} address space needs a wave to be in focus.")
            is_offset = emit.binary("<", offset, Operand(UNSIGNED_LONG, _LARGEST_OFFSET))
            wanted = Space.SHARED if space == "local" else Space.PRIVATE
            for item in sorted(self._scope.program.objects, key=lambda item: item.offset):
                if item.space is wanted and not item.recursive:
                    reached = emit.both(
                        is_offset, emit.binary(">=", offset, Operand(UNSIGNED_LONG, item.offset))
                    )
                    address = emit.select(reached, self.offset(offset, item.address - item.offset), address)
        return Term.of(
            emit.convert(address, given.type if isinstance(given.type, Pointer) else Pointer(VOID))
        )


def _register_type(register: Register) -> Integer:
    return LONG if register.bits > 32 else INT
