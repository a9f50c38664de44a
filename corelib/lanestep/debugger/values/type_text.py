"""What `ptype` shows: a type with its typedefs resolved and its outermost struct or enum spelled out."""

from dataclasses import replace

from lanestep.ir.source_types import (
    Array,
    Enumeration,
    Member,
    Opaque,
    Pointer,
    Qualified,
    Record,
    Reference,
    SourceType,
    Typedef,
)

_INDENT = "    "


def spelled_out(type_: SourceType, offsets: bool = False) -> SourceType:
    """With `offsets`, each member is followed by where it lies."""
    match type_:
        case Typedef():
            return spelled_out(type_.target, offsets)
        case Pointer() | Reference() | Qualified():
            return replace(type_, target=spelled_out(type_.target, offsets))
        case Array():
            return replace(type_, element=spelled_out(type_.element, offsets))
        case Enumeration():
            return Opaque(_enumeration(type_), type_.size)
        case Record():
            return Opaque(_record(type_, 0 if offsets else None), type_.size)
    return type_


def _enumeration(type_: Enumeration) -> str:
    items, expected = [], 0
    for name, value in type_.enumerators:
        items.append(type_.prefix + name + ("" if value == expected else f" = {value}"))
        expected = value + 1
    name = "" if type_.name.endswith("{...}") else f"{type_.name} "
    return f"enum {'class ' * type_.scoped}{name}{{{', '.join(items)}}}"


def _record(record: Record, start: int | None) -> str:
    bases = ", ".join(
        "virtual " * member.is_virtual + member.name for member in record.members if member.is_base
    )
    name = "" if record.name.endswith("{...}") else f"{record.name} "
    members = [member for member in record.members if not member.is_base]
    body = "\n".join(_member(member, start) for member in members) or "<no data fields>"
    if start is not None:
        body += f"\n/* total size (bytes): {record.size} */"
    indented = _INDENT + body.replace("\n", "\n" + _INDENT)
    return f"{record.keyword} {name}{f': {bases} ' * bool(bases)}{{\n{indented}\n}}"


def _member(member: Member, start: int | None) -> str:
    type_, offset = member.type, None if start is None else start + member.offset
    if isinstance(type_, Record) and type_.name.endswith("{...}"):
        return Opaque(_record(type_, offset), type_.size).declare(member.name) + ";"
    text = type_.declare(member.name) + (f" : {member.bit_size};" if member.bit_size else ";")
    if offset is None:
        return text
    extent = f"bit {member.bit_offset}" if member.bit_size else f"size {type_.size}"
    return f"{text}  /* offset {offset}, {extent} */"
