"""The program's C++ types, as its debug information describes them. Sizes and offsets are in bytes."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property


class SourceType:
    """`str()` spells a type as GDB does."""

    name: str
    size: int

    @property
    def resolved(self) -> SourceType:
        """The type beneath all typedefs and qualifiers."""
        return self

    def declare(self, declarator: str) -> str:
        """A declaration of `declarator` with this type: `float (*rows)[8]`."""
        return f"{self.name} {declarator}".rstrip()

    def __str__(self) -> str:
        return self.declare("")


@dataclass(frozen=True)
class Opaque(SourceType):
    """A type with no parts and no arithmetic: void, a pointer to member, a struct that is only declared."""

    name: str
    size: int


@dataclass(frozen=True)
class Integer(SourceType):
    name: str
    size: int
    signed: bool

    @property
    def is_bool(self) -> bool:
        return self.name == "bool"

    @property
    def is_character(self) -> bool:
        return self.size == 1 and not self.is_bool


@dataclass(frozen=True)
class Float(SourceType):
    name: str
    size: int

    @property
    def is_bfloat(self) -> bool:
        return self.name == "__bf16"


@dataclass(frozen=True)
class Enumeration(SourceType):
    name: str
    size: int
    signed: bool
    enumerators: tuple[tuple[str, int], ...]
    scoped: bool
    #: What an enumerator's name is prefixed with: `ns::Colour::` if scoped, else `ns::`.
    prefix: str = ""


@dataclass(frozen=True)
class Pointer(SourceType):
    target: SourceType
    size: int = 8

    def declare(self, declarator: str) -> str:
        return _declare_indirect(self.target, "*" + declarator)


@dataclass(frozen=True)
class Reference(SourceType):
    target: SourceType
    sign: str = "&"
    size: int = 8

    def declare(self, declarator: str) -> str:
        return _declare_indirect(self.target, self.sign + declarator)


def _declare_indirect(target: SourceType, declarator: str) -> str:
    binds_tighter = isinstance(target, Signature) or (isinstance(target, Array) and not target.is_vector)
    return target.declare(f"({declarator})" if binds_tighter else declarator)


@dataclass(frozen=True)
class Array(SourceType):
    """An array, or one of the compiler's own vectors. `count` is None where no bound is known."""

    element: SourceType
    count: int | None
    size: int
    is_vector: bool = False

    @staticmethod
    def of(element: SourceType, count: int | None) -> Array:
        return Array(element, count, element.size * (count or 0))

    def declare(self, declarator: str) -> str:
        if self.is_vector:
            return f"{self.element.declare(declarator)} __attribute__ ((vector_size({self.count})))"
        return self.element.declare(f"{declarator}[{'' if self.count is None else self.count}]")


@dataclass(frozen=True)
class Signature(SourceType):
    """A function's type."""

    result: SourceType
    parameters: tuple[SourceType, ...]
    size: int = 1

    def declare(self, declarator: str) -> str:
        return self.result.declare(f"{declarator}({', '.join(map(str, self.parameters)) or 'void'})")


@dataclass(frozen=True)
class Typedef(SourceType):
    name: str
    size: int
    target: SourceType

    @property
    def resolved(self) -> SourceType:
        return self.target.resolved


@dataclass(frozen=True)
class Qualified(SourceType):
    qualifier: str
    size: int
    target: SourceType

    @property
    def resolved(self) -> SourceType:
        return self.target.resolved

    def declare(self, declarator: str) -> str:
        inner = self.target
        while isinstance(inner, Qualified):
            inner = inner.target
        if isinstance(inner, Pointer | Reference):
            return self.target.declare(f" {self.qualifier} {declarator.lstrip()}".rstrip())
        return f"{self.qualifier} {self.target.declare(declarator)}"


@dataclass(frozen=True)
class Member:
    """A data member or a base class. An anonymous struct or union has an empty name."""

    name: str
    type: SourceType
    offset: int
    #: For a bit-field, its width and how far above the lowest bit of the byte at `offset` it starts.
    bit_size: int = 0
    bit_offset: int = 0
    is_base: bool = False
    #: A virtual base's offset is stored `offset` bytes before the address in the vtable pointer.
    is_virtual: bool = False

    @property
    def is_transparent(self) -> bool:
        """Whether its own members are named as if they were its owner's."""
        return self.is_base or not self.name


@dataclass(frozen=True, eq=False)
class Record(SourceType):
    """A struct, class or union. Its members are read on first use, since they may refer back to it."""

    name: str
    size: int
    keyword: str
    read_members: Callable[[], Iterable[Member]] = field(repr=False)

    @cached_property
    def members(self) -> tuple[Member, ...]:
        return tuple(self.read_members())

    def member_names(self) -> Iterator[str]:
        """Every name that may follow a dot."""
        for member in self.members:
            inner = member.type.resolved
            if isinstance(inner, Record) and member.is_transparent:
                yield from inner.member_names()
            elif member.name:
                yield member.name

    def path_to(self, name: str) -> tuple[Member, ...] | None:
        """The bases and anonymous members that lead to a member, and then the member itself."""
        for member in self.members:
            if member.name == name and not member.is_base:
                return (member,)
        for member in sorted(self.members, key=lambda member: member.is_base):
            inner = member.type.resolved
            if member.is_transparent and isinstance(inner, Record) and (rest := inner.path_to(name)):
                return (member, *rest)
        return None


VOID = Opaque("void", 1)
BOOL = Integer("bool", 1, False)
CHAR = Integer("char", 1, True)
INT = Integer("int", 4, True)
UNSIGNED = Integer("unsigned int", 4, False)
LONG = Integer("long", 8, True)
UNSIGNED_LONG = Integer("unsigned long", 8, False)
HALF = Float("_Float16", 2)
BFLOAT = Float("__bf16", 2)
FLOAT = Float("float", 4)
DOUBLE = Float("double", 8)
