"""Finds what a C++ name means, outside a function's own variables: globals, constants, types, functions."""

import re
import struct
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from lanestep.ir.debuginfo import DebugInfo, SourceVariable, Subprogram
from lanestep.ir.source_types import SourceType

_NAME = re.compile(r'[( ]name: "([^"]*)"')
_FOLDED = re.compile(r"DW_OP_const[us], (-?\d+), DW_OP_stack_value")
_TYPE_TAGS = {"structure_type", "class_type", "union_type", "enumeration_type", "typedef", "template_alias"}


class Constant(NamedTuple):
    """A value that the compiler folded away: an enumerator, a constexpr, a template argument."""

    type: SourceType
    data: bytes


Meaning = SourceVariable | Constant | SourceType | Subprogram


class _Entry(NamedTuple):
    scope: int | None
    meaning: Meaning


def squeezed(name: str) -> str:
    """Spacing and literal suffixes do not tell template instances apart: `Tile<8U, int>` is `Tile<8,int>`."""
    return re.sub(r"(?<=\d)[UL]+\b", "", name).replace(" ", "")


def scope_parts(name: str) -> list[str]:
    """A qualified name, split at each `::` that is outside template arguments."""
    parts: list[str] = []
    for piece in name.split("::"):
        if parts and parts[-1].count("<") > parts[-1].count(">") and not parts[-1].startswith("operator"):
            parts[-1] += f"::{piece}"
        else:
            parts.append(piece)
    return parts


def _from_bits(type_: SourceType, bits: int) -> Constant:
    return Constant(type_, (bits % 256**type_.size).to_bytes(type_.size, "little"))


def _from_literal(type_: SourceType, literal: str) -> Constant | None:
    """From LLVM's `i32 -3`, `i1 true`, `float 1.5e+00` or `half 0xH3C00`."""
    kind, _, text = literal.partition(" ")
    if kind in ("half", "bfloat"):
        return _from_bits(type_, int(text[3:], 16))
    if kind in ("float", "double"):
        number = struct.unpack(">d", bytes.fromhex(text[2:].zfill(16)))[0] if "x" in text else float(text)
        return Constant(type_, struct.pack("<f" if kind == "float" else "<d", number))
    if re.fullmatch(r"i\d+", kind):
        return _from_bits(type_, int({"true": "1", "false": "0"}.get(text, text)))
    return None


class Names:
    def __init__(self, info: DebugInfo) -> None:
        self._info = info

    @cached_property
    def _globals(self) -> dict[int, Constant | None]:
        """Each DIGlobalVariable, with its value if it has no storage."""
        found: dict[int, Constant | None] = {}
        for number in self._info.numbers_of("DIGlobalVariableExpression"):
            variable = self._info.variable(number)
            folded = _FOLDED.search(self._info.text(number))
            constant = _from_bits(self._info.type(variable.type), int(folded[1])) if folded else None
            found[variable.number] = constant
        return found

    @cached_property
    def _numbers(self) -> dict[str, list[int]]:
        """The nodes behind each unqualified name; an enumerator leads to its enumeration."""
        info, index = self._info, defaultdict(list)
        for number in info.numbers_of("DIGlobalVariable", "DICompositeType", "DIDerivedType", "DISubprogram"):
            text = info.text(number)
            if name := _NAME.search(text):
                index[info.node(number).text("name") if "\\" in name[1] else name[1]].append(number)
            if "DW_TAG_enumeration_type" in text:
                for enumerator in info.nodes(info.node(number).link("elements")):
                    index[enumerator.text("name")].append(number)
        merged: dict[str, list[int]] = defaultdict(list)
        for spelling, numbers in index.items():
            merged[squeezed(spelling)] += numbers
        return merged

    def is_template(self, name: str) -> bool:
        return any(known.startswith(f"{name}<") for known in self._numbers)

    def global_variables(self) -> list[SourceVariable]:
        variables = map(self._info.variable, self._globals)
        return [variable for variable in variables if variable.name and "$" not in variable.name]

    def find(self, path: Sequence[str], scope: int | None) -> Meaning | None:
        """What `a::b::c` means in a scope: the innermost match, or else the one match that is not in view.

        The second rule stands in for `using`, and lets `reduce::tile` name a function's static variable.
        """
        *qualifiers, name = map(squeezed, path)
        in_view = (*self._info.scopes(scope), None)
        if not qualifiers and (argument := self._template_arguments(in_view).get(name)):
            return argument
        best: tuple[int, Meaning] | None = None
        for entry in self._entries(name):
            for home in self._homes(entry.scope, qualifiers):
                if home in in_view:
                    distance = in_view.index(home)
                elif self._reachable_by_using(home):
                    distance = len(in_view)
                else:
                    continue
                if best is None or distance < best[0]:
                    best = (distance, entry.meaning)
        return best[1] if best else None

    def _reachable_by_using(self, scope: int | None) -> bool:
        return all(self._info.node(outer).kind == "DINamespace" for outer in self._info.scopes(scope))

    def _homes(self, scope: int | None, qualifiers: list[str]) -> Iterator[int | None]:
        """The scopes from which `qualifiers` lead to `scope`."""
        chain = self._info.scopes(scope)
        if not qualifiers:
            yield chain[0] if chain else None
        if not chain:
            return
        node = self._info.node(chain[0])
        name = squeezed(node.text("name"))
        if qualifiers and qualifiers[-1] in (name, name.partition("<")[0]):
            yield from self._homes(node.link("scope"), qualifiers[:-1])
        unscoped = node.tag == "enumeration_type" and not node.has_flag("EnumClass")
        unnamed = not name and (bool(qualifiers) or node.kind == "DINamespace")
        if unscoped or unnamed or "exportSymbols" in node.fields:
            yield from self._homes(node.link("scope"), qualifiers)

    def _entries(self, name: str) -> Iterator[_Entry]:
        info = self._info
        for number in self._numbers.get(name, ()):
            node = info.node(number)
            scope = node.link("scope")
            if node.kind == "DIGlobalVariable":
                if (declaration := node.link("declaration")) is not None:
                    scope = info.node(declaration).link("scope")
                yield _Entry(scope, self._globals.get(number) or info.variable(number))
            elif node.kind == "DISubprogram" and "unit" in node.fields:
                yield _Entry(scope, info.subprogram(number))
            elif node.has_flag("StaticMember"):
                type_ = info.type(node.link("baseType"))
                if constant := _from_literal(type_, node.fields.get("extraData", "")):
                    yield _Entry(scope, constant)
            elif node.tag in _TYPE_TAGS and squeezed(node.text("name")) == name:
                yield _Entry(scope, info.type(number))
            elif node.tag == "enumeration_type":
                for item in info.nodes(node.link("elements")):
                    if item.text("name") == name:
                        yield _Entry(number, _from_bits(info.type(number), item.integer("value")))

    def _template_arguments(self, scopes: Sequence[int | None]) -> dict[str, Constant | SourceType]:
        """The arguments of the templates among these scopes, which are listed innermost first."""
        info = self._info
        arguments: dict[str, Constant | SourceType] = {}
        for scope in reversed(scopes):
            for node in info.nodes(None if scope is None else info.node(scope).link("templateParams")):
                type_ = info.type(node.link("type"))
                if node.kind == "DITemplateTypeParameter":
                    arguments[node.text("name")] = type_
                elif constant := _from_literal(type_, node.fields.get("value", "")):
                    arguments[node.text("name")] = constant
        return arguments
