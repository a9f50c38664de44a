"""Writes a probe's straight-line LLVM IR.

Operations on constants are folded, so an expression with nothing of a wave in it needs no wave to run on.
"""

import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from lanestep.debugger.expressions.stock_types import INTEGERS
from lanestep.debugger.values.scalars import Number, Scalar, decode, encode, is_signed, saturated
from lanestep.ir.source_types import BOOL, FLOAT, UNSIGNED_LONG, Float, Integer

#: What a probe's fault result holds: 0, this, or else one more than an address that it could not read.
DIVISION_BY_ZERO = 2**63


@dataclass(frozen=True)
class Operand:
    """A number in each lane: a constant, or an IR value. A pointer is an i64 and a bool an i1."""

    type: Scalar
    value: Number | str
    #: If this is a product, its factors: adding to it is then one fused operation, as in the program.
    factors: tuple[Operand, Operand] | None = None

    @property
    def constant(self) -> Number | None:
        return None if isinstance(self.value, str) else self.value


def constant(type_: Scalar, number: Number) -> Operand:
    return Operand(type_, decode(type_, encode(type_, number)))


TRUE, FALSE = Operand(BOOL, 1), Operand(BOOL, 0)


def bits_type(size: int) -> Integer:
    return next(type_ for type_ in INTEGERS.values() if type_.size == size and not type_.signed)


def ir_type(type_: Scalar) -> str:
    if isinstance(type_, Float):
        return "bfloat" if type_.is_bfloat else {2: "half", 4: "float", 8: "double"}[type_.size]
    return "i1" if type_ == BOOL else f"i{8 * type_.size}"


def _quotient(left: int, right: int) -> int:
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1) if right else 0


# Each operator: its signed, unsigned and floating-point instruction, and what it does to constants.
_OPERATORS: dict[str, tuple[str, str, str, Callable[[Any, Any], Any]]] = {
    "+": ("add", "add", "fadd", operator.add),
    "-": ("sub", "sub", "fsub", operator.sub),
    "*": ("mul", "mul", "fmul", operator.mul),
    "/": ("sdiv", "udiv", "fdiv", lambda a, b: _quotient(a, b) if isinstance(a, int) else a / b),
    "%": ("srem", "urem", "", lambda a, b: a - b * _quotient(a, b)),
    "&": ("and", "and", "", operator.and_),
    "|": ("or", "or", "", operator.or_),
    "^": ("xor", "xor", "", operator.xor),
    "<<": ("shl", "shl", "", lambda a, b: a << b % 128),
    ">>": ("ashr", "lshr", "", lambda a, b: a >> b % 128),
    "==": ("icmp eq", "icmp eq", "fcmp oeq", operator.eq),
    "!=": ("icmp ne", "icmp ne", "fcmp une", operator.ne),
    "<": ("icmp slt", "icmp ult", "fcmp olt", operator.lt),
    "<=": ("icmp sle", "icmp ule", "fcmp ole", operator.le),
    ">": ("icmp sgt", "icmp ugt", "fcmp ogt", operator.gt),
    ">=": ("icmp sge", "icmp uge", "fcmp oge", operator.ge),
}


class Emitter:
    def __init__(self) -> None:
        self.lines: list[str] = []
        #: Each lane's first reason for having no value (see DIVISION_BY_ZERO).
        self.fault = Operand(UNSIGNED_LONG, 0)
        self._guard = TRUE

    def _emit(self, type_: Scalar, instruction: str) -> Operand:
        name = f"%t{len(self.lines)}"
        self.lines.append(f"{name} = {instruction}")
        return Operand(type_, name)

    def name(self, operand: Operand) -> str:
        """The operand as IR."""
        if isinstance(operand.value, str):
            return operand.value
        if operand.type == BOOL:
            return "true" if operand.value else "false"
        data = encode(operand.type, operand.value)
        bits = int.from_bytes(data, "little", signed=True)
        if isinstance(operand.type, Float):
            return self.name(
                self._emit(operand.type, f"bitcast i{8 * len(data)} {bits} to {ir_type(operand.type)}")
            )
        return str(bits)

    def result(self, operand: Operand) -> str:
        """A name for an integer, even if it is a constant or an input."""
        return self.name(
            self._emit(operand.type, f"or {self._typed(operand)}, {self.name(constant(operand.type, 0))}")
        )

    def _typed(self, operand: Operand) -> str:
        return f"{ir_type(operand.type)} {self.name(operand)}"

    def binary(self, symbol: str, left: Operand, right: Operand) -> Operand:
        """A C operator on two operands of one type."""
        signed, unsigned, floating, fold = _OPERATORS[symbol]
        type_ = BOOL if "cmp" in signed else left.type
        is_float = isinstance(left.type, Float)
        if symbol in "/%" and not is_float:
            self.fail_if(
                self.binary("==", right, Operand(right.type, 0)), Operand(UNSIGNED_LONG, DIVISION_BY_ZERO)
            )
        if left.constant is not None and right.constant is not None:
            if not is_float:
                return constant(type_, fold(left.constant, right.constant))
            with np.errstate(all="ignore"):  # doubles are wide enough that rounding twice changes nothing
                return constant(type_, float(fold(np.float64(left.constant), np.float64(right.constant))))
        if symbol in "+-" and (fused := self._fuse(symbol, left, right)):
            return fused
        instruction = floating if is_float else signed if is_signed(left.type) else unsigned
        result = self._emit(type_, f"{instruction} {self._typed(left)}, {self.name(right)}")
        return Operand(type_, result.value, (left, right)) if instruction == "fmul" else result

    def _fuse(self, symbol: str, left: Operand, right: Operand) -> Operand | None:
        if left.factors:
            arguments = (*left.factors, self.negate(right) if symbol == "-" else right)
        elif right.factors:
            first, second = right.factors
            arguments = (self.negate(first) if symbol == "-" else first, second, left)
        else:
            return None
        return self.call(f"llvm.fmuladd.f{8 * left.type.size}", left.type, *arguments)

    def negate(self, operand: Operand) -> Operand:
        if operand.constant is not None:
            return constant(operand.type, -operand.constant)
        if not isinstance(operand.type, Float):
            return self.binary("-", Operand(operand.type, 0), operand)
        negated = self._emit(operand.type, f"fneg {self._typed(operand)}")
        if operand.factors is None:
            return negated
        return Operand(operand.type, negated.value, (self.negate(operand.factors[0]), operand.factors[1]))

    def both(self, left: Operand, right: Operand) -> Operand:
        for one, other in ((left, right), (right, left)):
            if one.constant is not None:
                return other if one.constant else FALSE
        return self.binary("&", left, right)

    def either(self, left: Operand, right: Operand) -> Operand:
        return self.select(left, TRUE, right)

    def opposite(self, truth: Operand) -> Operand:
        return self.binary("^", truth, TRUE)

    def select(self, condition: Operand, if_true: Operand, if_false: Operand) -> Operand:
        if condition.constant is not None:
            chosen = if_true if condition.constant else if_false
            return Operand(chosen.type, chosen.value)
        return self._emit(
            if_true.type, f"select {', '.join(map(self._typed, (condition, if_true, if_false)))}"
        )

    def call(self, function: str, result: Scalar, *arguments: Operand) -> Operand:
        return self._emit(
            result, f"call {ir_type(result)} @{function}({', '.join(map(self._typed, arguments))})"
        )

    def convert(self, operand: Operand, type_: Scalar) -> Operand:
        """C's conversion; like the device's, it saturates from floating point to integer."""
        source = operand.type
        if type_ == BOOL and source != BOOL:
            return self.binary("!=", operand, constant(source, 0))
        if ir_type(source) == ir_type(type_) and operand.constant is None:
            return Operand(type_, operand.value, operand.factors)
        from_float, to_float = isinstance(source, Float), isinstance(type_, Float)
        if operand.constant is not None:
            saturates = from_float and not to_float
            return constant(type_, saturated(operand.constant, type_) if saturates else operand.constant)
        if from_float and to_float:
            if source.size == type_.size:
                return self.convert(self.convert(operand, FLOAT), type_)
            instruction = "fpext" if type_.size > source.size else "fptrunc"
        elif from_float:
            instruction = "fptosi" if is_signed(type_) else "fptoui"
        elif to_float:
            instruction = "sitofp" if is_signed(source) else "uitofp"
        else:
            instruction = "trunc" if type_.size < source.size else "sext" if is_signed(source) else "zext"
        return self._emit(type_, f"{instruction} {self._typed(operand)} to {ir_type(type_)}")

    def reinterpret(self, operand: Operand, type_: Scalar) -> Operand:
        """The same bits as another type of the same size."""
        if BOOL in (operand.type, type_):
            return self.convert(operand, type_)
        if operand.constant is not None:
            return Operand(type_, decode(type_, encode(operand.type, operand.constant)))
        if ir_type(operand.type) == ir_type(type_):
            return Operand(type_, operand.value)
        return self._emit(type_, f"bitcast {self._typed(operand)} to {ir_type(type_)}")

    def from_pointer(self, name: str, type_: Scalar) -> Operand:
        """An input that is a `ptr`."""
        return self._emit(type_, f"ptrtoint ptr {name} to i64")

    def load(self, type_: Scalar, address: Operand) -> Operand:
        pointer = self._emit(UNSIGNED_LONG, f"inttoptr {self._typed(address)} to ptr").value
        readable = self._emit(BOOL, f"call i1 @__lanestep_readable(ptr {pointer}, i64 {type_.size})")
        self.fail_to_read(self.opposite(readable), address)
        stored = bits_type(1) if type_ == BOOL else type_
        return self.convert(self._emit(stored, f"load {ir_type(stored)}, ptr {pointer}, align 1"), type_)

    def fail_to_read(self, condition: Operand, address: Operand) -> None:
        after = self.binary("+", self.convert(address, UNSIGNED_LONG), Operand(UNSIGNED_LONG, 1))
        wrapped = self.binary("==", after, Operand(UNSIGNED_LONG, 0))
        self.fail_if(condition, self.select(wrapped, Operand(UNSIGNED_LONG, 2**64 - 1), after))

    def fail_if(self, condition: Operand, fault: Operand) -> None:
        if (reached := self.both(self._guard, condition)) != FALSE:
            self.fault = self.select(self.both(reached, self.succeeded()), fault, self.fault)

    def succeeded(self) -> Operand:
        return self.binary("==", self.fault, Operand(UNSIGNED_LONG, 0))

    @contextmanager
    def only_if(self, condition: Operand) -> Iterator[None]:
        """Both sides of `p && p->x` run, but a lane fails only on the side that C would have evaluated."""
        outer, self._guard = self._guard, self.both(self._guard, condition)
        try:
            yield
        finally:
            self._guard = outer
