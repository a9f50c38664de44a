"""Turns debug-metadata nodes into source types."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from lanestep.ir import source_types as types
from lanestep.ir.metadata import Node
from lanestep.ir.source_types import SourceType

if TYPE_CHECKING:
    from lanestep.ir.debuginfo import DebugInfo

_KEYWORDS = {"structure_type": "struct", "class_type": "class", "union_type": "union"}
_QUALIFIERS = {
    "const_type": "const",
    "volatile_type": "volatile",
    "restrict_type": "__restrict__",
    "atomic_type": "_Atomic",
}


def read_type(info: DebugInfo, number: int) -> SourceType:
    node = info.node(number)
    if node.kind == "DIBasicType":
        return _basic(node)
    if node.kind == "DISubroutineType":
        result, *parameters = map(info.type, info.items(node.link("types")) or [None])
        return types.Signature(result, tuple(parameters))
    if node.tag in _KEYWORDS:
        return _record(info, number, node)
    if node.tag == "enumeration_type":
        return _enumeration(info, number, node)
    base = info.type(node.link("baseType"))
    match node.tag:
        case "array_type":
            return _array(info, node, base)
        case "pointer_type":
            return types.Pointer(base)
        case "reference_type":
            return types.Reference(base)
        case "rvalue_reference_type":
            return types.Reference(base, "&&")
        case "typedef" | "template_alias":
            return types.Typedef(info.qualified_name(number), base.size, base)
        case "ptr_to_member_type":
            return types.Opaque(base.declare(f"{info.type(node.link('extraData'))}::*"), _size(node))
        case tag if tag in _QUALIFIERS:
            return types.Qualified(_QUALIFIERS[tag], base.size, base)
    return types.Opaque(node.text("name") or node.tag, _size(node))


def _size(node: Node) -> int:
    return (node.integer("size") + 7) // 8


def _basic(node: Node) -> SourceType:
    name, size = node.text("name"), _size(node)
    match node.fields.get("encoding", "").removeprefix("DW_ATE_"):
        case "float":
            return types.Float(name, size)
        case "signed" | "signed_char":
            return types.Integer(name, size, True)
        case "unsigned" | "unsigned_char" | "boolean" | "UTF":
            return types.Integer(name, size, False)
        case "complex_float":
            part = types.FLOAT if size == 8 else types.DOUBLE
            parts = [types.Member("real", part, 0), types.Member("imag", part, part.size)]
            return types.Record(f"complex {part}", size, "struct", lambda: parts)
    if name == "decltype(nullptr)":
        return types.Typedef(name, 8, types.Pointer(types.VOID))
    return types.Opaque(name, size)


def _array(info: DebugInfo, node: Node, element: SourceType) -> SourceType:
    counts = [subrange.fields.get("count", "") for subrange in info.nodes(node.link("elements"))]
    if node.has_flag("Vector"):
        return types.Array(element, int(counts[0]), _size(node), is_vector=True)
    for count in reversed(counts):
        element = types.Array.of(element, int(count) if count.isdigit() else None)
    return element


def _enumeration(info: DebugInfo, number: int, node: Node) -> SourceType:
    base = info.type(node.link("baseType")).resolved
    scoped = node.has_flag("EnumClass")
    owner = info.qualified_name(number if scoped else node.link("scope"))
    return types.Enumeration(
        info.qualified_name(number) if node.text("name") else "enum {...}",
        _size(node),
        base.signed if isinstance(base, types.Integer) else True,
        tuple((item.text("name"), item.integer("value")) for item in info.nodes(node.link("elements"))),
        scoped,
        f"{owner}::" if owner else "",
    )


def _record(info: DebugInfo, number: int, node: Node) -> SourceType:
    keyword = _KEYWORDS[node.tag]
    name = info.qualified_name(number) if node.text("name") else f"{keyword} {{...}}"
    if node.has_flag("FwdDecl"):
        return types.Opaque(name, _size(node))
    return types.Record(name, _size(node), keyword, lambda: _members(info, node))


def _members(info: DebugInfo, record: Node) -> Iterator[types.Member]:
    for node in info.nodes(record.link("elements")):
        if node.tag not in ("member", "inheritance") or node.has_flag("StaticMember"):
            continue
        type_, bits = info.type(node.link("baseType")), node.integer("offset")
        if node.tag == "inheritance":
            virtual = node.has_flag("Virtual")  # whose offset, unlike all others, is given in bytes
            offset = bits if virtual else bits // 8
            yield types.Member(str(type_), type_, offset, is_base=True, is_virtual=virtual)
        elif node.has_flag("BitField"):
            yield types.Member(node.text("name"), type_, bits // 8, node.integer("size"), bits % 8)
        else:
            yield types.Member(node.text("name"), type_, bits // 8)
