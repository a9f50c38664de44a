"""LLVM types, laid out as on a 64-bit GPU."""

from functools import cache, cached_property


class Type:
    """`kind` is int, ptr, half, bfloat, float, double, array, vector, struct, or one without a size.

    Scalars, arrays and vectors are interned, so they compare by identity.
    """

    def __init__(
        self, kind: str, bits: int = 0, members: tuple[Type, ...] = (), count: int = 0, packed: bool = False
    ) -> None:
        self.kind = kind
        self.bits = bits
        self.members = members
        self.count = count
        self.packed = packed

    def __repr__(self) -> str:
        if self.kind in ("array", "vector"):
            return f"{self.count} x {self.element}"
        return f"i{self.bits}" if self.kind == "int" else self.kind

    @property
    def element(self) -> Type:
        return self.members[0]

    @property
    def scalar(self) -> Type:
        """The type that an element-wise operation works on."""
        return self.members[0] if self.kind == "vector" else self

    @property
    def is_float(self) -> bool:
        return self.kind in ("half", "bfloat", "float", "double")

    @cached_property
    def stored_size(self) -> int:
        """The bytes that a store writes."""
        if self.kind == "vector":
            return (self.count * self.element.bits + 7) // 8
        return (self.bits + 7) // 8 if self.bits else self.size

    @cached_property
    def alignment(self) -> int:
        if self.kind in ("array", "struct"):
            return 1 if self.packed else max((member.alignment for member in self.members), default=1)
        natural = 1 << (self.stored_size - 1).bit_length()
        return natural if self.kind == "vector" else min(natural, 16)

    @cached_property
    def size(self) -> int:
        """The distance between neighbours in an array."""
        if self.kind == "array":
            return self.count * self.element.size
        if self.kind == "struct":
            end = self.offsets[-1] + self.members[-1].size if self.members else 0
            return align_up(end, self.alignment)
        return align_up(self.stored_size, self.alignment) if self.bits or self.members else 0

    @cached_property
    def offsets(self) -> list[int]:
        """Where each member of a struct starts."""
        offsets, end = [], 0
        for member in self.members:
            offsets.append(end if self.packed else align_up(end, member.alignment))
            end = offsets[-1] + member.size
        return offsets

    def part(self, index: int) -> tuple[int, Type]:
        """The offset and type of one member or element."""
        if self.kind == "struct":
            return self.offsets[index], self.members[index]
        return index * self.element.size, self.element

    @cached_property
    def leaves(self) -> list[tuple[int, Type]]:
        """Every scalar inside, with its offset."""
        if self.bits:
            return [(0, self)]
        parts = map(self.part, range(len(self.members) if self.kind == "struct" else self.count))
        return [(start + offset, leaf) for start, part in parts for offset, leaf in part.leaves]


def signed(bits: int, width: int = 64) -> int:
    return bits - (bits >> width - 1 << width)


def align_up(value: int, alignment: int) -> int:
    return -(-value // alignment) * alignment


@cache
def integer(bits: int) -> Type:
    return Type("int", bits)


@cache
def sequence(kind: str, count: int, element: Type) -> Type:
    return Type(kind, members=(element,), count=count)


I1, I8, I32, I64 = integer(1), integer(8), integer(32), integer(64)
POINTER = Type("ptr", 64)
HALF, BFLOAT, FLOAT, DOUBLE = Type("half", 16), Type("bfloat", 16), Type("float", 32), Type("double", 64)
VOID = Type("void")
NAMED = {t.kind: t for t in (POINTER, HALF, BFLOAT, FLOAT, DOUBLE, VOID)}
NAMED |= {kind: Type(kind) for kind in ("label", "metadata", "token", "opaque")}
