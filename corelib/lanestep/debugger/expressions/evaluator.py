"""A session's way to expressions: their values, conditions, the value history and the frame's variables."""

import re
from typing import TYPE_CHECKING

from lanestep.debugger.commands.print_settings import print_style
from lanestep.debugger.expressions import syntax
from lanestep.debugger.expressions.builtin_variables import BUILTINS
from lanestep.debugger.expressions.compiler import Compiler, Environment
from lanestep.debugger.expressions.emitter import Operand
from lanestep.debugger.expressions.parser import parse, parse_list, parse_type
from lanestep.debugger.expressions.probes import Probes, computed_value, variable_value
from lanestep.debugger.expressions.scope import Catalog, KernelScope, Scope, Symbol
from lanestep.debugger.expressions.syntax import Expression
from lanestep.debugger.expressions.terms import Memory, Term
from lanestep.debugger.extensions import Extension
from lanestep.debugger.values.errors import ExpressionError, UnknownNameError
from lanestep.debugger.values.formats import (
    MAX_VALUE_SIZE,
    format_argument,
    format_value,
    pointee_label,
)
from lanestep.debugger.values.printf import printed
from lanestep.debugger.values.scalars import scalar_of
from lanestep.debugger.values.tree import Node, ValueNode
from lanestep.debugger.values.value import Value
from lanestep.debugger.values.viewpoint import Viewpoint
from lanestep.ir.source_types import INT, UNSIGNED_LONG, VOID, Record, Signature, SourceType
from lanestep.machine.masks import has_lane

if TYPE_CHECKING:
    from lanestep.debugger.session import Session
    from lanestep.lowering.program import Frame, Program
    from lanestep.machine.loading import Probe
    from lanestep.machine.waves import Wave


class Evaluator(Extension):
    """Wherever `at` may be left out, it is the focus."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.history: list[Term] = []
        self.convenience: dict[str, Term] = {}
        self._known: tuple[Catalog, Probes] | None = None

    def _for_machine(self) -> tuple[Catalog, Probes]:
        session = self.session
        if self._known is None or self._known[0].machine is not session.machine:
            self._known = Catalog(session.machine, session.sources.lines), Probes(session.machine)
        return self._known

    def here(self) -> Viewpoint:
        focus = self.session.focus
        if (wave := focus.wave) is None:
            return Viewpoint(self.session.machine if self.session.is_built else None)
        return self.viewpoint(wave, focus.lane, focus.frame() if has_lane(wave.live, focus.lane) else None)

    def viewpoint(self, wave: Wave, lane: int, frame: Frame | None = None) -> Viewpoint:
        """With no frame given, the lane's innermost."""
        if frame is None and has_lane(wave.live, lane):
            frame = wave.frames(lane)[0]
        return Viewpoint(self.session.machine, wave, lane, frame)

    def scope(self, at: Viewpoint) -> Scope:
        if at.machine is None:
            return Scope()
        catalog = self._for_machine()[0]
        return catalog.scope_at(at.program, at.frame.pc) if at.frame else Scope(catalog, at.program)

    def _compiler(self, scope: Scope, at: Viewpoint | None) -> Compiler:
        def count(expression: Expression) -> int:
            return _whole_number(self._value(expression, at or Viewpoint()))

        hosts_after, host = self.session.threads.hosts_after, self.session.focus.host_thread
        host *= self.session.is_live
        return Compiler(Environment(scope, at, self.history, self.convenience, hosts_after, host, count))

    def set_number(self, name: str, number: int) -> None:
        """Give `$name` a value."""
        self.convenience[name] = Term(INT, number.to_bytes(INT.size, "little", signed=True))

    def evaluate(self, text: str, at: Viewpoint | None = None) -> Value:
        at = at or self.here()
        return self._value(parse(text, self.scope(at)), at)

    def _value(self, expression: Expression, at: Viewpoint) -> Value:
        scope = self.scope(at)
        if isinstance(expression, syntax.Name) and (symbol := scope.find_local(str(expression))):
            return variable_value(symbol, at)
        compiler = self._compiler(scope, at)
        return computed_value(
            compiler, compiler.term(expression), at, self._for_machine()[1] if at.wave else None
        )

    def execute(self, text: str) -> Value:
        """Evaluate at the focus, and carry out any assignments, in the focused lane."""
        at = self.here()
        scope = self.scope(at)
        expression, compiler = parse(text, scope), self._compiler(scope, at)
        if register := compiler.all_lanes_of(expression):
            return computed_value(compiler, register, at, None)
        return self._executed(expression, at)

    def _executed(self, expression: Expression, at: Viewpoint) -> Value:
        if isinstance(expression, syntax.Binary) and expression.operator == ",":
            self._executed(expression.left, at)
            return self._executed(expression.right, at)
        if not isinstance(expression, syntax.Assignment):
            return self._value(expression, at)
        source, target = expression.source, expression.target
        if isinstance(source, syntax.Assignment):
            self._executed(source, at)
            source = source.target
        if isinstance(target, syntax.Dollar) and _is_users_own(target.name):
            old, new = self._value(target, at), self._value(source, at).referent
            self.convenience[target.name] = _copied(new)
            return old if expression.gives_old_value else self._value(target, at)
        place = self._value(target, at).referent
        old = place.holding(place.read())
        new = self._value(syntax.Cast(place.type, source) if scalar_of(place.type) else source, at).referent
        if not scalar_of(place.type) and str(new.type.resolved) != str(place.type.resolved):
            raise ExpressionError(f"Cannot assign a {new.type} to a {place.type}.")
        place.write(new.read())
        if place.register and not place.register.is_vector:
            self.session.console.warn(
                f"It is kept in the scalar register ${place.register.name}, so all lanes changed."
            )
        return old if expression.gives_old_value else place

    def integer(self, text: str) -> int:
        return _whole_number(self.evaluate(text))

    def type_of(self, text: str) -> tuple[SourceType, bool]:
        """The type that `text` names or has, and whether it names it."""
        at = self.here()
        scope = self.scope(at)
        if named := parse_type(text, scope):
            return named, True
        expression = parse(text, scope)
        meaning = scope.find(expression) if isinstance(expression, syntax.Name) else None
        if isinstance(meaning, Symbol) and (meaning.role != "global" or text not in BUILTINS):
            return meaning.type_at(at), False
        return self._compiler(scope, at).term(expression).type, False

    def condition(self, text: str, program: Program, pc: int) -> Probe:
        """A probe that is true for the lanes where `text` is, and can be evaluated."""
        return self._test(text, program, pc, None)[0]

    def search_probe(self, text: str, program: Program, pc: int, frame: Frame | None) -> Probe:
        """A condition for lanes that may stand anywhere: a variable not yet declared counts as unknown."""
        probe, symbols = self._test(text, program, pc, frame)
        for symbol in symbols:
            if not symbol.ready:
                raise UnknownNameError(symbol.name)
        return probe

    def _test(self, text: str, program: Program, pc: int, frame: Frame | None) -> tuple[Probe, list[Symbol]]:
        catalog, probes = self._for_machine()
        scope = catalog.scope_at(program, pc)
        compiler = self._compiler(scope, None)
        truth = compiler.truth(compiler.term(parse(text, scope)))
        holds = compiler.emit.both(truth, compiler.emit.succeeded())
        return probes.of(compiler, program, [holds], frame), compiler.symbols

    def record(self, value: Value, letter: str = "") -> str:
        """Enter a value in the history, and give the line that says so."""
        text = format_value(value, letter, style=print_style(self.session))
        if value.type == VOID:
            return text
        self.history.append(_copied(value.referent))
        return f"${len(self.history)} = {text}"

    def printf(self, text: str, at: Viewpoint | None = None) -> str:
        at = at or self.here()
        template, *arguments = parse_list(text, self.scope(at)) or [syntax.Name(())]
        if not isinstance(template, syntax.String):
            raise ExpressionError('Bad format string: write printf "FORMAT", ARGUMENTS.')
        return printed(template.data, [self._value(argument, at).referent for argument in arguments])

    def arguments(self, wave: Wave, lane: int, frame: Frame) -> str:
        """`v=0x7f0000200000 <input>, n=300`."""
        at = Viewpoint(self.session.machine, wave, lane, frame)
        scope = self.scope(at)
        assert isinstance(scope, KernelScope)
        return ", ".join(
            f"{each.name}={format_argument(variable_value(each, at))}" for each in scope.arguments
        )

    def variables(self) -> list[tuple[Symbol, Value]]:
        """Those of the focused frame, innermost block first."""
        self.session.focus.frame()
        at = self.here()
        return [(symbol, variable_value(symbol, at)) for symbol in self.scope(at).variables]

    def node(self, text: str) -> Node:
        try:
            return ValueNode(text, text, "expression", self.evaluate(text))
        except ExpressionError as error:
            return Node(text, text, "expression", f"<{error}>")

    def describe_address(self, address: int, wave: Wave) -> str:
        """`flags+16`, or failing that the number."""
        return pointee_label(Viewpoint(self.session.machine, wave), address) or hex(address)

    def names(self) -> list[str]:
        scope = self.scope(self.here())
        symbols = (*scope.variables, *scope.global_variables())
        return [*(symbol.name for symbol in symbols), *BUILTINS, *(f"${name}" for name in self.convenience)]

    def complete(self, text: str) -> list[str]:
        """The words that the last word of `text` could become: variables, or members after `.` and `->`."""
        access = re.search(r"([\w$\[\]]+(?:(?:\.|->)[\w\[\]]+)*)(\.|->)\s*\w*$", text)
        if access is None:
            return self.names()
        type_ = self.type_of(access[1])[0].resolved
        while (inner := getattr(type_, "target", None)) is not None:
            type_ = inner.resolved
        start = re.split(r"[\s,(\[*&=!<>+]", text[: access.end(2)])[-1]
        return [start + name for name in type_.member_names()] if isinstance(type_, Record) else []


def _is_users_own(name: str) -> bool:
    return f"${name}" not in BUILTINS and not re.fullmatch(r"\$?[0-9]*|pc|[svwp][0-9]+", name)


def _whole_number(value: Value) -> int:
    number = value.number()
    if isinstance(number, float):
        raise ExpressionError(f"An integer is needed here, not a {value.type}.")
    return number


def _copied(value: Value) -> Term:
    """The focused lane's value as it is now. A very large one is only referred to."""
    is_copyable = value.type.size <= MAX_VALUE_SIZE and not isinstance(value.type.resolved, Signature)
    if not is_copyable and value.address is not None:
        return Term(value.type, Memory(Operand(UNSIGNED_LONG, value.address)))
    return Term(value.type, value.read())
