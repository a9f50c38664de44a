"""A module's debug information: locations, functions, scopes, variables and types.

Everything is named by its metadata number, parsed on first use and then kept: most nodes are never read.
"""

import os
import re
from collections.abc import Iterator
from functools import cache
from itertools import count
from typing import NamedTuple, Protocol

from lanestep.ir.metadata import Node, links
from lanestep.ir.source_types import VOID, SourceType
from lanestep.ir.type_reader import read_type
from lanestep.toolchain.paths import is_user_file

_LOCATION = re.compile(r"line: (\d+)(?:, column: (\d+))?, scope: !(\d+)(?:, inlinedAt: !(\d+))?")
_BLOCKS = ("DILexicalBlock", "DILexicalBlockFile")


class MetadataSource(Protocol):
    def metadata(self, number: int, /) -> str:
        """The text right of `!number = `. Raises LookupError past the last node."""


class Location(NamedTuple):
    """A place in the source; `file` is absolute. Line 0 is code that belongs to no one line."""

    file: str
    line: int
    column: int
    scope: int
    #: The location of the call that this code was inlined into.
    inlined_at: int | None


class Subprogram(NamedTuple):
    """A function. `name` has its template arguments (`sum<int, 3>`), `qualified_name` its scopes too."""

    number: int
    name: str
    qualified_name: str
    file: str
    line: int
    #: Whether the compiler wrote it, as it does an implicit constructor.
    artificial: bool


class SourceVariable(NamedTuple):
    """A local, a parameter or a global; `DebugInfo.type(variable.type)` gives its type."""

    number: int
    name: str
    file: str
    line: int
    scope: int | None
    type: int | None
    #: A parameter's position, from 1; 0 for other variables.
    argument: int
    #: Whether the compiler made it up, as it does `this` and a range loop's `__begin1`.
    artificial: bool


class DebugInfo:
    def __init__(self, module: MetadataSource) -> None:
        self.text = module.metadata
        self.node = cache(self._node)
        self.location = cache(self._location)
        self.user_location = cache(self._user_location)
        self.subprogram = cache(self._subprogram)
        self.variable = cache(self._variable)
        self.type = cache(self._type)
        self.scopes = cache(self._scopes)
        self._file = cache(self._read_file)
        self._is_user_file = cache(is_user_file)

    def _node(self, number: int) -> Node:
        return Node(self.text(number))

    def items(self, number: int | None) -> list[int | None]:
        """The numbers in a list node."""
        return [] if number is None else links(self.text(number))

    def nodes(self, number: int | None) -> list[Node]:
        """The nodes in a list node."""
        return [self.node(item) for item in self.items(number) if item is not None]

    def numbers_of(self, *kinds: str) -> Iterator[int]:
        """Every node of these kinds, such as "DISubprogram". This walks all the metadata."""
        openings = tuple(f"{prefix}!{kind}(" for kind in kinds for prefix in ("", "distinct "))
        for number in count():
            try:
                text = self.text(number)
            except LookupError:
                return
            if text.startswith(openings):
                yield number

    def _read_file(self, number: int | None) -> str:
        if number is None:
            return ""
        node = self.node(number)
        return os.path.normpath(os.path.join(node.text("directory"), node.text("filename")))

    def _location(self, number: int) -> Location:
        match = _LOCATION.search(self.text(number))
        if match is None:
            raise LookupError(f"!{number} is not a location")
        line, column, scope, caller = match.groups()
        file = self._file(self.node(int(scope)).link("file"))
        return Location(file, int(line), int(column or 0), int(scope), int(caller) if caller else None)

    def inline_chain(self, number: int) -> list[Location]:
        """A location, then the calls that it was inlined into, innermost first."""
        chain = [self.location(number)]
        while (caller := chain[-1].inlined_at) is not None:
            chain.append(self.location(caller))
        return chain

    def _user_location(self, number: int | None) -> Location | None:
        """The innermost location of the inline chain that lies in a user's file."""
        chain = [] if number is None else self.inline_chain(number)
        return next((location for location in chain if self._is_user_file(location.file)), None)

    def _scopes(self, scope: int | None) -> tuple[int, ...]:
        """A scope and all around it (blocks, function, classes, namespaces), innermost first."""
        if scope is None or self.node(scope).kind in ("DIFile", "DICompileUnit"):
            return ()
        return (scope, *self.scopes(self.node(scope).link("scope")))

    def _subprogram(self, scope: int) -> Subprogram:
        """The function that a scope is, or is a block of."""
        number = next(outer for outer in self.scopes(scope) if self.node(outer).kind not in _BLOCKS)
        node = self.node(number)
        return Subprogram(
            number,
            node.text("name"),
            self.qualified_name(number),
            self._file(node.link("file")),
            node.integer("line"),
            node.has_flag("Artificial"),
        )

    def _variable(self, number: int) -> SourceVariable:
        """From a DILocalVariable, a DIGlobalVariable, or the expression node that a global's `!dbg` names."""
        node = self.node(number)
        if (inner := node.link("var")) is not None:
            return self._variable(inner)
        return SourceVariable(
            number,
            node.text("name"),
            self._file(node.link("file")),
            node.integer("line"),
            node.link("scope"),
            node.link("type"),
            node.integer("arg"),
            node.has_flag("Artificial"),
        )

    def _type(self, number: int | None) -> SourceType:
        return VOID if number is None else read_type(self, number)

    def qualified_name(self, number: int | None) -> str:
        """`ns::Tile<8>::load`. As in C++, a name that is local to a function starts inside it.

        A lambda's body is the exception: `scale::{lambda}::operator()` says more than `operator()`.
        """
        names: list[str] = []
        for scope in self.scopes(number):
            node = self.node(scope)
            if node.kind == "DISubprogram" and names and names[-1] != "{lambda}":
                break
            if node.kind in _BLOCKS:
                continue
            if name := node.text("name"):
                names.append(name)
            elif node.kind == "DINamespace":
                names.append("(anonymous namespace)")
            elif names and names[-1].startswith("operator()"):
                names.append("{lambda}")
        return "::".join(reversed(names))
