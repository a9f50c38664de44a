"""Splits the text of one debug-metadata node into its fields."""

import re

from lanestep.toolchain.flatten import unescape

# A field's value is a string, a node written in place (only DIExpression is), or a run of words.
_FIELD = re.compile(r'(\w+): ("[^"]*"|!\w+\([^)]*\)|[^,)]+)')
_KIND = re.compile(r"(?:distinct )?!(\w*)")


class Node:
    """A node such as `!DIBasicType(name: "int", size: 32)`. LLVM leaves out the fields that are zero."""

    __slots__ = ("fields", "kind")

    def __init__(self, text: str) -> None:
        match = _KIND.match(text)
        self.kind = match[1] if match else ""
        self.fields: dict[str, str] = dict(_FIELD.findall(text))

    @property
    def tag(self) -> str:
        return self.fields.get("tag", "").removeprefix("DW_TAG_")

    def text(self, field: str) -> str:
        quoted = self.fields.get(field, '""')[1:-1]
        return unescape(quoted) if "\\" in quoted else quoted

    def integer(self, field: str) -> int:
        return int(self.fields.get(field, 0))

    def link(self, field: str) -> int | None:
        """The number of the node that a field refers to."""
        return _link(self.fields.get(field, ""))

    def has_flag(self, flag: str) -> bool:
        return f"DIFlag{flag}" in self.fields.get("flags", "").split(" | ")


def _link(word: str) -> int | None:
    return int(word[1:]) if word[1:].isdigit() and word[0] == "!" else None


def links(text: str) -> list[int | None]:
    """The items of a list such as `!{null, !4}`."""
    items = text[text.index("{") + 1 : text.rindex("}")]
    return [_link(item) for item in items.split(", ")] if items else []
