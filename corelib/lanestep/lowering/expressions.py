"""Translates the IR instructions that neither branch nor call."""

from collections.abc import Callable

from lanestep.errors import UnsupportedError
from lanestep.ir.model import Instruction, Value
from lanestep.ir.syntax import BINARY, CASTS
from lanestep.ir.types import I8, I32, I64, Type, integer
from lanestep.lowering.context import Context
from lanestep.lowering.graph import ATOMIC, EXTENSIONS, VOLATILE, Block, Op, Reg
from lanestep.lowering.intrinsics import negate
from lanestep.lowering.isa import CONSTANTS, ENUMS
from lanestep.lowering.linking import address_steps
from lanestep.lowering.numbers import Arithmetic, Number, part_widths

SCOPES = {name: number for number, name in enumerate(ENUMS["SCOPE"])}
_SYNC_SCOPES = {"singlethread": "wave", "wavefront": "wave", "agent": "device", "": "system"}
_ORDERINGS = {
    "volatile": VOLATILE,
    "unordered": ATOMIC,
    "monotonic": ATOMIC,
    "acquire": ATOMIC | CONSTANTS["ACQUIRE"],
    "release": ATOMIC | CONSTANTS["RELEASE"],
    **dict.fromkeys(("acq_rel", "seq_cst"), ATOMIC | CONSTANTS["ACQUIRE"] | CONSTANTS["RELEASE"]),
}
# No GPU instruction asks for more, whatever the type's alignment.
_STRICTEST_ALIGNMENT = 16


def split(kind: Type, parts: list[Reg]) -> list[Number]:
    """A value's scalars."""
    if kind.bits:
        return [Number(kind, parts)]
    rest = iter(parts)
    return [Number(leaf, [next(rest) for _ in part_widths(leaf)]) for _, leaf in kind.leaves]


def _pieces(size: int) -> list[int]:
    """Access sizes that make up `size` bytes."""
    return [8] * (size // 8) + [piece for piece in (4, 2, 1) if size & piece]


class Expressions(Arithmetic):
    def __init__(self, context: Context, block: Block, unit: int) -> None:
        super().__init__(context, block)
        self.unit = unit
        self.values: dict[str, list[Reg]] = {}

    def parts(self, value: Value) -> list[Reg]:
        match value.kind:
            case "local":
                return self.values[value.data]
            case "number":
                return self.number(value.type, value.data).parts
            case "global":
                return [self.context.address_of(self.unit, value.data)]
            case "aggregate":
                return [part for member in value.data for part in self.parts(member)]
            case "string":
                return [self.constant(byte, 32) for byte in value.data]
            case "expression":
                return self.compute(value.data)
        return [self.constant(0, width) for width in part_widths(value.type)]

    def scalar(self, value: Value) -> Number:
        return Number(value.type, self.parts(value))

    def elementwise(self, compute: Callable[..., Number], operands: list[Value]) -> list[Reg]:
        """Applies a scalar operation to scalars, or to each element of vectors."""
        if not any(operand.type.kind == "vector" for operand in operands):
            return compute(*map(self.scalar, operands)).parts
        columns = [split(operand.type, self.parts(operand)) for operand in operands]
        count = max(map(len, columns))
        return [part for n in range(count) for part in compute(*(c[n % len(c)] for c in columns)).parts]

    def compute(self, instruction: Instruction) -> list[Reg]:
        opcode, operands, kind = instruction.opcode, instruction.operands, instruction.type
        if opcode in BINARY:
            return self.elementwise(lambda a, b: self._binary(instruction, a, b), operands)
        if opcode == "bitcast":
            return self._bitcast(operands[0], kind)
        if opcode in CASTS:
            # A value known not to be negative may as well be extended as signed, as most indices are.
            opcode = (
                "sext"
                if "nneg" in instruction.words and operands[0].type is I32 and opcode == "zext"
                else opcode
            )
            return self.elementwise(lambda a: self.cast(opcode, a, kind.scalar), operands)
        if opcode in ("icmp", "fcmp"):
            return self.elementwise(lambda a, b: self.compare(instruction.words[-1], a, b), operands)
        if opcode == "unsupported":
            raise UnsupportedError(instruction.words[0])
        handler: Callable[[Instruction], list[Reg]] = getattr(self, f"_{opcode}")
        return handler(instruction)

    def _binary(self, instruction: Instruction, a: Number, b: Number) -> Number:
        words = instruction.words
        opcode = "add" if "disjoint" in words else instruction.opcode
        if opcode in ("udiv", "urem") and b.type.bits <= 64 and (b.reg.number or 0).bit_count() == 1:
            divisor = b.reg.number or 0
            return (
                self.binary("lshr", a, divisor.bit_length() - 1)
                if opcode == "udiv"
                else self.binary("and", a, divisor - 1)
            )
        result = self.binary(opcode, a, b)
        source = result.reg.source
        if source and source.name == "add_u32" and a.type is I32 and result.reg not in (a.reg, b.reg):
            source.exact = tuple(
                kind for kind, word in (("i32", "nsw"), ("u32", "nuw")) if {word, "disjoint"} & {*words}
            )
        return result

    def _bitcast(self, value: Value, kind: Type) -> list[Reg]:
        if value.type.scalar.bits == kind.scalar.bits:
            return self.parts(value)
        pieces = self.repacked(split(value.type, self.parts(value)), [leaf for _, leaf in kind.leaves])
        return [part for piece in pieces for part in piece.parts]

    def _freeze(self, instruction: Instruction) -> list[Reg]:
        return self.parts(instruction.operands[0])

    def _fneg(self, instruction: Instruction) -> list[Reg]:
        return self.elementwise(lambda a: negate(self, a.type, a), instruction.operands)

    def _select(self, instruction: Instruction) -> list[Reg]:
        return self.elementwise(self.select, instruction.operands)

    def _getelementptr(self, instruction: Instruction) -> list[Reg]:
        if any(operand.type.kind == "vector" for operand in instruction.operands):
            raise UnsupportedError("vectors of addresses are not supported")
        (address,), offset = self.parts(instruction.operands[0]), 0
        for index, scale in address_steps(instruction):
            if index is None:
                offset += scale
                continue
            reg, kind = self.resize(self.scalar(index), I64, signed=True).reg, "u64"
            if (widening := reg.source) and widening.name in EXTENSIONS:
                reg, kind = widening.args[0], EXTENSIONS[widening.name]
            if scale >= 1 << 31:
                reg, kind, scale = (
                    self.op("mul", self.resize(self.scalar(index), I64, True).reg, scale),
                    "u64",
                    1,
                )
            address = self.emit(f"index_{kind}", address, reg, imm=scale)
        return [self.op("add", address, offset)]

    def _member(self, instruction: Instruction) -> slice:
        kind, start = instruction.operands[0].type, 0
        for index in instruction.indices:
            if kind.kind == "struct":
                start += sum(len(part_widths(member)) for member in kind.members[:index])
            else:
                start += index * len(part_widths(kind.element))
            kind = kind.part(index)[1]
        return slice(start, start + len(part_widths(kind)))

    def _extractvalue(self, instruction: Instruction) -> list[Reg]:
        return self.parts(instruction.operands[0])[self._member(instruction)]

    def _insertvalue(self, instruction: Instruction) -> list[Reg]:
        parts = list(self.parts(instruction.operands[0]))
        parts[self._member(instruction)] = self.parts(instruction.operands[1])
        return parts

    def _elements(self, vector: Value) -> list[Number]:
        return split(vector.type, self.parts(vector))

    def _extractelement(self, instruction: Instruction) -> list[Reg]:
        elements, index = self._elements(instruction.operands[0]), self.scalar(instruction.operands[1])
        if index.reg.number is not None:
            return elements[index.reg.number % len(elements)].parts
        chosen = elements[0]
        for n, element in enumerate(elements[1:], 1):
            chosen = self.select(self.compare("eq", index, n), element, chosen)
        return chosen.parts

    def _insertelement(self, instruction: Instruction) -> list[Reg]:
        value, index = map(self.scalar, instruction.operands[1:])
        parts = []
        for n, element in enumerate(self._elements(instruction.operands[0])):
            if index.reg.number is None:
                parts += self.select(self.compare("eq", index, n), value, element).parts
            else:
                parts += (value if n == index.reg.number else element).parts
        return parts

    def _shufflevector(self, instruction: Instruction) -> list[Reg]:
        first, second, choices = instruction.operands
        elements = self._elements(first) + self._elements(second)
        return [part for choice in self.parts(choices) for part in elements[choice.value or 0].parts]

    def _access(self, name: str, address: Reg, offset: int, alignment: int, *values: Reg) -> Op:
        result = None if name.startswith("store") else Reg(64 if name.endswith("64") else 32)
        op = self.append(name, result, self.op("add", address, offset), *values)
        if result:
            result.source = op
        # The first piece answers for the alignment of the whole.
        op.alignment = 0 if offset else min(alignment, _STRICTEST_ALIGNMENT) - 1
        return op

    def read(self, address: Reg, offset: int, size: int, alignment: int) -> Number:
        result = self._access(f"load{8 * size}", address, offset, alignment).result
        assert result
        return Number(integer(8 * size), [result])

    def write(self, address: Reg, offset: int, value: Number, alignment: int) -> None:
        self._access(f"store{value.type.bits}", address, offset, alignment, value.reg)

    def _order(self, instruction: Instruction, first: int) -> None:
        """Gives the accesses from `first` on the instruction's volatility, ordering and scope."""
        flags = 0
        for word in instruction.words:
            flags |= _ORDERINGS.get(word, 0)
        scope = instruction.scope.removesuffix("one-as").rstrip("-")
        for op in self.block.ops[first:] if flags else ():
            if op.kind in ("load", "store", "atomic") or op.name == "fence":
                op.flags, op.scope = flags, SCOPES.get(_SYNC_SCOPES.get(scope, scope), SCOPES["system"])

    @staticmethod
    def _stored(kind: Type) -> Type:
        """Vectors of odd elements are packed in memory, like one integer."""
        return (
            integer(kind.count * kind.element.bits)
            if kind.kind == "vector" and kind.element.bits % 8
            else kind
        )

    def _load(self, instruction: Instruction) -> list[Reg]:
        (address,), first, parts = self.parts(instruction.operands[0]), len(self.block.ops), []
        stored = self._stored(instruction.type)
        for offset, leaf in stored.leaves:
            pieces = []
            for size in _pieces(leaf.stored_size):
                pieces.append(self.read(address, offset, size, instruction.alignment))
                offset += size
            kinds = [leaf] if stored is instruction.type else [kind for _, kind in instruction.type.leaves]
            parts += [part for number in self.repacked(pieces, kinds) for part in number.parts]
        self._order(instruction, first)
        return parts

    def _store(self, instruction: Instruction) -> list[Reg]:
        value, pointer = instruction.operands
        (address,), first, stored = self.parts(pointer), len(self.block.ops), self._stored(value.type)
        parts = self.parts(value) if stored is value.type else self._bitcast(value, stored)
        for (offset, leaf), number in zip(stored.leaves, split(stored, parts), strict=True):
            for piece in self.repacked([number], [integer(8 * size) for size in _pieces(leaf.stored_size)]):
                self.write(address, offset, piece, instruction.alignment)
                offset += piece.type.stored_size
        self._order(instruction, first)
        return []

    def _atomic(
        self, instruction: Instruction, operation: str, values: list[Number], expected: Reg | None
    ) -> list[Reg]:
        (address,), first, kind = self.parts(instruction.operands[0]), len(self.block.ops), values[0].type
        if operation not in ENUMS["RMW"] or kind.bits not in (8, 16, 32, 64):
            raise UnsupportedError(f"the atomic operation {operation} on {kind} is not supported")
        results = []
        for n, value in enumerate(values):
            size = kind.stored_size
            op = self._access(f"atomic{kind.bits}", address, n * size, size, value.reg, expected or value.reg)
            op.operation = ENUMS["RMW"].index(operation) | CONSTANTS["BFLOAT"] * (kind.kind == "bfloat")
            results += [op.result] if op.result else []
        self._order(instruction, first)
        return results

    def _atomicrmw(self, instruction: Instruction) -> list[Reg]:
        operation = next(word for word in instruction.words if word != "volatile")
        return self._atomic(instruction, operation, self._elements(instruction.operands[1]), None)

    def _cmpxchg(self, instruction: Instruction) -> list[Reg]:
        expected, desired = map(self.scalar, instruction.operands[1:])
        (old,) = self._atomic(instruction, "cmpxchg", [desired], expected.reg)
        return [old, self.op("eq", old, expected.reg)]

    def _fence(self, instruction: Instruction) -> list[Reg]:
        self.append("fence", None)
        self._order(instruction, -1)
        return []

    def move_bytes(self, to: Reg, source: Number, size: Number, alignments: tuple[int, int]) -> None:
        """memmove, or memset if `source` is a byte. A small one becomes plain accesses, which are faster."""
        count, filling = size.reg.number, source.type is I8
        word = min(4, *alignments)
        if count is None or count > word * (256 if filling else 64):
            self.append("fill" if filling else "copy", None, to, source.reg, self.resize(size, I64).reg)
            return
        pieces = [(offset, word) for offset in range(0, count - word + 1, word)]
        pieces += [(offset, 1) for offset in range(len(pieces) * word, count)]
        if filling:
            pattern = self.op("mul", source.reg, 0x01010101)
            values = [Number(integer(8 * width), [pattern]) for _, width in pieces]
        else:
            values = [self.read(source.reg, offset, width, alignments[1]) for offset, width in pieces]
        for (offset, _), value in zip(pieces, values, strict=True):
            self.write(to, offset, value, alignments[0])
