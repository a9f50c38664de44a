"""Arithmetic on scalars of any LLVM type, in terms of 32- and 64-bit registers.

An integer narrower than its registers is kept zero-extended; one wider than 64 bits takes two. Half and
bfloat are kept as their bits, and computed in float, whose rounding is fine enough to round twice.
"""

from typing import NamedTuple

from lanestep.errors import UnsupportedError
from lanestep.ir.types import DOUBLE, FLOAT, I1, I32, I64, Type, integer
from lanestep.lowering.context import Context
from lanestep.lowering.graph import Block, Op, Reg
from lanestep.lowering.isa import ENUMS, MATH2, OPERATIONS

_WIDE = {name: 2 * number for number, name in enumerate(ENUMS["WIDE"])}
_RESULT_BITS = {name: int(op.result[1:]) for name, op in OPERATIONS.items() if op.result not in ("", "plan")}
_OPPOSITE = {"ueq": "one", "ugt": "ole", "uge": "olt", "ult": "oge", "ule": "ogt", "ord": "uno"}
_FOLDED = {"add": int.__add__, "and": int.__and__, "or": int.__or__, "xor": int.__xor__, "mul": int.__mul__}


class Number(NamedTuple):
    type: Type
    parts: list[Reg]

    @property
    def reg(self) -> Reg:
        return self.parts[0]


def part_widths(kind: Type) -> list[int]:
    """The registers that a value of any type takes."""
    if 0 < kind.bits <= 64:
        return [32 if kind.bits <= 32 else 64]
    if kind.bits > 128:
        raise UnsupportedError(f"integers of {kind.bits} bits are not supported; the widest has 128")
    return [64, 64] if kind.bits else [width for _, leaf in kind.leaves for width in part_widths(leaf)]


class Arithmetic:
    """Appends instructions to `block`."""

    def __init__(self, context: Context, block: Block, dbg: int | None = None) -> None:
        self.context = context
        self.constant = context.constant
        self.block = block
        self.dbg = dbg

    def append(self, name: str, result: Reg | None, *args: Reg, imm: int = 0) -> Op:
        op = Op(name, result, list(args), self.block, self.dbg, imm)
        self.block.ops.append(op)
        return op

    def emit(self, name: str, *args: Reg, imm: int = 0) -> Reg:
        result = Reg(_RESULT_BITS[name])
        result.source = self.append(name, result, *args, imm=imm)
        return result

    def move(self, to: Reg, value: Reg) -> None:
        self.append(f"move_u{to.bits}", to, value)

    def copy(self, value: Reg) -> Reg:
        return self.emit(f"move_u{value.bits}", value)

    def op(self, name: str, a: Reg, b: Reg | int) -> Reg:
        """An unsigned operation at the width of `a`."""
        b = self.constant(b, a.bits) if isinstance(b, int) else b
        if b.number == 0 and name in ("add", "or", "xor", "shl", "shr"):
            return a
        if name == "add" and a.value is not None and b.number is not None:
            return self.constant(a.value + b.number, a.bits, a.symbol)
        if name in _FOLDED and a.number is not None and b.number is not None:
            return self.constant(_FOLDED[name](a.number, b.number), a.bits)
        return self.emit(f"{name}_u{a.bits}", a, b)

    def number(self, kind: Type, bits: int) -> Number:
        bits &= (1 << kind.bits) - 1
        return Number(
            kind, [self.constant(bits >> 64 * n, width) for n, width in enumerate(part_widths(kind))]
        )

    def _wrapped(self, kind: Type, parts: list[Reg]) -> Number:
        if spare := -kind.bits % parts[-1].bits:
            parts = [*parts[:-1], self.op("and", parts[-1], (1 << parts[-1].bits - spare) - 1)]
        return Number(kind, parts)

    def _extended(self, a: Number, signed: bool) -> list[Reg]:
        """The parts, with the sign in all spare bits if `signed`."""
        top = a.parts[-1]
        spare = -a.type.bits % top.bits
        if not (signed and spare):
            return a.parts
        shifted = self.op("shl", top, spare)
        return [*a.parts[:-1], self.emit(f"shr_i{top.bits}", shifted, self.constant(spare, top.bits))]

    def _wide(self, name: str, a: list[Reg], b: list[Reg], halves: int = 2) -> list[Reg]:
        return [self.emit("wide", *a, *b, imm=_WIDE[name] + half) for half in range(halves)]

    def binary(self, opcode: str, a: Number, b: Number | int) -> Number:
        kind = a.type
        b = self.number(kind, b) if isinstance(b, int) else b
        if opcode == "frem":
            return self.real("math2", a, b, imm=MATH2.index("fmod"))
        if kind.is_float:
            return self.real(opcode[1:], a, b)
        if opcode in ("and", "or", "xor"):
            return Number(kind, [self.op(opcode, x, y) for x, y in zip(a.parts, b.parts, strict=True)])
        signed = opcode in ("sdiv", "srem", "ashr")
        left, right = self._extended(a, signed), self._extended(b, signed and opcode != "ashr")
        if kind.bits > 64:
            return self._wrapped(kind, self._wide(opcode, left, right))
        name = opcode[-3:]
        if name in ("shl", "shr") and self.context.style.nvidia and b.reg.number is None:
            name = f"far_{name}"
        if signed:
            return self._wrapped(kind, [self.emit(f"{name}_i{a.reg.bits}", left[0], right[0])])
        result = [self.op(name, left[0], right[0])]
        return Number(kind, result) if opcode == "lshr" else self._wrapped(kind, result)

    def compare(self, predicate: str, a: Number, b: Number | int) -> Number:
        b = self.number(a.type, b) if isinstance(b, int) else b
        if a.type.is_float:
            return Number(I1, [self._compare_reals(predicate, self.widened(a), self.widened(b))])
        if predicate in ("eq", "ne"):
            tests = [self.op(predicate, x, y) for x, y in zip(a.parts, b.parts, strict=True)]
            return Number(
                I1, tests if len(tests) == 1 else [self.op("and" if predicate == "eq" else "or", *tests)]
            )
        signed, strict = predicate[0] == "s", predicate[2] == "t"
        left, right = self._extended(a, signed), self._extended(b, signed)
        if predicate[1] == "g":
            left, right = right, left
        if a.type.bits <= 64:
            name = f"{'lt' if strict else 'le'}_{'i' if signed else 'u'}{a.reg.bits}"
            return Number(I1, [self.emit(name, left[0], right[0])])
        (less,) = self._wide(f"{predicate[0]}lt", *((left, right) if strict else (right, left)), halves=1)
        return Number(I1, [self.op("ne" if strict else "eq", less, 0)])

    def _compare_reals(self, predicate: str, a: Reg, b: Reg) -> Reg:
        if predicate in ("true", "false"):
            return self.constant(predicate == "true", 32)
        if predicate in _OPPOSITE:
            return self.op("xor", self._compare_reals(_OPPOSITE[predicate], a, b), 1)
        if predicate == "one":
            return self.op("or", self._compare_reals("olt", a, b), self._compare_reals("ogt", a, b))
        if predicate[1] == "g":
            a, b = b, a
        return self.emit(
            f"{'unordered' if predicate == 'uno' else predicate[1:].replace('g', 'l')}_f{a.bits}", a, b
        )

    def select(self, condition: Number, a: Number, b: Number) -> Number:
        pairs = zip(a.parts, b.parts, strict=True)
        return Number(a.type, [self._choose(condition.reg, x, y, a.type is I1) for x, y in pairs])

    def _choose(self, condition: Reg, a: Reg, b: Reg, flags: bool) -> Reg:
        if flags and (b.number == 0 or a.number == 1):
            return self.op("and", condition, a) if b.number == 0 else self.op("or", condition, b)
        return self.emit(f"select_u{a.bits}", condition, a, b)

    def widened(self, a: Number) -> Reg:
        """A float's value as one of the two formats that instructions compute in."""
        if a.type.kind == "half":
            return self.emit("f32_from_half", a.reg)
        return self.op("shl", a.reg, 16) if a.type.kind == "bfloat" else a.reg

    def narrowed(self, value: Reg, kind: Type) -> Number:
        if kind.bits == 16:
            return Number(kind, [self.emit(f"{kind.kind}_from_f{value.bits}", value)])
        return Number(
            kind, [value if value.bits == kind.bits else self.emit(f"f{kind.bits}_from_f{value.bits}", value)]
        )

    def real(self, name: str, *operands: Number, imm: int = 0) -> Number:
        kind = operands[0].type
        if name == "fma" and kind.bits == 16:
            operands = tuple(self.cast("fpext", operand, DOUBLE) for operand in operands)
        args = [self.widened(operand) for operand in operands]
        return self.narrowed(self.emit(f"{name}_f{args[0].bits}", *args, imm=imm), kind)

    def resize(self, a: Number, kind: Type, signed: bool = False) -> Number:
        """Truncates or extends the bits."""
        if a.type.bits == kind.bits:
            return Number(kind, a.parts)
        grows, widths = kind.bits > a.type.bits, part_widths(kind)
        parts = self._extended(a, signed and grows)[: len(widths)]
        if parts[0].bits != widths[0]:
            letter = "i" if signed and grows else "u"
            if parts[0].number is not None and letter == "u":
                parts = [self.constant(parts[0].number, widths[0])]
            else:
                parts = [self.emit(f"{letter}{widths[0]}_from_{letter}{parts[0].bits}", parts[0])]
        if len(parts) < len(widths):
            parts = [
                *parts,
                self.emit("shr_i64", parts[0], self.constant(63, 64)) if signed else self.constant(0, 64),
            ]
        return Number(kind, parts) if grows and not signed else self._wrapped(kind, parts)

    def cast(self, opcode: str, a: Number, kind: Type) -> Number:
        if opcode in ("fpext", "fptrunc"):
            return self.narrowed(self.widened(a), kind)
        if opcode in ("uitofp", "sitofp"):
            return self._to_real(a, kind, opcode == "sitofp")
        if opcode in ("fptoui", "fptosi"):
            return self._to_integer(a, kind, opcode == "fptosi")
        return self.resize(a, kind, opcode == "sext")

    def _to_real(self, a: Number, kind: Type, signed: bool) -> Number:
        parts, width = self._extended(a, signed), 32 if kind is FLOAT else 64
        if len(parts) == 1:
            return self.narrowed(
                self.emit(f"f{width}_from_{'i' if signed else 'u'}{parts[0].bits}", parts[0]), kind
            )
        bits = Number(I64, self._wide(f"{'s' if signed else 'u'}itof{width}", parts, parts, halves=1))
        return self.narrowed(self.resize(bits, integer(width)).reg, kind)

    def _to_integer(self, a: Number, kind: Type, signed: bool) -> Number:
        if kind.bits > 64:
            real = self.cast("fpext", a, DOUBLE).parts * 2
            return self._wrapped(kind, self._wide("ftosi" if signed else "ftoui", real, real))
        real, whole = [self.widened(a)], I32 if kind.bits <= 32 else I64
        converted = self.emit(f"{'i' if signed else 'u'}{whole.bits}_from_f{real[0].bits}", *real)
        return self._wrapped(kind, [converted])

    def repacked(self, pieces: list[Number], kinds: list[Type]) -> list[Number]:
        """The same bits, lowest first, cut into other scalars."""
        results, start = [], 0
        for kind in kinds:
            whole, at = self.number(integer(kind.bits), 0), 0
            for piece in pieces:
                if at < start + kind.bits and start < at + piece.type.bits:
                    bits = self.binary(
                        "lshr", Number(integer(piece.type.bits), piece.parts), max(start - at, 0)
                    )
                    bits = self.resize(bits, whole.type)
                    whole = self.binary(
                        "or", self.binary("shl", bits, at - start) if at > start else bits, whole
                    )
                at += piece.type.bits
            results.append(Number(kind, whole.parts))
            start += kind.bits
        return results
