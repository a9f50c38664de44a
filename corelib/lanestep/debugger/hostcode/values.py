"""Values in host frames, which GDB reads: the data commands, and rows for the Variables pane."""

import re
from functools import cached_property
from typing import TYPE_CHECKING

from lanestep.debugger.commands.print_settings import with_print_settings
from lanestep.debugger.expressions.builtin_variables import BUILTINS
from lanestep.debugger.expressions.terms import Term
from lanestep.debugger.values.tree import Node
from lanestep.host.gdb_mi import GdbError, Record, quoted
from lanestep.ir.source_types import LONG, VOID, Float, Integer

if TYPE_CHECKING:
    from lanestep.debugger.session import Session
    from lanestep.host.gdb import Gdb

_LITERAL = re.compile(r"""("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')""")
_NAME = re.compile(r"(?<![\w.$])(?<!->)(?:\$[\w$]*|[A-Za-z_]\w*)")
_HISTORY = re.compile(r"\$(\d+)\b")
_OWN_NUMBER = re.compile(r"^\$(\w+) = (-?[0-9][0-9.e+-]*)$", re.MULTILINE)
_ACCESS = ("public", "protected", "private")
_MOST_UNCOUNTED = 100  # elements shown of a container that does not say how many it has
_LONGEST_ROW = 200


class HostValues:
    """Shares one numbering of `$1`, `$2`, ... with the device's evaluator."""

    def __init__(self, session: Session, gdb: Gdb) -> None:
        self._session, self._gdb = session, gdb
        self._history: dict[int, int] = {}  # GDB's number for each of ours
        self._objects: list[str] = []
        self._generation = gdb.generation

    def belongs_to_device(self, text: str, frame: str) -> bool:
        """Whether an expression is about device variables, of which the host has only empty shadows.

        Here and below, `frame` is the MI options that select a thread and a frame.
        """
        evaluator = self._session.evaluator
        names = set(_NAME.findall(_LITERAL.sub("", re.sub(r"^/\w+", "", text))))
        if names & {each["name"] for each in self._locals(frame)}:
            return False
        theirs = {*evaluator.names(), *BUILTINS} - {"$pc"}
        theirs |= {f"${n}" for n in range(1, len(evaluator.history) + 1) if n not in self._history}
        if len(evaluator.history) not in self._history:
            theirs.add("$")
        return bool(names & theirs)

    def run(self, command: str, text: str, frame: str) -> str:
        """What a data command prints."""
        pieces = _LITERAL.split(text)
        names = set(re.findall(r"\$([A-Za-z]\w*)", " ".join(pieces[::2])))
        self._lend(names)
        pieces[::2] = [_HISTORY.sub(self._gdbs_number, piece) for piece in pieces[::2]]
        printed = self._gdb.mi.console(
            with_print_settings(self._session, f"{command} {''.join(pieces)}"), frame
        )
        self._take_back(names)
        found = re.match(r"\$(\d+) = (.*)", printed, re.DOTALL) if command == "print" else None
        return self.record(found[1], found[2]) if found else printed

    def _lend(self, names: set[str]) -> None:
        """The user's own `$variables` that hold numbers are shared with GDB."""
        evaluator = self._session.evaluator
        for name in names & evaluator.convenience.keys():
            if isinstance(evaluator.convenience[name].type.resolved, Integer | Float):
                self._gdb.mi.console(f"set variable ${name} = {evaluator.evaluate(f'${name}').number()}")

    def _take_back(self, names: set[str]) -> None:
        listed = self._gdb.mi.console("show convenience") if names else ""
        for name, number in _OWN_NUMBER.findall(listed):
            if name in names:
                self._session.evaluator.execute(f"${name} = {number}")

    def record(self, gdbs_number: str, value: str) -> str:
        """Enters one of GDB's values in the history. Device expressions can use it if it is an integer."""
        history = self._session.evaluator.history
        is_integer = re.fullmatch(r"-?[0-9]{1,18}", value.strip())
        history.append(
            Term(LONG, int(value).to_bytes(8, "little", signed=True)) if is_integer else Term(VOID, b"")
        )
        self._history[len(history)] = int(gdbs_number.lstrip("$"))
        return f"${len(history)} = {value}"

    def _gdbs_number(self, found: re.Match[str]) -> str:
        if int(found[1]) not in self._history:
            raise GdbError(
                f"{found[0]} is not a value of the host's, so it cannot be used with host variables."
            )
        return f"${self._history[int(found[1])]}"

    def evaluate(self, expression: str, frame: str) -> str:
        return str(
            self._gdb.mi.request(f"-data-evaluate-expression {frame} {quoted(expression)}").results["value"]
        )

    def _locals(self, frame: str) -> list[Record]:
        listed: list[Record] = self._gdb.mi.request(f"-stack-list-variables {frame} --no-values").results[
            "variables"
        ]
        return listed

    def variables(self, frame: str) -> list[Node]:
        """Arguments, then locals. Clang's own helpers for range-for loops are left out."""
        roles = {each["name"]: "argument" if "arg" in each else "local" for each in self._locals(frame)}
        names = sorted((name for name in roles if not name.startswith("__")), key=roles.__getitem__)
        return [self.node(name, frame, roles[name]) for name in names]

    def node(self, expression: str, frame: str, role: str = "expression") -> Node:
        if self._generation != self._gdb.generation:
            self._generation = self._gdb.generation
            while self._objects:
                self._gdb.mi.request(f"-var-delete {self._objects.pop()}")
        try:
            made = self._gdb.mi.request(f"-var-create {frame} - * {quoted(expression)}").results
        except GdbError as error:
            return Node(expression, expression, role, f"<{error}>")
        self._objects.append(made["name"])
        return HostNode(self, frame, made, expression, expression, role)

    def parts(self, variable: str, start: int, end: int) -> list[Record]:
        """A variable object's children, without the levels that GDB adds for `public` and `private`."""
        try:
            reply = self._gdb.mi.request(f"-var-list-children --all-values {quoted(variable)} {start} {end}")
        except GdbError:
            return []
        parts: list[Record] = []
        for child in reply.results.get("children", []):
            is_access = child["exp"] in _ACCESS and "type" not in child
            parts += self.parts(child["name"], 0, int(child["numchild"])) if is_access else [child]
        return parts


class HostNode(Node):
    """One of GDB's variable objects. Its pretty-printers open standard containers into their elements."""

    def __init__(
        self, values: HostValues, frame: str, made: Record, name: str, expression: str, role: str
    ) -> None:
        super().__init__(name, expression, role)
        self._values, self._frame, self._made = values, frame, made

    @property
    def type_name(self) -> str:
        return str(self._made.get("type", ""))

    @cached_property
    def text(self) -> str:
        brief = str(self._made.get("value", ""))
        if re.fullmatch(r"\{\.\.\.\}|\[\d+\]|std::.*", brief):
            try:
                brief = self._values.evaluate(self.expression, self._frame)
            except GdbError:
                return brief
        return brief if len(brief) <= _LONGEST_ROW else brief[:_LONGEST_ROW] + "..."

    @cached_property
    def _length(self) -> int | None:
        """Of an array or a vector, whose elements can be fetched by their position."""
        if self.type_name.endswith("]"):
            return int(self._made["numchild"])
        found = self._made.get("displayhint") == "array" and re.match(r"[^=]*? of length (\d+)", self.text)
        return int(found[1]) if found else None

    @cached_property
    def _parts(self) -> list[Record]:
        parts = self._values.parts(self._made["name"], 0, _MOST_UNCOUNTED)
        if self._made.get("displayhint") != "map":
            return parts
        return [
            value | {"exp": f"[{key['value']}]"} for key, value in zip(parts[::2], parts[1::2], strict=False)
        ]

    @property
    def child_count(self) -> int:
        return len(self._parts) if self._length is None else min(self._length, 2**31 - 1)

    def children(self, start: int = 0, count: int = 100) -> list[Node]:
        end = min(start + count, self.child_count)
        parts = (
            self._parts[start:end]
            if self._length is None
            else self._values.parts(self._made["name"], start, end)
        )
        return [self._child(part) for part in parts]

    def _child(self, part: Record) -> Node:
        name = f"[{part['exp']}]" if part["exp"].isdecimal() else part["exp"]
        owner = self.expression if re.fullmatch(r"[\w.\[\]]+", self.expression) else f"({self.expression})"
        if name.startswith("*"):
            name, expression = "*", f"*{owner}"
        elif name == part.get("type"):
            name, expression = f"<{name}>", f"({name}) {'*' * self.type_name.endswith('*')}{owner}"
        else:
            expression = owner + (name if name.startswith("[") else f".{name}")
        return HostNode(self._values, self._frame, part, name, expression, "part")
