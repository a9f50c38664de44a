"""Values as rows that open into their parts, for the Variables pane."""

import re
from functools import cached_property

from lanestep.debugger.values.errors import ExpressionError
from lanestep.debugger.values.formats import MAX_VALUE_SIZE, format_brief, format_c_string, pointee_label
from lanestep.debugger.values.scalars import scalar_of
from lanestep.debugger.values.shape import Numbers, Shape, shape_of
from lanestep.debugger.values.value import Value
from lanestep.debugger.values.viewpoint import LITERAL
from lanestep.ir.source_types import Array, Member, Opaque, Pointer, Record, Signature
from lanestep.machine.masks import has_lane

_POSTFIX = re.compile(r"[\w$:.\[\]]+(->[\w.\[\]]+)*")


class Node:
    """A row with no parts and no lanes, such as an error. Subclasses read their values when asked.

    `expression` stays the same from stop to stop, and `print`, `watch` and `set var` accept it.
    `role` is "argument", "capture", "local", "shared", "expression" or "part".
    """

    def __init__(self, name: str, expression: str, role: str, text: str = "", ready: bool = True) -> None:
        self.name = name
        self.expression = expression
        self.role = role
        #: False until the focused lane has passed the variable's declaration.
        self.ready = ready
        self._text = text

    @property
    def text(self) -> str:
        """The focused lane's value, in brief."""
        return self._text

    @property
    def type_name(self) -> str:
        return ""

    @property
    def note(self) -> str:
        """The object that a pointer points into, or "shared"."""
        return ""

    @property
    def child_count(self) -> int:
        return 0

    def children(self, start: int = 0, count: int = 100) -> list[Node]:
        return []

    def lane_texts(self) -> list[str]:
        """Each lane's value; empty for a lane that has none."""
        return []

    def numbers(self) -> Numbers | None:
        """Each lane's number, if it is one."""
        return None

    @property
    def shape(self) -> Shape | None:
        return None

    @property
    def fingerprint(self) -> object:
        """Differs between two stops if the focused lane's value has changed."""
        return self.text


class ValueNode(Node):
    """Like its value, it is good until the machine next runs."""

    def __init__(self, name: str, expression: str, role: str, value: Value, ready: bool = True) -> None:
        super().__init__(name, expression, role, ready=ready)
        self._declared = value

    @cached_property
    def value(self) -> Value:
        return self._declared.referent

    def _text_in(self, lane: int) -> str:
        try:
            return format_brief(self.value, lane)
        except ExpressionError as error:
            return f"<{error}>"

    @cached_property
    def text(self) -> str:
        return self._text_in(self.value.at.lane)

    @property
    def type_name(self) -> str:
        return str(self._declared.type)

    @cached_property
    def note(self) -> str:
        try:
            if isinstance(self.value.type.resolved, Pointer):
                at, address = self.value.at, int(self.value.number())
                label = pointee_label(at, address)
                return format_c_string(at, address, at.lane) if label == LITERAL else label
            return "shared" if self.role != "part" and self.value.space == "local" else ""
        except ExpressionError:
            return ""

    @cached_property
    def _opened(self) -> tuple[Value, str] | None:
        """What its children are parts of, and the text that their expressions start with."""
        value, type_ = self.value, self.value.type.resolved
        owner = self.expression if _POSTFIX.fullmatch(self.expression) else f"({self.expression})"
        if not isinstance(type_, Pointer):
            return None if scalar_of(type_) else (value, owner)
        if isinstance(type_.target.resolved, Opaque | Signature) or not type_.target.size:
            return None
        return self._pointees(type_), owner

    def _pointees(self, pointer: Pointer) -> Value:
        """A pointer opens into all the elements from it to the end of its object."""
        first = self.value.target()
        try:
            address = first.address or 0
        except ExpressionError:
            address = 0
        region = first.at.region(address)
        inside = region and not region.freed and 0 <= address - region.address < region.size
        count = (region.address + region.size - address) // pointer.target.size if region and inside else 0
        if count and self.name == "this":
            return first
        return Value(Array.of(pointer.target, count), first.at, first.storage, first.scopes, first.problems)

    @property
    def child_count(self) -> int:
        type_ = self._opened[0].type.resolved if self._opened else None
        if isinstance(type_, Array):
            return type_.count or 0
        return len(type_.members) if isinstance(type_, Record) else 0

    def children(self, start: int = 0, count: int = 100) -> list[Node]:
        if self._opened is None:
            return []
        whole, owner = self._opened
        type_ = whole.type.resolved
        if isinstance(type_, Record):
            return [self._member(whole, owner, member) for member in type_.members[start : start + count]]
        indices = range(start, min(start + count, self.child_count))
        return [
            ValueNode(f"[{index}]", f"{owner}[{index}]", "part", whole.element(index)) for index in indices
        ]

    def _member(self, whole: Value, owner: str, member: Member) -> Node:
        is_pointer = isinstance(self.value.type.resolved, Pointer)
        name, expression = member.name, f"{owner}{'->' if is_pointer else '.'}{member.name}"
        if member.is_base:
            name, expression = f"<{name}>", f"({name}) {'*' * is_pointer}{owner}"
        elif not name:
            name, expression = "<anonymous>", f"{'*' * is_pointer}({owner})"
        try:
            return ValueNode(name, expression, "part", whole.member(member))
        except ExpressionError as error:
            return Node(name, expression, "part", f"<{error}>")

    def lane_texts(self) -> list[str]:
        lanes = self.value.lanes
        return [self._text_in(lane) if has_lane(lanes, lane) else "" for lane in range(self.value.at.width)]

    @cached_property
    def _numbers(self) -> Numbers | None:
        return self.value.masked() if scalar_of(self.value.type) else None

    def numbers(self) -> Numbers | None:
        return self._numbers

    @cached_property
    def shape(self) -> Shape | None:
        return None if self._numbers is None else shape_of_value(self.value, self._numbers)

    @cached_property
    def fingerprint(self) -> object:
        try:
            return self.value.read(limit=MAX_VALUE_SIZE)
        except ExpressionError:
            return None


def shape_of_value(value: Value, numbers: Numbers) -> Shape | None:
    type_ = value.type.resolved
    return shape_of(numbers, max(type_.target.size, 1) if isinstance(type_, Pointer) else None)
