"""The LLVM intrinsics and library functions that compute one scalar from others."""

from collections.abc import Callable
from functools import partial

from lanestep.errors import UnsupportedError
from lanestep.ir.types import DOUBLE, I1, I32, I64, Type, integer
from lanestep.lowering.isa import MATH1, MATH2, OPERATIONS
from lanestep.lowering.numbers import Arithmetic, Number

# Each takes the builder, the result's type and the arguments. A struct result comes as its members' parts.
Intrinsic = Callable[..., Number]


def _bits(a: Number) -> Number:
    return Number(integer(a.type.bits), a.parts)


def _sign(a: Number) -> int:
    return 1 << a.type.bits - 1


def negate(b: Arithmetic, kind: Type, a: Number) -> Number:
    return Number(kind, b.binary("xor", _bits(a), _sign(a)).parts)


def _fabs(b: Arithmetic, kind: Type, a: Number) -> Number:
    return Number(kind, b.binary("and", _bits(a), _sign(a) - 1).parts)


def _copysign(b: Arithmetic, kind: Type, a: Number, sign: Number) -> Number:
    return Number(
        kind, b.binary("or", _bits(_fabs(b, kind, a)), b.binary("and", _bits(sign), _sign(a))).parts
    )


def _real(name: str, b: Arithmetic, _: Type, *args: Number, imm: int = 0) -> Number:
    return b.real(name, *args, imm=imm)


def _library(name: str, b: Arithmetic, kind: Type, a: Number) -> Number:
    number = MATH1.index(name)
    if kind is DOUBLE or f"{name}_f32" not in OPERATIONS:
        return b.real("math1", a, imm=number)
    argument = b.widened(a)
    result = b.emit(f"{name}_f32", argument)
    if name in ("sin", "cos"):
        result = b.emit("far_angles", argument, result, imm=number)
    return b.narrowed(result, kind)


def _nan_wins(name: str, b: Arithmetic, _: Type, x: Number, y: Number) -> Number:
    return b.select(b.compare("uno", x, y), b.real("add", x, y), b.real(name, x, y))


def _rounded_to_integer(name: str, b: Arithmetic, kind: Type, a: Number) -> Number:
    return b.cast("fptosi", b.real(name, a), kind)


def _ldexp(b: Arithmetic, kind: Type, a: Number, exponent: Number) -> Number:
    real = b.widened(a)
    return b.narrowed(b.emit(f"ldexp_f{real.bits}", real, b.resize(exponent, I32, signed=True).reg), kind)


def _frexp(b: Arithmetic, kind: Type, a: Number) -> Number:
    real = b.widened(a)
    return Number(kind, [b.real("fraction", a).reg, b.emit(f"exponent_f{real.bits}", real)])


def _modf(b: Arithmetic, kind: Type, a: Number) -> Number:
    whole = b.real("trunc", a)
    rest = b.select(b.compare("oeq", a, whole), b.number(a.type, 0), b.real("sub", a, whole))
    return Number(kind, [_copysign(b, a.type, rest, a).reg, whole.reg])


def _sincos(b: Arithmetic, kind: Type, a: Number) -> Number:
    return Number(kind, [INTRINSICS[name](b, a.type, a).reg for name in ("sin", "cos")])


def _powi(b: Arithmetic, kind: Type, a: Number, power: Number) -> Number:
    wide = INTRINSICS["pow"](b, DOUBLE, b.cast("fpext", a, DOUBLE), b.cast("sitofp", power, DOUBLE))
    return b.narrowed(wide.reg, kind)


def _is_fpclass(b: Arithmetic, _: Type, a: Number, classes: Number) -> Number:
    fraction = {"half": 10, "bfloat": 7, "float": 23, "double": 52}[a.type.kind]
    sign, normal = _sign(a), 1 << fraction
    infinity, quiet = sign - normal, sign - normal // 2
    positive = [(0, 1), (1, normal), (normal, infinity), (infinity, infinity + 1)]
    # The bit patterns of each class, in the order of the test's mask; NaNs come with both signs.
    ranges = [
        [(low, high), (low + sign, high + sign)] for low, high in ((infinity + 1, quiet), (quiet, sign))
    ]
    ranges += [[(low + sign, high + sign)] for low, high in reversed(positive)] + [
        [span] for span in positive
    ]
    result = b.number(I1, 0)
    for number, spans in enumerate(ranges):
        for low, high in spans if (classes.reg.value or 0) >> number & 1 else ():
            result = b.binary("or", b.compare("ult", b.binary("sub", _bits(a), low), high - low), result)
    return result


def _extreme(name: str, b: Arithmetic, kind: Type, x: Number, y: Number) -> Number:
    if kind.bits in (32, 64):
        return Number(kind, [b.emit(f"{name[1:]}_{'i' if name[0] == 's' else 'u'}{kind.bits}", x.reg, y.reg)])
    return b.select(b.compare(name[0] + ("lt" if name[1:] == "min" else "gt"), x, y), x, y)


def _abs(b: Arithmetic, kind: Type, a: Number, _: Number) -> Number:
    if kind.bits in (32, 64):
        return Number(kind, [b.emit(f"abs_i{kind.bits}", a.reg)])
    return b.select(b.compare("slt", a, 0), b.binary("sub", b.number(kind, 0), a), a)


def _bit_count(name: str, b: Arithmetic, kind: Type, a: Number, *_: Number) -> Number:
    """Works on whole registers, then corrects for the bits that the type does not have."""
    counts = [b.emit(f"{name}_u{part.bits}", part) for part in a.parts]
    width, total = a.reg.bits, counts[0]
    if len(counts) == 2:
        total, first = b.op("add", *counts), int(name == "clz")
        if name != "popcount":
            total = b.emit("select_u64", b.op("ne", a.parts[first], 0), counts[first], total)
    if spare := len(counts) * width - kind.bits:
        total = b.op("sub", total, spare) if name == "clz" else b.op("min", total, kind.bits)
    return b.resize(Number(integer(width), [total]), kind)


def _reversed(name: str, b: Arithmetic, kind: Type, a: Number) -> Number:
    whole = integer(len(a.parts) * a.reg.bits)
    turned = Number(whole, [b.emit(f"{name}_u{part.bits}", part) for part in reversed(a.parts)])
    return Number(kind, b.binary("lshr", turned, whole.bits - kind.bits).parts)


def _funnel(left: bool, b: Arithmetic, kind: Type, high: Number, low: Number, count: Number) -> Number:
    width = kind.bits
    if width in (32, 64) and (left or high.reg is low.reg):
        if high.reg is not low.reg:
            return Number(kind, [b.emit(f"funnel_u{width}", high.reg, low.reg, count.reg)])
        return Number(kind, [b.op("rotate", high.reg, count.reg if left else b.op("mul", count.reg, -1))])
    count = b.binary("urem", count, width)
    rest = b.binary("sub", b.number(kind, width - 1), count)
    if left:
        return b.binary("or", b.binary("shl", high, count), b.binary("lshr", b.binary("lshr", low, 1), rest))
    return b.binary("or", b.binary("shl", b.binary("shl", high, 1), rest), b.binary("lshr", low, count))


def _overflow(name: str, b: Arithmetic, x: Number, y: Number) -> tuple[Number, Number]:
    signed, opcode = name[0] == "s", name[1:]
    result = b.binary(opcode, x, y)
    if opcode == "mul":
        if x.type.bits > 64:
            raise UnsupportedError("overflow checks on 128-bit products are not supported")
        double = I64 if x.type.bits <= 32 else integer(128)
        exact = b.binary("mul", b.resize(x, double, signed), b.resize(y, double, signed))
        return result, b.compare("ne", exact, b.resize(result, double, signed))
    went = b.compare(name[0] + ("lt" if opcode == "add" else "gt"), result, x)
    return result, b.binary("xor", went, b.compare("slt", y, 0)) if signed else went


def _with_overflow(name: str, b: Arithmetic, kind: Type, x: Number, y: Number) -> Number:
    result, overflowed = _overflow(name, b, x, y)
    return Number(kind, result.parts + overflowed.parts)


def _saturating(name: str, b: Arithmetic, kind: Type, x: Number, y: Number) -> Number:
    result, overflowed = _overflow(name, b, x, y)
    if name[0] == "u":
        return b.select(overflowed, b.number(kind, -(name == "uadd")), result)
    return b.select(overflowed, b.binary("xor", b.binary("ashr", result, kind.bits - 1), _sign(x)), result)


def _to_integer_saturating(sign: str, b: Arithmetic, kind: Type, a: Number) -> Number:
    """A plain cast, as GPUs do it: a type narrower than 32 bits keeps the low bits of a 32-bit result."""
    nvidia = b.context.style.nvidia
    if kind.bits <= 8 and not nvidia:
        sign = "s"
    whole = I32 if kind.bits <= 32 else I64 if kind.bits <= 64 else integer(128)
    result = b.cast(f"fpto{sign}i", a, whole)
    if not nvidia and max(a.type.bits, whole.bits) > 32:  # Here the core gives NVIDIA's answer for a NaN.
        result = b.select(b.compare("uno", a, a), b.number(whole, 0), result)
    return b.resize(result, kind)


def _three_way(sign: str, b: Arithmetic, kind: Type, x: Number, y: Number) -> Number:
    above, below = (b.resize(b.compare(sign + order, x, y), kind) for order in ("gt", "lt"))
    return b.binary("sub", above, below)


def _first(_b: Arithmetic, _kind: Type, a: Number, *_: Number) -> Number:
    return a


# By the name between "llvm." and the type suffixes.
INTRINSICS: dict[str, Intrinsic] = {
    "fabs": _fabs,
    "copysign": _copysign,
    "ldexp": _ldexp,
    "frexp": _frexp,
    "modf": _modf,
    "sincos": _sincos,
    "powi": _powi,
    "is.fpclass": _is_fpclass,
    "abs": _abs,
    "fshl": partial(_funnel, True),
    "fshr": partial(_funnel, False),
    "ptrmask": lambda b, kind, pointer, mask: b.binary("and", pointer, mask),
    "is.constant": lambda b, kind, _: b.number(kind, 0),
    "objectsize": lambda b, kind, _, least, *__: b.number(kind, least.reg.value - 1),
    **dict.fromkeys(("expect", "expect.with.probability", "canonicalize", "launder.invariant.group"), _first),
    **{name: partial(_real, name) for name in ("sqrt", "floor", "ceil", "trunc", "rint", "round", "fma")},
    **{name: partial(_real, "rint") for name in ("nearbyint", "roundeven")},
    "fmuladd": partial(_real, "fma"),
    **{f"{name}{style}": partial(_real, name) for name in ("min", "max") for style in ("num", "imumnum")},
    **{f"{name}imum": partial(_nan_wins, name) for name in ("min", "max")},
    **{
        f"{size}{name}": partial(_rounded_to_integer, name)
        for size in ("l", "ll")
        for name in ("rint", "round")
    },
    **{name: partial(_library, name) for name in MATH1},
    **{name: partial(_real, "math2", imm=number) for number, name in enumerate(MATH2)},
    **{name: partial(_extreme, name) for name in ("smin", "smax", "umin", "umax")},
    **{
        name: partial(_bit_count, op)
        for name, op in (("ctpop", "popcount"), ("ctlz", "clz"), ("cttz", "ctz"))
    },
    **{name: partial(_reversed, name) for name in ("bswap", "bitreverse")},
    **{
        f"{s}{op}.with.overflow": partial(_with_overflow, s + op)
        for s in "su"
        for op in ("add", "sub", "mul")
    },
    **{f"{s}{op}.sat": partial(_saturating, s + op) for s in "su" for op in ("add", "sub")},
    **{f"fpto{sign}i.sat": partial(_to_integer_saturating, sign) for sign in "su"},
    **{f"{sign}cmp": partial(_three_way, sign) for sign in "su"},
}
