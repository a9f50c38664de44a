"""The object behind an address, in the words of the user's source."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from lanestep.findings.code import Code
from lanestep.findings.finding import Place
from lanestep.findings.words import known, place_of, position
from lanestep.ir.source_types import Array, Pointer, Record, SourceType
from lanestep.lowering.program import FIELD_MASK, INSTANCE_SHIFT, LocalObject, Space, space_of
from lanestep.machine.memory import Allocation, Kind
from lanestep.toolchain.demangle import demangle
from lanestep.toolchain.paths import is_user_file
from lanestep.wording import counted

if TYPE_CHECKING:
    from lanestep.machine.dispatch import Dispatch
    from lanestep.machine.image import Image

_MEMORY = {
    Kind.DEVICE: "device memory",
    Kind.MANAGED: "managed memory",
    Kind.PINNED: "pinned host memory",
    Kind.REGISTERED: "registered host memory",
    Kind.VARIABLE: "device memory",
    Kind.HEAP: "the device's heap",
}
_LOCAL_MEMORY = {Space.SHARED: "shared memory", Space.PRIVATE: "local memory", Space.ARGUMENTS: "arguments"}


@dataclass(frozen=True)
class Object:
    name: str | None
    size: int
    memory: str
    created: Place | None  # where it was allocated or declared
    freed: Place | None = None
    live: bool = True
    dynamic: bool = False
    type: SourceType | None = None
    literal: bool = False

    @property
    def title(self) -> str:
        if self.literal:
            return "a string literal"
        if self.name:
            return f"`{self.name}`"
        return (
            f"the allocation from {position(self.created)}" if self.created else f"an object in {self.memory}"
        )

    @property
    def summary(self) -> str:
        typed = f", as `{self.type}`" if self.type and not self.dynamic else ""
        launch = ", set by the launch" * self.dynamic
        has = "has" if self.live else "had"
        return f"{self.title} {has} {counted(self.size, 'byte')} of {self.memory}{typed}{launch}"

    @property
    def places(self) -> list[Place]:
        return known(self.freed, self.created)

    def element_bytes(self, guess: int) -> int:
        """`guess` stands in for a type that is not known."""
        element = self.type.resolved if self.type else None
        while isinstance(element, Array):
            element = element.element.resolved
        return max(element.size if element and not self.dynamic else guess, 1)

    def part(self, offset: int, guess: int) -> str:
        """What lies at an offset: `tile[3][16]`, `d_x[1000]`, or `total`."""
        step = self.element_bytes(guess)
        if not self.name:
            return f"element {offset // step:,} of {self.title}"
        path = _path(self.type, offset) if self.type and not self.dynamic else ""
        if not path and not (0 <= offset < step and step == self.size):
            path = f"[{offset // step}]"
        return f"`{self.name}{path}`"


def _path(outer: SourceType, offset: int) -> str:
    """The indices and members that lead to an offset."""
    match outer.resolved:
        case Array(element=element) if element.size:
            return f"[{offset // element.size}]{_path(element, offset % element.size)}"
        case Record() as record if record.keyword != "union":
            for member in record.members:
                if 0 <= offset - member.offset < member.type.size and not member.bit_size:
                    name = f".{member.name}" if member.name and not member.is_base else ""
                    return name + _path(member.type, offset - member.offset)
    return ""


def allocation_name(allocation: Allocation) -> str:
    """A short name for an allocation: its variable's, or else where it was made."""
    if allocation.name:
        return allocation.name
    place = place_of(allocation.origin)
    return f"allocation at {position(place)}" if place else f"allocation {allocation.id}"


def _declared(
    image: Image, unit: int, metadata: int | None
) -> tuple[str | None, Place | None, SourceType | None]:
    if metadata is None:
        return None, None, None
    info = image.debug_info(unit)
    variable = info.variable(metadata)
    place = (
        Place(variable.file, variable.line, label="declared here") if is_user_file(variable.file) else None
    )
    return variable.name or None, place if variable.line else None, info.type(variable.type)


def _parameter_name(dispatch: Dispatch, address: int) -> str | None:
    """What a kernel calls the pointer that it was given."""
    program, image = dispatch.launch.kernel.program, dispatch.launch.kernel.image
    kernel = program.function_at(program.entry)
    for variable in kernel.variables if program.arguments else ():
        source = image.debug_info(kernel.unit).variable(variable.metadata)
        if source.scope == kernel.subprogram and 0 < source.argument <= len(program.arguments):
            given = program.arguments[source.argument - 1]
            is_pointer = isinstance(image.debug_info(kernel.unit).type(source.type).resolved, Pointer)
            if is_pointer and dispatch.launch.arguments.startswith(
                address.to_bytes(8, "little"), given.offset
            ):
                return source.name
    return None


def global_object(image: Image, allocation: Allocation, user: Dispatch | None = None) -> Object:
    memory = _MEMORY[allocation.kind]
    for symbol, variable in image.variables.items() if allocation.label else ():
        if variable is allocation:
            name, place, kind = _declared(
                image, symbol.unit, image.modules[symbol.unit].globals[symbol.name].dbg
            )
            literal = symbol.name.startswith(".str")
            name = None if literal else name or allocation.name
            return Object(name, allocation.size, memory, place, type=kind, literal=literal)
    created, freed = (
        place_of(allocation.origin, "allocated here"),
        place_of(allocation.freed_at, "freed here"),
    )
    name = allocation.name
    # A helper or a class that allocates gives all its buffers one name, or none.
    namesakes = (each for each in image.memory.allocations if each is not allocation and each.name == name)
    if user and (not name or any(namesakes)):
        name = _parameter_name(user, allocation.address) or name
    return Object(name, allocation.size, memory, created, freed, allocation.live)


def local_object(dispatch: Dispatch, local: LocalObject) -> Object:
    name, place, kind = _declared(dispatch.launch.kernel.image, local.unit, local.metadata)
    size = dispatch.launch.dynamic_shared if local.dynamic else local.size
    name = name or (demangle(local.name).rpartition("::")[2] if local.shared else None)
    memory = "dynamic " * local.dynamic + _LOCAL_MEMORY[local.space]
    return Object(name, size, memory, place, dynamic=local.dynamic, type=kind)


def object_near(dispatch: Dispatch, address: int) -> tuple[Object, int] | None:
    """The object that a kernel's address was meant for, and the offset from its start."""
    kernel = dispatch.launch.kernel
    if space_of(address) is Space.GLOBAL:
        allocation = kernel.image.memory.nearest(address)
        if allocation is None:
            return None
        return global_object(kernel.image, allocation, dispatch), address - allocation.address
    local, address = kernel.program.object_at(address), address & ~(FIELD_MASK << INSTANCE_SHIFT)
    return (local_object(dispatch, local), address - local.address) if local else None


def element_guess(code: Code, pc: int) -> int:
    """The size of what an access indexes, going by the step that its address was computed with."""
    access = code.instructions[pc]
    digits = access.name.lstrip("abcdefghijklmnopqrstuvwxyz_")
    size = int(digits) // 8 if digits.isdigit() else 1
    sources = {operand.offset for operand in access.operands[:2]}
    for at in range(pc - 1, code.program.function_at(pc).entry - 1, -1):
        earlier = code.instructions[at]
        if earlier.result and earlier.result.offset in sources:
            if earlier.name.startswith(("plan_", "index_")) and earlier.imm >= size:
                return earlier.imm
            sources.remove(earlier.result.offset)
    return size
