"""The functions that an expression may call. They give what the device's own would."""

import math
import re
from collections.abc import Callable, Sequence
from functools import partial, reduce

from lanestep.debugger.expressions.emitter import FALSE, Operand, bits_type, constant, ir_type
from lanestep.debugger.expressions.operations import Operations, common_type, promoted
from lanestep.debugger.expressions.stock_types import INTEGERS
from lanestep.debugger.expressions.terms import Term, Text, Wording
from lanestep.debugger.values.errors import ExpressionError
from lanestep.debugger.values.scalars import Scalar
from lanestep.ir.source_types import BFLOAT, DOUBLE, FLOAT, HALF, INT, UNSIGNED, Array, Float
from lanestep.lowering.isa import MATH1, MATH2
from lanestep.wording import counted_plainly

_LONG_LONG, _UNSIGNED_LONG_LONG = INTEGERS["long long"], INTEGERS["unsigned long long"]

#: Math functions by their number of arguments. Each also has a form that ends in `f`.
_LIBRARY = {1: MATH1, 2: MATH2}
_INTRINSICS = {
    1: ["sqrt", "floor", "ceil", "trunc", "round", "rint"],
    2: ["copysign", "fmin", "fmax"],
    3: ["fma"],
}
_INTRINSIC_NAMES = {"fmin": "minnum", "fmax": "maxnum"}


def _real(operations: Operations, term: Term, type_: Float | None = None) -> Operand:
    """As <cmath> sees an argument: an integer becomes a double."""
    number = operations.number(term)
    natural = (FLOAT if number.type.size <= 4 else DOUBLE) if isinstance(number.type, Float) else DOUBLE
    return operations.emit.convert(number, type_ or natural)


def _math(name: str, intrinsic: bool, forced: Float | None, operations: Operations, *terms: Term) -> Operand:
    reals = [_real(operations, term, forced) for term in terms]
    type_ = max((real.type for real in reals), key=lambda each: each.size)
    if intrinsic:
        function = f"llvm.{_INTRINSIC_NAMES.get(name, name)}.f{8 * type_.size}"
    else:
        function = f"__lanestep_{name}{'f' * (type_ == FLOAT)}"
    return operations.emit.call(function, type_, *(operations.emit.convert(real, type_) for real in reals))


def _bits(operations: Operations, real: Operand) -> Operand:
    return operations.emit.reinterpret(real, bits_type(real.type.size))


def _fabs(operations: Operations, term: Term) -> Operand:
    real = _real(operations, term)
    bits = _bits(operations, real)
    cleared = operations.emit.binary("&", bits, Operand(bits.type, 2 ** (8 * real.type.size - 1) - 1))
    return operations.emit.reinterpret(cleared, real.type)


def _abs(operations: Operations, term: Term) -> Operand:
    emit, number = operations.emit, operations.number(term)
    if isinstance(number.type, Float):
        return _fabs(operations, Term.of(number))
    number = emit.convert(number, promoted(number.type))
    return emit.select(emit.binary("<", number, Operand(number.type, 0)), emit.negate(number), number)


def _against_infinity(symbol: str, operations: Operations, term: Term) -> Operand:
    size = _fabs(operations, term)
    return operations.emit.binary(symbol, size, constant(size.type, math.inf))


def _isnan(operations: Operations, term: Term) -> Operand:
    real = _real(operations, term)
    return operations.emit.binary("!=", real, real)


def _signbit(operations: Operations, term: Term) -> Operand:
    bits = _bits(operations, _real(operations, term))
    return operations.emit.binary(">=", bits, Operand(bits.type, 2 ** (8 * bits.type.size - 1)))


def _extreme(symbol: str, operations: Operations, left: Term, right: Term) -> Operand:
    emit, one, other = operations.emit, operations.number(left), operations.number(right)
    type_ = common_type(one.type, other.type)
    one, other = emit.convert(one, type_), emit.convert(other, type_)
    keeps_first = emit.either(emit.binary(symbol, one, other), emit.binary("!=", other, other))
    return emit.select(keeps_first, one, other)


def _population(type_: Scalar, operations: Operations, term: Term) -> Operand:
    count = operations.emit.call(f"llvm.ctpop.{ir_type(type_)}", type_, operations.integer(term, type_))
    return operations.emit.convert(count, INT)


def _reinterpreted(source: Scalar, result: Scalar, operations: Operations, term: Term) -> Operand:
    return operations.emit.reinterpret(operations.emit.convert(operations.number(term), source), result)


def _converted(source: Scalar, result: Scalar, operations: Operations, term: Term) -> Operand:
    return operations.emit.convert(operations.emit.convert(operations.number(term), source), result)


def is_string(term: Term) -> bool:
    type_ = term.type.resolved
    return isinstance(term.place, Text | bytes) and isinstance(type_, Array) and type_.element.size == 1


def strings_equal(operations: Operations, left: Term, right: Term) -> Operand:
    """A string that varies is matched against a fixed one number by number, so a condition stays a probe."""
    if not (is_string(left) and is_string(right)):
        raise ExpressionError("$_streq compares string literals and convenience variables.")
    varying, fixed = sorted(map(_wordings, (left, right)), key=lambda wordings: not wordings[0].numbers)
    if fixed[0].numbers:
        raise ExpressionError("One of two strings that are compared must be a literal.")
    emit, equal = operations.emit, FALSE
    for wording in varying:
        pattern = rb"(0|[1-9][0-9]{0,8}|[1-3][0-9]{9})".join(map(re.escape, wording.pieces))
        if match := re.fullmatch(pattern, fixed[0].pieces[0]):
            pairs = zip(wording.numbers, match.groups(), strict=True)
            tests = (
                emit.binary("==", number, constant(number.type, int(digits))) for number, digits in pairs
            )
            equal = emit.either(equal, reduce(emit.both, tests, wording.applies))
    return equal


def _wordings(term: Term) -> tuple[Wording, ...]:
    if isinstance(term.place, bytes):
        return (Wording((term.place.partition(b"\0")[0],)),)
    assert isinstance(term.place, Text)
    return term.place.wordings


def _streq(operations: Operations, left: Term, right: Term) -> Operand:
    return operations.emit.convert(strings_equal(operations, left, right), INT)


FUNCTIONS: dict[str, tuple[int, Callable[..., Operand]]] = {
    **{
        f"{name}{suffix}": (count, partial(_math, name, table is _INTRINSICS, forced))
        for table in (_LIBRARY, _INTRINSICS)
        for count, names in table.items()
        for name in names
        for suffix, forced in (("", None), ("f", FLOAT))
    },
    "isnan": (1, _isnan),
    "isinf": (1, partial(_against_infinity, "==")),
    "isfinite": (1, partial(_against_infinity, "<")),
    "signbit": (1, _signbit),
    "abs": (1, _abs),
    "fabs": (1, _fabs),
    "fabsf": (1, lambda operations, term: _fabs(operations, Term.of(_real(operations, term, FLOAT)))),
    "min": (2, partial(_extreme, "<=")),
    "max": (2, partial(_extreme, ">=")),
    "__popc": (1, partial(_population, UNSIGNED)),
    "__popcll": (1, partial(_population, _UNSIGNED_LONG_LONG)),
    "__float_as_int": (1, partial(_reinterpreted, FLOAT, INT)),
    "__float_as_uint": (1, partial(_reinterpreted, FLOAT, UNSIGNED)),
    "__int_as_float": (1, partial(_reinterpreted, INT, FLOAT)),
    "__uint_as_float": (1, partial(_reinterpreted, UNSIGNED, FLOAT)),
    "__double_as_longlong": (1, partial(_reinterpreted, DOUBLE, _LONG_LONG)),
    "__longlong_as_double": (1, partial(_reinterpreted, _LONG_LONG, DOUBLE)),
    "__half2float": (1, partial(_converted, HALF, FLOAT)),
    "__float2half": (1, partial(_converted, FLOAT, HALF)),
    "__bfloat162float": (1, partial(_converted, BFLOAT, FLOAT)),
    "__float2bfloat16": (1, partial(_converted, FLOAT, BFLOAT)),
    "$_streq": (2, _streq),
}


def call(operations: Operations, name: str, arguments: Sequence[Term]) -> Term:
    count, function = FUNCTIONS[name]
    if len(arguments) != count:
        raise ExpressionError(f"{name} takes {counted_plainly(count, 'argument')}, not {len(arguments)}.")
    return Term.of(function(operations, *arguments))
